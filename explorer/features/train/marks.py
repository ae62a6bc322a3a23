"""Warnings for scripts that write vowels as combining marks, which many pipelines drop or cut at."""

import unicodedata

from explorer.core.wording import argument
from explorer.features.learner.messages import TrainingRequest
from explorer.formats.pipeline import step_types, steps
from explorer.formats.styles import split_patterns

_COMMON = 0.1  # the share of marks among characters; Hindi has three in ten, and French none
_LOOKED_AT = 20_000  # characters


def notes_on_marks(request: TrainingRequest, texts: list[str]) -> list[str]:
    text = unicodedata.normalize("NFC", "".join(texts)[:_LOOKED_AT])
    if sum(unicodedata.category(character)[0] == "M" for character in text) <= _COMMON * len(text):
        return []
    if _drops_marks(request):
        harm, cure = "the normalizer drops many of them", f"Turn off {argument('lowercase')} to keep them"
    elif _cuts_at_marks(request):
        harm = "words are cut at each of them, which no token can undo"
        cure = rf"Give a {argument('split_regex')} that counts \p{{M}} as a letter"
    else:
        return []
    return [f"The corpus writes vowels as combining marks, and {harm}." + ("" if request.extend else f" {cure}.")]


def _drops_marks(request: TrainingRequest) -> bool:
    for step in steps(request.normalizer):
        if step["type"] == "BertNormalizer":
            return step["lowercase"] if step.get("strip_accents") is None else step["strip_accents"]
    return "StripAccents" in step_types(request.normalizer)


def _cuts_at_marks(request: TrainingRequest) -> bool:
    return any(r"\p{L}" in regex and r"\p{M}" not in regex for regex in split_patterns(request.pre_tokenizer))
