"""The widget from Python, with the messages that its script sends."""

import json
import time

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import explorer
from explorer.probing.conversations import CHATML
from tests.session.clicking import button, buttons

pytestmark = pytest.mark.usefixtures("fake_client")
ENGINES = ["fast", "file"]


def send(widget, **message):
    widget._handle_custom_msg(message, [])


def type_in(widget, text, filled=None):
    filled = filled or widget._fields["filled"]
    send(widget, type="_Typed", filled=filled, text=text, escapes=False, add_special_tokens=True)


def settled(widget, **message):
    before, deadline = widget._drawn, time.monotonic() + 120
    send(widget, **message)
    while widget._drawn == before and time.monotonic() < deadline:
        time.sleep(0.02)
    return widget._second


def test_what_is_clicked_together_is_the_next_cells_tokenizer(trained):
    widget = explorer.widget(trained("bart").with_token("<t>"), "a <t> b", ENGINES)
    settled(widget, type="_Acted", action=button(widget._bench, "lstrip").to_json())
    assert widget.tokenizer == trained("bart").with_token("<t>", lstrip=True)
    grid = settled(widget, type="_Paused", view="Spacing", width=100)
    settled(widget, type="_Acted", action=button(grid, "Apply no flags").to_json())
    assert widget.tokenizer == trained("bart").with_token("<t>")
    settled(widget, type="_Acted", action=button(grid, "Apply no flags").to_json())
    assert "out of date" in widget._refusal


def test_the_chat_view_draws_what_is_typed_and_sets_a_role(trained):
    widget = explorer.widget(trained("gpt2").with_options(chat_template=CHATML), "user: a\nassistant: b", ENGINES)
    drawn = settled(widget, type="_Paused", view="Chat", width=100)
    assert 'class="stop"' not in drawn
    [setting] = [each.action for each in buttons(drawn) if getattr(each.action, "role", "") == "eos_token"]
    typed = json.loads(setting.to_json()) | {"typed": "<|im_end|>"}
    assert 'class="stop"' in settled(widget, type="_Acted", action=json.dumps(typed))


@pytest.mark.parametrize("text", ["", "a\r\nb", "C:\\new <b>", "\0\u2028"])
def test_the_text_goes_both_ways(trained, text):
    widget = explorer.widget(trained("gpt2"), "first", ENGINES)
    type_in(widget, "typed")
    assert widget.text == "typed"
    before = widget._fields["filled"]
    widget.text = text
    type_in(widget, "a keystroke that was on its way", before)
    assert widget.text == text
    settled(widget, type="_Acted", action=button(widget._bench, "Undo").to_json())
    assert widget.text == "typed" == widget._fields["text"]


def test_undo_and_another_action_lose_no_typing(trained):
    widget = explorer.widget(trained("gpt2"), "first", ENGINES)
    widget.text = "second"
    type_in(widget, "a paragraph")
    settled(widget, type="_Acted", action=button(widget._bench, "Undo").to_json())
    widget.tokenizer = widget.tokenizer.with_token("<t>")
    for _ in range(2):
        settled(widget, type="_Acted", action=button(widget._bench, "Undo").to_json())
    assert widget.text == "a paragraph" == widget._fields["text"]


def test_half_an_emoji_is_named_and_can_be_sent_back(trained):
    widget = explorer.widget(trained("gpt2"), "first", ENGINES)
    type_in(widget, "cut \ud83d")
    settled(widget, type="_Paused", view="Compare", width=100)
    assert b"U+D83D" in json.dumps(widget.get_state(), ensure_ascii=False).encode()


def test_a_value_that_is_refused_changes_nothing(trained, tmp_path):
    widget = explorer.widget(trained("gpt2"), "first", ENGINES)
    with pytest.raises(explorer.ExplorerError):
        widget.tokenizer = tmp_path / "missing"
    with pytest.raises(explorer.ExplorerError):
        widget.text = 5
    assert (widget.tokenizer, widget.text) == (trained("gpt2"), "first")


def test_it_is_shown_with_a_picture_that_follows_it(trained):
    shell = InteractiveShell.instance()
    try:
        with capture_output() as captured:
            widget = explorer.widget(trained("gpt2"), "river", ENGINES)
            shell.display_formatter.format(widget)
            widget.text = "<harbour>"
    finally:
        InteractiveShell.clear_instance()
    live, first, updated = (output.data for output in captured.outputs)
    assert "application/vnd.jupyter.widget-view+json" in live
    assert "river" in first["text/html"] and "<button" not in first["text/html"]
    assert "&lt;harbour&gt;" in updated["text/html"]
