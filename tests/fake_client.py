"""Engines that answer in the test's own process, with the worker's code and the installed libraries."""

import json
import threading
from functools import cache
from importlib import import_module

from explorer.engines.pool import Connection
from explorer.engines.wire import frame
from explorer.engines.worker import serving
from explorer.engines.worker.cache import Cache


class _Roomy(Cache):
    """Loads each edit anew, where a worker would fork, and keeps them all."""

    def __contains__(self, source):
        return True

    def _has_room_for(self, source):
        return True


class _Worker:
    """Stands in for a worker's process."""

    def __init__(self, engine):
        module, name = serving.ADAPTERS[engine.adapter]
        adapter = getattr(import_module(f"explorer.engines.worker.{module}"), name)
        adapter.import_library({})
        self._cache = _Roomy(adapter)

    def send(self, message):
        self._reply = serving._answer(json.loads(frame(message)), self._cache)

    def receive(self, watch):
        return json.loads(self._reply)

    def stop(self):
        pass


class _LocalConnection(Connection):
    def __init__(self, engine):
        self._subject, self._engine, self.process = f"The {engine.name} engine", engine, _Worker(engine)


def answer_locally(ask_a_worker):
    """Returns a stand-in for `pool.ask`. An engine that is not in this Python still gets a real worker."""
    connect, lock = cache(_LocalConnection), threading.Lock()

    def ask(engine, message):
        if engine.environment or engine.program or engine.python:
            return ask_a_worker(engine, message)
        with lock:
            return connect(engine).ask(message)

    return ask
