import json
import os
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

import explorer
from explorer.core import limits
from explorer.session import exports
from explorer.session.actions import AddToken
from explorer.session.form import Form
from explorer.session.perform import perform
from explorer.session.sessions import Sessions
from explorer.session.state import Item
from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, hub_in_use
from tests.session.clicking import FORM, bench, click, variant


@pytest.fixture
def start(trained, tmp_path):
    """Each call is a restart of the server."""
    opening = Item.of(trained("gpt2"))
    return lambda hosted=False: Sessions(lambda: opening, FORM, tmp_path / "data", hosted=hosted)


def opened(sessions, remembered="", is_copy=False):
    key = sessions.open(remembered, is_copy=is_copy)
    return key, sessions[key]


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


def test_hosted_visitors_share_nothing_and_expire(start, trained, tmp_path):
    sessions = start(hosted=True)
    key, session = opened(sessions)
    session.put(Item.of(trained("t5")))
    assert list(opened(sessions)[1].state.named) == ["gpt2-600"]
    assert start(hosted=True)[key].tokenizer == trained("t5")
    long_ago = time.time() - 3600 * limits.HOSTED_VISIT_AGE.value - 1
    for path in stored_files(tmp_path):
        os.utime(path, (long_ago, long_ago))
    start(hosted=True).tidy()
    assert stored_files(tmp_path) == []


def test_hosted_visits_are_bounded_and_the_oldest_goes(start, trained, monkeypatch):
    sessions, keys = start(hosted=True), []
    for style in ("t5", "bert", "llama3"):
        key, session = opened(sessions)
        session.put(Item.of(trained(style)))
        keys.append(key)
    room = sum(files_of(trained(style)).size for style in ("gpt2", "bert", "llama3")) + 25_000
    monkeypatch.setattr(limits, "VISITS", replace(limits.VISITS, value=room))
    sessions.tidy()
    assert sessions[keys[2]].tokenizer == trained("llama3")
    with pytest.raises(explorer.ExplorerError, match="gone"):
        sessions[keys[0]]


def test_one_visitors_shelf_is_bounded(start, trained, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "someone/explorer")
    monkeypatch.setattr(
        limits, "HOSTED_SHELF", replace(limits.HOSTED_SHELF, value=files_of(trained("gpt2")).size * 2.5)
    )
    _, session = opened(start(hosted=True))
    session.put(Item.of(variant(trained("gpt2"), 1)))
    with pytest.raises(explorer.ExplorerError, match="hosted shelf size"):
        session.put(Item.of(variant(trained("gpt2"), 2)))
    assert len(session.state.shelf) == 2


def test_results_count_towards_the_memory_of_kept_visits(start, monkeypatch):
    sessions = start()
    key, first = opened(sessions)
    opened(sessions)
    monkeypatch.setattr(limits, "VISITS", replace(limits.VISITS, value=5_000_000))
    sessions.tidy()
    assert sessions[key] is first
    first.keep("large", [bytes(6_000_000)], None)
    opened(sessions)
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


def test_neither_a_hub_token_nor_a_key_is_stored(start, tmp_path, monkeypatch):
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
