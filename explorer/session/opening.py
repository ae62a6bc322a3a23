"""What a page opens on. It is worked out while the server starts, and once for all visitors."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.pool import start_worker, workload
from explorer.engines.table import CURRENT, find_engine
from explorer.features.compare import Comparison, compare_input
from explorer.session import comparing
from explorer.session.form import Form
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.tokenizer.stated import FAST_4
from explorer.tokenizer.value import client

_SECONDS_FOR_THE_FIRST_VISITOR = 10


class Opening:
    def __init__(self, make_item: Callable[[], Item], form: Form) -> None:
        self.form = form
        self._make_item = make_item
        self._item: Item | None = None
        self._lock = threading.Lock()

    def item(self) -> Item:
        with self._lock:
            self._item = self._item or self._make_item()
            return self._item

    def prepare(self) -> None:
        """Starts the engines and the first comparison in the background. A visitor who meets a failure is told then."""
        for work in (self._start_engines, self._find_cause):
            threading.Thread(target=copy_context().run, args=(work,), daemon=True).start()

    def _start_engines(self) -> None:
        """Starts the workers while the tokenizer is still being fetched, and leaves one core to the server."""
        spare_cores = threading.Semaphore(max(1, (os.cpu_count() or 1) - 1))

        def start(engine: Engine) -> None:
            with spare_cores:
                start_worker(engine)

        # The first is the one that loads a tokenizer, and the last has a say in what its files state.
        engines = [CURRENT, *map(find_engine, self.form.engines), FAST_4]
        with suppress(RuntimeError):  # Python is exiting
            on_each([engine for engine in engines if engine.installed], start)

    def _find_cause(self) -> None:
        """Makes and explains the opening comparison, which installs the engines that are missing."""
        engines = list(self.form.engines)
        comparison: Future[Comparison | None] = Future()
        try:
            with suppress(ExplorerError, RuntimeError), progress.watched_by(lambda _: None):
                item = self.item()
                if all(find_engine(name).installed for name in engines):  # nobody should wait for an install unawares
                    comparing.precomputed.clear()
                    comparing.precomputed[comparing.question_of(State.opening(item, self.form))] = comparison
                result = compare_input(item.tokenizer, self.form.input(), engines)
                with comparing.precomputing:
                    comparison.set_result(result)
                    result.explain()
                time.sleep(_SECONDS_FOR_THE_FIRST_VISITOR)
                with workload("background"):
                    on_each(engines, lambda name: client(item.tokenizer, name).describe())
        finally:
            if not comparison.done():
                comparison.set_result(None)
