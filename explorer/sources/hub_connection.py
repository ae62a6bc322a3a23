"""Calls to the Hugging Face Hub that can be cancelled at any request, and that never wait for ever.

huggingface_hub sends everything through one shared client, with no time limit and no way to stop a call. So a call
runs on a thread of its own, and an event hook of that client watches the requests of such threads alone.
"""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from time import monotonic
from typing import Any, ParamSpec, TypeVar

import httpx2
import huggingface_hub as hub

from explorer.core import limits, progress
from explorer.core.errors import Cancelled

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_POLL_SECONDS = 0.05
_this_thread = threading.local()  # its `connection` is the one whose call the thread runs
_hooking = threading.Lock()


class HubConnection:
    """Runs calls in a `with` block. Once that is left, the open request is dropped and no other is sent.

    `sent` holds the path of every request that has left, answered or not. A time limit raises `TimeoutError`.
    """

    def __init__(self, advance: Callable[[float], None] | None = None) -> None:
        """With `advance`, it reports the bytes `received`, and a transfer may take as long as more keep coming."""
        self.sent: list[str] = []
        self.received, self._advance = 0, advance
        self._sockets: list[socket.socket] = []
        self._closed = False
        self._lock = threading.Lock()

    def __enter__(self) -> "HubConnection":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        _add_hook()
        for opened in self._sockets:
            with suppress(OSError):
                # Not SSLSocket's own method, which would let the other thread go on without encryption.
                socket.socket.shutdown(opened, socket.SHUT_RDWR)

    def call(
        self, function: Callable[Arguments, Value], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Value:
        """Runs a function of huggingface_hub, such as `api.model_info`, and waits for its answer or a cancel."""
        answer: Future[Value] = Future()

        def run() -> None:
            _this_thread.connection = self
            try:
                answer.set_result(function(*arguments, **options))
            except BaseException as error:
                answer.set_exception(error)

        progress.raise_if_interrupted()
        _add_hook()
        # A daemon, so that Python can exit while it waits for a name lookup or a transfer by Xet.
        threading.Thread(target=copy_context().run, args=(run,), name="hub-call", daemon=True).start()
        deadline, reported = monotonic() + limits.HUB_TRANSFER_TIME.value, self.received
        while not wait([answer], _POLL_SECONDS).done:
            _add_hook()
            progress.raise_if_interrupted()
            if self._advance and self.received > reported:
                deadline, reported = monotonic() + limits.HUB_TRANSFER_TIME.value, self.received
                self._advance(reported)
            if monotonic() > deadline:
                raise TimeoutError(f"The Hub did not finish a transfer within {limits.HUB_TRANSFER_TIME}.")
        # An upload reports whatever stopped it as a RuntimeError.
        failure = answer.exception()
        if failure and isinstance(failure.__cause__, Cancelled | TimeoutError):
            raise failure.__cause__
        return answer.result()

    def watch(self, request: httpx2.Request) -> None:
        """Gives a request a time limit, unless it has its own, and a socket that can be shut."""
        self._raise_if_stopped()
        limit = httpx2.Timeout(limits.HUB_ANSWER_TIME.value).as_dict()
        if not any(request.extensions.get("timeout", {}).values()):
            request.extensions["timeout"] = limit
        request.headers["Connection"] = "close"  # or another thread might be using the socket when we shut it
        request.extensions["trace"] = partial(
            self._note_event, request.url.path, request.extensions["timeout"] == limit
        )

    def _raise_if_stopped(self) -> None:
        progress.raise_if_interrupted()
        if self._closed:
            raise Cancelled

    def _note_event(self, path: str, has_our_limit: bool, event: str, details: dict[str, Any]) -> None:
        with self._lock:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                self._sockets = [each for each in self._sockets if each.fileno() >= 0]
                self._sockets.append(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_headers.started"):  # the last moment before a request leaves
                self._raise_if_stopped()
                self.sent.append(path)
            elif isinstance(error := details.get("exception"), Exception):
                # huggingface_hub would try five more times after the library's own errors.
                self._raise_if_stopped()
                if has_our_limit and type(error).__name__.endswith("Timeout"):
                    raise TimeoutError(f"The Hub gave no answer for {limits.HUB_ANSWER_TIME}.")


def _watch_request(request: httpx2.Request) -> None:
    if connection := getattr(_this_thread, "connection", None):
        connection.watch(request)


def _add_hook() -> None:
    """Adds our hook to the shared client. huggingface_hub makes a new one whenever it has failed to connect."""
    with _hooking:
        hooks = hub.get_session().event_hooks["request"]
        if _watch_request not in hooks:
            hooks.append(_watch_request)
