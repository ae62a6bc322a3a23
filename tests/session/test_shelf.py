"""Only what can be loaded again leaves the shelf, and each name on it stands for what it says."""

import shutil
from dataclasses import replace

import pytest

import explorer
from explorer.core import hosting, limits
from explorer.panels.inspect import findings_html
from explorer.session import inspecting, loading
from explorer.session.actions import Rename
from explorer.session.documents import Documents
from explorer.session.inspecting import ON_THE_BENCH, WITHOUT_EDITS
from explorer.session.perform import perform
from explorer.session.shelf import Item
from explorer.session.state import make_edit
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import files_of
from tests.session.clicking import add, bench, buttons, click, finish, from_hub, session_on, tokenizers_of, variant


@pytest.fixture
def room_for_three(monkeypatch):
    monkeypatch.setattr(limits, "SHELF", replace(limits.SHELF, value=3))


@pytest.fixture
def stock_gpt2(trained, monkeypatch):
    """What the Hub gives for any name. Visitors of a hosted page get nothing."""
    tokenizer = from_hub(trained("gpt2"), "a/gpt2")

    def load_from_hub(name):
        if hosting.is_hosted():
            raise explorer.ExplorerError("It is private.")
        return tokenizer

    monkeypatch.setattr(inspecting, "load_from_hub", load_from_hub)
    yield tokenizer
    inspecting._load_from_hub.cache_clear()


def fill(session, trained):
    for number in range(10, 14):
        session.put(Item.of(variant(trained("bert"), number)))


def test_the_one_that_leaves_is_the_unused_one_and_it_is_named(trained, room_for_three):
    session = session_on(trained("gpt2"))
    for name in ("a/first", "a/second", "a/first", "a/third"):
        session.put(Item.of(from_hub(trained("t5"), name)))
    assert list(session.state.named) == ["gpt2-600", "a/first", "a/third"]
    assert "a/second" in session.notice


@pytest.mark.parametrize("kind", ["trained", "edited", "repaired", "renamed", "uploaded"])
def test_work_stays_on_a_full_shelf(trained, room_for_three, kind):
    session = session_on(trained("t5") if kind == "trained" else from_hub(trained("gpt2"), "a/gpt2"))
    item = session.state.current
    if kind == "edited":
        add(session, "<t>")
    elif kind == "repaired":
        session.change(item.revision, make_edit(item, variant(item.tokenizer, 0), "the repair"))
    elif kind == "renamed":
        perform(session, Rename(item.revision, item.revision, "mine"))
    elif kind == "uploaded":
        loading.start_loading_uploads(session, [str(files_of(trained("t5")).folder() / "tokenizer.json")])
        finish(session, "load")
    work = session.state.current
    fill(session, trained)
    assert work in session.state.shelf.values()


@pytest.mark.parametrize("fate", ["untouched", "removed", "written over"])
def test_one_from_a_path_leaves_only_while_the_path_gives_it(trained, room_for_three, tmp_path, fate):
    folder = shutil.copytree(files_of(trained("t5")).folder(), tmp_path / "run")
    session = session_on(trained("gpt2"))
    loading.start_loading(session, str(folder))
    finish(session, "load")
    if fate != "untouched":
        shutil.rmtree(folder)
    if fate == "written over":
        shutil.copytree(files_of(trained("gpt2")).folder(), folder)
    fill(session, trained)
    assert ("run" in session.state.named) == (fate != "untouched")


def test_loading_a_name_again_and_editing_through_its_twin_loses_no_edits(stock_gpt2):
    session = session_on(stock_gpt2)
    add(session, "<a>")
    session.put(Item.of(stock_gpt2))
    add(session, "<a>")
    add(session, "<b>")
    assert tokenizers_of(session) == {stock_gpt2.with_token("<a>"), stock_gpt2.with_tokens(["<a>", "<b>"])}
    for _ in range(2):
        click(session, bench(session), "Undo")
    assert tokenizers_of(session) == {stock_gpt2.with_token("<a>"), stock_gpt2}


@pytest.mark.slow
def test_a_hub_name_is_the_stock_one_and_not_the_edited_copy(stock_gpt2):
    session = session_on(stock_gpt2)
    add(session, "<sep>")
    assert inspecting.pick(session, ["a/gpt2"]) == ({"a/gpt2": stock_gpt2}, {})
    assert "<sep>" in repr(inspecting.diff_picked(session, "a/gpt2", ON_THE_BENCH, Documents()).value)


@pytest.mark.parametrize("is_from_hub", [True, False])
def test_measure_labels_an_edited_one_with_its_edits(trained, stock_gpt2, is_from_hub):
    session = session_on(stock_gpt2 if is_from_hub else trained("gpt2"))
    add(session, "<sep>")
    picked, _ = inspecting.pick(session, [])
    assert "<sep>" in repr(
        inspecting.measure_picked(session, picked, Documents(kind="Paste", pasted="a river"), "").value
    )


def test_a_visitor_does_not_get_what_the_owners_login_fetched(trained, stock_gpt2):
    assert inspecting.pick(session_on(trained("t5")), ["a/private"])
    with hosting.serving(hosted=True), pytest.raises(explorer.ExplorerError, match="private"):
        inspecting.pick(session_on(trained("t5")), ["a/private"])


@pytest.mark.slow
def test_after_a_repair_the_unrepaired_one_stays_and_is_what_it_is_compared_with(trained, room_for_three):
    stale = {"type": "BertProcessing", "cls": ["[CLS]", 50], "sep": ["[SEP]", 51]}
    broken = explorer.load(files_of(trained("bert")).folder()).with_stage("post_processor", stale)
    session = session_on(from_hub(rebuild(broken), "a/bert"))
    unrepaired = session.tokenizer
    perform(session, buttons(findings_html(session))[0].action)
    finish(session, "repair")
    repaired = session.state.current
    fill(session, trained)
    session.put(repaired)
    assert repaired.tokenizer != unrepaired == inspecting.pick(session, ["a/bert"])[0]["a/bert"]
    found = inspecting.diff_picked(session, WITHOUT_EDITS, ON_THE_BENCH, Documents()).value
    assert repr(found) == repr(explorer.diff(unrepaired, repaired.tokenizer)) != repr(explorer.diff(broken, broken))
