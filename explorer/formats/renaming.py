"""Give tokens other texts in every file of a tokenizer. All else stays as it is, byte for byte."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache

from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.wording import quoted
from explorer.formats.definition import MODEL_FILES

# How families spell the tokens that they keep for later use.
SPARE = re.compile(
    r"[<\[].*(reserved|unused|placeholder|extra_id|dummy|control_\d|special_\d).*[>\]]|madeupword\d+", re.I
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_JINJA = re.compile(r"\{[{%]")
_MEANS_SOMETHING_IN_JINJA = re.compile(r"""['"\\{}]""")


@lru_cache(maxsize=2)  # each further edit of a renamed tokenizer asks again
def renamed_files(files: Files, names: tuple[tuple[str, str], ...]) -> Files:
    """Returns the files with each old text of `names` made the new one. A file that has that already stays.

    >>> files = renamed_files(Files({"vocab.json": b'{"<a>": 0, "<a>b": 1}'}), (("<a>", "<tool>"),))
    >>> files["vocab.json"]
    b'{"<tool>": 0, "<a>b": 1}'
    """
    return Files({name: _renamed_file(name, data, dict(names)) for name, data in files.items()})


def _renamed_file(name: str, data: bytes, names: Mapping[str, str]) -> bytes:
    if name.endswith(".json") and name not in MODEL_FILES:
        return _JSON_STRING.sub(lambda found: _renamed_literal(found[0], names), data.decode()).encode()
    if name.endswith(".jinja"):
        return renamed_in_template(data.decode(), names).encode()
    if name == "vocab.txt":
        return "\n".join(names.get(line, line) for line in data.decode().split("\n")).encode()
    if name.endswith(".model"):
        from explorer.formats.sentencepiece_model import renamed_pieces  # protobuf is slow to import

        return renamed_pieces(data, names)
    return data


def _renamed_literal(literal: str, names: Mapping[str, str]) -> str:
    text = json.loads(literal) if "\\" in literal else literal[1:-1]
    new = renamed_value(text, names)
    return literal if new == text else json.dumps(new, ensure_ascii=False)


def renamed_value(text: str, names: Mapping[str, str]) -> str:
    """Returns a token's new text, or a chat template with the new texts in it."""
    is_template = "messages" in text and _JINJA.search(text)
    return renamed_in_template(text, names) if is_template else names.get(text, text)


def renamed_in_template(source: str, names: Mapping[str, str]) -> str:
    for old, new in names.items():
        if old in source and _MEANS_SOMETHING_IN_JINJA.search(new):
            raise ExplorerError(
                f"The chat template spells {quoted(old)}, and {quoted(new)} would be read as code there. "
                "Choose a text with no quotes, braces or backslashes."
            )
        source = source.replace(old, new)
    return source
