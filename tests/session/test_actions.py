import json
from dataclasses import replace

import pytest

import explorer
from explorer.core import hosting
from explorer.panels.compare import grid_html
from explorer.session import exports, loading
from explorer.session.actions import Redo, Rename, from_json
from explorer.session.demos import OPENING_FORM
from explorer.session.documents import Documents
from explorer.session.loading import load_typed
from explorer.session.perform import perform
from explorer.session.session import Stale
from explorer.session.shelf import Item
from explorer.session.state import make_edit
from explorer.tokenizer.value import edits_of, files_of
from tests.session.clicking import FORM, add, bench, button, buttons, causes, click, finish, session_on


def test_a_flag_steps_through_its_values_and_undo_and_redo_walk_them(trained):
    session = session_on(trained("bart").with_token("<t>"))
    seen = []
    for name in ["lstrip"] * 3 + ["Undo"] * 2 + ["Redo"]:
        click(session, bench(session), name)
        seen.append(edits_of(session.tokenizer)[0].lstrip)
    assert seen == [True, False, None, False, True, False]


def test_an_edit_that_does_not_load_leaves_the_bench_alone(trained):
    session = session_on(trained("bart"))
    before, broken = session.state, trained("bart").with_stage("decoder", {"type": "Nonsense"})
    with pytest.raises(explorer.ExplorerError):
        session.change(before.current.revision, make_edit(before.current, broken, "the edit"))
    assert session.state == before


@pytest.mark.parametrize("token", [r"\text", r"\frac", r"C:\data"])
def test_a_token_is_added_as_it_is_typed(trained, token):
    session = session_on(trained("bart"))
    add(session, token)
    assert session.tokenizer.encode(token, add_special_tokens=False).tokens == [token]


def test_a_click_reads_a_tokens_escapes(trained):
    session = session_on(trained("bart"))
    add(session, r"\n\n")
    click(session, bench(session), "Read it as")
    assert [edit.content for edit in edits_of(session.tokenizer)] == ["\n\n"]


def test_a_grid_of_an_earlier_tokenizer_is_refused(trained):
    session = session_on(trained("bart").with_token("<a>"))
    grid = grid_html(session, "<a>")
    add(session, "<b>")
    with pytest.raises(Stale):
        click(session, grid, "Apply lstrip=True")
    assert [edit.content for edit in edits_of(session.tokenizer)] == ["<a>", "<b>"]


def test_the_grid_marks_the_setting_in_use(trained):
    session = session_on(trained("bart").with_token("<a>"))
    click(session, grid_html(session, "<a>"), "Apply lstrip=True")
    after = grid_html(session, "<a>")
    names = [each.name for each in buttons(after)]
    assert "In use" in after and "Apply lstrip=True" not in names and "Apply no flags" in names


@pytest.mark.slow
def test_undo_takes_back_a_fix_of_the_text_and_not_the_edit_before_it(stock):
    session = session_on(stock("google-t5/t5-small"), replace(FORM, text="Hello world</s>", engines=("slow", "fast")))
    add(session, "<keep>")
    before = session.state
    click(session, causes(session), "Apply")
    assert session.state.form != before.form
    click(session, bench(session), "Undo")
    assert (session.state.form, session.tokenizer) == (before.form, before.current.tokenizer)


@pytest.mark.slow
def test_a_fix_for_an_earlier_text_is_refused(stock):
    session = session_on(stock("google-t5/t5-small"), replace(FORM, text="Hello world</s>", engines=("slow", "fast")))
    shown = causes(session)
    session.edit_form(text="Something else")
    with pytest.raises(Stale):
        click(session, shown, "Apply")


@pytest.mark.slow
def test_an_export_cannot_be_downloaded_after_an_edit_or_a_failed_export(trained, tmp_path, no_proof):
    session = session_on(trained("gpt2"))
    shown = session.state.current.revision
    exports.start_zip(session, shown, Documents())
    download = button(finish(session, "export"), "Download")
    assert explorer.load(exports.file_to_download(session, download)).vocab_size == 600
    add(session, "<t>")
    with pytest.raises(Stale):
        exports.file_to_download(session, download)
    with pytest.raises(Stale):
        exports.start_zip(session, shown, Documents())
    click(session, bench(session), "Undo")
    assert exports.start_zip(session, shown, Documents([str(tmp_path / "gone.txt")])).outcome.exception()
    with pytest.raises(Stale):
        exports.file_to_download(session, download)


def test_shelf_items_are_renamed_and_removed_and_undo_brings_them_back(trained):
    session = session_on(trained("gpt2"))
    session.put(Item.of(trained("bert")))
    rename = button(bench(session), "Rename gpt2-600")
    with pytest.raises(explorer.ExplorerError, match="Another tokenizer on the shelf"):
        perform(session, Rename(rename.shown, rename.item, "bert-600"))
    perform(session, Rename(rename.shown, rename.item, " <b>mine "))
    click(session, bench(session), "Remove bert-600 from the shelf")
    assert list(session.state.named) == ["<b>mine"] == [session.tokenizer.name] and "<b>mine" not in bench(session)
    with pytest.raises(explorer.ExplorerError, match="only tokenizer"):
        click(session, bench(session), "Remove <b>mine")
    for _ in range(2):
        click(session, bench(session), "Undo")
    assert list(session.state.named) == ["gpt2-600", "bert-600"]


@pytest.mark.parametrize("order", [("vocab.json", "merges.txt"), ("merges.txt", "vocab.json")])
def test_two_files_may_be_uploaded_one_after_the_other(trained, tmp_path, order):
    explorer.export(trained("gpt2"), tmp_path / "out", engines=[])
    session = session_on(trained("bert"))
    for number, name in enumerate(order):
        (tmp_path / str(number)).mkdir()
        loading.start_loading_uploads(session, [str((tmp_path / "out" / name).rename(tmp_path / str(number) / name))])
        said = finish(session, "load")
        assert order[1] in said if number == 0 else not said
    assert session.tokenizer.encode("the river").ids == trained("gpt2").encode("the river").ids


@pytest.mark.parametrize("sent", ["", "[]", json.dumps({"type": "Undo"}), json.dumps({"type": "Erase", "shown": ""})])
def test_a_malformed_action_is_a_clear_error(sent):
    with pytest.raises(explorer.ExplorerError, match="could not be read"):
        from_json(sent)


def test_an_undo_button_takes_back_its_own_step_only(trained):
    session = session_on(trained("gpt2"))
    for text in ("one", "two"):
        session.put(session.state.current, replace(FORM, text=text))
    drawn = bench(session)
    click(session, drawn, "Undo")
    with pytest.raises(Stale):
        click(session, drawn, "Undo")
    assert session.state.form.text == "one"


def test_a_redo_with_nothing_to_redo_does_nothing(trained):
    session = session_on(trained("gpt2"))
    before = session.state
    perform(session, Redo(before.current.revision, 0))
    assert session.state == before


def test_a_stranger_cannot_name_a_path(trained):
    folder = str(files_of(trained("gpt2")).folder())
    with hosting.serving(hosted=True), pytest.raises(explorer.ExplorerError, match="not a Hub name"):
        load_typed(folder)
    assert load_typed(folder) == trained("gpt2")


def test_half_an_emoji_in_an_action_is_named():
    with pytest.raises(explorer.ExplorerError, match="U\\+D83D"):
        from_json(json.dumps({"type": "AddToken", "shown": "", "typed": "cut \ud83d"}))


def test_an_examples_engines_end_with_its_tokenizer_and_void_no_typing(trained):
    session = session_on(trained("bart"), OPENING_FORM)
    session.put(Item.of(trained("gpt2")))
    assert session.state.form.engines == ("4.57-slow", "5-fast") and not session.has_set("form", "0")
    session.edit_form(engines=OPENING_FORM.engines)
    session.put(Item.of(trained("t5")))
    assert "4.33-slow" in session.state.form.engines
