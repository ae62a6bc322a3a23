"""The first thing that a supervised process runs: `python start.py MODULE` calls `MODULE.serve(requests, replies)`.

It runs under other Pythons too, so it needs only the standard library.
"""

import ctypes
import gc
import importlib.util
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def end_with_parent() -> None:
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)


@contextmanager
def collection_slowed() -> Iterator[None]:
    """Has the garbage collector run seldom, for work that makes many small objects and no cycles."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pauses the garbage collector, since importing a large library sets off one slow collection after another."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Returns copies of standard input and output, and closes those to libraries, which print and ask."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    return requests, replies


def _import_this_package() -> None:
    """Imports the package by its location. On sys.path, its neighbours would leak into the engine."""
    spec = importlib.util.spec_from_file_location("explorer", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["explorer"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["explorer"])


if __name__ == "__main__":
    sys.path = [folder for folder in sys.path if Path(folder).resolve() != Path(__file__).resolve().parent]
    end_with_parent()
    streams = _take_streams()
    _import_this_package()
    importlib.import_module(sys.argv[1]).serve(*streams)
