import re

import pytest
from bs4 import BeautifulSoup

import explorer
from explorer.core.errors import ExplorerError
from explorer.probing.conversations import CHATML
from explorer.sources.calls import python_for
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.usefixtures("fake_client")
HOSTILE = """</code><script>alert(1)</script><img src=x onerror=alert(1)> ' " \\ ${x}"""
ENGINES = ["fast", "file"]
CALLS = {
    "compare": lambda tok: explorer.compare(tok, HOSTILE, ENGINES),
    "spacing": lambda tok: explorer.spacing(tok, "<t>", HOSTILE, ENGINES),
    "trace": lambda tok: explorer.trace(tok, HOSTILE),
    "why": lambda tok: explorer.trace(tok, "river").why(),
    "chat": lambda tok: explorer.chat(tok, [{"role": "user", "content": HOSTILE}]),
    "show": lambda tok: explorer.show(tok, [5, 6]),
    "check": lambda tok: explorer.check(tok, [[{"role": "user", "content": HOSTILE}]]),
    "diff": lambda tok: explorer.diff(tok, tok.with_token("<other>"), explorer.corpus("it's.txt", encoding="cp1252")),
    "vocabulary": lambda tok: explorer.vocabulary(tok, "it's.txt").unused().search("e", id=range(300)),
    "overlap": lambda tok: explorer.vocabulary(tok).compare(explorer.vocabulary(tok.with_token("<other>"))),
    "side by side": lambda tok: explorer.side_by_side({HOSTILE: tok, "plain": "model"}, HOSTILE),
    "measure": lambda tok: explorer.measure([tok], {HOSTILE: "it's.txt"}),
    "sweep": lambda tok: explorer.sweep("it's.txt", sizes=[260, 262]),
    "of a training": lambda tok: explorer.trace(explorer.train("it's.txt", vocab_size=260), "river"),
}


@pytest.fixture
def tok(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "it's.txt").write_text("the river runs\nthe sea\n" * 30)
    (tmp_path / "model").mkdir()
    for name, data in files_of(trained("gpt2")).items():
        (tmp_path / "model" / name).write_bytes(data)
    return explorer.load("model", chat_template=CHATML).with_token(HOSTILE)


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_a_report_holds_text_as_text_and_python_that_prints_its_result(tok, name, capsys):
    result = CALLS[name](tok)
    page = BeautifulSoup(explorer.report(result, "report.html").read_text("utf-8"), "html.parser")
    assert not page.select("script, link, [onerror], [href], img:not([src^='data:'])")
    capsys.readouterr()
    exec(page.find("summary", string=re.compile("repeats this")).find_next("pre").text, {})
    assert capsys.readouterr().out == f"{result!r}\n"


def test_a_report_opens_offline_with_its_plot_and_versions(tok, chromium):
    import transformers

    measured = explorer.measure(tok, "it's.txt")
    path = explorer.report([tok, measured, measured.plot("lengths")], "report.html")
    with chromium.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.absolute().as_uri())
        assert page.locator("img").last.evaluate("image => image.naturalWidth") > 300
        assert transformers.__version__ in page.locator("section").last.inner_text()
        assert "<script>alert(1)</script>" in page.inner_text("main")


def test_data_in_memory_stands_in_the_python_as_a_variable(tok):
    script = python_for(explorer.vocabulary(tok, (f"secret {number}" for number in range(3))))
    assert "secret" not in script and "corpus=corpus" in script and "stands for your generator" in script


def test_only_a_report_is_replaced_unasked(tok, tmp_path):
    explorer.report(tok, "report.html")
    explorer.report([tok, tok], "report.html")
    with pytest.raises(ExplorerError, match="no report"):
        explorer.report(tok, "it's.txt")
    assert (tmp_path / "it's.txt").read_text().startswith("the river")
    assert explorer.report(tok, "it's.txt", overwrite=True).read_text("utf-8").startswith("<!doctype html>")
    with pytest.raises(ExplorerError, match="Could not write"):
        explorer.report(tok, "model", overwrite=True)


@pytest.mark.parametrize("results", [[], "gpt2", [5], None])
def test_what_is_no_result_is_refused(results, tmp_path):
    with pytest.raises(ExplorerError, match="result"):
        explorer.report(results, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_the_python_holds_no_long_data_and_keeps_two_corpora_apart():
    first, second = (explorer.train([{"text": word * 500}] * 3, vocab_size=258) for word in ("ab ", "cd "))
    assert "ab ab" not in python_for(first)
    assert "explorer.train" not in python_for(explorer.side_by_side([first, second], "a"))
