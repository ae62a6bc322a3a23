"""A small, even sample of a stream of documents, to measure a tokenizer on."""

import math
import re
from zlib import crc32

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.sources.corpora import Corpus

_SEEN_SIZE, _HELD_OUT_SIZE, _GIVEN_SIZE = 60_000, 400_000, 2_000_000  # bytes
_LONGEST_TEXT = 5000  # bytes; a longer document is sampled piece by piece
_PIECE = re.compile(rb".{1,4000}[^ ]{0,900}[\x80-\xbf]*", re.DOTALL)  # up to a space, or a whole character
_FEWEST_HELD_OUT = 5
_CHECKSUM_RANGE = 2**32


class Sample:
    """Keeps the documents with the lowest checksums, so copies of a document are all in or all out.

    `size` is in bytes. With `hold_out`, it takes about a tenth at most, and what it keeps is not trained on.
    """

    def __init__(self, size: int, *, hold_out: bool = False) -> None:
        self.held_out = hold_out
        self._size = size
        self._checksum_limit = _CHECKSUM_RANGE // 10 if hold_out else _CHECKSUM_RANGE
        self._kept: list[tuple[int, bytes]] = []
        self._kept_size = 0

    @property
    def texts(self) -> list[str]:
        return [text.decode() for _, text in self._kept]

    def offer(self, documents: list[bytes]) -> list[bytes]:
        """Sample these documents. Returns what to train on, which includes any that the sample lets go."""
        # Nearly all documents are short and have too high a checksum, so they are looked at only once.
        limit = self._checksum_limit
        candidates = [at for at, text in enumerate(documents) if len(text) > _LONGEST_TEXT or crc32(text) < limit]
        for_training = list(documents)
        for at in candidates:
            pieces = _PIECE.findall(documents[at]) if len(documents[at]) > _LONGEST_TEXT else [documents[at]]
            for_training[at] = b"".join([piece for piece in pieces if not self._try_to_keep(piece)])
        while self._kept_size > self._size:
            for_training += self._release_a_quarter()
        return list(filter(None, for_training)) if self.held_out else documents

    def finish(self) -> list[bytes]:
        """Too few documents to judge by are of more use in training. Returns those."""
        if not self.held_out or len(set(self._kept)) >= _FEWEST_HELD_OUT:
            return []
        self.held_out = False
        return [text for _, text in self._kept]

    def _try_to_keep(self, text: bytes) -> bool:
        checksum = crc32(text)
        if checksum >= self._checksum_limit:
            return False
        self._kept.append((checksum, text))
        self._kept_size += len(text)
        return True

    def _release_a_quarter(self) -> list[bytes]:
        """Let go of the highest checksums, and accept none as high again."""
        self._kept.sort()
        cut = len(self._kept) * 3 // 4
        self._checksum_limit, _ = self._kept[cut]
        released = [text for _, text in self._kept[cut:]]
        del self._kept[cut:]
        self._kept_size -= sum(map(len, released))
        return released


class TextToMeasureOn:
    """A part of a corpus: held out if that is asked for and it has enough documents, and otherwise also trained on."""

    def __init__(self, *, hold_out: bool, share: float = 1) -> None:
        self._seen = Sample(math.ceil(share * _SEEN_SIZE))
        self._withheld = Sample(math.ceil(share * _HELD_OUT_SIZE), hold_out=hold_out)

    @property
    def held_out(self) -> bool:
        return self._withheld.held_out

    @property
    def texts(self) -> list[str]:
        return (self._withheld if self.held_out else self._seen).texts

    def offer(self, documents: list[bytes]) -> list[bytes]:
        """Returns what to train on."""
        self._seen.offer(documents)
        return self._withheld.offer(documents) if self.held_out else documents

    def finish(self) -> list[bytes]:
        return self._withheld.finish()


def texts_of(corpus: Corpus) -> list[str]:
    """A sample of one that is given only to measure on."""
    sample = Sample(_GIVEN_SIZE)
    with progress.phase("Reading the text to measure on", unit="documents") as advance:
        for documents in corpus.batches():
            sample.offer(in_utf8(documents))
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
