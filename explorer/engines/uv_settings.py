"""The user's settings for uv that an engine is installed with: where packages come from, and never which ones.

uv has no switch that leaves out overrides and constraints but keeps mirrors, so it is given a copy of the rest.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from explorer.core.encodings import Json
from explorer.engines.mirrors import environment_for_uv

# It fits the name of a variable, and that of a setting in a file.
_KEPT = re.compile(
    r"index|find.links|mirror|endpoint|proxy|http|timeout|host|cert|tls|keyring|credentials|offline"
    r"|cache|link.mode|concurrent|managed.python|python.(install|downloads|preference)",
    re.IGNORECASE,
)
_PLACES = ("url", "index-url", "extra-index-url", "find-links")


def kept_variables() -> dict[str, str]:
    variables = environment_for_uv().items()
    return {name: value for name, value in variables if not name.startswith("UV_") or _KEPT.search(name)}


def kept_settings() -> str:
    """Returns the text of a uv.toml. Raises ValueError if one of the user's is malformed."""
    kept: Json = {}
    for path, settings in _settings_files():
        for name, value in (settings | settings.get("pip", {})).items():
            if _KEPT.search(name):
                value = _with_whole_paths(value, name, path.parent)
                kept[name] = kept.get(name, []) + value if isinstance(value, list) else kept.get(name, value)
    return "".join(f"{name} = {_toml(value)}\n" for name, value in kept.items())


def _settings_files() -> Iterator[tuple[Path, Json]]:
    """Yields those that uv would read, from the one that counts most."""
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


def _with_whole_paths(value: Any, name: str, folder: Path) -> Any:
    """A relative path starts at the file that holds it, and the copy stands elsewhere."""
    if isinstance(value, list):
        return [_with_whole_paths(each, name, folder) for each in value]
    if isinstance(value, dict):
        return {key: _with_whole_paths(each, key, folder) for key, each in value.items()}
    return str(folder / value) if name in _PLACES and "://" not in value else value


def _toml(value: Any) -> str:
    """
    >>> print(_toml([{"name": "mine", "default": True}]))
    [{"name" = "mine", "default" = true}]
    """
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
