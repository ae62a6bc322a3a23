"""Typing in Chromium, against a bare Gradio echo: python -m benchmarks.typing_speed

A keystroke is timed in the browser, from its keydown until the frame that holds its result is painted.
The echo has the quickest settings that Gradio offers. The page, the widget in JupyterLab and the echo take turns at
bursts of ten keys.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.table import Row, print_table
from explorer.core.files import SAMPLE_CORPUS
from explorer.session.demos import NEW_TOKEN, OPENING_TEXT
from tests.notebook.jupyter import jupyterlab, run_cell
from tests.page.serving import APP, launch_chromium, serving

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
      const chips = document.querySelector("#chips, [data-panel=_first]");
      new MutationObserver((_, observer) => {
        observer.disconnect();
        const afterPaint = () => setTimeout(() => resolve(performance.now() - key.timeStamp));
        window.inFrame ? afterPaint() : requestAnimationFrame(afterPaint);
      }).observe(chips, { childList: true, subtree: true, characterData: true });
    }, { once: true, capture: true });
  });
}"""
# A change made inside an animation frame is painted by that frame, and any other by the next.
FRAME_WATCH = """{
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (callback) => request((time) => {
    window.inFrame = true;
    setTimeout(() => (window.inFrame = false));
    callback(time);
  });
}"""
WIDGET = f"import explorer; explorer.widget(explorer.load('facebook/bart-large-cnn').with_token({NEW_TOKEN!r}))"
PROSE = " ".join(SAMPLE_CORPUS.read_text("utf-8").split())


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_default_timeout(120_000)
    page.add_init_script(FRAME_WATCH)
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
        page.locator("#text textarea, .explorer-widget textarea").fill(text)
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


def widget(browser: Browser, url: str) -> Page:
    page = opened(browser, url)
    run_cell(page, 0)
    expect(page.locator(".explorer-widget textarea")).to_be_visible()
    return page


def typing(browser: Browser, scratch: Path) -> Iterator[Row]:
    (scratch / "echo.py").write_text(ECHO)
    with serving(APP) as ours, serving(scratch / "echo.py") as theirs, jupyterlab(scratch, WIDGET) as notebook:
        pages = [slow_and_fast(browser, ours.url), widget(browser, notebook), opened(browser, theirs.url)]
        for tab in ("Spacing", "Train", "Inspect", "Export", "Compare"):  # Gradio slows with each tab that was used
            pages[0].get_by_role("tab", name=tab, exact=True).click()
            time.sleep(3)
        for work, text, place in (
            ("at the end of 200 characters; the engines agree", PROSE, "End"),
            ("at the end of 200 characters; the engines differ", f"{OPENING_TEXT} {PROSE}", "End"),
            ("at the start of 200 characters, which moves every chip", f"{OPENING_TEXT} {PROSE}", "Home"),
        ):
            *fronts, echo = keystrokes(pages, text[:200], 6, place)
            for front, time_taken in zip(("page", "widget"), fronts, strict=True):
                measured = f"{time_taken / echo:.2f} times ({time_taken:.0f} ms against {echo:.0f} ms)"
                yield f"In the {front}, a keystroke {work}", measured
        *fronts, echo = keystrokes(pages, (PROSE * 10).encode()[:100_000].decode(errors="ignore"), 2)
        for front, time_taken in zip(("page", "widget"), fronts, strict=True):
            measured = f"{time_taken:.0f} ms (the echo takes {echo:.0f} ms)"
            yield f"In the {front}, a keystroke in 100 kB", measured


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        print_table(typing(launch_chromium(playwright) or sys.exit("This needs Chromium."), Path(folder)))
