"""A small, even sample of a stream of documents, and how two tokenizers differ on it."""

import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from zlib import crc32

import tokenizers

from explorer.core import progress
from explorer.core.batches import cut_text
from explorer.core.encodings import Spelling, spell_as_text
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.formats.pipeline import encode_or_empty
from explorer.sources.corpora import Corpus

_SEEN_SIZE, _WITHHELD_SIZE, _GIVEN_SIZE = 60_000, 400_000, 2_000_000  # bytes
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

    @property
    def texts(self) -> list[str]:
        """Returns each copy of the texts if there is room for all, and otherwise each text once."""
        has_room = sum(len(text) * count for text, count in self.copies.items()) <= self._size
        return [text.decode() for text in (self.copies.elements() if has_room else self.copies)]

    def offer(self, texts: list[bytes]) -> None:
        limit = self._checksum_limit
        self.copies.update([text for text in texts if crc32(text) < limit])
        while sum(map(len, self.copies)) > self._size and len(self.copies) > 1:
            ranked = sorted(self.copies, key=crc32)
            self._checksum_limit = crc32(ranked[len(ranked) * 3 // 4])
            self.copies = Counter({text: self.copies[text] for text in ranked if crc32(text) < self._checksum_limit})


@dataclass(frozen=True)
class TextToMeasureOn:
    texts: list[str]
    held_out: bool
    # For each corpus, its copies of the texts. If there are any, the texts are for a model that is made without them.
    withheld: list[Counter[bytes]] = field(default_factory=list)
    notes: tuple[str, ...] = ()


class Sampler:
    """Watches the corpora go by, and then chooses text to measure on that is unseen, if there is any.

    That is the `given` text, without what the corpora have too. With none, `withhold` takes about a tenth of each
    corpus at most. `shares` has a number for each corpus.
    """

    def __init__(self, given: Corpus | None, shares: Sequence[float] = (1,), *, withhold: bool) -> None:
        self._given = [] if given is None else texts_of(given)
        self._unseen_lines = set(_lines(in_utf8(self._given)))
        self._seen = [Sample(math.ceil(share * _SEEN_SIZE)) for share in shares]
        self._withholds = withhold and not self._given
        self._withheld = [Sample(math.ceil(share * _WITHHELD_SIZE), _LOWEST_TENTH) for share in shares]
        self._sizes = [0 for _ in shares]
        # By checksum, the one corpus that has such a text, counted from 1. A collision only keeps a text in training.
        self._owners = array("h", [0]) * _SLOTS if self._withholds and len(shares) > 1 else None

    def offer(self, documents: list[bytes], corpus: int = 0) -> None:
        if self._given:
            long_ones = [text for text in documents if len(text) > _LONGEST_TEXT]
            self._unseen_lines.difference_update(_lines(documents + _pieces(long_ones, _PIECE)))
            return
        self._seen[corpus].offer(_pieces(documents, _PIECE))
        if self._withholds:
            self._sizes[corpus] += sum(map(len, documents))
            texts = [text for text in _pieces(documents, _WHOLE_WORDS) if crc32(text) < _LOWEST_TENTH]
            self._withheld[corpus].offer([text for text in texts if len(text) <= _WITHHELD_SIZE // _FEWEST_WITHHELD])
            if self._owners:
                for slot in map(_slot, texts):
                    self._owners[slot] = corpus + 1 if self._owners[slot] in (0, corpus + 1) else _SEVERAL

    def chosen(self) -> TextToMeasureOn:
        if self._given:
            return self._from_the_given()
        withheld = [self._withheld_from(corpus) for corpus in range(len(self._withheld))]
        if any(withheld):
            return TextToMeasureOn([text.decode() for copies in withheld for text in copies], True, withheld)
        return TextToMeasureOn([text for sample in self._seen for text in sample.texts], False)

    def _withheld_from(self, corpus: int) -> Counter[bytes]:
        """Returns the copies to withhold, or none if they are too few to judge by or leave nothing to learn from."""
        copies = self._withheld[corpus].copies
        if self._owners:
            copies = Counter({text: count for text, count in copies.items() if self._owners[_slot(text)] != _SEVERAL})
        size = sum(len(text) * count for text, count in copies.items())
        return copies if len(copies) >= _FEWEST_WITHHELD and size < self._sizes[corpus] else Counter()

    def _from_the_given(self) -> TextToMeasureOn:
        unseen = list(filter(self._is_unseen, self._given))
        if len(unseen) == len(self._given):
            return TextToMeasureOn(unseen, True)
        if not unseen:
            note = f"The corpus has all of the text of {argument('held_out')} too, so none of it is held out."
            return TextToMeasureOn(self._given, False, notes=(note,))
        share = 1 - len("".join(unseen)) / len("".join(self._given))
        note = f"The corpus has {share:.1%} of the text of {argument('held_out')} too, so only the rest was measured."
        return TextToMeasureOn(unseen, True, notes=(note,))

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
