"""The Python that the Inspect tab offers must print what the tab shows."""

import pytest

import explorer
from explorer.core.errors import ExplorerError
from explorer.session import inspecting
from explorer.session.visits import Visit
from explorer.tokenizer.value import files_of

NASTY = "a'\"\\\n${x} <b>"


@pytest.fixture
def visit(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.txt").write_text("the river\nthe sea\n")
    for style in ("bert", "llama2"):
        (tmp_path / f"{style}.json").write_bytes(files_of(trained(style))["tokenizer.json"])
    started = Visit(explorer.load("bert.json"))
    started.put(explorer.load("llama2.json", chat_template="{{ messages[0].content }}").with_token(NASTY))
    return started


QUESTIONS = {
    "text": lambda v: inspecting.traced(v.tokenizer, "Text", [NASTY, "b", ""], specials=False, prompt=True),
    "pair": lambda v: inspecting.traced(v.tokenizer, "Pair of texts", "ab ", specials=True, prompt=True),
    "chat": lambda v: inspecting.traced(v.tokenizer, "Conversation", ["", "", "user: hi"], specials=True, prompt=True),
    "search": lambda v: inspecting.searched(v, "e", "plain", "Latin", "length", "0-500", "2-", None, ""),
    "unused": lambda v: inspecting.searched(v, "", "unused", "", "", "", "", ["it's.txt"], ""),
    "overlap": lambda v: inspecting.overlapping(v, "bert"),
    "side by side": lambda v: inspecting.lined_up(v, ["bert", "llama2"], NASTY),
    "sample": lambda v: inspecting.measured(v, ["bert", "llama2"], None, "", ""),
    "upload": lambda v: inspecting.measured(v, ["bert"], ["it's.txt"], "", "it's.txt"),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_python_repeats_the_answer(visit, question, capsys):
    answer = QUESTIONS[question](visit)
    exec(answer.code, {})
    assert capsys.readouterr().out == f"{answer.result!r}\n"


def test_the_python_for_a_word_a_plot_and_the_sample(visit, capsys):
    exec(inspecting.explained(QUESTIONS["pair"](visit), " b")[1], {})
    assert "\n␣b → " in capsys.readouterr().out
    *lines, last = inspecting.plotted(QUESTIONS["sample"](visit), "lengths", "Greek", 64)[1].splitlines()
    exec("\n".join([*lines, f"figure = {last}"]), names := {})
    assert "Greek" in names["figure"].axes[0].get_title("left") and "64" in names["figure"].get_label()
    exec(inspecting.searched(visit, "", "", "", "count", "", "", None, "").code, {})
    assert "Counted in corpus.txt" in capsys.readouterr().out


@pytest.mark.parametrize(("typed", "ids"), [("0", [0]), (" 2 - 4", [2, 3, 4]), ("-1", [0, 1]), ("1,000", [])])
def test_ids_as_typed(visit, typed, ids):
    assert inspecting.searched(visit, "", "", "", "", typed, "", None, "").result.to_frame().id.tolist() == ids


@pytest.mark.parametrize("typed", ["1,2", "five", "1 2"])
def test_unclear_ids_are_refused(visit, typed):
    with pytest.raises(ExplorerError, match="number or a range"):
        inspecting.searched(visit, "", "", "", "", typed, "", None, "")


def test_a_typed_name_is_never_a_path(visit, tmp_path):
    with pytest.raises(ExplorerError):
        inspecting.picked(visit, [str(tmp_path / "bert.json")])


def test_the_picker_follows_the_shelf_and_keeps_choices(visit, trained):
    assert inspecting.followed_shelf(visit, "slot", []) == ["bert", "llama2"]
    visit.put(trained("t5"))
    assert inspecting.followed_shelf(visit, "slot", ["llama2", "a/b"]) == ["llama2", "a/b", trained("t5").name]
