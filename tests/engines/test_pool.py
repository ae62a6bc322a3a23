import time
from dataclasses import replace

import psutil
import pytest

from explorer.core import limits
from explorer.engines import pool
from explorer.engines.parallel import on_each
from explorer.engines.table import ENGINES, FILE


def test_an_idle_worker_ends_with_no_further_request(trained, monkeypatch):
    trained("gpt2").encode("a", "tiktoken")
    worker = psutil.Process(pool.worker_pids()["tiktoken", "main"])
    monkeypatch.setattr(limits, "WORKER_IDLE_TIME", replace(limits.WORKER_IDLE_TIME, value=0))
    deadline = time.monotonic() + 30
    while pool.worker_pids() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not pool.worker_pids() and not worker.is_running()


@pytest.mark.slow
def test_no_more_workers_run_than_the_limit_allows(trained, monkeypatch):
    tokenizer = trained("gpt2")
    expected = tokenizer.encode("the ferry", "file").ids
    names = [f"file-{number}" for number in range(5)]
    for number, name in enumerate(names):
        monkeypatch.setitem(
            ENGINES, name, replace(FILE, name=name, time_limit=replace(limits.ENGINE_TIME, value=60 + number))
        )
    pool.stop_workers()
    monkeypatch.setattr(limits, "WORKERS", replace(limits.WORKERS, value=2))
    answers, failures = on_each(names, lambda name: (tokenizer.encode("the ferry", name).ids, len(pool.worker_pids())))
    assert not failures
    assert all(ids == expected and running <= 2 for ids, running in answers.values())

    for name in ("file-0", "file-1", "file-0", "file-2"):
        tokenizer.encode("a", name)
    assert {name for name, _ in pool.worker_pids()} == {"file-0", "file-2"}
    pool.stop_workers()


def test_a_worker_that_was_started_ahead_answers_the_first_request(trained):
    tokenizer = trained("gpt2")
    pool.stop_workers()
    pool.start_worker(FILE)
    started = pool.worker_pids()["file", "main"]
    tokenizer.encode("the ferry", "file")
    assert pool.worker_pids()["file", "main"] == started
