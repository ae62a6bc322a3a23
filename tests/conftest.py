import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import explorer
from explorer.engines import pool
from explorer.engines.programs import LLAMA_SERVER, NODE
from explorer.engines.worker import templates
from explorer.features.export.proof import texts as proof_texts
from explorer.probing.probes import build_probes
from tests.examples import tokenizer_of
from tests.fake_client import answer_locally
from tests.page.serving import launch_chromium
from tests.shapes import SHAPES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)

SAMPLE = Path(explorer.__file__).parent / "samples" / "corpus.txt"
SLOW_FIXTURES = {"stock", "chromium", "in_browser", "server", "port", "runtimes"}


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """A page that a test launches leaves the developer's own shelf alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKENIZER_EXPLORER_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="module")
def fake_client():
    """Until the module's last test, the installed engines answer in this process, with no limit of time or memory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "ask", answer_locally(pool.ask))
        patch.setattr(templates, "signal", None)  # a template's timer works only on the main thread
        yield


@pytest.fixture(autouse=True)
def fewer_proof_probes(request):
    """Gives an export's proof a tenth of its probes, unless the test is marked `every_probe`."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("every_probe"):
            patch.setattr(proof_texts, "build_probes", lambda tokenizer: build_probes(tokenizer)[::10])
        yield


@pytest.fixture(scope="session")
def sample_path():
    return SAMPLE


@pytest.fixture(scope="session")
def trained():
    """trained("bart") is a tiny tokenizer in that style, made once and with no download."""
    return cache(lambda style: explorer.train(SAMPLE, style=style, vocab_size=600))


@pytest.fixture(scope="session")
def stock():
    """stock("openai-community/gpt2") is that tokenizer from the Hub, loaded once."""
    return cache(explorer.load)


@pytest.fixture(scope="session")
def shaped(tmp_path_factory):
    """shaped("clip") is a tiny tokenizer with the shape of that family."""

    def make(name):
        folder = tmp_path_factory.mktemp(name)
        SHAPES[name](folder, SAMPLE)
        return explorer.load(folder)

    return cache(make)


@pytest.fixture(scope="session")
def from_example(trained, stock, shaped):
    """The tokenizer of a rule's example."""

    def base(name):
        if name in SHAPES:
            return shaped(name)
        return stock(name) if "/" in name else trained(name)

    return lambda example: tokenizer_of(example, base(example.tokenizer))


@pytest.fixture
def runtimes(monkeypatch):
    """Node and llama-server, which `.ci/run` installs."""
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{Path(__file__).parents[1] / '.llama.cpp' / 'bin'}")
    for program in (NODE, LLAMA_SERVER):
        if not program.path:
            pytest.skip(program.why_missing)


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        if not (browser := launch_chromium(playwright)):
            pytest.skip("No browser: install Chromium, or run `.venv/bin/playwright install chromium`.")
        yield browser
        browser.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as slow each test that needs the Hub, a browser, another runtime or a running page."""
    for item in items:
        if SLOW_FIXTURES & set(getattr(item, "fixturenames", ())):
            item.add_marker("slow")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nIn CI a skipped test is a failure.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
