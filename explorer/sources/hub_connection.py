"""Calls to the Hugging Face Hub that can be cancelled at any request, and that never wait for ever.

huggingface_hub sends everything through one shared client, with no time limit and no way to stop a call.
So a call runs on a thread of its own, and that thread's requests go through a client that can be cut off.
"""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import partial
from time import monotonic
from typing import Any, ParamSpec, TypeVar

import httpx2
import huggingface_hub as hub
from huggingface_hub.utils import _http

from explorer.core import limits, progress
from explorer.core.errors import Cancelled

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_POLL_SECONDS = 0.05
_current: ContextVar["HubConnection | None"] = ContextVar("hub_connection", default=None)
_installing = threading.Lock()


class HubConnection:
    """Use it in a `with` block. Once the block is left, its open request is dropped and no other is sent.

    `sent` holds the path of every request that has left, answered or not. A time limit raises `TimeoutError`.
    """

    def __init__(self) -> None:
        self.sent: list[str] = []
        self._sockets: list[socket.socket] = []
        self._closed = False
        self._lock = threading.Lock()
        self._client = _installed_factory().original()
        self._client.event_hooks["request"].append(self._watch)

    def __enter__(self) -> "HubConnection":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for opened in self._sockets:
            with suppress(OSError):
                # Not SSLSocket's own method, which would let the other thread go on without encryption.
                socket.socket.shutdown(opened, socket.SHUT_RDWR)
        self._client.close()

    def call(
        self, function: Callable[Arguments, Answer], *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Answer:
        """Run a function of huggingface_hub, such as `api.model_info`, and wait for its answer or a cancel."""
        answer: Future[Answer] = Future()

        def run() -> None:
            _current.set(self)
            try:
                answer.set_result(function(*arguments, **options))
            except BaseException as error:
                answer.set_exception(error)

        progress.raise_if_interrupted()
        # A daemon, so that Python can exit while it waits for a name lookup or a transfer by Xet.
        threading.Thread(target=copy_context().run, args=(run,), name="hub-call", daemon=True).start()
        deadline = monotonic() + limits.HUB_TRANSFER_TIME.value
        while not wait([answer], _POLL_SECONDS).done:
            progress.still_waiting()
            if monotonic() > deadline:
                raise TimeoutError(f"The Hub did not finish a transfer within {limits.HUB_TRANSFER_TIME}.")
        # An upload reports whatever stopped it as a RuntimeError.
        failure = answer.exception()
        if failure and isinstance(failure.__cause__, Cancelled | TimeoutError):
            raise failure.__cause__
        return answer.result()

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        self._raise_if_stopped()
        if any(request.extensions.get("timeout", {}).values()):
            return self._client.send(request, **options)
        request.extensions["timeout"] = httpx2.Timeout(limits.HUB_ANSWER_TIME.value).as_dict()
        try:
            return self._client.send(request, **options)
        except httpx2.TimeoutException:  # which huggingface_hub would try five more times
            raise TimeoutError(f"The Hub gave no answer for {limits.HUB_ANSWER_TIME}.") from None

    def _raise_if_stopped(self) -> None:
        progress.raise_if_interrupted()
        if self._closed:
            raise Cancelled

    def _watch(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = partial(self._on_event, request.url.path)

    def _on_event(self, path: str, event: str, details: dict[str, Any]) -> None:
        with self._lock:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                self._sockets.append(details["return_value"].get_extra_info("socket"))
            elif event.endswith("send_request_headers.started"):  # the last moment before a request leaves
                self._raise_if_stopped()
                self.sent.append(path)


class _RoutingFactory:
    """Makes huggingface_hub's shared client. Only requests made inside `HubConnection.call` take another way."""

    def __init__(self, original: Callable[[], httpx2.Client]) -> None:
        self.original = original

    def __call__(self) -> httpx2.Client:
        shared = self.original()
        usual_send = shared.send

        def send(request: httpx2.Request, **options: Any) -> httpx2.Response:
            connection = _current.get()
            return connection.send(request, **options) if connection else usual_send(request, **options)

        shared.send = send  # type: ignore[method-assign]
        return shared


def _installed_factory() -> _RoutingFactory:
    with _installing:
        # The factory has a public setter and no getter. A user's own, with their proxy, must stay in use.
        factory = _http._GLOBAL_CLIENT_FACTORY
        if not isinstance(factory, _RoutingFactory):
            factory = _RoutingFactory(factory)
            hub.set_client_factory(factory)
        return factory
