"""The real Hub client, against a small mock on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

import explorer
from explorer.core import hosting

REPLIES = {"missing": (404, "RepoNotFound"), "gated": (403, "GatedRepo"), "refused": (403, "")}


@pytest.fixture
def hub(monkeypatch):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get("Authorization"))
            status, code = REPLIES.get(self.path.partition("?")[0].split("/")[-1], (502, ""))
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield (lambda: monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}") or seen)
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing", "has no repository"), ("gated", "is gated"), ("refused", "refused access"), ("down", "unreachable")],
)
def test_each_failure_has_its_own_message(hub, name, message):
    hub()
    with pytest.raises(explorer.ExplorerError, match=message):
        explorer.load(f"someone/{name}")


@pytest.mark.parametrize("where", [{"revision": "../../other"}, {"subfolder": "a/../.."}])
def test_a_revision_or_subfolder_is_never_a_way_out_of_the_cache(hub, where):
    seen = hub()
    with pytest.raises(explorer.ExplorerError, match="is no revision or subfolder"):
        explorer.load("someone/down", **where)
    assert not seen


def test_the_cache_answers_while_the_hub_is_down(stock, hub):
    online = stock("openai-community/gpt2")
    hub()
    assert explorer.load("https://huggingface.co/openai-community/gpt2/tree/main") == online


def test_the_hosts_login_is_not_used_for_visitors(hub, monkeypatch):
    seen = hub()
    monkeypatch.setenv("HF_TOKEN", "hf_of_the_host")
    for hosted in (False, True):
        monkeypatch.setattr(hosting, "is_hosted", lambda hosted=hosted: hosted)
        with pytest.raises(explorer.ExplorerError):
            explorer.load("someone/missing")
    assert seen == ["Bearer hf_of_the_host", None]
