import pytest
from playwright.sync_api import expect

from tests.page.serving import serving


@pytest.fixture(scope="session")
def server():
    with serving() as served:
        yield served.url


@pytest.fixture
def visit(chromium):
    """visit(url) is a new visitor's page, once it has opened. A script error fails the test."""
    contexts, errors = [], []

    def open_page(url, **options):
        contexts.append(chromium.new_context(**{"viewport": {"width": 1200, "height": 1000}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        expect(page.locator("#chips .chip").first).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(visit, server):
    return visit(server)
