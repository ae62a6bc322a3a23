"""Whole processes against their peers: python -m benchmarks.starting [commands | page]

A command is set against plain transformers loading the same folder and encoding once. The page is set against a bare
Gradio page: the browser is open already, and asks as soon as the port answers. The engines are installed, and nothing
else is stored. They take turns, after one run each that is not counted.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import snapshot_download
from playwright.sync_api import Browser, sync_playwright

from benchmarks.table import Row, print_table
from benchmarks.typing_speed import ECHO
from tests.page.serving import APP, launch_chromium, serving

PEER = "import sys, transformers; print(transformers.AutoTokenizer.from_pretrained(sys.argv[1])('Hello, world!'))"
RUNS = 5


def seconds_until(browser: Browser, script: Path, selector: str) -> float:
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        page = context.new_page()
        start = time.perf_counter()
        with serving(script) as server:
            page.goto(server.url, wait_until="commit")
            page.wait_for_function("selector => document.querySelector(selector)", arg=selector, timeout=120_000)
            return time.perf_counter() - start


def page(scratch: Path) -> Iterator[Row]:
    (scratch / "echo.py").write_text(ECHO)
    pages = [(APP, "#causes .action"), (scratch / "echo.py", "#text textarea")]
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright) or sys.exit("This needs Chromium.")
        runs = [[seconds_until(browser, *each) for each in pages] for _ in range(RUNS + 1)][1:]
    ours, bare = map(statistics.median, zip(*runs, strict=True))
    yield "The opening example, with its cause and fix", f"{ours / bare:.2f} times ({ours:.1f} s against {bare:.1f} s)"


def seconds_of(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def commands(scratch: Path) -> Iterator[Row]:
    files = ["tokenizer*.json", "vocab.json", "merges.txt", "config.json"]
    folder = snapshot_download("openai-community/gpt2", allow_patterns=files, local_dir=scratch / "gpt2")
    verbs = {"compare": ["Hello, world!"], "check": [], "export": [str(scratch / "exported"), "--overwrite"]}
    programs = [["-c", PEER, folder], *(["-m", "explorer", verb, folder, *rest] for verb, rest in verbs.items())]
    runs = [[seconds_of(*program) for program in programs] for _ in range(RUNS + 1)][1:]
    peer, *ours = map(statistics.median, zip(*runs, strict=True))
    for verb, seconds in zip(verbs, ours, strict=True):
        yield f"`{verb}` on GPT-2", f"{seconds / peer:.2f} times ({seconds:.1f} s against {peer:.1f} s)"


if __name__ == "__main__":
    parts = [part for part in (commands, page) if part.__name__ in (sys.argv[1:] or [part.__name__])]
    with TemporaryDirectory() as folder:
        print_table(row for part in parts for row in part(Path(folder)))
