"""Which files belong to a tokenizer, and their usual names. Weights and code never do."""

import re
from collections.abc import Iterable

from explorer.core.errors import ExplorerError

_EXACT = re.compile(
    r"(generation_)?config\.json|tokenizer_config\.json|special_tokens_map\.json|added_tokens\.json|normalizer\.json"
    r"|chat_template\.(jinja|json)|additional_chat_templates/[\w.-]+\.jinja|tiktoken\.json|tekken\.json"
    r"|emoji\.json|dict\.txt|bpe\.codes|(entity_|target_)vocab\.json|vocab-\w+\.json|[\w.-]+\.(model|spm|tiktoken)"
    r"|tokenizer\.json|vocab\.json|vocab\.txt|merges\.txt"
)
# tokenizers writes "PREFIX-vocab.json", and a browser makes "vocab (1).json".
_DECORATED = re.compile(r"(?:[^/]*[-_. ])?(?P<stem>tokenizer|vocab|merges)(?: \(\d+\))?(?P<suffix>\.json|\.txt)")
_OLD_NAMES = {"encoder.json": "vocab.json", "vocab.bpe": "merges.txt"}


def usual_name(name: str) -> str | None:
    """None for a file that is no part of a tokenizer.

    >>> usual_name("My-Vocab.JSON"), usual_name("model.safetensors")
    ('vocab.json', None)
    """
    lower = _OLD_NAMES.get(name.lower(), name.lower())
    if lower.startswith("."):
        return None
    if _EXACT.fullmatch(lower):
        return name if "/" in name else lower
    if decorated := _DECORATED.fullmatch(lower):
        usual = decorated["stem"] + decorated["suffix"]
        if _EXACT.fullmatch(usual):
            return usual
    return None


def tokenizer_names(names: Iterable[str], where: str) -> dict[str, str]:
    """{usual name: name as found}. A file that has the usual name wins over one with a prefix."""
    candidates: dict[str, list[str]] = {}
    for name in sorted(names):
        if usual := usual_name(name):
            candidates.setdefault(usual, []).append(name)
    for usual, found in candidates.items():
        if len(found) > 1 and usual not in found:
            raise ExplorerError(
                f"{where} holds more than one tokenizer ({', '.join(found)}). Name the file that you mean."
            )
    return {usual: usual if usual in found else found[0] for usual, found in candidates.items()}


def holds_vocabulary(name: str) -> bool:
    return name.endswith(("tokenizer.json", "vocab.json", "vocab.txt", ".model", ".spm", "tekken.json"))
