"""A small, even sample of a stream of documents, and how two tokenizers differ on it."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from zlib import crc32

import tokenizers

from explorer.core import progress
from explorer.core.batches import cut_text
from explorer.core.encodings import Json, Spelling, spell_as_text
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.formats.pipeline import encode_or_empty, in_library
from explorer.probing.counting import Measurement, measure_compression
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.several import ONLY

_SEEN_SIZE, _WITHHELD_SIZE, _KEPT_SIZE, _GIVEN_SIZE = 60_000, 400_000, 1_000_000, 2_000_000  # bytes
_AT_FULL_SIZE = 4  # more corpora share the room of that many
_LONGEST_TEXT = 5000  # bytes; a longer document is sampled piece by piece
_PIECE = re.compile(rb".{1,4000}[^ ]{0,900}[\x80-\xbf]*", re.DOTALL)  # up to a space, or a whole character
_WHOLE_WORDS = re.compile(rb".{1,4000}[^ \n]*", re.DOTALL)  # so that its words can be taken out of the counts
_FEWEST_WITHHELD = 5
_CHECKSUM_RANGE = 2**32
_LOWEST_TENTH = _CHECKSUM_RANGE // 10
_SLOTS = 2**22
_SEVERAL = -1
_EXCERPT_LENGTH = 70
_MOST_EXCERPTS = 1000


class Sample:
    """Keeps the texts with the lowest checksums, up to `size` bytes of distinct ones, and counts their copies."""

    def __init__(self, size: int, checksum_limit: int = _CHECKSUM_RANGE) -> None:
        self.copies: Counter[bytes] = Counter()
        self._size, self._checksum_limit = size, checksum_limit
        self._held = 0  # bytes

    @property
    def texts(self) -> list[str]:
        """Returns each copy of the texts if there is room for all, and otherwise each text once."""
        has_room = sum(len(text) * count for text, count in self.copies.items()) <= self._size
        return [text.decode() for text in (self.copies.elements() if has_room else self.copies)]

    def shrunk(self, size: int) -> "Sample":
        smaller = Sample(size)
        smaller.offer(list(self.copies))
        smaller.copies = Counter({text: self.copies[text] for text in smaller.copies})
        return smaller

    def offer(self, texts: list[bytes]) -> None:
        limit = self._checksum_limit
        chosen = [text for text in texts if crc32(text) < limit]
        self._held += sum(len(text) for text in set(chosen) if text not in self.copies)
        self.copies.update(chosen)
        while self._held > self._size and len(self.copies) > 1:
            ranked = sorted(self.copies, key=crc32)
            self._checksum_limit = crc32(ranked[len(ranked) * 3 // 4])
            kept = ranked[: bisect_left(ranked, self._checksum_limit, key=crc32)]
            self.copies, self._held = Counter({text: self.copies[text] for text in kept}), sum(map(len, kept))


@dataclass(frozen=True)
class TextToMeasureOn:
    """A sample of each corpus."""

    by_corpus: dict[str, list[str]]
    held_out: set[str]  # the corpora whose sample is unseen
    # For each corpus that was learned from, its copies of the texts. Those are for a model that is made without them.
    withheld: list[Counter[bytes]] = field(default_factory=list)
    notes: tuple[str, ...] = ()

    @property
    def texts(self) -> list[str]:
        """Returns the texts of all corpora in turns, so that the first few show each of them."""
        return [text for turn in zip_longest(*self.by_corpus.values()) for text in turn if text is not None]

    def measure(
        self, after: Json, before: Json | None = None, loaded: tokenizers.Tokenizer | None = None
    ) -> dict[str, Measurement]:
        """Returns what a new pipeline, which may be `loaded`, and the one that it was made from make of each corpus."""
        runs = [(loaded or in_library(after), after["model"])]
        runs += [(in_library(before), before["model"])] if before else []
        measured = {}
        for name, texts in self.by_corpus.items():
            new, *old = (measure_compression(library, model, texts) for library, model in runs)
            is_unseen = name in self.held_out
            measured[name] = Measurement(new, is_unseen, old[0] if old else None, is_unseen and bool(self.withheld))
        return measured


class Sampler:
    """Watches the corpora of these `names` go by, and then chooses text to measure on that is unseen, if there is any.

    That is the `given` text, without what the corpora have too. With none, `withhold` takes about a tenth of each
    corpus at most.
    """

    def __init__(self, given: Mapping[str, Corpus], names: Sequence[str], *, withhold: bool) -> None:
        self._given, self._names = {name: _read_held_out(name, corpus) for name, corpus in given.items()}, names
        self._unseen_lines = set(_lines(in_utf8(list(chain.from_iterable(self._given.values())))))
        self._withholds = withhold and not given
        room = min(_AT_FULL_SIZE / len(names), 1)
        self._withheld = [Sample(int(room * _WITHHELD_SIZE), _LOWEST_TENTH) for _ in names]
        self.kept = [Sample(int(room * _KEPT_SIZE)) for _ in names]  # enough of each to try a small training on
        self.sizes = [0 for _ in names]  # in bytes
        # By checksum, the one corpus that has such a text, counted from 1. A collision only keeps a text in training.
        self._owners = array("h", [0]) * _SLOTS if self._withholds and len(names) > 1 else None

    def offer(self, documents: list[bytes], corpus: int = 0) -> None:
        pieces = _pieces(documents, _PIECE)
        self.kept[corpus].offer(pieces)
        self.sizes[corpus] += sum(map(len, documents))
        if self._given:
            self._unseen_lines.difference_update(_lines(documents if pieces is documents else documents + pieces))
        if self._withholds:
            texts = [text for text in _pieces(documents, _WHOLE_WORDS) if crc32(text) < _LOWEST_TENTH]
            self._withheld[corpus].offer([text for text in texts if len(text) <= _WITHHELD_SIZE // _FEWEST_WITHHELD])
            if self._owners:
                for slot in map(_slot, texts):
                    self._owners[slot] = corpus + 1 if self._owners[slot] in (0, corpus + 1) else _SEVERAL

    def chosen(self) -> TextToMeasureOn:
        if self._given:
            return self._from_the_given()
        withheld = [self._withheld_from(corpus) for corpus in range(len(self._names))]
        by_corpus = {
            name: [text.decode() for text in copies] or kept.shrunk(_SEEN_SIZE).texts
            for name, copies, kept in zip(self._names, withheld, self.kept, strict=True)
            if kept.copies
        }
        held_out = {name for name, copies in zip(self._names, withheld, strict=True) if copies}
        return TextToMeasureOn(by_corpus, held_out, withheld if held_out else [])

    def _withheld_from(self, corpus: int) -> Counter[bytes]:
        """Returns the copies to withhold, or none if they are too few to judge by or leave nothing to learn from."""
        copies = self._withheld[corpus].copies
        if self._owners:
            copies = Counter({text: count for text, count in copies.items() if self._owners[_slot(text)] != _SEVERAL})
        size = sum(len(text) * count for text, count in copies.items())
        return copies if len(copies) >= _FEWEST_WITHHELD and size < self.sizes[corpus] else Counter()

    def _from_the_given(self) -> TextToMeasureOn:
        unseen = {name: list(filter(self._is_unseen, texts)) for name, texts in self._given.items()}
        notes = []
        for name, texts in self._given.items():
            which = argument("held_out") if name == ONLY else name
            if not unseen[name]:
                notes.append(f"The corpus has all of the text of {which} too, so none of it is held out.")
            elif len(unseen[name]) < len(texts):
                share = 1 - len("".join(unseen[name])) / len("".join(texts))
                notes.append(f"The corpus has {share:.1%} of the text of {which} too, so only the rest was measured.")
        by_corpus = {name: unseen[name] or texts for name, texts in self._given.items()}
        return TextToMeasureOn(by_corpus, {name for name in unseen if unseen[name]}, notes=tuple(notes))

    def _is_unseen(self, text: str) -> bool:
        """Tells whether most of the text's lines are unseen. The corpus may hold them as other documents."""
        lines = list(_lines([text.encode()]))
        return 2 * sum(len(line) for line in lines if line in self._unseen_lines) >= sum(map(len, lines))


def _pieces(documents: list[bytes], piece: re.Pattern[bytes]) -> list[bytes]:
    if max(map(len, documents), default=0) <= _LONGEST_TEXT:
        return documents
    return [each for text in documents for each in (piece.findall(text) if len(text) > _LONGEST_TEXT else [text])]


def _lines(texts: list[bytes]) -> Iterable[bytes]:
    return map(bytes.strip, b"\n".join(texts).split(b"\n"))


def _slot(text: bytes) -> int:
    return crc32(text) % _SLOTS


def _read_held_out(name: str, corpus: Corpus) -> list[str]:
    try:
        return texts_of(corpus)
    except ExplorerError as error:
        error.args = (f"In {argument('held_out')}{'' if name == ONLY else f', {name}'}: {error}",)
        raise


def texts_of(corpus: Corpus) -> list[str]:
    """Returns a sample of a corpus that is given only to measure on."""
    sample = Sample(_GIVEN_SIZE)
    with progress.phase("Reading the text to measure on", unit="documents") as advance:
        for documents in corpus.batches():
            sample.offer(_pieces(in_utf8(documents), _PIECE))
            advance(corpus.documents)
    return sample.texts


def in_utf8(documents: list[str]) -> list[bytes]:
    try:
        return list(map(str.encode, documents))
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise ExplorerError(
            f"A document holds half of a character (a lone surrogate), at {near!r}. "
            "Remove it, or read the source with the right encoding."
        ) from None


def first_difference(
    before: tokenizers.Tokenizer, after: tokenizers.Tokenizer, texts: list[str], spelling: Spelling
) -> dict[str, list[str]]:
    """Returns the tokens of the first short excerpt that two tokenizers split differently."""
    excerpts = chain.from_iterable(cut_text(text, _EXCERPT_LENGTH) for text in texts)
    for excerpt in islice(excerpts, _MOST_EXCERPTS):
        old = _tokens(before, excerpt)
        new = _tokens(after, excerpt)
        if old != new:
            return {"before": spell_as_text(old, spelling), "after": spell_as_text(new, spelling)}
    return {}


def _tokens(library: tokenizers.Tokenizer, text: str) -> list[str]:
    """Returns the text's tokens by their ids, since Unigram calls an unknown token by the text it stands for."""
    return [library.id_to_token(each) for each in encode_or_empty(library, text).ids]


def share_changed(before: tokenizers.Tokenizer, after: tokenizers.Tokenizer, texts: list[str]) -> float:
    """Returns the share of the tokens that `before` gives which `after` does not give in the same place."""
    total = changed = 0
    for text in texts:
        old, new = (
            Counter(zip(each.offsets, each.ids, strict=True))
            for each in (encode_or_empty(before, text), encode_or_empty(after, text))
        )
        total += old.total()
        changed += (old - new).total()
    return changed / max(total, 1)
