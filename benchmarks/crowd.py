"""Many visitors at once, and a worker killed: python -m benchmarks.crowd

The visitor who trains is a real browser. The others send the requests that the page sends, since twenty
browsers would take the processor from the server.
"""

import json
import random
import re
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from html import unescape
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import httpx2
import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

import explorer
from benchmarks.table import Row, print_table
from explorer.core.files import SAMPLE_CORPUS
from explorer.core.wording import MB
from explorer.engines import pool
from explorer.session.demos import NEW_TOKEN
from tests.page.serving import launch_chromium, serving
from tests.session.clicking import button

VISITORS, ROUNDS, KEYSTROKES = 20, 8, 10
ENGINES = ["4.57-slow", "5-fast"]


class Visitor:
    def __init__(self, url: str, name: str) -> None:
        self.name, self.token = name, NEW_TOKEN
        self.errors = self.wrong = 0
        self.waits: list[float] = []
        self._client = httpx2.Client(base_url=url, timeout=300)
        self._config = self._client.get("config").json()
        self._values = {each["id"]: each["props"].get("value") for each in self._config["components"]}
        self._values[self._component("engines")] = ENGINES
        arrival = json.dumps({"key": "", "is_copy": False, "width": 130, "fragment": ""})
        load = next(each for each in self._config["dependencies"] if each["targets"][0][1] == "load")
        self._values[load["inputs"][0]] = arrival
        self._run(load)

    def _component(self, name: str) -> int:
        named = ((c["id"], c["props"].get("elem_id") or c["props"].get("label")) for c in self._config["components"])
        return next(number for number, its_name in named if its_name == name)

    def _value(self, name: str) -> Any:
        return self._values[self._component(name)]

    def _post(self, route: str, **body: Any) -> Any:
        reply = self._client.post(f"gradio_api/{route}", json={"session_hash": self.name, **body})
        self.errors += reply.is_error or "alert" in reply.text or "gave no answer" in reply.text
        return reply.json()

    def _run(self, event: dict[str, Any], **event_data: str) -> None:
        """As a browser does: it sends the inputs' values, and keeps the outputs'."""
        data = [self._values[number] for number in event["inputs"]]
        answer = self._post("run/predict", fn_index=event["id"], data=data, event_data=event_data)["data"]
        self._values |= {at: new for at, new in zip(event["outputs"], answer, strict=True) if not isinstance(new, dict)}

    def _submit(self, name: str, **event_data: str) -> None:
        target = [self._component(name), "submit"]
        self._run(next(each for each in self._config["dependencies"] if target in each["targets"]), **event_data)

    def take_turn(self, turn: int, everyone: list["Visitor"]) -> None:
        """Swap the added token for a new one, and type on after everyone's tokens."""
        self._submit("toast", action=button(self._value("held"), f"Remove {self.token}").to_json())
        self.token = self._values[self._component("Add a token")] = f"<{self.name}{turn}>"
        self._submit("Add a token")
        text = self._values[self._component("text")] = "".join(f"<{visitor.name}{turn}>" for visitor in everyone)
        self._submit("typing")
        for count in range(KEYSTROKES):
            time.sleep(0.2)
            typed = {"key": self._value("key"), "filled": self._value("filled"), "text": text + " a" * count}
            typed["draws"] = True
            start = time.perf_counter()
            chips = self._post(
                "component_server/", component_id=self._component("typing"), fn_name="answer", data=typed
            )
            self.waits.append(time.perf_counter() - start)
            found = re.findall(r'title="added · id \d+ · ([^"]*)"', chips)
            self.wrong += list(map(unescape, found)) != [self.token] * len(ENGINES)


def memory_of(server: psutil.Process) -> int:
    """Of the server and its engines. A training has a budget of its own."""
    total = 0
    for member in (server, *server.children()):
        with suppress(psutil.Error):
            total += member.memory_info().rss * ("explorer.features.train.learner" not in member.cmdline())
    return total


def ready_to_train(browser: Browser, url: str, corpus: Path) -> Page:
    corpus.write_text("noise\n" + "".join(random.Random(0).choices(ascii_lowercase + "   \n", k=20 * MB)))
    page = browser.new_page()
    page.goto(url)
    expect(page.locator("#causes")).to_contain_text("Tried and works")
    page.get_by_role("tab", name="Train").click()
    page.locator("#data-source").get_by_label("Upload").check()
    page.locator("#data-files input[type=file]").set_input_files(corpus)
    expect(page.locator("#data-preview")).to_contain_text("noise")
    page.get_by_label("Style").click()
    page.get_by_role("option", name="t5").click()
    return page


def crowd(browser: Browser, scratch: Path) -> Iterator[Row]:
    with serving() as server, ThreadPoolExecutor(VISITORS) as threads:
        trainer = ready_to_train(browser, server.url, scratch / "noise.txt")
        cancel = trainer.locator("#training").get_by_role("button", name="Cancel")
        visitors = [Visitor(server.url, name) for name in ascii_lowercase[:VISITORS]]
        memory = []
        for turn in range(ROUNDS):
            if not cancel.count():
                trainer.locator("#train").click()
                expect(cancel).to_be_visible()
            for running in [threads.submit(visitor.take_turn, turn, visitors) for visitor in visitors]:
                running.result()
            memory.append(memory_of(server.process))
            print(f"Round {turn + 1} of {ROUNDS}", file=sys.stderr)
        errors = sum(visitor.errors for visitor in visitors) + trainer.get_by_role("alert").count()
    wrong, waits = sum(visitor.wrong for visitor in visitors), [wait for v in visitors for wait in v.waits]
    median, longest = statistics.median(waits), max(waits)
    measured = f"{errors} errors; a keystroke waits {median:.2f} s, and at worst {longest:.1f} s"
    yield f"{VISITORS} visitors typing while one trains", measured
    yield "Answers from another's tokenizer", f"{wrong} of {len(waits):,}"
    levels = ", ".join(f"{size / MB:.0f}" for size in memory)
    yield f"Memory, with {VISITORS} new tokenizers a round", f"{levels} MB"


def killed() -> Iterator[Row]:
    tokenizer, text = explorer.load("openai-community/gpt2"), SAMPLE_CORPUS.read_text("utf-8") * 45
    expected = tokenizer.encode("after", "slow").ids
    lost = spoiled = 0
    for _ in range(5):
        worker = psutil.Process(pool.worker_pids()["4.57-slow", "main"])
        threading.Timer(0.1, worker.kill).start()
        lost += "slow" in explorer.compare(tokenizer, text).failures
        after = explorer.compare(tokenizer, "after")
        spoiled += not (after.agree and after.encodings["slow"].ids == expected)
    measured = f"{lost} requests lost, and {spoiled} of those that followed"
    yield "A worker killed in mid-request, 5 times", measured


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright, TemporaryDirectory() as folder:
        chromium = launch_chromium(playwright) or sys.exit("This needs Chromium.")
        print_table([*crowd(chromium, Path(folder)), *killed()])
