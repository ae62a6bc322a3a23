"""The worker: answers pickled requests on its standard input until that closes.

It runs under other Pythons and other releases, so this folder imports nothing from the package.
A request names an operation as "module.function"; the function gets the loaded adapter first.
"""

import ctypes
import gc
import os
import pickle
import signal
import sys
import time
from collections import OrderedDict
from collections.abc import Callable
from importlib import import_module
from typing import Any, BinaryIO

from adapters import ADAPTERS, Adapter, NotApplicable

Json = dict[str, Any]

# A loaded tokenizer takes up to 80 times the size of its largest file.
CACHED_FILE_BYTES = 24_000_000
CACHED_TOKENIZERS = 24
IN_USE_SECONDS = 10


class Loaded:
    """The tokenizers used most recently. An added token cannot be taken back, so each is loaded anew."""

    def __init__(self, adapter: type[Adapter]) -> None:
        self._adapter = adapter
        self._entries: OrderedDict[str, tuple[Adapter, int]] = OrderedDict()
        self._last_used: dict[str, float] = {}

    def __contains__(self, setup: Json) -> bool:
        return self._key(setup) in self._entries

    def get(self, setup: Json) -> Adapter:
        key = self._key(setup)
        if key not in self._entries:
            self._make_room(setup["weight"])
            adapter = self._adapter(setup["folder"], setup["options"], setup["hub_name"])
            self._entries[key] = (adapter.edited(setup["edits"]), setup["weight"])
        self._entries.move_to_end(key)
        self._last_used[key] = time.monotonic()
        return self._entries[key][0]

    def is_crowded(self, setup: Json) -> bool:
        """Whether loading it would push out one that is in use, and whose user would then do the same."""
        return self._is_full(setup["weight"]) and time.monotonic() - min(self._last_used.values()) < IN_USE_SECONDS

    def _is_full(self, weight: int) -> bool:
        return len(self._entries) > 1 and (
            len(self._entries) >= CACHED_TOKENIZERS
            or weight + sum(held for _, held in self._entries.values()) > CACHED_FILE_BYTES
        )

    def _make_room(self, weight: int) -> None:
        while self._is_full(weight):
            del self._last_used[self._entries.popitem(last=False)[0]]
            gc.collect()

    @staticmethod
    def _key(setup: Json) -> str:
        return repr([setup[part] for part in ("digest", "hub_name", "options", "edits")])


def reply_to(work: Callable[[], Any], doing: str = "failed") -> bytes:
    reply: tuple[str, Any]
    try:
        reply = ("ok", work())
    except NotApplicable as reason:
        reply = ("not-applicable", str(reason))
    except MemoryError:
        reply = ("out-of-memory", None)
    except BaseException as error:  # a Rust panic is no Exception
        reply = ("failed", f"{doing}: {type(error).__name__}: {' '.join(str(error).split())[:400]}")
    return pickle.dumps(reply, protocol=5)


def answer(request: Json, loaded: Loaded) -> bytes:
    setup = request["setup"]
    module, _, function = request["operation"].partition(".")
    operation = getattr(import_module(module), function)
    in_a_copy = hasattr(os, "fork") and setup not in loaded and (request["once"] or loaded.is_crowded(setup))
    base = setup | {"edits": {}} if in_a_copy else setup

    loading = reply_to(lambda: loaded.get(base) and None, "could not load this tokenizer")
    if base not in loaded:
        return loading
    adapter = loaded.get(base)
    if base == setup:
        return reply_to(lambda: operation(adapter, **request["arguments"]))
    return in_fork(lambda: operation(adapter.edited(setup["edits"]), **request["arguments"]), request)


def in_fork(work: Callable[[], Any], request: Json) -> bytes:
    """Try edits on a copy-on-write copy of this process, which is far cheaper than a reload."""
    readable, writable = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            end_with_parent()
            give_up_after(request["seconds"])
            gc.disable()  # a collection would touch, and so copy, every page
            os.environ["TOKENIZERS_PARALLELISM"] = "false"  # the thread pool was not copied
            with os.fdopen(writable, "wb") as pipe:
                pipe.write(reply_to(work))
        finally:
            os._exit(0)
    os.close(writable)
    with os.fdopen(readable, "rb") as pipe:
        reply = pipe.read()
    _, status = os.waitpid(child, 0)
    return reply if reply and not status else pickle.dumps(("failed", "crashed on this edit."))


def end_with_parent() -> None:
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


def give_up_after(seconds: int) -> None:
    """The client enforces the time limit. This ends a stuck worker whose client is gone; 0 disarms it."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds and seconds + 5)


def bound_memory(limit: int) -> None:
    """The client watches memory too, but an allocation can be quicker than its next look."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Libraries print, and one asks on standard input whether to run a folder's code."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    return requests, replies


def main() -> None:
    end_with_parent()
    requests, replies = private_streams()
    adapter = ADAPTERS[sys.argv[1]]
    loaded = Loaded(adapter)
    bound_memory(pickle.load(requests)["memory"])
    adapter.import_library()
    gc.freeze()  # or each full collection walks the whole library
    reply = pickle.dumps(("ok", None))
    while True:
        replies.write(reply)
        replies.flush()
        try:
            request = pickle.load(requests)
        except EOFError:
            os._exit(0)
        give_up_after(request["seconds"])
        reply = answer(request, loaded)
        give_up_after(0)


if __name__ == "__main__":
    main()
