"""From the command to the screen, against a bare Gradio page: python -m benchmarks.starting

The browser is open already, and asks for the page as soon as the port answers. The engines are installed, and each
start has an empty data folder. The two take turns, after one start each that is not counted.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from benchmarks.table import Row, print_table
from benchmarks.typing_speed import ECHO
from tests.page.serving import APP, launch_chromium, serving

RUNS = 5


def seconds_until(browser: Browser, script: Path, selector: str) -> float:
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        page = context.new_page()
        start = time.perf_counter()
        with serving(script) as server:
            page.goto(server.url, wait_until="commit")
            page.wait_for_function("selector => document.querySelector(selector)", arg=selector, timeout=120_000)
            return time.perf_counter() - start


def starting(browser: Browser, scratch: Path) -> Iterator[Row]:
    (scratch / "echo.py").write_text(ECHO)
    pages = [(APP, "#causes .action"), (scratch / "echo.py", "#text textarea")]
    runs = [[seconds_until(browser, *page) for page in pages] for _ in range(RUNS + 1)][1:]
    ours, bare = map(statistics.median, zip(*runs, strict=True))
    measured = f"{ours / bare:.2f} times ({ours:.1f} s against {bare:.1f} s)"
    yield "The opening example, with its cause and fix", "1.3 times a bare page", measured, ours <= 1.3 * bare


if __name__ == "__main__":
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        print_table(starting(launch_chromium(playwright) or sys.exit("This needs Chromium."), Path(folder)))
