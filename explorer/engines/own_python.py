"""What is installed in an interpreter of the user's."""

import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.engines.environments import PYTHON
from explorer.engines.programs import ProgramFailed, run

OLDEST_PYTHON = (3, 10)  # that the worker runs in
_QUESTION = """
import json, sys
sys.path = [folder for folder in sys.path if folder]
try:
    from importlib.metadata import version
    release = version("transformers")
except ImportError:
    release = None
print(json.dumps([sys.version_info[:2], release, sys.path]))
"""


class _Seen(NamedTuple):
    release: str
    folders: dict[str, float]  # on its path, each with the time of its last change


_seen: dict[str, _Seen] = {}


def interpreter(typed: str) -> str:
    """From its path, its name on the PATH, or its environment's folder. A link is kept, as a venv's Python is one."""
    path = user_path(typed)
    if found := typed and (shutil.which(path / PYTHON) or shutil.which(typed) or shutil.which(path)):
        return os.path.abspath(found)  # noqa: PTH100
    raise ExplorerError(f"There is no Python at {typed!r}. Name one as in python:.venv/bin/python.")


def release_in(python: str) -> str:
    """Of transformers. It is asked again once a package has been installed there."""
    seen = _seen.get(python)
    if seen is None or _changed_at(list(seen.folders)) != seen.folders:
        seen = _seen[python] = _ask(python)
    return seen.release


def _ask(python: str) -> _Seen:
    try:
        version, release, folders = json.loads(run(python, "-B", "-c", _QUESTION).splitlines()[-1])
    except (ProgramFailed, ValueError, IndexError, TypeError):
        raise ExplorerError(f"{python} does not run as a Python. Name the interpreter itself.") from None
    if tuple(version) < OLDEST_PYTHON:
        own, oldest = (".".join(map(str, each)) for each in (version, OLDEST_PYTHON))
        same = f" The engine '{release}-fast' runs the same release of transformers." if release else ""
        raise ExplorerError(f"{python} is Python {own}, and an engine needs {oldest} or later.{same}")
    if release is None:
        raise ExplorerError(f"{python} has no transformers. Name the Python that your program runs in.")
    return _Seen(release, _changed_at(folders))


def _changed_at(folders: list[str]) -> dict[str, float]:
    return {folder: Path(folder).stat().st_mtime for folder in folders if Path(folder).is_dir()}
