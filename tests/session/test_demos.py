"""The one-click examples and the comparisons that need older releases, on the real tokenizers."""

from dataclasses import replace

import pytest

from explorer.panels.compare import causes_html, details_html, grid_html
from explorer.panels.inspect import findings_html
from explorer.session import comparing
from explorer.session.chatting import read_conversation, show_template
from explorer.session.demos import DEMOS, NEW_TOKEN, OPENING_FORM, opening_tokenizer
from explorer.session.loading import start_demo
from tests.session.clicking import button, causes, click, finish, python_in, session_on

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(trained):
    """opened(title) is a session in which that example was clicked."""

    def open_demo(title):
        session = session_on(trained("gpt2"))
        start_demo(session, title)
        assert finish(session, "example")
        assert session.state.choices["tab"] == next(demo.tab for demo in DEMOS if demo.title == title)
        return session

    return open_demo


def test_retraining_from_sql_keeps_robertas_special_tokens(opened):
    tokenizer = opened("Retrain from SQL").tokenizer
    assert tokenizer.vocab_size == 2000 and tokenizer.encode("").tokens == ["<s>", "</s>"]


def test_the_files_that_load_are_offered_unasked(opened, no_proof):
    assert button(finish(opened("Get files that load"), "export"), "Download the zip")


def test_the_stray_space_is_explained(opened):
    comparison = comparing.explain(opened("A stray space before <s>")).value
    assert comparison.encodings["4.57-slow"].ids[:2] == [1437, 0] and comparison.encodings["5-fast"].ids[0] == 0
    assert comparison.causes[0].confirmed_by


def test_the_spaces_round_an_added_token_are_fixed_with_a_click(opened):
    session = opened("Spaces round an added token")
    click(session, causes(session), "Apply")
    for encoding in comparing.compare_form(session).value.encodings.values():
        assert encoding.ids == [0, 100, 355, 10, 50265, 179, 5, 32644, 4, 2]


def test_the_chat_model_is_repaired_and_undo_shows_the_stock_one(opened, stock):
    session = opened("Ready for fine-tuning")
    chat = read_conversation(session.tokenizer, show_template(session).value, "user: a\nassistant: b", False)
    assert chat.has_generation_marks
    assert session.state.undo().current.tokenizer == stock("HuggingFaceTB/SmolLM2-135M-Instruct")


def test_the_python_that_a_panel_offers_prints_its_result(capsys):
    session = session_on(opening_tokenizer(), OPENING_FORM)
    panels = {
        "comparison": details_html(session, comparing.explain(session), with_link=True),
        "spacing": grid_html(session, NEW_TOKEN),
        "health": findings_html(session),
    }
    for place, html in panels.items():
        exec(python_in(html), {})
        assert capsys.readouterr().out == f"{session.results[place].value!r}\n"


def test_two_typed_releases_are_bisected_with_a_click():
    session = session_on(opening_tokenizer(), replace(OPENING_FORM, engines=("4.33.2-slow", "4.34-slow")))
    click(session, causes_html(comparing.explain(session), with_bisect=True), "Which release")
    session.jobs["bisect"].outcome.result()
    found = finish(session, "bisect")
    assert "4.34.0" in found and "4.34.1" in found
