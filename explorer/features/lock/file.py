"""The lock file. It is JSON with one entry on each line, so that git shows just what changed."""

import json
from pathlib import Path

import msgspec

from explorer.core import limits
from explorer.core.decoding import decoded
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors, read_part, write_atomically
from explorer.core.inputs import Input, checked_input

VERSION = 1


class Probe(msgspec.Struct, omit_defaults=True):
    """An input that is stored whole, so that a later release with other probes still runs the same ones."""

    input: str | list[str | Json]
    ids: str | None  # None where the engine raises
    options: Json = {}  # those of `compare`
    type_ids: str = ""
    prompt: str = ""  # what the chat template wrote

    def read_input(self) -> Input:
        return checked_input(self.input, **self.options)


class Hashes(msgspec.Struct):
    """The user's own data, with none of its text."""

    count: int
    of_all: tuple[str, str]  # the inputs and their ids, in any order
    each: dict[str, str]  # from an input to its ids, for all of them or a sample


class _Versioned(msgspec.Struct):
    explorer_lock_version: int


class LockFile(_Versioned):
    setting: dict[str, str]  # the engine, its versions and the edits. These two only help to explain a change.
    files: dict[str, str]  # their hashes
    vocabulary: dict[str, str]  # for a range of ids, a hash of what the texts of those tokens are encoded to
    probes: list[Probe]
    corpus: Hashes | None
    chats: Hashes | None


def write_lock(path: Path, content: LockFile) -> None:
    with explain_write_errors(path, "Choose another path."):
        mode = path.stat().st_mode if path.exists() else 0o644
        write_atomically(path.resolve(), (_format(msgspec.to_builtins(content), "") + "\n").encode())
        path.chmod(mode)


def _format(value: object, indent: str) -> str:
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_in_one_line(name)}: {_format(each, inner)}" for name, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _in_one_line(each) for each in value) + f"\n{indent}]"
    return _in_one_line(value)


def _in_one_line(value: object) -> str:
    return json.dumps(value)  # in ASCII, which no editor normalizes and in which no character is invisible


def read_lock(path: Path) -> LockFile:
    text = decoded(read_part(path, 0, limits.UNPACKED.value), "replace")
    try:
        content = json.loads(text)
        if msgspec.convert(content, _Versioned).explorer_lock_version > VERSION:
            raise ExplorerError(f"{path.name} was written by a later release. Upgrade Tokenizer Explorer to read it.")
        return msgspec.convert(content, LockFile)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        why = "it has a merge conflict" if "\n<<<<<<< " in text else error
        raise ExplorerError(f"{path.name} is no whole lock file ({why}). Restore it, or lock again.") from None


def refuse_other_file(path: Path) -> None:
    """Raises if writing a lock there would destroy something else. A damaged lock may be replaced."""
    if (
        path.exists()
        and (start := read_part(path, 0, 1000))
        and "explorer_lock_version" not in decoded(start, "replace")
    ):
        raise ExplorerError(f"{path.name} is there already, and is no lock file. Choose another path.")
