"""For each id of one definition, the ids of another that its row starts from, and how a missing token is spelled."""

from collections.abc import Mapping
from functools import cached_property

import tokenizers

from explorer.core.encodings import BYTE_LETTERS, Json, Spelling, is_whole_text, token_bytes
from explorer.formats.definition import ROLES, Definition
from explorer.formats.pipeline import (
    affixes,
    in_library,
    model_vocabulary,
    spelling_of,
    stage_of,
    steps,
    unknown_token,
    vocabulary,
)

_ABOUT_SPACES = {"Prepend", "Strip", "Replace", "ByteLevel"}  # normalizers that are for a whole text, and no token
_NEIGHBOUR = "\U0010fffd"  # stands for the rest of a word, beside a token that does not start or end one
_ROLES_BY_WEIGHT = sorted(ROLES, key=lambda role: role != "eos_token")  # for a token that takes several
Rows = list[list[int]]


class Speller:
    """Spells a token with a tokenizer's own. Its text goes straight to the model, so it may be part of a word.

    >>> model = {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##"}
    >>> model |= {"max_input_chars_per_word": 100, "vocab": {"?": 0, "a": 1, "##a": 2, "##b": 3}}
    >>> speller = Speller({"model": model, "added_tokens": []})
    >>> speller.spell_token(b" ab"), speller.spell_token(b"ab"), speller.spell_token(b" c")
    ([1, 3], [2, 3], [0])
    """

    def __init__(self, pipeline: Json) -> None:
        self._pipeline, self._model = pipeline, pipeline["model"]
        self.ids = vocabulary(pipeline)
        self._spelling = spelling_of(pipeline)
        self._prefix, self._suffix = affixes(self._model)

    def spell_text(self, text: str) -> list[int]:
        """Returns the ids for an added token, which stood in texts as it is."""
        try:
            return self._library.encode(text, add_special_tokens=False).ids
        except Exception:  # a model with no unknown token raises on a character that it lacks
            return []

    def spell_token(self, data: bytes) -> list[int]:
        """Returns the ids for a token, with a space before it if it starts a word, and after it if it ends one."""
        if is_whole_text(data) and self._bare.normalizer:
            data = self._bare.normalizer.normalize_str(data.decode()).encode()
        if self._spelling in ("bytes", "metaspace") and not self._suffix:
            return self._spell_word(data)
        ids = []
        words = data.split(b" ")
        for number, word in enumerate(words):
            before = _NEIGHBOUR if self._prefix and number == 0 else ""
            after = _NEIGHBOUR if self._suffix and number == len(words) - 1 else ""
            ids += self._spell_word(word, before, after) if word else []
        return ids

    def _spell_word(self, data: bytes, before: str = "", after: str = "") -> list[int]:
        if self._spelling == "bytes":
            word = "".join(BYTE_LETTERS[byte] for byte in data)
        elif is_whole_text(data):
            word = data.decode().replace(" ", "▁")
        else:
            unknown = unknown_token(self._model)
            pieces = [piece if piece in self.ids else unknown for piece in map("<0x{:02X}>".format, data)]
            return [self.ids[piece] for piece in pieces if piece in self.ids]
        try:
            return [token.id for token in self._bare.model.tokenize(before + word + after) if token.id <= self._last_id]
        except Exception:  # as in `spell_text`
            return []

    @cached_property
    def _last_id(self) -> int:
        return max(self.ids.values(), default=-1)

    @cached_property
    def _library(self) -> tokenizers.Tokenizer:
        return in_library(self._pipeline)

    @cached_property
    def _bare(self) -> tokenizers.Tokenizer:
        model = self._model
        if self._prefix or self._suffix:
            model = model | {"vocab": model_vocabulary(model) | {_NEIGHBOUR + self._suffix: self._last_id + 1}}
        normalizers = [step for step in steps(self._pipeline.get("normalizer")) if step["type"] not in _ABOUT_SPACES]
        return in_library({"normalizer": stage_of("normalizer", normalizers), "model": model})


def with_spaces(token: str, spelling: Spelling, prefix: str, suffix: str) -> bytes:
    """Returns what a token of a vocabulary stands for, as `Speller.spell_token` takes it.

    >>> with_spaces("low", "wordpiece", "##", ""), with_spaces("er</w>", "bytes", "", "</w>")
    (b' low', b'er ')
    """
    before = b" " if spelling == "plain" or (prefix and not token.startswith(prefix)) else b""
    after = b" " if suffix and token.endswith(suffix) else b""
    bare = token.removeprefix(prefix).removesuffix(suffix) or token
    return before + token_bytes(bare, spelling if spelling in ("bytes", "metaspace") else "plain") + after


def map_rows(old: Definition, new: Definition, former_names: Mapping[str, str] | None = None) -> Rows:
    """Returns the old ids for each new id. `former_names` are what some new tokens were called in `old`."""
    speller, ids = Speller(old.pipeline), vocabulary(new.pipeline)
    former = _find_predecessors(old, new, speller.ids, ids) | dict(former_names or {})
    added = {token["content"] for token in new.pipeline["added_tokens"]}
    style = (spelling_of(new.pipeline), *affixes(new.pipeline["model"]))
    is_spelled_alike = style == (spelling_of(old.pipeline), *affixes(old.pipeline["model"]))

    rows: Rows = [[] for _ in range(row_count(new))]
    for token, new_id in ids.items():
        if token in speller.ids and (is_spelled_alike or token in added):
            rows[new_id] = [speller.ids[token]]
        elif former.get(token) in speller.ids:
            rows[new_id] = [speller.ids[former[token]]]
        elif token in added:
            rows[new_id] = speller.spell_text(token)
        else:
            rows[new_id] = speller.spell_token(with_spaces(token, *style))
    return rows


def _find_predecessors(
    old: Definition, new: Definition, old_ids: dict[str, int], ids: dict[str, int]
) -> dict[str, str]:
    """Returns for new tokens the old one whose job they do: that had their role, or that was renamed to them."""
    found = {
        new.roles[role]: old.roles[role]
        for role in reversed(_ROLES_BY_WEIGHT)
        if role in old.roles and role in new.roles
    }
    if all(ids.get(token, token_id) == token_id for token, token_id in old_ids.items()):
        gone = {token_id: token for token, token_id in old_ids.items() if token not in ids}
        found |= {each["content"]: gone[each["id"]] for each in new.pipeline["added_tokens"] if each["id"] in gone}
    return found


def row_count(definition: Definition) -> int:
    return max(vocabulary(definition.pipeline).values(), default=-1) + 1


def compose(first: Rows, second: Rows) -> Rows:
    """Returns one map for two steps.

    >>> compose([[5], [6, 7]], [[1], [1, 0]])
    [[6, 7], [6, 7, 5]]
    """
    return [[old for middle in row if middle < len(first) for old in first[middle]] for row in second]
