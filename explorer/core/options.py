"""Which settings may reach `from_pretrained`, whether given as options or found in a config file."""

import ast
import json
from collections.abc import Mapping, Sequence
from typing import Any

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError

OptionValue = str | float | bool | Sequence[object] | Mapping[str, object] | None

_PATH_SUFFIXES = ("_file", "_files", "_path", "_dir", "_spm", "_dic", "_kwargs")
_PATH_NAMES = ("vocab", "merges", "init_inputs", "subfolder")
_DEEPEST = 30
_HARMLESS = ("name_or_path", "_name_or_path")
_REFUSED = {
    "use_fast": "Choose the implementation per call instead, as in encode(text, engine='slow').",
    "trust_remote_code": "Code from a tokenizer's folder is never run here.",
    "token": "Give it to explorer.load, which uses it for the download and does not keep it.",
    "source": "It is the first argument of explorer.load.",
    "use_auth_token": "Give token= to explorer.load instead.",
}


def names_a_path(key: str, value: Any) -> bool:
    """Such a setting would have an engine read a file outside the tokenizer's own folder."""
    if key == "sp_model_kwargs" and isinstance(value, dict):
        return any(names_a_path(*item) for item in value.items())
    return bool(value) and key not in _HARMLESS and (key.endswith(_PATH_SUFFIXES) or key in _PATH_NAMES)


def checked_option(name: str, value: Any) -> Any:
    """A copy of the value that shares nothing with the caller's."""
    if name in _REFUSED:
        raise ExplorerError(f"The option {name} is not taken. {_REFUSED[name]}")
    if _is_nested_deeper(value, _DEEPEST):
        raise ExplorerError(f"{name} is nested more than {_DEEPEST} levels deep. Give a plainer value.")
    if names_a_path(name, value):
        raise ExplorerError(f"The option {name} is not taken. Give the files to explorer.load itself.")
    try:
        return json.loads(json.dumps(value, sort_keys=True))
    except (TypeError, ValueError) as error:
        raise ExplorerError(
            f"Options take plain values: text, numbers, True, False and lists of them ({error}). "
            "For a token with flags, use with_token."
        ) from None


def _is_nested_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, Mapping | list | tuple):
        return False
    inner = value.values() if isinstance(value, Mapping) else value
    return any(levels == 0 or _is_nested_deeper(each, levels - 1) for each in inner)


def parse_option(typed: str) -> Json:
    """
    >>> parse_option("add_prefix_space=true"), parse_option("language=german")
    ({'add_prefix_space': True}, {'language': 'german'})
    """
    name, equals, value = (part.strip() for part in typed.partition("="))
    if not (equals and name.isidentifier()):
        raise ExplorerError(f"Write an option as name=value, such as add_prefix_space=True, not {typed[:60]!r}.")
    words = {"true": True, "false": False, "none": None, "null": None}
    if value.lower() in words:
        return {name: words[value.lower()]}
    try:
        return {name: ast.literal_eval(value)}
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return {name: value}
