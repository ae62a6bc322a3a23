import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

import explorer
from explorer.cli import main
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
