"""What every verb does alike: a screenful with the next step, the rest on request, a report, and its help."""

import shlex

import pytest

from explorer.cli import VERBS, main
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.usefixtures("fake_client")


@pytest.fixture
def folder(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return str(files_of(trained("gpt2")).folder())


def test_a_long_result_is_cut_to_a_screenful_unless_details_are_asked_for(folder, capsys):
    words = ["compare", folder, "the river " * 300 + "ends", "--engines", "fast,file"]
    assert main(words) == 0
    brief = capsys.readouterr().out.splitlines()
    assert brief[0].startswith("The ids agree") and len(brief) <= 24 and "--details" in brief[-1]
    assert main([*words, "--details"]) == 0
    assert "decoded  the␣river" in capsys.readouterr().out


@pytest.mark.slow
def test_the_next_step_of_a_check_is_a_command_that_mends_it(folder, tmp_path, capsys):
    edits = ["--add=-it's $HOME", "--flags", "lstrip", "--option", "pad_token=<|endoftext|>"]
    main(["check", folder, *edits])
    program, *words = shlex.split(capsys.readouterr().out.partition("Next:")[2].partition(", with ")[2].splitlines()[0])
    assert program == "tokenizer-explorer" and main([*words, "--engines", "fast"]) == 0
    capsys.readouterr()
    main(["check", "repaired", "--details"])
    assert "padding-is-eos" not in capsys.readouterr().out
    assert "-it's $HOME" in (tmp_path / "repaired" / "tokenizer.json").read_text("utf-8")


@pytest.mark.parametrize(
    "words", [["compare", "a <b>", "--engines", "fast", "--json"], ["decode", "5", "6"], ["lock", "my.lock"]]
)
def test_a_report_is_saved_and_never_over_another_file(folder, tmp_path, words):
    verb, *rest = words
    (tmp_path / "notes.txt").write_text("mine")
    assert main([verb, folder, *rest, "--report", "notes.txt"]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert main([verb, folder, *rest, "--report", "sent.html"]) == 0
    assert "The Python that repeats this" in (tmp_path / "sent.html").read_text("utf-8")


@pytest.mark.parametrize("verb", sorted(set(VERBS) - {"app", "engines"}))
def test_the_help_has_the_common_flags_before_the_rare_ones(verb, capsys):
    with pytest.raises(SystemExit):
        main([verb, "--help"])
    shown = capsys.readouterr().out
    assert "--" not in shown.splitlines()[0]
    assert all(shown.index("--report") < shown.index(rare) for rare in ("--rename", "--sheet") if rare in shown)
