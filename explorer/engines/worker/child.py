"""The programs, such as Node, that a worker runs. They end with the worker."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from explorer.core.errors import ExplorerError
from explorer.engines.start import end_with_parent

_TIME_STAMP = re.compile(r"^[0-9.]+ [A-Z] ")


class Child:
    def __init__(self, command: list[str], variables: Mapping[str, str] | None = None, *, piped: bool = False) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lasts as long as the process
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
            stdout=subprocess.PIPE if piped else self._log,
            stderr=self._log,
            env=variables,
            preexec_fn=end_with_parent if sys.platform == "linux" else None,
        )

    def explain_ending(self) -> ExplorerError:
        """Returns an error from the first line of its log that speaks of one. Later ones only repeat that it failed."""
        self.process.kill()
        self.process.wait()
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines() or ["It stopped without a word."]
        line = next((line for line in lines if "error" in line.lower()), lines[-1])
        return ExplorerError(_TIME_STAMP.sub("", line).strip()[:300])

    def stop(self) -> None:
        with self.process, self._log:
            self.process.kill()


Started = TypeVar("Started", bound=Child)
_MOST = 2  # so that two tokenizers can be compared without a restart for each text
_running: dict[int, dict[Hashable, Any]] = {}  # by our process id, since a fork must leave its parent's alone


def start_once(key: Hashable, start: Callable[[], Started]) -> Started:
    """Returns the child that runs for this key. If there is none, a new one may take the place of the stalest."""
    children = _running.setdefault(os.getpid(), {})
    child = children.pop(key, None)
    if child and child.process.poll() is not None:
        child = child.stop()
    if not child and len(children) == _MOST:
        children.pop(next(iter(children))).stop()
    children[key] = child or start()
    return children[key]


def stop() -> None:
    for child in _running.pop(os.getpid(), {}).values():
        child.stop()
