"""The Python that loads an export, in each library that it has files for."""

import json
from collections.abc import Mapping

from explorer.core.wording import call
from explorer.formats.definition import GENERIC_CLASSES

_TEXT = "Hello, world!"


def transformers_snippet(location: str, revision: str | None = None, subfolder: str | None = None) -> str:
    options = {name: value for name, value in (("revision", revision), ("subfolder", subfolder)) if value}
    return (
        "from transformers import AutoTokenizer\n\n"
        f"tokenizer = {call('AutoTokenizer.from_pretrained', location, **options)}\n"
        f"print(tokenizer({_TEXT!r})['input_ids'])"
    )


def loading_snippets(files: Mapping[str, bytes], folder: str, archive: str | None = None) -> dict[str, str]:
    """Returns Python for each library, which prints a text's ids. It first unpacks an `archive` to `folder`."""
    snippets = {"transformers": transformers_snippet(folder)}
    config = json.loads(files["tokenizer_config.json"])
    slow_class = config.get("explorer_slow_class") or config["tokenizer_class"]
    if slow_class not in GENERIC_CLASSES and str(slow_class).isidentifier():
        snippets["transformers 4, slow"] = (
            f"from transformers import {slow_class}\n\n"
            f"tokenizer = {slow_class}.from_pretrained({folder!r})\n"
            f"print(tokenizer({_TEXT!r})['input_ids'])"
        )
    if "tokenizer.json" in files:
        snippets["tokenizers"] = (
            "from tokenizers import Tokenizer\n\n"
            f"tokenizer = Tokenizer.from_file({f'{folder}/tokenizer.json'!r})\n"
            f"print(tokenizer.encode({_TEXT!r}).ids)"
        )
    if model := next((name for name in files if name.endswith(".model")), None):
        snippets["sentencepiece"] = (
            "from sentencepiece import SentencePieceProcessor\n\n"
            f"tokenizer = SentencePieceProcessor(model_file={f'{folder}/{model}'!r})\n"
            f"print(tokenizer.encode({_TEXT!r}))"
        )
    if "ranks.tiktoken" in files:
        snippets["tiktoken"] = (
            "import base64, json, pathlib\nimport tiktoken\n\n"
            f"folder = pathlib.Path({folder!r})\n"
            "lines = (folder / 'ranks.tiktoken').read_bytes().splitlines()\n"
            "ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}\n"
            "settings = json.loads((folder / 'tiktoken.json').read_bytes())\n"
            "tokenizer = tiktoken.Encoding('exported', mergeable_ranks=ranks, **settings)\n"
            f"print(tokenizer.encode({_TEXT!r}, allowed_special='all'))"
        )
    unpacking = f"import shutil\n\nshutil.unpack_archive({archive!r}, {folder!r}, 'zip')\n\n" if archive else ""
    return {library: unpacking + snippet for library, snippet in snippets.items()}
