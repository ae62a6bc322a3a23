"""Look for texts on which engines give different ids, with no text given."""

import heapq
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import regex

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.engines.pool import on_each
from explorer.engines.table import engine_names, find_engine
from explorer.features.compare.hunt.view import hunt_html, hunt_text
from explorer.features.compare.probes import build_probes, telling_tokens
from explorer.features.compare.shrink import StillDiffer, shrink
from explorer.features.compare.work import Comparison, compare
from explorer.sources.corpora import documents
from explorer.sources.tokenizers import load
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd

PRESETS = {"Slow against fast": ["slow", "fast"], "Upgrading from 4 to 5": ["4.57-fast", "fast"]}

_BATCH = 1000
_LONGEST_PART = 20_000  # of a document, in characters
_KEPT_PARTS = 200
_ROUNDS, _SHRUNK_PER_ROUND = 10, 6


@dataclass(frozen=True, repr=False)
class Hunt:
    tokenizer: Tokenizer
    engines: list[str]
    seed: int
    examples: list[Comparison]  # each minimal, and of a shape of its own
    probes: int
    differing_probes: int
    documents: int
    affected_documents: int
    failures: dict[str, ExplorerError]  # the engines that could not take part

    @property
    def agree(self) -> bool:
        return not self.examples

    @property
    def affected_share(self) -> float | None:
        """Of the corpus' documents; None without a corpus."""
        return self.affected_documents / self.documents if self.documents else None

    @cached_property
    def by_cause(self) -> dict[str, list[Comparison]]:
        """Worked out on first use. An example on which an engine raises is under 'engine-error'."""
        groups: dict[str, list[Comparison]] = {}
        with progress.phase("Explaining", total=len(self.examples)) as advance:
            for done, example in enumerate(self.examples):
                advance(done)
                kinds = [cause.kind for cause in example.causes if cause.affects == "ids"]
                for kind in dict.fromkeys(kinds or ["engine-error"]):
                    groups.setdefault(kind, []).append(example)
        return groups

    @property
    def snippet(self) -> str:
        return explorer_code(self.tokenizer, "hunt", engines=self.engines, seed=self.seed)

    def to_dict(self) -> Json:
        counts = ("probes", "differing_probes", "documents", "affected_documents", "affected_share")
        return {
            "engines": self.engines,
            "agree": self.agree,
            **{name: getattr(self, name) for name in counts},
            "failures": {name: str(error) for name, error in self.failures.items()},
            "by_cause": {kind: [example.text for example in found] for kind, found in self.by_cause.items()},
            "examples": [example.to_dict() for example in self.examples],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            {"cause": kind, "text": example.text} | {name: e.ids for name, e in example.encodings.items()}
            for kind, examples in self.by_cause.items()
            for example in examples
        ]
        return pd.DataFrame(rows, columns=["cause", "text", *self.engines])

    def __repr__(self) -> str:
        return hunt_text(self)

    def _repr_html_(self) -> str:
        return hunt_html(self)


class Referee:
    """Says of each text whether the engines' ids differ."""

    def __init__(self, tokenizer: Tokenizer, engines: list[str], add_special_tokens: bool = True) -> None:
        self.tokenizer, self.engines, self.add_special_tokens = tokenizer, engines, add_special_tokens

    def __call__(self, texts: list[str]) -> list[bool]:
        ids, failures = on_each(self.engines, lambda name: self.tokenizer.ids(texts, name, self.add_special_tokens))
        for error in failures.values():
            raise error
        return [any(other != first for other in others) for first, *others in zip(*ids.values(), strict=True)]

    def differing(self, texts: list[str]) -> list[str]:
        return [text for text, differs in zip(texts, self(texts), strict=True) if differs]


def hunt(
    tokenizer: Any,
    engines: Iterable[str] | None = None,
    corpus: Any = None,
    seed: int = 0,
    *,
    column: str | None = None,
    encoding: str = "utf-8",
) -> Hunt:
    """Try probes built from the tokenizer, and the corpus if one is given; shrink what differs."""
    loaded = load(tokenizer)
    with progress.shown():
        names, failures = _able_engines(loaded, engine_names(engines))
        referee = Referee(loaded, names)
        probes = build_probes(loaded, seed)
        suspects = _differing_probes(probes, referee)
        differing_probes = len(suspects)
        texts = () if corpus is None else documents(corpus, column=column, encoding=encoding)
        total, affected, parts = _search_corpus(texts, referee)

        examples = []
        if "a" in suspects and not Referee(loaded, names, False)(["a"])[0]:
            # The special tokens differ round every text, which would hide all else.
            examples.append(compare(loaded, "a", names))
            referee.add_special_tokens = False
            suspects, parts = referee.differing(suspects), referee.differing(parts)
        for text in minimal_texts([*parts, *suspects], referee, loaded):
            examples.append(compare(loaded, text, names, referee.add_special_tokens))
    return Hunt(loaded, names, seed, examples, len(probes), differing_probes, total, affected, failures)


def _able_engines(tokenizer: Tokenizer, names: list[str]) -> tuple[list[str], dict[str, ExplorerError]]:
    able, failures = on_each(names, lambda name: tokenizer.ids([], name, True))
    if len(set(map(find_engine, able))) < 2:
        reasons = "".join(f" {name}: {error}" for name, error in failures.items())
        raise ExplorerError(f"A hunt needs two engines that can run this tokenizer; choose others.{reasons}")
    return list(able), failures


def _differing_probes(probes: list[str], referee: Referee) -> list[str]:
    found = []
    with progress.phase("Trying probes", total=len(probes)) as advance:
        for start in range(0, len(probes), _BATCH):
            advance(start)
            found += referee.differing(probes[start : start + _BATCH])
    return found


def _search_corpus(texts: Iterable[str], referee: Referee) -> tuple[int, int, list[str]]:
    """How many documents there are, how many are affected, and the shortest affected parts."""
    total = affected = 0
    shortest: list[str] = []
    stream = iter(texts)
    with progress.phase("Trying your documents", unit="documents") as advance:
        while batch := list(islice(stream, 200)):
            parts = [[text[at : at + _LONGEST_PART] for at in range(0, len(text), _LONGEST_PART)] for text in batch]
            differing = set(referee.differing([part for document in parts for part in document]))
            total += len(batch)
            affected += sum(not differing.isdisjoint(document) for document in parts)
            shortest = heapq.nsmallest(_KEPT_PARTS, differing.union(shortest), key=lambda t: (len(t), t))
            advance(total)
    return total, affected, shortest


class _Shapes:
    """Texts of one shape most likely differ for one reason: 'é 42' and 'ö 17' are both 'Ll ␣ Nd Nd'."""

    def __init__(self, tokens: list[str]) -> None:
        self._units = regex.compile(r"(\L<tokens>)|.", regex.DOTALL, tokens=tokens or ["\0"])

    def __call__(self, text: str) -> str:
        units = self._units.finditer(text)
        return "".join(f"[{unit[0] if unit[1] or unit[0] == ' ' else unicodedata.category(unit[0])}]" for unit in units)


def minimal_texts(suspects: list[str], referee: StillDiffer, tokenizer: Tokenizer) -> list[str]:
    """Shrink a few, set aside those that contain what was found, and go on with the rest."""
    shape = _Shapes(telling_tokens(tokenizer))
    found: dict[str, str] = {}
    waiting = {shape(text): text for text in sorted(suspects, key=len, reverse=True)}
    with progress.phase("Shrinking", total=_ROUNDS) as advance:

        def still_differ(texts: list[str]) -> list[bool]:
            advance(finished)
            return referee(texts)

        for finished in range(_ROUNDS):  # noqa: B007 - read by still_differ
            # Spread over the lengths, so that the many variants of one cause do not fill every round.
            queue = sorted(waiting, key=lambda key: len(waiting[key]))
            chosen = [waiting.pop(key) for key in queue[:: max(1, len(queue) // _SHRUNK_PER_ROUND)][:_SHRUNK_PER_ROUND]]
            for text in shrink(chosen, still_differ):
                found.setdefault(shape(text), text)
            waiting = {key: text for key, text in waiting.items() if not any(known and known in key for known in found)}
    return sorted(found.values(), key=lambda text: (not text.isascii(), len(text), text))  # the easiest to read first
