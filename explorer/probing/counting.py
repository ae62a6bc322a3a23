"""Count the tokens that a tokenizer makes of some text. Only the counts are kept."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, product
from typing import NamedTuple

import regex
import tokenizers

from explorer.core import limits, progress
from explorer.core.batches import Unfinished, batch_by_size, rejoin_documents
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.engines import pool
from explorer.engines.client import Client
from explorer.engines.protocol import CountTokens
from explorer.formats.pipeline import encode_or_empty, unknown_id
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.naming import all_failed
from explorer.tokenizer.value import Tokenizer, client

# A worker keeps only a few large tokenizers loaded, so each takes this much text before the next does.
_ROUND_BYTES = 8 * MB
_SAMPLED_CHARACTERS = 2000
_START_BYTES = 8000
_CUT_NOTE = f"A document of over {limits.TEXT} was encoded in parts, which can add a token at each cut."
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
# Fertility means little past either of these, since spaces then do not mark the words.
_MOST_UNSPACED_SHARE = 0.3
_MOST_BYTES_PER_WORD = 60


@dataclass
class TokenCounter:
    """Adds up what one tokenizer makes of batches of documents, without the special tokens that a call puts in.

    >>> library = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    >>> counter = TokenCounter()
    >>> counter.count_in_library(library, [Unfinished("abab"), "a", "b"])
    [2, 1, 1]
    >>> counter.counts, counter.lengths
    (Counter({2: 2, 0: 1, 1: 1}), Counter({3: 1, 1: 1}))
    """

    counts: Counter[int] = field(default_factory=Counter)  # by id
    lengths: Counter[int] = field(default_factory=Counter)  # documents by their number of tokens
    failure: str = ""  # why the library raised on some text
    # Only an engine tells these two. Its `lengths` also include the special tokens of a call.
    unknown: int = 0
    intact: int = 0  # documents that decode to exactly their text
    # A very long document comes in parts. These describe the parts so far.
    _open_length: int = 0
    _open_is_intact: bool = True

    def count_in_engine(self, engine: Client, texts: list[str]) -> None:
        """Counts a batch as the engine runs the tokenizer."""
        reply = engine.ask(CountTokens(texts))
        self.counts.update(dict(zip(reply.ids, reply.counts, strict=True)))
        self.unknown += reply.unknown
        self._add_documents(texts, reply.lengths, reply.intact, reply.automatic)

    def count_in_library(self, library: tokenizers.Tokenizer, texts: list[str]) -> list[int]:
        """Counts a batch in this process, for a model that has no files yet. Returns each text's number of tokens."""
        try:
            encodings = library.encode_batch_fast(texts, add_special_tokens=False)
        except Exception as error:  # tokenizers raises a bare Exception
            self.failure = str(error)
            encodings = [encode_or_empty(library, text) for text in texts]
        self.counts.update(chain.from_iterable(encoding.ids for encoding in encodings))
        lengths = list(map(len, encodings))
        self._add_documents(texts, lengths, [False] * len(texts), automatic=0)
        return lengths

    def _add_documents(self, texts: list[str], lengths: list[int], intact: list[bool], automatic: int) -> None:
        for text, length, is_intact in zip(texts, lengths, intact, strict=True):
            self._open_length += length
            self._open_is_intact &= is_intact
            if type(text) is not Unfinished:
                self.lengths[self._open_length + automatic] += 1
                self.intact += self._open_is_intact
                self._open_length, self._open_is_intact = 0, True


@dataclass(frozen=True)
class Compression:
    """What a tokenizer makes of some text.

    >>> Compression(size=12, tokens=4, unknown=1).bytes_per_token
    3.0
    """

    size: int  # of the text, in bytes
    tokens: int
    unknown: int

    @property
    def bytes_per_token(self) -> float:
        return self.size / max(self.tokens, 1)

    @property
    def unknown_rate(self) -> float:
        return self.unknown / max(self.tokens, 1)


@dataclass(frozen=True)
class Measurement:
    """What a new tokenizer makes of a sample of one corpus."""

    sample: Compression
    held_out: bool  # whether the sample had no say in the vocabulary
    before: Compression | None = None  # under the tokenizer that it was made from
    is_estimate: bool = False  # the sample is a part of the corpus, measured under a vocabulary made without it

    @property
    def bytes_per_token(self) -> float:
        return self.sample.bytes_per_token

    @property
    def cost(self) -> float:
        """Returns the share by which the sample has more tokens than before. It is negative for a saving."""
        return self.sample.tokens / self.before.tokens - 1 if self.before and self.before.tokens else 0.0


def measure_compression(library: tokenizers.Tokenizer, model: Json, texts: list[str]) -> Compression:
    """Returns what `library`, which runs `model`, makes of the texts. One that gets no tokens is left out."""
    counter, size = TokenCounter(), 0
    for batch in batch_by_size(texts):
        lengths = counter.count_in_library(library, batch)
        size += sum(len(text.encode()) for text, length in zip(batch, lengths, strict=True) if length)
    unknown = unknown_id(library, model)
    return Compression(size, counter.counts.total(), 0 if unknown is None else counter.counts[unknown])


@dataclass
class CorpusSize:
    documents: int = 0
    bytes: int = 0
    words: int = 0
    start: list[str] = field(default_factory=list)  # its first texts, for whatever is too slow for all
    unspaced_bytes: float = 0  # in scripts written without spaces; estimated from each batch's start

    @property
    def has_words(self) -> bool:
        is_spaced = self.unspaced_bytes < _MOST_UNSPACED_SHARE * self.bytes
        return is_spaced and self.bytes < _MOST_BYTES_PER_WORD * self.words

    def add(self, texts: list[str]) -> int:
        """Adds these texts, and returns their size in bytes."""
        joined = "".join(texts)
        if self.bytes < _START_BYTES:
            self.start += next(batch_by_size((text[:_SAMPLED_CHARACTERS] for text in texts), limit=_START_BYTES), [])
        size = len(joined.encode())
        self.documents += sum(type(text) is not Unfinished for text in texts)
        self.bytes += size
        self.words += sum(len(text.split()) for text in texts)
        sample = joined[:_SAMPLED_CHARACTERS]
        self.unspaced_bytes += size * len(_UNSPACED.findall(sample)) / len(sample)
        return size


@dataclass
class CorpusCounts:
    sizes: dict[str, CorpusSize]
    usage: dict[tuple[str, str], TokenCounter]  # by tokenizer and corpus
    failures: dict[str, ExplorerError]  # by tokenizer; the usage of these is incomplete
    notes: list[str] = field(default_factory=list)


class _CorpusBatch(NamedTuple):
    corpus: str
    texts: list[str]
    bytes: int


def count_tokens(
    named: Mapping[str, Tokenizer], corpora: Mapping[str, Corpus], not_loaded: Mapping[str, ExplorerError] = {}
) -> CorpusCounts:
    """Counts for every tokenizer in one pass over each corpus, for as long as any of them answers."""
    counts = CorpusCounts(
        sizes={corpus: CorpusSize() for corpus in corpora},
        usage={pair: TokenCounter() for pair in product(named, corpora)},
        failures=dict(not_loaded),
    )
    done = 0.0
    with progress.phase("Measuring", unit="bytes") as advance, pool.workload("background"):
        for batches in _rounds(corpora, counts):
            for name, tokenizer in named.items():
                for batch in batches:
                    try:
                        if name not in counts.failures:
                            counts.usage[name, batch.corpus].count_in_engine(client(tokenizer), batch.texts)
                    except ExplorerError as error:
                        counts.failures[name] = error
                    done += batch.bytes / len(named)
                    advance(done)
            if named.keys() <= counts.failures.keys():
                raise all_failed(counts.failures)
    return counts


def _rounds(corpora: Mapping[str, Corpus], counts: CorpusCounts) -> Iterator[list[_CorpusBatch]]:
    """Yields the batches, about `_ROUND_BYTES` at a time, and fills in the sizes and notes of `counts`."""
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
