"""A vocabulary's entries, and which of them no text can produce."""

import re
from typing import Any

from explorer.core.errors import NotApplicable
from explorer.engines.protocol import Entries, FindUnreachable, ListEntries
from explorer.engines.worker.adapter import Adapter

# An entry may need a neighbour: ' ' survives only before a word, and '##s' only after one.
_SURROUNDINGS = ("{}", "a{}", "{}a", "a{}a", "1{}")


def list_entries(adapter: Adapter, request: ListEntries) -> Entries:
    vocabulary = (adapter.native if adapter.backend is None else adapter.backend).get_vocab()
    raws = sorted(vocabulary, key=vocabulary.__getitem__)
    return Entries([vocabulary[raw] for raw in raws], raws, adapter.registered)


def find_unreachable(adapter: Adapter, request: FindUnreachable) -> dict[int, str]:
    """Returns why each unreachable entry is so, by asking each stage in turn whether it lets it through.

    `encode(decode([id])) != [id]` would also blame every piece that only occurs inside a word.
    """
    backend = adapter.backend
    if backend is None:
        raise NotApplicable(
            f"{type(adapter.native).__name__} is written in Python, so its stages cannot be tried one by one."
        )
    adapter.prepare_backend()
    added = backend.get_added_tokens_decoder()
    always_cut = [re.escape(token.content) for token in added.values() if not token.single_word]
    any_added = re.compile("|".join(always_cut) or "(?!)")
    stages = _Stages(backend)
    reasons = {}
    for token_id, raw, text in request.entries:
        if token_id in added:
            reached = token_id in backend.encode(raw, add_special_tokens=False).ids
            reason = "" if reached else "its own text is encoded as other tokens"
        elif (inside := any_added.search(text)) and token_id not in adapter.encode(text, False):
            reason = f"the added token {inside[0]} is cut out of it first"
        else:
            reason = stages.try_early_stages(raw, text) or stages.try_model(token_id, raw)
        if reason:
            reasons[token_id] = reason
    return reasons


class _Stages:
    def __init__(self, backend: Any) -> None:
        self._normalizer, self._pre_tokenizer = backend.normalizer, backend.pre_tokenizer
        self._model = backend.model
        self._prefix = getattr(self._model, "continuing_subword_prefix", None) or ""
        self._suffix = getattr(self._model, "end_of_word_suffix", None) or ""

    def try_early_stages(self, raw: str, text: str) -> str:
        piece = raw.removeprefix(self._prefix).removesuffix(self._suffix) or raw
        continues_a_word = self._prefix and raw != self._prefix and raw.startswith(self._prefix)
        start = 1 if continues_a_word else 0
        for surrounding in _SURROUNDINGS:
            if any(piece in word[start:] for word in self._words(surrounding.format(text))):
                return ""
        if piece in "".join(self._words(text)) or self._normalizer is None:
            return "the pre-tokenizer cuts it apart"
        changed = self._normalizer.normalize_str(text).replace("▁", " ").strip() != text.strip()
        return "the normalizer changes it" if changed else "the pre-tokenizer cuts it apart"

    def try_model(self, token_id: int, raw: str) -> str:
        """Returns how the model splits the entry, if it does. What it splits alone, it splits inside any word."""
        if (self._prefix and raw.startswith(self._prefix)) or not raw.endswith(self._suffix):
            return ""  # a piece from inside a word cannot be given to the model alone
        pieces = self._model.tokenize(raw.removesuffix(self._suffix))
        if [piece.id for piece in pieces] == [token_id]:
            return ""
        return "the model splits it into " + " ".join(piece.value for piece in pieces)

    def _words(self, text: str) -> list[str]:
        if self._normalizer is not None:
            text = self._normalizer.normalize_str(text)
        if self._pre_tokenizer is None:
            return [text]
        return [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text)]
