"""One streamed pass over corpora, counting for several tokenizers at once. Only counts are kept."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
import regex

from explorer.core import limits, progress
from explorer.core.batches import Unfinished, rejoin_documents
from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.engines import pool
from explorer.engines.protocol import CountTokens, TokenCounts
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.naming import all_failed
from explorer.tokenizer.value import Tokenizer, client

# A worker keeps only a few large tokenizers loaded, so each takes this much text before the next does.
_ROUND_BYTES = 8 * MB
_SAMPLED_CHARACTERS = 2000
_CUT_NOTE = f"A document of over {limits.TEXT} was encoded in parts, which can add a token at each cut."
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
# Fertility means little past either of these, since spaces then do not mark the words.
_MOST_UNSPACED_SHARE = 0.3
_MOST_BYTES_PER_WORD = 60


@dataclass
class CorpusSize:
    documents: int = 0
    bytes: int = 0
    words: int = 0
    unspaced_bytes: float = 0  # in scripts written without spaces; estimated from each batch's start

    @property
    def has_words(self) -> bool:
        is_spaced = self.unspaced_bytes < _MOST_UNSPACED_SHARE * self.bytes
        return is_spaced and self.bytes < _MOST_BYTES_PER_WORD * self.words

    def add(self, texts: list[str]) -> int:
        """Gives the size of these texts in bytes."""
        joined = "".join(texts)
        size = len(joined.encode())
        self.documents += sum(type(text) is not Unfinished for text in texts)
        self.bytes += size
        self.words += sum(len(text.split()) for text in texts)
        sample = joined[:_SAMPLED_CHARACTERS]
        self.unspaced_bytes += size * len(_UNSPACED.findall(sample)) / len(sample)
        return size


@dataclass
class TokenUsage:
    """What one tokenizer made of one corpus."""

    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # by id
    unknown: int = 0
    intact: int = 0  # documents that decode to exactly their text
    lengths: Counter[int] = field(default_factory=Counter)  # documents by length, special tokens included
    # A very long document comes in parts. These describe the parts so far.
    _open_length: int = 0
    _open_is_intact: bool = True

    def add(self, texts: list[str], reply: TokenCounts) -> None:
        """
        >>> usage = TokenUsage()
        >>> reply = TokenCounts(ids=[0, 2], counts=[1, 3], unknown=0, lengths=[3, 1], intact=[True, True], automatic=2)
        >>> usage.add([Unfinished("one document, "), "in two parts"], reply)
        >>> usage.counts.tolist(), usage.lengths
        ([1, 0, 3], Counter({6: 1}))
        """
        needed = max(reply.ids, default=-1) + 1
        if needed > len(self.counts):
            self.counts = np.pad(self.counts, (0, needed - len(self.counts)))
        self.counts[np.array(reply.ids, np.int64)] += np.array(reply.counts, np.int64)
        self.unknown += reply.unknown
        for text, length, is_intact in zip(texts, reply.lengths, reply.intact, strict=True):
            self._open_length += length
            self._open_is_intact &= is_intact
            if type(text) is not Unfinished:
                self.lengths[self._open_length + reply.automatic] += 1
                self.intact += self._open_is_intact
                self._open_length, self._open_is_intact = 0, True


@dataclass
class CorpusCounts:
    sizes: dict[str, CorpusSize]
    usage: dict[tuple[str, str], TokenUsage]  # by tokenizer and corpus
    failures: dict[str, ExplorerError]  # by tokenizer; the usage of these is incomplete
    notes: list[str] = field(default_factory=list)


class _CorpusBatch(NamedTuple):
    corpus: str
    texts: list[str]
    bytes: int


def count_tokens(
    tokenizers: Mapping[str, Tokenizer], corpora: Mapping[str, Corpus], not_loaded: Mapping[str, ExplorerError] = {}
) -> CorpusCounts:
    """Reads each corpus once, so a generator will do. It goes on for as long as any tokenizer answers."""
    counts = CorpusCounts(
        sizes={corpus: CorpusSize() for corpus in corpora},
        usage={pair: TokenUsage() for pair in product(tokenizers, corpora)},
        failures=dict(not_loaded),
    )
    done = 0.0
    with progress.phase("Measuring", unit="bytes") as advance, pool.workload("background"):
        for batches in _rounds(corpora, counts):
            for name, tokenizer in tokenizers.items():
                for batch in batches:
                    if name not in counts.failures:
                        _count(name, tokenizer, batch, counts)
                    done += batch.bytes / len(tokenizers)
                    advance(done)
            if tokenizers.keys() <= counts.failures.keys():
                raise all_failed(counts.failures)
    return counts


def _count(name: str, tokenizer: Tokenizer, batch: _CorpusBatch, counts: CorpusCounts) -> None:
    try:
        reply = client(tokenizer).ask(CountTokens(batch.texts))
    except ExplorerError as error:
        counts.failures[name] = error
    else:
        counts.usage[name, batch.corpus].add(batch.texts, reply)


def pooled(usages: list[TokenUsage]) -> TokenUsage:
    """One tokenizer's usage in several corpora together.

    >>> pooled([TokenUsage(np.array([1, 2])), TokenUsage(np.array([10, 0, 5]))]).counts.tolist()
    [11, 2, 5]
    """
    total = TokenUsage(np.zeros(max(len(usage.counts) for usage in usages), np.int64))
    for usage in usages:
        total.counts[: len(usage.counts)] += usage.counts
        total.unknown += usage.unknown
        total.intact += usage.intact
        total.lengths += usage.lengths
    return total


def _rounds(corpora: Mapping[str, Corpus], counts: CorpusCounts) -> Iterator[list[_CorpusBatch]]:
    """The batches, about `_ROUND_BYTES` at a time. It fills in the sizes and the notes of `counts` as it reads."""
    batches: list[_CorpusBatch] = []
    held = 0
    for name, corpus in corpora.items():
        try:
            for texts in filter(None, rejoin_documents(corpus.batches())):
                if _CUT_NOTE not in counts.notes and Unfinished in map(type, texts):
                    counts.notes.append(_CUT_NOTE)
                batch_bytes = counts.sizes[name].add(texts)
                limit_corpus(sum(size.bytes for size in counts.sizes.values()))
                batches.append(_CorpusBatch(name, texts, batch_bytes))
                held += batch_bytes
                if held >= _ROUND_BYTES:
                    yield batches
                    batches.clear()  # the caller still holds this list, which would keep the texts in memory
                    held = 0
        except UnicodeEncodeError:
            raise ExplorerError(
                f"The corpus {name!r} holds a lone surrogate, which is not text. Remove it, or read the "
                "source with the right encoding."
            ) from None
        except ExplorerError as error:
            if len(corpora) > 1:
                error.args = (f"{name}: {error}",)
            raise
        counts.notes += [f"{name}: {note}" for note in corpus.notes]
    yield batches
