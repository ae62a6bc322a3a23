import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=60_000)
APP = Path(__file__).parents[2] / "app.py"


@contextmanager
def serving(**environment):
    """app.py in a process of its own, as a user starts it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, APP], env=os.environ | environment | {"GRADIO_SERVER_PORT": str(port)}
    )
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, "the page did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session")
def server():
    with serving() as url:
        yield url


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
