import threading
from dataclasses import replace

import pytest

import explorer
from explorer.core import hosting, limits, progress
from explorer.core.errors import Cancelled
from explorer.panels.jobs import job_html
from explorer.session.jobs import Job
from explorer.session.shelf import Item
from tests.session.clicking import click, session_on


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """The jobs here are stuck on purpose, so a cancel need not wait for them."""
    monkeypatch.setattr("explorer.session.jobs._SECONDS_TO_STOP", 0.3)


def test_trainings_take_turns_and_a_waiting_one_can_be_cancelled():
    started, release = threading.Event(), threading.Event()
    first = Job(lambda: started.set() or release.wait(), "first", is_training=True)
    started.wait()
    second = Job(lambda: "ran", "second", is_training=True)
    second.cancel()
    with pytest.raises(Cancelled):
        second.outcome.result()
    assert "Waiting" in second.step.label
    release.set()
    assert first.outcome.result()


def test_a_hosted_task_is_capped(monkeypatch):
    def endless():
        with progress.phase("Working") as advance:
            while True:
                advance(1)

    monkeypatch.setattr(limits, "HOSTED_JOB_TIME", replace(limits.HOSTED_JOB_TIME, value=0))
    with hosting.serving(hosted=True):
        job = Job(endless, "Working")
    with pytest.raises(explorer.ExplorerError, match="hosted task time limit"):
        job.outcome.result(timeout=60)


def test_cancel_ends_the_job_that_it_stands_beside(trained):
    session, release = session_on(trained("gpt2")), threading.Event()
    sweep = session.start("sweep", "Sweeping", release.wait)
    assert session.start("sweep", "Sweeping", release.wait) is sweep  # a double click
    other = session.start("size", "Building", release.wait)
    click(session, job_html(sweep, session.state), "Cancel")
    assert "Cancelled" in job_html(sweep, session.state) and not other.outcome.done()
    release.set()
    assert other.outcome.result()


def test_a_second_request_is_refused_and_not_dropped(trained):
    session, release = session_on(trained("gpt2")), threading.Event()
    session.start("push", "Pushing", release.wait).started -= 5
    with pytest.raises(explorer.ExplorerError, match="still running"):
        session.start("push", "Pushing", release.wait)
    release.set()


def test_of_several_loads_the_latest_counts(trained):
    session, release = session_on(trained("gpt2")), threading.Event()
    items = [Item.of(trained(style)) for style in ("bert", "t5", "bart")]
    jobs = [
        session.restart("load", "Loading", lambda item=item: release.wait() and session.put(item)) for item in items
    ]
    release.set()
    assert [type(job.outcome.exception()) for job in jobs] == [Cancelled, Cancelled, type(None)]
    assert session.tokenizer == trained("bart")


def test_a_stuck_job_that_was_cancelled_changes_nothing_when_it_wakes(trained):
    session, release, woke = session_on(trained("gpt2")), threading.Event(), threading.Event()
    item = Item.of(trained("bert"))

    def stuck():
        release.wait()
        try:
            session.put(item)
        finally:
            woke.set()

    job = session.start("load", "Loading", stuck)
    click(session, job_html(job, session.state), "Cancel")
    release.set()
    woke.wait()
    assert session.tokenizer == trained("gpt2")


def test_a_job_that_another_started_outlasts_that_one(trained):
    session, go_on = session_on(trained("gpt2")), threading.Event()

    def export():
        go_on.wait(60)
        return session.keep("export", "done", None)

    session.start("example", "Opening", lambda: session.start("export", "Exporting", export)).outcome.result()
    session.restart("example", "Opening another", lambda: None)
    go_on.set()
    assert session.jobs["export"].outcome.result().value == "done"
