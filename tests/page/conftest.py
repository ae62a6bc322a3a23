import pytest
from playwright.sync_api import expect

from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import READER, Repo, running_hub
from tests.page.serving import serving


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)  # each test here needs a served page


@pytest.fixture(scope="session")
def hub(trained):
    """A Hub with only tiny tokenizers, so the page opens on one that is trained from the sample."""
    with running_hub() as running:
        for style in ("gpt2", "t5"):
            running.repos[f"tiny/{style}"] = Repo(files=dict(files_of(trained(style))))
        yield running


@pytest.fixture(scope="session")
def server(hub, tmp_path_factory):
    """The address of app.py. The tests share it, and so its shelf."""
    cache = str(tmp_path_factory.mktemp("hub-cache"))
    with serving(HF_ENDPOINT=hub.url, HF_HUB_DISABLE_XET="1", HF_HUB_CACHE=cache, HF_TOKEN=READER) as served:
        yield served.url


@pytest.fixture(scope="session")
def window(chromium):
    """One browser window for all, so that Gradio's scripts are fetched once. Each of its tabs is a new visit."""
    size, permissions = {"width": 1280, "height": 800}, ["clipboard-read", "clipboard-write"]
    with chromium.new_context(viewport=size, permissions=permissions, reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture
def visit(window):
    """visit(url) is a new visitor's page, once it has opened. A script error fails the test."""
    errors = []

    def open_page(url):
        page = window.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        expect(page.locator("#chips .chip").first).to_be_visible()
        return page

    yield open_page
    for page in window.pages:
        page.close()
    assert not errors


@pytest.fixture
def page(visit, server):
    return visit(server)
