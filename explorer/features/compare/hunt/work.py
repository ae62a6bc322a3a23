"""Look for texts on which engines give different ids, with no text given."""

from __future__ import annotations  # so that help() shows the types by their short names

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from explorer.core import progress
from explorer.core.aspects import IDS, Aspect
from explorer.core.errors import ExplorerError
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, distinct_engines, engine_names
from explorer.features.compare.hunt.result import Hunt
from explorer.features.compare.minimal import minimal_texts
from explorer.features.compare.probes import build_probes, representative_tokens
from explorer.features.compare.work import compare
from explorer.sources.corpora import documents
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer, client

PRESETS = {"Slow against fast": ["slow", "fast"], "Upgrading from 4 to 5": ["4.57-fast", "fast"]}

_PROBES_AT_ONCE = 1000
_DOCUMENTS_AT_ONCE = 200
_LONGEST_PART = 20_000  # of a document, in characters
_KEPT_PARTS = 200


@dataclass(frozen=True)
class Comparer:
    tokenizer: Tokenizer
    engines: list[Engine]
    aspect: Aspect
    add_special_tokens: bool = True

    def differ(self, texts: list[str]) -> list[bool]:
        """For each text, whether the engines differ in the aspect."""

        def values_in(engine: Engine) -> Sequence[object]:
            return client(self.tokenizer, engine).values(self.aspect, texts, self.add_special_tokens)

        values, failures = on_each(self.engines, values_in)
        if failures:
            raise next(iter(failures.values()))
        return [any(other != first for other in others) for first, *others in zip(*values.values(), strict=True)]

    def differing(self, texts: list[str]) -> list[str]:
        return [text for text, differs in zip(texts, self.differ(texts), strict=True) if differs]


def hunt(
    tokenizer: TokenizerSource,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    seed: int = 0,
    *,
    column: str | None = None,
    encoding: str = "utf-8",
) -> Hunt:
    """Look for texts on which the engines give different ids. The engines are slow and fast by default.

    It tries over 5,000 awkward texts that are built from the tokenizer and `seed`, and then the documents of
    `corpus`. Those that differ are shortened as far as they can be, and become the `examples`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> explorer.hunt(tok, engines=["file", "fast"]).agree
    True
    >>> found = explorer.hunt(tok.with_token("<T>", lstrip=True), engines=["tiktoken", "fast"])
    >>> list(found.by_cause)
    ['library-has-no-token-flags']
    """
    loaded = load(tokenizer)
    with progress.shown():
        names, failures = _able_engines(loaded, engine_names(engines))
        comparer = Comparer(loaded, distinct_engines(names), IDS)
        probes = build_probes(loaded, seed)
        suspects = _differing_probes(probes, comparer)
        differing_probes = len(suspects)
        texts = () if corpus is None else documents(corpus, column=column, encoding=encoding)
        total, affected, parts = _search_corpus(texts, comparer)

        examples = []
        without_specials = replace(comparer, add_special_tokens=False)
        if "a" in suspects and not without_specials.differing(["a"]):
            # The special tokens differ around every text, which would hide all else.
            examples.append(compare(loaded, "a", names))
            comparer = without_specials
            suspects, parts = comparer.differing(suspects), comparer.differing(parts)
        for text in minimal_texts([*parts, *suspects], comparer.differ, representative_tokens(loaded)):
            examples.append(compare(loaded, text, names, comparer.add_special_tokens))
    return Hunt(loaded, names, seed, examples, len(probes), differing_probes, total, affected, failures)


def _able_engines(tokenizer: Tokenizer, names: list[str]) -> tuple[list[str], dict[str, ExplorerError]]:
    able, failures = on_each(names, lambda name: client(tokenizer, name).describe())
    if len(distinct_engines(able)) < 2:
        reasons = "".join(f" {name}: {error}" for name, error in failures.items())
        raise ExplorerError(f"A hunt needs two engines that can run this tokenizer; choose others.{reasons}")
    return list(able), failures


def _differing_probes(probes: list[str], comparer: Comparer) -> list[str]:
    found = []
    with progress.phase("Trying probes", total=len(probes)) as advance:
        for start in range(0, len(probes), _PROBES_AT_ONCE):
            advance(start)
            found += comparer.differing(probes[start : start + _PROBES_AT_ONCE])
    return found


def _search_corpus(texts: Iterable[str], comparer: Comparer) -> tuple[int, int, list[str]]:
    """How many documents there are, how many are affected, and the shortest affected parts."""
    total = affected = 0
    shortest: list[str] = []
    stream = iter(texts)
    with progress.phase("Trying your documents", unit="documents") as advance:
        while batch := [_parts(text) for text in islice(stream, _DOCUMENTS_AT_ONCE)]:
            differing = set(comparer.differing([part for document in batch for part in document]))
            total += len(batch)
            affected += sum(not differing.isdisjoint(document) for document in batch)
            shortest = heapq.nsmallest(_KEPT_PARTS, differing.union(shortest), key=lambda text: (len(text), text))
            advance(total)
    return total, affected, shortest


def _parts(document: str) -> list[str]:
    return [document[start : start + _LONGEST_PART] for start in range(0, len(document), _LONGEST_PART)]
