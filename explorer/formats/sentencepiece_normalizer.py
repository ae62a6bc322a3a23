"""SentencePiece's normalizer as steps of tokenizer.json that write the same text.

SentencePiece applies the longest rule at each place. The Precompiled step reads the same rules, but takes a letter
with its marks as one unit, and then drops a mark or leaves it uncomposed. So it gets one character at a time here.
"""

import base64
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.formats.styles import PREPEND_MARK, replace_step

# Unicode sets these two aside for a program's own use.
_SEPARATOR, _PLACEHOLDER = "\ufdd0", "\ufdd1"
_PRIVATE_USE = 0xF0000
_MOST_PLACEHOLDERS = 500  # each costs two passes over the text
_JOINS_THE_LAST = r"\p{M}\n\u200c\u200d" + "\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f\u0e33\u0eb3"
_START, _END = r"(?<![\s\S])", r"(?![\s\S])"  # ^ and $ also match at a line break


def _regex_step(pattern: str, content: str) -> Json:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


STRIP_LAST_SPACE = _regex_step(f" {_END}", "")
APPEND_MARK = _regex_step(rf"(?<=[\s\S]){_END}", "▁")


def normalizer_of(model: Any, symbols: list[str]) -> Json:
    """Returns the normalizer of a model whose user-defined symbols are these."""
    spec = model.normalizer_spec
    steps = _rule_steps(spec.precompiled_charsmap, symbols) if spec.precompiled_charsmap else []
    marks = []
    if spec.add_dummy_prefix:
        marks = [APPEND_MARK if model.trainer_spec.treat_whitespace_as_suffix else PREPEND_MARK]
    if spec.remove_extra_whitespaces:
        last = _regex_step(f"[ ▁]+{_END}", "▁" if APPEND_MARK in marks else "")
        steps += [_regex_step(" {2,}", " "), _regex_step(f"{_START} ", ""), *marks, last]
    else:
        steps = marks + steps  # a text gets the mark even if the rules leave nothing of it
    return {"type": "Sequence", "normalizers": [*steps, replace_step(" ", "▁")]}


def _real_normalizer(charsmap: bytes) -> SentencePieceNormalizer:
    spec = sentencepiece_model_pb2.NormalizerSpec(precompiled_charsmap=charsmap)  # type: ignore[attr-defined]
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = False
    return SentencePieceNormalizer(normalizer_spec=spec)


def _rule_steps(charsmap: bytes, symbols: list[str]) -> list[Json]:
    """Returns the steps for the rules. A symbol, or a longer rule's result, waits behind a placeholder."""
    normalizer = _real_normalizer(charsmap)
    by_character, longer_rules = _read_rules(charsmap)
    results = longer_rules | {symbol: symbol for symbol in symbols if normalizer.normalize(symbol) != symbol}
    if len(results) > _MOST_PLACEHOLDERS:
        raise NotApplicable(
            f"it has {len(results):,} rules for several characters, or symbols that its rules must leave alone"
        )
    texts = sorted(results, key=len, reverse=True)
    placeholders = {text: _PLACEHOLDER + chr(_PRIVATE_USE + number) for number, text in enumerate(texts)}
    return [
        *(replace_step(text, placeholder) for text, placeholder in placeholders.items()),
        *by_character,
        *(replace_step(placeholder, results[text]) for text, placeholder in placeholders.items()),
    ]


@lru_cache(maxsize=4)
def _read_rules(charsmap: bytes) -> tuple[list[Json], dict[str, str]]:
    """Returns the steps for the rules that replace a character or compose one, and the other rules."""
    rules = dict(_real_normalizer(charsmap).decompile())
    longer = {text: result for text, result in rules.items() if len(text) > 1}
    composing = {}
    if len(longer) > _MOST_PLACEHOLDERS:  # as in NFKC, which has over 200,000
        composing = {text: result for text, result in longer.items() if _is_composition(text, result)}
    marks = {mark for text in composing for mark in text[1:]}
    steps = [
        _regex_step(rf"(?=[{_JOINS_THE_LAST}{_ranges(marks)}])(?<=[\s\S])", _SEPARATOR),
        {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(charsmap).decode()},
    ]
    if composing:
        table = {ord(text): result for text, result in rules.items() if len(text) == 1}
        decomposed = {text.translate(table) for text in composing}
        steps += [_regex_step(_separators_inside(decomposed), ""), {"type": "NFC"}]
    others = {text: result for text, result in longer.items() if text not in composing}
    return [*steps, replace_step(_SEPARATOR, "")], others


def _is_composition(text: str, result: str) -> bool:
    """Tells whether a rule composes a character. One that is newer than this Python's tables is taken on trust."""
    composed = unicodedata.normalize("NFKC", text)
    return len(result) == 1 and (composed.casefold() == result.casefold() or unicodedata.category(result) == "Cn")


def _separators_inside(sequences: set[str]) -> str:
    """Returns a regex for each separator that stands between the characters of one of these sequences."""
    last_by_start: dict[str, set[str]] = {}
    for sequence in sequences:
        last_by_start.setdefault(sequence[:-1], set()).add(sequence[-1])
    starts_by_last: dict[tuple[str, int], set[str]] = {}
    for start, last in last_by_start.items():
        starts_by_last.setdefault((_ranges(last), len(start)), set()).add(start)
    places = (f"(?=[{last}])(?<={_any_of(starts)})" for (last, _), starts in sorted(starts_by_last.items()))
    return f"{_SEPARATOR}(?:{'|'.join(places)})"


def _any_of(texts: set[str]) -> str:
    """Returns a regex for texts of one length, with a separator after each character."""
    first_by_rest: dict[str, set[str]] = {}
    for text in texts:
        first_by_rest.setdefault(text[1:], set()).add(text[0])
    rests_by_first: dict[str, set[str]] = {}
    for rest, first in first_by_rest.items():
        rests_by_first.setdefault(_ranges(first), set()).add(rest)
    choices = [
        f"[{first}]{_SEPARATOR}" + ("" if rests == {""} else f"(?:{_any_of(rests)})")
        for first, rests in sorted(rests_by_first.items())
    ]
    return "|".join(choices)


def _ranges(characters: Iterable[str]) -> str:
    """Returns the characters as ranges for a character class of a regex.

    >>> _ranges("abcx")
    'a-cx'
    """
    runs: list[list[str]] = []
    for character in sorted(characters):
        if runs and ord(character) == ord(runs[-1][-1]) + 1:
            runs[-1].append(character)
        else:
            runs.append([character])
    return "".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
