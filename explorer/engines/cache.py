"""The folder that holds the installed engines. Each appears whole or not at all, and the least used make way."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import filelock
import platformdirs
import psutil

from explorer.core import limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors
from explorer.core.sizes import parse_size

ANY_RELEASE = re.compile(r"transformers-\d+\.\d+\.\d+")  # the name of one that is built on demand
_JUST_USED_SECONDS = 60  # its worker may be about to start


def cache_folder() -> Path:
    chosen = os.environ.get("TOKENIZER_EXPLORER_CACHE")
    return Path(chosen or platformdirs.user_cache_dir("tokenizer-explorer")).absolute() / "engines"


def size_limit() -> limits.Limit:
    chosen = os.environ.get("TOKENIZER_EXPLORER_CACHE_SIZE")
    if not chosen:
        return limits.ENGINE_CACHE
    if (size := parse_size(chosen)) is None:
        raise ExplorerError(f"TOKENIZER_EXPLORER_CACHE_SIZE is {chosen!r}, which is no size. Write it like 10GB.")
    return replace(limits.ENGINE_CACHE, value=size)


def installed_folders() -> list[Path]:
    """Returns the installed engines' folders, starting with the one that was unused for longest."""
    used = {}
    for folder in cache_folder().glob("[!.]*/"):
        with suppress(FileNotFoundError):  # another process has just removed it
            used[folder] = folder.stat().st_mtime
    return sorted(used, key=used.__getitem__)


def name_of(folder: Path) -> str:
    """Returns the name of a folder's environment, without the digest or the random part that ends it."""
    return folder.name.removeprefix(".").rpartition("-")[0]


def mark_used(folder: Path) -> None:
    with suppress(OSError):  # a cache that is only readable still works
        os.utime(folder)


@contextmanager
def locked(name: str) -> Iterator[None]:
    with explain_write_errors("the engine cache", "Set TOKENIZER_EXPLORER_CACHE to a folder that you can write."):
        cache_folder().mkdir(parents=True, exist_ok=True)
        lock = _lock(name)
        while not _try_to_acquire(lock, 0.2):
            progress.raise_if_interrupted()
        try:
            yield
        finally:
            lock.release()


def discard(name: str, folders: list[Path]) -> None:
    """Removes the folders, and what killed builds left. It renames first, so no remnant looks installed."""
    for folder in folders:
        with suppress(FileNotFoundError):
            folder.rename(folder.with_name(f".{name}-{time.time_ns()}"))
    for leftover in cache_folder().glob(".*/"):
        if name_of(leftover) == name:
            shutil.rmtree(leftover, ignore_errors=True)


def trim() -> None:
    """Removes releases down to the size limit, but spares the standard engines and any that is running."""
    for leftover in cache_folder().glob(".*/"):
        _discard_unless_locked(name_of(leftover), [])
    sizes = {folder: size_of(folder) for folder in installed_folders()}
    excess = sum(sizes.values()) - size_limit().value
    for folder, size in sizes.items():
        may_go = excess > 0 and ANY_RELEASE.fullmatch(name_of(folder)) and not _is_in_use(folder)
        if may_go and _discard_unless_locked(name_of(folder), [folder]):
            excess -= size


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        with suppress(FileNotFoundError):
            total += sum(os.lstat(f"{parent}/{name}").st_size for name in names)
    return total


def _is_in_use(folder: Path) -> bool:
    with suppress(FileNotFoundError):
        if time.time() - folder.stat().st_mtime < _JUST_USED_SECONDS:
            return True
    commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    return any(part.startswith(str(folder)) for command in commands for part in command)


def _discard_unless_locked(name: str, folders: list[Path]) -> bool:
    lock = _lock(name)
    if not _try_to_acquire(lock, 0):
        return False
    try:
        discard(name, folders)
    finally:
        lock.release()
    return True


def _lock(name: str) -> filelock.BaseFileLock:
    return filelock.FileLock(cache_folder() / f"{name}.lock")


def _try_to_acquire(lock: filelock.BaseFileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except filelock.Timeout:
        return False
    return True
