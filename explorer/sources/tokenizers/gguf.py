"""A GGUF as a tokenizer's files: its own fields for llama.cpp, and a folder that is rebuilt from them."""

import re
from collections.abc import Callable, Iterable

from explorer.formats.folder import folder_files
from explorer.formats.gguf_header import GGUF_FILE, NOT_REBUILT, read_header
from explorer.formats.gguf_reading import rebuild_definition

_PART = re.compile(r"-\d{5}(?=-of-\d{5}\.gguf$)", re.IGNORECASE)


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def name_first_part(name: str) -> str:
    """Returns the name of the part of a split model that has the tokenizer.

    >>> name_first_part("model-00002-of-00003.gguf"), name_first_part("model.gguf")
    ('model-00001-of-00003.gguf', 'model.gguf')
    """
    return _PART.sub("-00001", name)


def list_ggufs(names: Iterable[str]) -> list[str]:
    """Returns the models among these files, without later parts and projectors."""
    found = sorted((name for name in names if is_gguf(name)), key=lambda name: (name.count("/"), name))
    return [name for name in found if name == name_first_part(name) and "mmproj" not in name.lower()] or found


def read_gguf(read: Callable[[int, int], bytes], name: str) -> tuple[dict[str, bytes], list[str]]:
    """Returns the files, and notes."""
    header = read_header(read, name)
    definition, reason = rebuild_definition(header, name)
    files = folder_files(definition) | {GGUF_FILE: header.to_bytes()}
    if not reason:
        return files, [
            "The llama.cpp engine runs this GGUF's own fields, and the others a tokenizer rebuilt from them."
        ]
    note = f"Only the llama.cpp engine encodes with this GGUF, since {reason}."
    return files | {NOT_REBUILT: note.encode()}, [note]
