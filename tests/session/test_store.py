import json
import os
import shutil
import threading
import time
from dataclasses import replace
from functools import reduce
from pathlib import Path
from types import SimpleNamespace

import pytest

import explorer
from explorer.core import limits
from explorer.session import exports
from explorer.session.actions import AddToken
from explorer.session.documents import Documents
from explorer.session.form import Form
from explorer.session.perform import perform
from explorer.session.sessions import Sessions
from explorer.session.shelf import Item
from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, hub_in_use
from tests.session.clicking import FORM, bench, click, from_hub, tokenizers_of, variant


@pytest.fixture
def start(trained, tmp_path):
    """Each call is a restart of the server."""
    opening = Item.of(trained("gpt2"))
    return lambda hosted=False: Sessions(lambda: opening, FORM, tmp_path / "data", hosted=hosted)


def opened(sessions, remembered="", is_copy=False):
    key = sessions.open(remembered, is_copy=is_copy)
    return key, sessions[key]


def ten_minutes_pass(monkeypatch):
    later = time.time() + 600
    monkeypatch.setattr("explorer.session.sessions.time", SimpleNamespace(time=lambda: later))


def stored_files(tmp_path):
    return [path for path in (tmp_path / "data").rglob("*") if path.is_file() and path.name != "lock"]


def test_a_restart_keeps_the_bench_the_text_the_choices_and_the_history(start, trained):
    key, session = opened(start())
    session.put(Item.of(trained("t5"), "the code"), replace(FORM, text="mine\u2028"), {"tab": "Train"})
    perform(session, AddToken(session.state.current.revision, "<t>"))
    click(session, bench(session), "Undo")
    restored = start()[key]
    assert restored.state == session.state and restored.tokenizer.report == trained("t5").report
    click(restored, bench(restored), "Redo")
    assert restored.tokenizer == trained("t5").with_token("<t>")


def test_at_home_a_new_tab_has_the_shelf_and_a_removal_lasts(start, trained):
    _, session = opened(start())
    session.put(Item.of(trained("t5").with_token("<t>")))
    session.put(Item.of(trained("bert")))
    click(session, bench(session), "Remove bert-600 from the shelf")
    _, fresh = opened(start())
    assert {item.tokenizer for item in fresh.state.shelf.values()} == {trained("gpt2"), trained("t5").with_token("<t>")}


def test_a_duplicated_tab_goes_its_own_way(start, trained):
    sessions = start()
    key, first = opened(sessions)
    first.put(Item.of(trained("t5")))
    other_key, copy = opened(sessions, key, is_copy=True)
    assert other_key != key and copy.tokenizer == trained("t5")
    copy.put(Item.of(trained("bert")))
    assert sessions[key].tokenizer == trained("t5")


def test_an_unknown_key_gets_no_session_and_a_reload_says_so(start):
    sessions = start()
    with pytest.raises(explorer.ExplorerError, match=r"visit is gone.*Nothing was done"):
        sessions["a" * 32]
    key, session = opened(sessions, "a" * 32)
    assert key != "a" * 32 and "visit is gone" in bench(session)


def test_hosted_visitors_share_nothing(start, trained):
    sessions = start(hosted=True)
    key, session = opened(sessions)
    session.put(Item.of(trained("t5")))
    assert list(opened(sessions)[1].state.named) == ["gpt2-600"]
    assert start(hosted=True)[key].tokenizer == trained("t5")


def expire(start, tmp_path, hosted):
    long_ago = time.time() - 3600 * limits.VISIT_AGE.value - 1
    for path in stored_files(tmp_path):
        os.utime(path, (long_ago, long_ago))
    start(hosted).tidy()


def test_a_hosted_visit_with_no_work_expires_whole(start, trained, tmp_path):
    opened(start(hosted=True))[1].put(Item.of(from_hub(trained("t5"), "a/b")))
    expire(start, tmp_path, hosted=True)
    assert stored_files(tmp_path) == []


@pytest.mark.parametrize("hosted", [False, True])
def test_when_a_visit_expires_its_texts_go_and_its_work_stays(start, trained, tmp_path, hosted):
    key, session = opened(start(hosted))
    session.put(Item.of(trained("t5")), replace(FORM, text="PRIVATE"), {"chat.messages": "PRIVATE"})
    for _ in range(2):
        expire(start, tmp_path, hosted)
    assert not any(b"PRIVATE" in path.read_bytes() for path in stored_files(tmp_path))
    assert tokenizers_of(opened(start(hosted), key)[1]) == {trained("gpt2"), trained("t5")}


def test_a_full_server_refuses_and_deletes_nothing(start, trained, tmp_path, monkeypatch):
    sessions = start(hosted=True)
    key, session = opened(sessions)
    session.put(Item.of(trained("t5")))
    before = stored_files(tmp_path)
    for name in ("HOSTED_DISK", "VISITS"):
        monkeypatch.setattr(limits, name, replace(getattr(limits, name), value=1))
    _, newcomer = opened(sessions)
    for each in (session, newcomer):
        with pytest.raises(explorer.ExplorerError, match="full"):
            each.put(Item.of(trained("bert")))
    ten_minutes_pass(monkeypatch)
    sessions.tidy()
    assert stored_files(tmp_path) == before and newcomer.save_failure
    assert sessions[key] is not session and sessions[key].tokenizer == trained("t5")


@pytest.mark.parametrize("limit", ["HOSTED_SHELF", "SHELF"])
def test_one_visitors_shelf_is_bounded_until_they_remove_one(start, trained, monkeypatch, limit):
    value = 2 if limit == "SHELF" else files_of(trained("gpt2")).size * 2.5
    monkeypatch.setattr(limits, limit, replace(getattr(limits, limit), value=value))
    _, session = opened(start(hosted=True))
    session.put(Item.of(variant(trained("gpt2"), 1)))
    before = session.state
    with pytest.raises(explorer.ExplorerError, match="Remove"):
        session.put(Item.of(variant(trained("gpt2"), 2)))
    assert session.state == before
    click(session, bench(session), "Remove gpt2-600 (2)")
    session.put(Item.of(variant(trained("gpt2"), 2)))
    assert tokenizers_of(session) == {trained("gpt2"), variant(trained("gpt2"), 2)}


def test_two_pages_on_one_folder_keep_all_work_and_one_order_of_use(start, trained, monkeypatch):
    monkeypatch.setattr(limits, "SHELF", replace(limits.SHELF, value=7))
    (_, first), (_, second) = opened(start()), opened(start())
    favourite, unused = (Item.of(from_hub(trained("t5"), name)) for name in ("a/favourite", "a/unused"))
    work = [variant(trained("gpt2"), number) for number in range(5)]
    for item in (favourite, unused, *map(Item.of, work[:2])):
        first.put(item)
    for tokenizer in work[2:4]:
        second.put(Item.of(tokenizer))
    click(first, bench(first), "Use a/favourite")
    second.put(Item.of(work[4]))
    start().tidy()
    shelf = opened(start())[1].state.named
    assert "a/favourite" in shelf and "a/unused" not in shelf
    assert {item.tokenizer for item in shelf.values()} >= {trained("gpt2"), *work}


def test_an_edit_does_not_carry_off_what_another_page_made(start, trained):
    (_, first), (_, second) = opened(start()), opened(start())
    for session, token in ((first, "<a>"), (second, "<a>"), (second, "<b>")):
        perform(session, AddToken(session.state.current.revision, token))
    assert trained("gpt2").with_token("<a>") in tokenizers_of(opened(start())[1])


def test_the_tokenizer_that_a_page_was_launched_on_stays_and_the_example_does_not(start, trained, tmp_path):
    opened(start())
    for style in ("t5", "bert"):
        example = Item.of(trained(style))
        _, session = opened(Sessions(lambda item=example: item, FORM, tmp_path / "data", hosted=False, is_example=True))
    assert tokenizers_of(session) == {trained("gpt2"), trained("bert")}


@pytest.mark.parametrize("odd", ["cut \ud83d", "\udc80\0", 10**30, float("inf"), ["\ud83d"], "x" * 1_000_001], ids=type)
def test_any_value_of_a_field_is_stored(start, odd):
    key, session = opened(start())
    session.edit_form(text=str(odd)[:99])
    session.choose({"field": odd})
    assert not session.save_failure and start()[key].state == session.state


def test_a_value_that_could_not_be_read_back_is_refused(start):
    key, session = opened(start())
    for attempt in (lambda: session.choose({"field": {"a": []}}), lambda: session.edit_form(escapes=None)):
        with pytest.raises(explorer.ExplorerError):
            attempt()
    session.save()
    assert start()[key].state == session.state


def test_a_visit_that_cannot_be_stored_or_drawn_opens_and_stays_in_memory(start, trained, monkeypatch):
    sessions = start()
    key, session = opened(sessions)
    session.put(Item.of(replace(trained("t5"), notes=(object(),))))
    assert "not being saved" in bench(opened(sessions, key)[1])
    monkeypatch.setattr(limits, "VISITS", replace(limits.VISITS, value=1))
    opened(sessions)
    ten_minutes_pass(monkeypatch)
    sessions.tidy()
    assert sessions[key] is session
    monkeypatch.setattr("explorer.panels.bench.shown_edits", lambda _: 1 / 0)
    assert "ZeroDivisionError" in bench(session)
    click(session, bench(session), "Undo")
    assert session.tokenizer == trained("gpt2")


@pytest.mark.parametrize("depth", [900, 2000])
def test_whichever_stored_value_is_nested_too_deep_the_visit_opens(start, trained, tmp_path, depth):
    key, session = opened(start())
    session.put(Item.of(trained("t5")), choices={"tab": "Train"})
    path = next((tmp_path / "data").rglob("visits/*.json"))
    visit = json.loads(path.read_text())
    for damaged in ("NESTED", *(visit | {name: "NESTED"} for name in visit), visit | {"choices": {"tab": "NESTED"}}):
        path.write_text(json.dumps(damaged).replace('"NESTED"', "[" * depth + "]" * depth))
        start().tidy()
        assert "damaged" in bench(opened(start(), key)[1])


def test_a_list_that_is_nested_too_deep_is_refused_in_any_field(start):
    _, session = opened(start())
    nested = reduce(lambda inner, _: [inner], range(2000), [])
    for attempt in (lambda: session.choose({"field": nested}), lambda: session.edit_form(text=nested)):
        with pytest.raises(explorer.ExplorerError):
            attempt()


def test_a_process_that_is_over_its_memory_keeps_only_the_visits_in_use(start, monkeypatch):
    sessions = start()
    key, first = opened(sessions)
    opened(sessions)
    monkeypatch.setattr(limits, "VISITS", replace(limits.VISITS, value=1))
    sessions.tidy()
    assert sessions[key] is first
    opened(sessions)
    ten_minutes_pass(monkeypatch)
    sessions.tidy()
    assert sessions[key] is not first and sessions[key].state == first.state


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"[]"])
def test_whichever_file_is_damaged_the_page_says_so_or_nothing_is_lost(start, trained, tmp_path, damage):
    key, session = opened(start())
    session.put(Item.of(trained("t5").with_token("<t>")))
    whole = {path: path.read_bytes() for path in stored_files(tmp_path)}
    for victim in whole:
        for path in stored_files(tmp_path):
            path.unlink()
        for path, data in whole.items():
            path.write_bytes(damage(data) if path == victim else data)
        _, restored = opened(start(), key)
        assert "damaged" in bench(restored) or restored.state == session.state, victim


def test_what_a_later_release_stored_is_left_alone(start, trained, tmp_path):
    key, session = opened(start())
    session.put(Item.of(trained("t5")))
    for path in (tmp_path / "data").rglob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    before = stored_files(tmp_path)
    sessions = start()
    assert "later release" in bench(opened(sessions, key)[1])
    sessions.tidy()
    assert set(before) <= set(stored_files(tmp_path))


def test_a_folder_that_cannot_be_written_is_reported_and_work_goes_on(start, trained, tmp_path):
    (tmp_path / "data").write_text("a file")
    _, session = opened(start())
    session.put(Item.of(trained("t5")))
    assert "not being saved" in bench(session) and session.tokenizer == trained("t5")


def test_a_training_that_a_restart_cut_off_is_reported(start):
    key, session = opened(start())
    release = threading.Event()
    session.start("train", "Training", release.wait, is_training=True)
    notice = start()[key].notice
    release.set()
    assert "Training was cut off" in notice


@pytest.mark.slow
def test_neither_a_hub_token_nor_a_key_is_stored(start, tmp_path, monkeypatch, no_proof):
    key, session = opened(start())
    with hub_in_use(monkeypatch, tmp_path) as hub:
        to = exports.Destination("me/tok", is_public=False)
        exports.start_push(session, session.state.current.revision, to, WRITER).outcome.result()
    session.save()
    stored = b"".join(path.read_bytes() + bytes(path) for path in stored_files(tmp_path))
    assert hub.repos["me/tok"].commits == 1 and WRITER.encode() not in stored and key.encode() not in stored


def test_a_visit_in_format_version_1_opens_whole(start, tmp_path):
    shutil.copytree(Path(__file__).parent / "samples" / "visit-v1", tmp_path / "data" / "home")
    session = start()["sample"]
    assert not session.notice and list(session.state.named) == ["gpt2-260", "mine"]
    assert session.state.form == Form("low <t>", engines=("5-fast",), kind="Pair", pair="lower", max_length=9)
    assert session.state.choices == {"tab": "Train"} and session.tokenizer.report.documents == 1
    assert session.tokenizer.encode("low <t>", add_special_tokens=False).tokens == ["Ġlow", "<t>"]
    assert "mine" in opened(start())[1].state.named
    click(session, bench(session), "Undo")
    assert session.tokenizer.name == "bart-265"


def test_the_texts_and_data_of_each_view_in_a_stored_visit_are_all_kept(start, tmp_path):
    home = shutil.copytree(Path(__file__).parent / "samples" / "visit-v1", tmp_path / "data" / "home")
    [path] = (home / "visits").iterdir()
    typed = {"train.kind": "Paste", "train.pasted": "to train on", "hunt.kind": "Path", "hunt.path": "hunted.txt"}
    typed |= {"chat.messages": "user: mine", "trace.pair": "Why is that?", "row.ids": "[1, 2]"}
    picked = {"train.style": "prune", "inspect.view": "Is it healthy?"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"choices": typed | picked}))
    session = start()["sample"]
    assert "Redo" in session.notice and Documents.chosen(session.state).pasted == "to train on"
    assert (session.state.choices["train.mode"], session.state.choices["inspect.view"]) == ("prune", "Health")
    seen = []
    while session.state.redos:
        click(session, bench(session), "Redo")
        seen.append((Documents.chosen(session.state).path, session.state.form.text))
    assert seen == [("hunted.txt", "low <t>"), ("hunted.txt", "user: mine"), ("hunted.txt", "[1, 2]")]
    assert not start()["sample"].notice
