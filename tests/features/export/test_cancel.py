"""A push or a download while the Hub hangs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import huggingface_hub
import pytest

import explorer
from explorer import ExplorerError
from explorer.core import limits, progress
from explorer.core.errors import Cancelled
from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, Repo, hub_in_use

PATIENCE = 60  # for a busy machine; a stall itself has no end

# The route, whether the repository is there already, and what the user must be told.
ROUTES = [
    ("/repos/create", False, "may have been created"),
    ("/whoami", True, ""),
    ("GET /api/models/me/tok", True, ""),
    ("/preupload/", False, "was created, and is left empty"),
    ("/objects/batch", False, "was created, and is left empty"),
    ("PUT /upload/", False, "was created, and is left empty"),
    ("/validate-yaml", True, ""),
    ("/commit/", False, "commit had been sent.*look at the repository"),
]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with hub_in_use(monkeypatch, tmp_path) as running:
        yield running


@pytest.fixture
def push(hub, trained):
    tokenizer = trained("t5")  # its SentencePiece model is uploaded as a large file
    return lambda: explorer.push(tokenizer, "tok", token=WRITER, engines=[])


def cancelled_at(hub, route, work):
    """Gives the Cancelled, having seen that the request was dropped and that none followed."""
    event = threading.Event()

    def interruptible():
        with progress.interrupted_by(event):
            work()

    with ThreadPoolExecutor(1) as pool, hub.stalled_at(route) as stall:
        running = pool.submit(interruptible)
        assert stall.reached.wait(PATIENCE)
        seen = list(hub.requests)
        event.set()
        stop = running.exception(timeout=2)
        assert stall.dropped.wait(5)
    for thread in threading.enumerate():
        if thread.name == "hub-call":
            thread.join(PATIENCE)
    assert isinstance(stop, Cancelled) and hub.requests == seen
    return stop


@pytest.mark.parametrize(("route", "exists", "told"), ROUTES)
def test_a_cancelled_push_ends_at_any_request_and_commits_nothing(hub, push, route, exists, told):
    if exists:
        hub.repos["me/tok"] = Repo()
    stop = cancelled_at(hub, route, push)
    assert not any(repo.commits for repo in hub.repos.values())
    with pytest.raises(Cancelled, match=told or "^$"):
        raise stop


@pytest.mark.slow
@pytest.mark.parametrize(("route", "exists", "told"), ROUTES)
def test_every_request_of_a_push_has_a_time_limit(hub, push, monkeypatch, route, exists, told):
    if exists:
        hub.repos["me/tok"] = Repo()
    monkeypatch.setattr(limits, "HUB_ANSWER_TIME", replace(limits.HUB_ANSWER_TIME, value=0.5))
    with hub.stalled_at(route) as stall, pytest.raises(ExplorerError, match=f"no answer for 0.5 seconds.*{told}"):
        push()
    assert stall.reached.is_set()


@pytest.mark.parametrize("route", ["/api/models/", "HEAD /me/tok/resolve/", "GET /me/tok/resolve/"])
def test_a_cancelled_download_ends_at_any_request_and_can_be_repeated(hub, trained, route):
    hub.repos["me/tok"] = Repo(files=dict(files_of(trained("gpt2"))))
    cancelled_at(hub, route, lambda: explorer.load("me/tok", token=WRITER))
    assert explorer.load("me/tok", token=WRITER) == trained("gpt2")


def test_a_failed_push_mentions_the_repository_that_it_created(hub, push):
    hub.outages = {"/commit/": 403}
    with pytest.raises(ExplorerError, match="me/tok was created, and is left empty"):
        push()


def test_the_users_own_calls_to_the_hub_go_on_after_a_cancel(hub, push):
    cancelled_at(hub, "/preupload/", push)
    assert huggingface_hub.HfApi(token=WRITER).whoami()["name"] == "me"
