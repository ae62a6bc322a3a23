"""The Python that the Inspect tab offers must print what the tab shows."""

import pytest

import explorer
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.panels.inspect import stages_html
from explorer.session import inspecting
from explorer.session.documents import Documents
from explorer.session.inspecting import Query
from explorer.session.shelf import Item
from explorer.tokenizer.value import files_of
from tests.session.clicking import click, python_in, session_on

NASTY = "a'\"\\\n${x} <b>"


@pytest.fixture
def session(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.txt").write_text("the river\nthe sea\n")
    for style in ("bert", "llama2"):
        (tmp_path / f"{style}.json").write_bytes(files_of(trained(style))["tokenizer.json"])
    started = session_on(explorer.load("bert.json"))
    started.put(Item.of(explorer.load("llama2.json", chat_template="{{ messages[0].content }}").with_token(NASTY)))
    return started


MINE = Documents(["it's.txt"])
QUESTIONS = {
    "search": lambda v: inspecting.search_vocabulary(
        v, Query("e", "plain", "Latin", "length", "0-500", "2-"), Documents()
    ),
    "unused": lambda v: inspecting.search_vocabulary(v, Query(show="unused"), MINE),
    "overlap": lambda v: inspecting.find_overlap(v, "llama2", "bert"),
    "diff": lambda v: inspecting.diff_picked(v, "bert", "llama2", MINE),
    "side by side": lambda v: inspecting.line_up(v, inspecting.pick(v, ["bert", "llama2"])[0], NASTY),
    "sample": lambda v: inspecting.measure_picked(v, inspecting.pick(v, ["bert", "llama2"])[0], Documents(), ""),
    "upload": lambda v: inspecting.measure_picked(v, inspecting.pick(v, ["bert"])[0], MINE, "it's.txt"),
}


@pytest.mark.parametrize(
    "given",
    [
        Input(NASTY, add_special_tokens=False),
        Input("a", pair="b"),
        Input(messages=({"role": "user", "content": "hi"},), add_generation_prompt=True),
    ],
)
def test_the_python_repeats_the_trace(session, given, capsys):
    exec(python_in(stages_html(session, given)), {})
    assert capsys.readouterr().out.startswith(f"{session.results['trace'].value!r}\n")


def test_a_click_on_a_word_explains_it(session, capsys):
    click(session, stages_html(session, Input("a b")), "␣b")
    exec(python_in(stages_html(session, Input("a b"))), {})
    assert "\n␣b → " in capsys.readouterr().out


def test_an_upload_is_read_in_its_encoding(session, tmp_path):
    (tmp_path / "latin.txt").write_bytes("café au lait".encode("latin-1"))
    with pytest.raises(ExplorerError, match="encoding"):
        inspecting.measure_picked(session, {"it": session.tokenizer}, Documents(["latin.txt"]), "")
    answer = inspecting.measure_picked(
        session, {"it": session.tokenizer}, Documents(["latin.txt"], encoding="latin-1"), ""
    )
    assert answer.value.corpora == ["latin.txt"] and "encoding='iso8859-1'" in answer.python


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_python_repeats_the_answer(session, question, capsys):
    answer = QUESTIONS[question](session)
    exec(answer.python, {})
    assert capsys.readouterr().out == f"{answer.value!r}\n"


def test_the_python_for_a_plot_and_the_sample(session, capsys):
    *lines, last = inspecting.plot(QUESTIONS["sample"](session), "lengths", "Greek", 64)[1].python.splitlines()
    exec("\n".join([*lines, f"figure = {last}"]), names := {})
    assert "Greek" in names["figure"].axes[0].get_title("left") and "64" in names["figure"].get_label()
    exec(inspecting.search_vocabulary(session, Query(order="count"), Documents(kind="Sample")).python, {})
    assert "Counted in corpus.txt" in capsys.readouterr().out


@pytest.mark.parametrize(("typed", "ids"), [("0", [0]), (" 2 - 4", [2, 3, 4]), ("-1", [0, 1]), ("1,000", [])])
def test_ids_as_typed(session, typed, ids):
    assert inspecting.search_vocabulary(session, Query(ids=typed), Documents()).value.to_frame().id.tolist() == ids


@pytest.mark.parametrize("typed", ["1,2", "five", "1 2"])
def test_unclear_ids_are_refused(session, typed):
    with pytest.raises(ExplorerError, match="number or a range"):
        inspecting.search_vocabulary(session, Query(ids=typed), Documents())


def test_a_typed_name_is_never_a_path(session, tmp_path):
    with pytest.raises(ExplorerError):
        inspecting.pick(session, [str(tmp_path / "bert.json")])


def test_the_picker_follows_the_shelf_and_keeps_choices(session, trained):
    assert inspecting.update_picks(session, "slot", []) == ["llama2", "bert"]
    session.put(Item.of(trained("t5")))
    assert inspecting.update_picks(session, "slot", ["llama2", "a/b"]) == ["llama2", "a/b", trained("t5").name]


def test_the_one_before_is_the_unedited_one_or_else_the_last_in_use(session, trained):
    assert inspecting.name_picked(session, inspecting.BEFORE) == "llama2 without its edits"
    session.put(Item.of(trained("t5")))
    found = inspecting.diff_picked(session, inspecting.BEFORE, inspecting.ON_THE_BENCH, Documents())
    assert inspecting.name_picked(session, inspecting.BEFORE).startswith("llama2") and not found.value.same
