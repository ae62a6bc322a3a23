"""What a page opens on. It is worked out while the server starts, and once for all visitors."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.engines.parallel import on_each
from explorer.engines.pool import workload
from explorer.engines.table import find_engine
from explorer.features.compare.result import Comparison
from explorer.features.compare.work import compare_input
from explorer.session import comparing
from explorer.session.form import Form
from explorer.session.state import Item, State
from explorer.tokenizer.value import Tokenizer, client

_SECONDS_FOR_THE_FIRST_VISITOR = 10


class Opening:
    def __init__(self, make_tokenizer: Callable[[], Tokenizer], form: Form) -> None:
        self.form = form
        self._make_tokenizer = make_tokenizer
        self._item: Item | None = None
        self._lock = threading.Lock()

    def item(self) -> Item:
        with self._lock:
            self._item = self._item or Item.of(self._make_tokenizer())
            return self._item

    def prepare(self) -> None:
        """Install and start the engines, and find the cause. A visitor is told of any failure when they meet it."""
        engines = list(self.form.engines)
        comparison: Future[Comparison | None] = Future()
        try:
            with suppress(ExplorerError, RuntimeError), progress.watched_by(lambda _: None):
                item = self.item()
                if all(find_engine(name).installed for name in engines):  # nobody should wait for an install unawares
                    comparing.ahead.clear()
                    comparing.ahead[comparing.question_of(State.opening(item, self.form))] = comparison
                result = compare_input(item.tokenizer, self.form.input(), engines)
                comparison.set_result(result)
                _ = result.causes
                time.sleep(_SECONDS_FOR_THE_FIRST_VISITOR)
                with workload("background"):
                    on_each(engines, lambda name: client(item.tokenizer, name).describe())
        finally:
            if not comparison.done():
                comparison.set_result(None)
