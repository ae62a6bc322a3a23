import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

import explorer
from explorer.cli import main
from tests.features.export.hub_mock import WRITER, hub_in_use
from tests.page.serving import free_port, launch_chromium


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """written(tok) is a folder with its export, for the real libraries to read."""

    @cache
    def export(tok, name):  # equal tokenizers can have other names, and the model card shows the name
        return explorer.export(tok, tmp_path_factory.mktemp("written") / "tok", engines=[]).path

    return lambda tok: export(tok, tok.name)


@pytest.fixture(scope="session")
def tok(trained):
    return trained("bart")


@pytest.fixture(scope="session")
def folder(tok, written):
    return written(tok)


@pytest.fixture(scope="session")
def no_decoder(folder, tmp_path_factory):
    """A tokenizer.json with one error."""
    path = tmp_path_factory.mktemp("broken") / "tokenizer.json"
    path.write_text(json.dumps(json.loads((folder / "tokenizer.json").read_bytes()) | {"decoder": None}))
    return path


@pytest.fixture(scope="session")
def lines(sample_path):
    return sample_path.read_text("utf-8").splitlines()


@pytest.fixture
def table(tmp_path):
    """A corpus that cannot be read without both column="b" and encoding="latin-1". It holds "café zqzq" twice."""
    path = tmp_path / "table.csv"
    path.write_text("a,b\none two three,café zqzq\nfour five six,café zqzq\n", "latin-1")
    return path


@pytest.fixture
def paragraphs(tmp_path):
    """A corpus of three lines in two paragraphs."""
    path = tmp_path / "paragraphs.txt"
    path.write_text("one two\nthree four\n\nfive six\n", "utf-8")
    return path


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with hub_in_use(monkeypatch, tmp_path) as mock:
        yield mock


@pytest.fixture
def write_token():
    return WRITER


@pytest.fixture
def cli(capsys):
    """cli("check", path) is the exit status and what was printed, parsed if --json was given."""

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        printed = capsys.readouterr().out
        return status, json.loads(printed) if "--json" in arguments else printed

    return run


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture
def in_browser():
    """in_browser(url, look) opens the address in Chromium and returns look(page)."""

    def visit(url, look):
        with sync_playwright() as playwright:
            if not (browser := launch_chromium(playwright)):
                pytest.skip("No browser: install Chromium, or run `.venv/bin/playwright install chromium`.")
            page = browser.new_page(viewport={"width": 1200, "height": 1000})
            page.set_default_timeout(60_000)
            page.goto(url)
            return look(page)

    # A thread can run only one Playwright, and the page's own tests keep theirs open in the main one.
    with ThreadPoolExecutor(1) as thread:
        yield lambda url, look: thread.submit(visit, url, look).result()
