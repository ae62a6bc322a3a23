import pytest

import explorer
from tests.release import real

FLAGS = ["lstrip", "rstrip", "single_word", "normalized"]
TEXT = "a <T> in"


@pytest.fixture(scope="module")
def grid(tok):
    return explorer.spacing(tok, "<T>", TEXT, ["file", "fast"])


def test_agreeing_and_intact(grid):
    assert len(grid.agreeing) == 17 and {} in grid.agreeing
    assert {} in grid.intact and dict.fromkeys(FLAGS, False) in grid.intact
    assert not any(setting.get("lstrip") or setting.get("rstrip") for setting in grid.intact)


def test_old_slow_agrees_only_when_both_sides_are_stripped(tok):
    grid = explorer.spacing(tokenizer=tok, token="<T>", text=TEXT, engines=["4.33-slow", "fast"], special=False)
    assert {(setting["lstrip"], setting["rstrip"]) for setting in grid.agreeing} == {(True, True)}


def test_settings_with_the_same_ids_fold_into_one_outcome(grid):
    assert {"your text", "one space", "two spaces", "newlines", "no spaces", "inside a word"} <= set(grid.outcomes)
    assert len(grid.outcomes["one space"]) == 4  # lstrip and rstrip, each on or off


def test_apply(grid, folder):
    assert grid.apply(lstrip=True).encode(TEXT).ids == real.with_added(folder, "<T>", lstrip=True).encode(TEXT)


def test_the_frame_has_a_row_for_each_context_setting_and_engine(grid, folder):
    frame = grid.to_frame()
    assert {"context", "text", *FLAGS, "engine", "ids", "tokens", "agree", "intact"} <= set(frame)
    assert len(frame) == len(grid.outcomes) * 17 * 2
    rows = frame[(frame["text"] == TEXT) & (frame["engine"] == "fast")].dropna(subset=FLAGS).to_dict("records")
    assert len(rows) == 16
    for row in rows:
        expected = real.with_added(folder, "<T>", **{flag: row[flag] for flag in FLAGS})
        assert row["ids"] == expected.encode(TEXT, add_special_tokens=False)
