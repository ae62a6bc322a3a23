"""The programs that install or run an engine, and that are not ours.

uv is run with the user's settings for where packages come from, and never with those for which ones. It has no switch
that leaves out overrides and constraints but keeps mirrors, so it is given a copy of the rest.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uv

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors, scratch_folder
from explorer.engines.mirrors import environment_for_uv

# It fits the name of a variable, and that of a setting in a file.
_KEPT = re.compile(
    r"index|find.links|mirror|endpoint|proxy|http|timeout|host|cert|tls|keyring|credentials|offline"
    r"|cache|link.mode|concurrent|managed.python|python.(install|downloads|preference)",
    re.IGNORECASE,
)
_PLACES = ("url", "index-url", "extra-index-url", "find-links")


class ProgramFailed(Exception):
    """A program ended with an error. The exception's text is what the program said."""


@dataclass(frozen=True)
class Program:
    name: str
    how_to_get_it: str

    @property
    def path(self) -> str | None:
        return shutil.which(self.name)

    def require(self) -> str:
        if not (path := self.path):
            raise ExplorerError(self.why_missing)
        return os.path.abspath(path)  # noqa: PTH100 (a link must stay one)

    @property
    def why_missing(self) -> str:
        return f"`{self.name}` is not on the PATH. {self.how_to_get_it}"


NODE = Program("node", "Install Node.js 18 or later, from nodejs.org or with your package manager.")
NPM = Program("npm", "It comes with Node.js, from nodejs.org or your package manager.")
LLAMA_SERVER = Program(
    "llama-server",
    "Install llama.cpp, as with `brew install llama.cpp`, `winget install llama.cpp` or `conda install llama.cpp`.",
)


def run(
    *command: str | Path, folder: Path | None = None, given: str = "", environment: dict[str, str] | None = None
) -> str:
    """Runs a program, and returns what it prints. The task that runs it can be cancelled meanwhile."""
    with (
        explain_write_errors(),
        tempfile.TemporaryFile("w+") as source,
        tempfile.TemporaryFile("w+", errors="replace") as output,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        source.write(given)
        source.seek(0)
        try:
            process = subprocess.Popen(command, cwd=folder, env=environment, stdin=source, stdout=output, stderr=log)
        except OSError as error:
            raise ProgramFailed(error.strerror) from None
        try:
            while process.poll() is None:
                progress.raise_if_interrupted()
                time.sleep(0.02)
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        log.seek(0)
        if process.returncode:
            raise ProgramFailed(log.read().strip())
        return output.read()


def run_uv(*arguments: str | Path, given: str = "") -> str:
    """Runs uv away from the user's project, and with none of their settings that choose versions."""
    with scratch_folder() as folder:
        settings = folder / "uv.toml"
        try:
            settings.write_text(copy_settings(), "utf-8")
        except ValueError as error:
            raise ProgramFailed(str(error)) from None
        command = (uv.find_uv_bin(), "--quiet", "--config-file", settings, *arguments)
        return run(*command, folder=folder, given=given, environment=copy_variables())


def copy_variables() -> dict[str, str]:
    variables = environment_for_uv().items()
    return {name: value for name, value in variables if not name.startswith("UV_") or _KEPT.search(name)}


def copy_settings() -> str:
    """Returns the text of a uv.toml. Raises ValueError if one of the user's is malformed."""
    kept: Json = {}
    for path, settings in _read_settings_files():
        for name, value in (settings | settings.get("pip", {})).items():
            if _KEPT.search(name):
                value = _make_paths_absolute(value, name, path.parent)
                kept[name] = kept.get(name, []) + value if isinstance(value, list) else kept.get(name, value)
    return "".join(f"{name} = {_write_toml(value)}\n" for name, value in kept.items())


def _read_settings_files() -> Iterator[tuple[Path, Json]]:
    """Yields the files of settings that uv would read, starting with the one that counts most."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        groups = [[Path(named).absolute()]]
    elif os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        groups = []
    else:
        project = [folder / name for folder in Path(__file__).parents for name in ("uv.toml", "pyproject.toml")]
        if os.name == "nt":
            user, system = os.environ.get("APPDATA", ""), [os.environ.get("PROGRAMDATA", "")]
        else:
            user = os.environ.get("XDG_CONFIG_HOME") or str(Path.home() / ".config")
            system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
        groups = [project, [Path(user, "uv", "uv.toml")], [Path(each, "uv", "uv.toml") for each in system]]
    for group in groups:
        for path in filter(os.path.isfile, group):
            try:
                content = tomllib.loads(path.read_text("utf-8-sig"))
            except (OSError, ValueError) as error:
                raise ValueError(f"uv's settings in {path} cannot be read ({error}).") from None
            settings = content.get("tool", {}).get("uv") if path.name == "pyproject.toml" else content
            if settings is not None:
                yield path, settings
                break


def _make_paths_absolute(value: Any, name: str, folder: Path) -> Any:
    """Returns a setting with absolute paths. A relative one starts at its file, and the copy stands elsewhere."""
    if isinstance(value, list):
        return [_make_paths_absolute(each, name, folder) for each in value]
    if isinstance(value, dict):
        return {key: _make_paths_absolute(each, key, folder) for key, each in value.items()}
    return str(folder / value) if name in _PLACES and "://" not in value else value


def _write_toml(value: Any) -> str:
    """Returns the value as TOML on one line.

    >>> print(_write_toml([{"name": "mine", "default": True}]))
    [{"name" = "mine", "default" = true}]
    """
    if isinstance(value, list):
        return f"[{', '.join(map(_write_toml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_write_toml(key)} = {_write_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
