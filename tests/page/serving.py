"""A server and a browser, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

APP = Path(__file__).parents[2] / "app.py"


@dataclass(frozen=True)
class Served:
    url: str
    process: psutil.Popen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(script=APP, *, python=sys.executable, port=None, **environment):
    """The script in a process of its own, as a user starts it. Unless told otherwise, it has stored nothing yet."""
    port, data = port or free_port(), TemporaryDirectory()
    settings = os.environ | {"TOKENIZER_EXPLORER_DATA": data.name, "GRADIO_SERVER_PORT": str(port)} | environment
    process = psutil.Popen([python, script], cwd=script.parent, env=settings, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, "the page did not start"
            time.sleep(0.05)
        yield Served(f"http://127.0.0.1:{port}/", process)
    finally:
        process.terminate()
        process.wait()
        data.cleanup()


def launch_chromium(playwright, **options):
    """None if there is no browser."""
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    found = [shutil.which(name) for name in (*names, playwright.chromium.executable_path) if name]
    return playwright.chromium.launch(executable_path=next(filter(None, found)), **options) if any(found) else None
