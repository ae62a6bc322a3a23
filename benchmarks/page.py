"""The page in Chromium, against a bare Gradio echo and under load: python -m benchmarks.page [CASE ...]

A keystroke is timed in the browser, from its keydown to the first frame after its result is in the page.
The echo has the quickest settings that Gradio offers, and the two take turns at bursts of ten keys.
"""

import random
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

import explorer
from benchmarks.table import Row, print_table
from explorer.engines import pool
from explorer.limits import MB
from explorer.workbench.stories import OPENING_TEXT, SAMPLE
from tests.ui.serving import APP, launch_chromium, serving

ECHO = """
import html
import gradio as gr

with gr.Blocks(analytics_enabled=False) as blocks:
    text, echo = gr.Textbox(elem_id="text", lines=1, max_lines=8), gr.HTML(elem_id="chips")
    text.change(html.escape, text, echo, queue=False, trigger_mode="always_last", show_progress="hidden")
blocks.launch(ssr_mode=False, run_history=False)
"""
STOPWATCH = """() => {
  window.painted = new Promise((resolve) => {
    addEventListener("keydown", (key) => {
      new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - key.timeStamp)));
      }).observe(document.querySelector("#chips"), { childList: true, subtree: true, characterData: true });
    }, { once: true, capture: true });
  });
}"""
PROSE = " ".join(SAMPLE.read_text("utf-8").split())
VISITORS, ROUNDS = 20, 8


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(url)
    return page


def slow_and_fast(browser: Browser, url: str) -> Page:
    page = opened(browser, url)
    expect(page.locator("#chips")).to_contain_text("5-fast")
    page.locator("#engines .token", has_text="4.33-slow").get_by_role("button").click()
    expect(page.locator("#chips")).not_to_contain_text("4.33-slow")
    return page


def keystrokes(pages: list[Page], text: str, bursts: int, place: str = "Home") -> list[float]:
    """The median milliseconds on each page, of typing a letter at the text's Home or End and deleting it."""
    for page in pages:
        page.locator("#text textarea").fill(text)
        page.keyboard.press(f"ControlOrMeta+{place}")
    times: list[list[float]] = [[] for _ in pages]
    for _ in range(bursts):
        for page, measured in zip(pages, times, strict=True):
            time.sleep(3)  # for what a pause sets off
            for key in ("x", "Backspace") * 5:
                page.evaluate(STOPWATCH)
                page.keyboard.press(key)
                measured.append(page.evaluate("painted"))
                time.sleep(0.1)
    return list(map(statistics.median, times))


def typing(browser: Browser, scratch: Path) -> Iterator[Row]:
    (scratch / "echo.py").write_text(ECHO)
    with serving(APP) as ours, serving(scratch / "echo.py") as theirs:
        pages = [slow_and_fast(browser, ours.url), opened(browser, theirs.url)]
        for tab in ("Spacing", "Train", "Inspect", "Export", "Compare"):  # Gradio slows with each tab that was used
            pages[0].get_by_role("tab", name=tab).click()
            time.sleep(3)
        for work, text, place in (
            ("at the end of 200 characters; the engines agree", PROSE, "End"),
            ("at the end of 200 characters; the engines differ", f"{OPENING_TEXT} {PROSE}", "End"),
            ("at the start of 200 characters, which moves every chip", f"{OPENING_TEXT} {PROSE}", "Home"),
        ):
            page, echo = keystrokes(pages, text[:200], 6, place)
            measured = f"{page / echo:.2f} times ({page:.0f} ms against {echo:.0f} ms)"
            yield f"A keystroke {work}", "1.5 times the echo", measured, page <= 1.5 * echo
        page, echo = keystrokes(pages, (PROSE * 10).encode()[:100_000].decode(errors="ignore"), 2)
        yield ("A keystroke in 100 kB", "under a second", f"{page:.0f} ms (the echo takes {echo:.0f} ms)", page < 1000)


def memory_of(process: psutil.Process) -> int:
    """Of the server and its engines. A training has a budget of its own."""
    total = 0
    for member in (process, *process.children()):
        with suppress(psutil.Error):
            total += member.memory_info().rss * ("explorer.training.learner" not in member.cmdline())
    return total


def choose_corpus(page: Page, corpus: Path) -> None:
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Upload", exact=True).click()
    page.locator("#corpus input[type=file]").set_input_files(corpus)
    expect(page.locator("#preview")).to_contain_text("noise")
    page.get_by_label("Style").click()
    page.get_by_role("option", name="t5").click()


def crowd(browser: Browser, scratch: Path) -> Iterator[Row]:
    """In each round, every visitor swaps their added token for a new one and types everyone's."""
    corpus = scratch / "noise.txt"
    corpus.write_text("noise\n" + "".join(random.Random(0).choices(ascii_lowercase + "   \n", k=12 * MB)))
    with serving(APP) as server:
        trainer, *pages = (slow_and_fast(browser, server.url) for _ in range(VISITORS + 1))
        choose_corpus(trainer, corpus)
        cancel = trainer.locator("#training").get_by_role("button", name="Cancel")
        wrong = errors = trained = 0
        memory = []
        for turn in range(ROUNDS):
            if not cancel.count():
                trainer.locator("#train").click()
                expect(cancel).to_be_visible()
            tokens = [f"<{ascii_lowercase[visitor]}{turn}>" for visitor in range(VISITORS)]
            for page, token in zip(pages, tokens, strict=True):
                page.locator("#bench").get_by_role("button", name="Remove").click()
                expect(page.locator("#bench .chip")).to_have_count(0)
                page.get_by_label("Add a token").fill(token)
            for page in pages:
                page.keyboard.press("Enter")
            for page, token in zip(pages, tokens, strict=True):
                expect(page.locator("#bench")).to_contain_text(token)
            for page in pages:
                page.locator("#text textarea").fill("".join(tokens) + "!")
            for page, token in zip(pages, tokens, strict=True):
                expect(page.locator("#chips")).to_contain_text("!")
                expect(page.locator("#chips")).to_contain_text(token)
                wrong += [t.split()[0] for t in page.locator("#chips td .added").all_inner_texts()] != [token] * 2
                errors += page.get_by_role("alert").count() + page.get_by_text("gave no answer").count()
                page.locator("#text textarea").fill("")
            trained += cancel.count()
            memory.append(memory_of(server.process))
    work = f"{VISITORS} visitors, {ROUNDS} rounds, {trained} of which ended beside a training"
    yield work, "no error", f"{errors} errors", not errors
    yield "", "no answer from another's tokenizer", f"{wrong} of {VISITORS * ROUNDS}", not wrong
    levels = ", ".join(f"{size / MB:.0f}" for size in memory)
    yield "", "memory levels off", f"{levels} MB", memory[-1] <= 1.05 * max(memory[: ROUNDS // 2])


def killed(browser: Browser, scratch: Path) -> Iterator[Row]:
    tokenizer, text = explorer.load("openai-community/gpt2"), (PROSE * 60)[:900_000]
    expected = tokenizer.encode("after", "slow").ids
    lost = spoiled = 0
    for _ in range(5):
        worker = psutil.Process(pool.worker_pids()["4.57-slow", "main"])
        threading.Timer(0.1, worker.kill).start()
        lost += "slow" in explorer.compare(tokenizer, text).failures
        after = explorer.compare(tokenizer, "after")
        spoiled += not (after.agree and after.encodings["slow"].ids == expected)
    measured = f"{lost} requests lost, and {spoiled} of those that followed"
    yield "A worker killed in mid-request, 5 times", "costs that request at most", measured, not spoiled


CASES = {case.__name__: case for case in (typing, crowd, killed)}

if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        chromium = launch_chromium(playwright) or sys.exit("This needs Chromium.")
        print_table(row for name in sys.argv[1:] or CASES for row in CASES[name](chromium, Path(folder)))
