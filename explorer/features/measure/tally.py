"""One streamed pass over corpora, counting for several tokenizers at once. Only counts are kept."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import regex

from explorer.core import limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.wording import MB
from explorer.engines import pool
from explorer.engines.protocol import CountTokens
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import Unfinished, limit_corpus
from explorer.tokenizer.value import Tokenizer, client

# A worker keeps only a few large tokenizers loaded, so each takes this much text before the next does.
_ROUND_BYTES = 8 * MB
_SAMPLED_CHARACTERS = 2000
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")


@dataclass
class Size:
    """Of a corpus, whatever the tokenizer."""

    documents: int = 0
    bytes: int = 0
    words: int = 0
    unspaced_bytes: float = 0  # in scripts written without spaces; estimated from each batch's start

    @property
    def has_words(self) -> bool:
        return self.unspaced_bytes < 0.3 * self.bytes and self.bytes < 60 * self.words

    def add(self, texts: list[str]) -> int:
        joined = "".join(texts)
        size, start = len(joined.encode()), joined[:_SAMPLED_CHARACTERS]
        self.documents += sum(type(text) is not Unfinished for text in texts)
        self.bytes += size
        self.words += sum(map(len, map(str.split, texts)))
        self.unspaced_bytes += size * len(_UNSPACED.findall(start)) / len(start)
        return size


@dataclass
class Tally:
    """What one tokenizer made of one corpus."""

    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # by id
    unknown: int = 0
    intact: int = 0  # documents that decode to exactly their text
    lengths: Counter[int] = field(default_factory=Counter)  # documents by length, special tokens included
    _unfinished: tuple[int, bool] = (0, True)  # the length so far of a document in parts, and if intact

    def add(self, tokenizer: Tokenizer, texts: list[str]) -> None:
        reply = client(tokenizer).ask(CountTokens(texts))
        if (missing := max(reply.ids, default=-1) + 1 - len(self.counts)) > 0:
            self.counts = np.pad(self.counts, (0, missing))
        self.counts[np.array(reply.ids, np.int64)] += np.array(reply.counts, np.int64)
        self.unknown += reply.unknown
        for text, length, intact in zip(texts, reply.lengths, reply.intact, strict=True):
            length, intact = length + self._unfinished[0], intact and self._unfinished[1]
            if type(text) is Unfinished:
                self._unfinished = (length, intact)
            else:
                self._unfinished = (0, True)
                self.lengths[length + reply.automatic] += 1
                self.intact += intact


@dataclass
class Tallies:
    sizes: dict[str, Size]
    by_pair: dict[tuple[str, str], Tally]  # keyed by tokenizer and corpus
    notes: list[str] = field(default_factory=list)


def tally(tokenizers: Mapping[str, Tokenizer], corpora: Mapping[str, Corpus]) -> Tallies:
    """Reads each corpus once, so a generator will do."""
    found = Tallies({name: Size() for name in corpora}, {(t, c): Tally() for t in tokenizers for c in corpora})
    done = 0.0
    with progress.phase("Measuring", unit="bytes") as advance, pool.workload("background"):
        for batches in _rounds(corpora, found):
            for name, tokenizer in tokenizers.items():
                for corpus, texts, size in batches:
                    found.by_pair[name, corpus].add(tokenizer, texts)
                    done += size / len(tokenizers)
                    advance(done)
    return found


def _rounds(corpora: Mapping[str, Corpus], found: Tallies) -> Iterator[list[tuple[str, list[str], int]]]:
    batches: list[tuple[str, list[str], int]] = []
    held = 0
    for name, corpus in corpora.items():
        size = found.sizes[name]
        try:
            for texts in _rejoined(corpus.batches(), found.notes):
                batches.append((name, texts, size.add(texts)))
                held += batches[-1][2]
                limit_corpus(sum(each.bytes for each in found.sizes.values()))
                if held >= _ROUND_BYTES:
                    yield batches
                    batches.clear()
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
        found.notes += [f"{name}: {note}" for note in corpus.notes]
    yield batches


def _rejoined(batches: Iterable[list[str]], notes: list[str]) -> Iterator[list[str]]:
    """Long documents whole again, up to the text limit: a cut can move a token or a prefix space."""
    note = f"A document of over {limits.TEXT} was encoded in parts, which can add a token at each cut."
    start = ""
    for batch in batches:
        texts: list[str] = []
        for part in batch:
            if start and len(start) + len(part) > limits.TEXT.value:
                texts.append(Unfinished(start))
                start = ""
                notes += [note] * (note not in notes)
            if type(part) is Unfinished:
                start += part
            else:
                texts.append(start + part)
                start = ""
        if texts:
            yield texts
    if start:
        yield [start]
