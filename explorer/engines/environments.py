"""Locked environments for the releases that cannot be installed beside this package."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import filelock
import platformdirs
import uv

from explorer.core import progress
from explorer.core.errors import ExplorerError

_PYTHON = Path("Scripts/python.exe" if os.name == "nt" else "bin/python")
_RETRY_AFTER_SECONDS = 60  # or a page with no network would try again on every keystroke
_recent_failures: dict[Path, tuple[float, str]] = {}
_background_installs: dict[Path, threading.Thread] = {}


def cache_folder() -> Path:
    chosen = os.environ.get("TOKENIZER_EXPLORER_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("tokenizer-explorer")).absolute() / "engines"


@dataclass(frozen=True)
class Environment:
    name: str
    python: str | None = None  # None: any Python that runs this package will do

    @property
    def lock_file(self) -> Path:
        return Path(__file__).parent / "locks" / f"{self.name}.txt"

    @cached_property
    def _lock_digest(self) -> str:
        return hashlib.sha256(self.lock_file.read_bytes()).hexdigest()[:10]

    @property
    def folder(self) -> Path:
        return cache_folder() / f"{self.name}-{self._lock_digest}"

    @property
    def ready(self) -> bool:
        # The folder appears whole or not at all. Its Python is a link, which an upgrade can break.
        return (self.folder / _PYTHON).exists()

    def install(self) -> Path:
        """Build the environment unless it is there, and return its Python."""
        if not self.ready:
            self._raise_recent_failure()
            with progress.phase(f"Installing {self.name}, once") as advance, self._locked(advance):
                if not self.ready:
                    self._build(advance)
        return self.folder / _PYTHON

    def install_in_background(self) -> None:
        self._raise_recent_failure()

        def install_quietly() -> None:
            with suppress(ExplorerError):  # whoever uses the engine next is told
                self.install()

        running = _background_installs.get(self.folder)
        if not (self.ready or (running and running.is_alive())):
            _background_installs[self.folder] = threading.Thread(target=install_quietly, daemon=True)
            _background_installs[self.folder].start()

    def remove(self) -> None:
        with self._locked(lambda _: None):
            self._discard(f"{self.name}-*")

    @contextmanager
    def _locked(self, advance: Callable[[float], None]) -> Iterator[None]:
        try:
            cache_folder().mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(cache_folder() / f"{self.name}.lock")
            while not _acquired(lock):
                advance(0)
            try:
                yield
            finally:
                lock.release()
        except OSError as error:
            raise ExplorerError(
                f"Could not write the engine cache ({error}). "
                "Set TOKENIZER_EXPLORER_CACHE to a folder that you can write."
            ) from error

    def _discard(self, pattern: str) -> None:
        """Rename first, so that an interrupted removal leaves nothing that looks installed."""
        for folder in list(cache_folder().glob(pattern)):
            folder.rename(folder.with_name(f".{self.name}-{time.time_ns()}"))
        for leftover in cache_folder().glob(f".{self.name}-*"):
            shutil.rmtree(leftover, ignore_errors=True)

    def _build(self, advance: Callable[[float], None]) -> None:
        self._discard(self.folder.name)
        running = f"{sys.version_info.major}.{sys.version_info.minor}"
        python = sys.executable if self.python in (None, running) else str(self.python)
        with tempfile.TemporaryDirectory(prefix=f".{self.name}-", dir=cache_folder()) as scratch:
            draft = Path(scratch, "environment")
            self._uv(advance, "venv", "--no-project", "--relocatable", "--python", python, draft)
            self._uv(advance, "pip", "sync", "--require-hashes", "--python", draft / _PYTHON, self.lock_file)
            draft.rename(self.folder)

    def _uv(self, advance: Callable[[float], None], *arguments: str | Path) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            command = [uv.find_uv_bin(), "--quiet", *arguments]
            process = subprocess.Popen(command, cwd=cache_folder(), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            try:
                while process.poll() is None:
                    advance(0)
                    time.sleep(0.05)
            finally:
                process.kill()
                process.wait()
            if process.returncode:
                log.seek(0)
                needs = f" and Python {self.python}" if self.python else ""
                message = (
                    f"Could not install {self.name}: {' '.join(log.read().split())[:300]} "
                    f"It needs the network once{needs}; name a package mirror with UV_DEFAULT_INDEX."
                )
                _recent_failures[self.folder] = (time.monotonic(), message)
                raise ExplorerError(message)

    def _raise_recent_failure(self) -> None:
        when, message = _recent_failures.get(self.folder, (0.0, ""))
        if message and time.monotonic() - when < _RETRY_AFTER_SECONDS:
            raise ExplorerError(message)


def _acquired(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(timeout=0.2)
    except filelock.Timeout:
        return False
    return True
