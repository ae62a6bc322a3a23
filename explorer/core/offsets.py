"""Whether each token's offsets cover the characters that it spells."""

import unicodedata
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from explorer.core.encodings import Encoding, Token

_FARTHEST_SHIFT = 2  # in characters


class BadOffset(NamedTuple):
    position: int  # of the token
    is_empty: bool
    source: str  # the text that the offsets count in
    found_at: int | None  # where in it the token's characters really start


def source_of(encoding: Encoding, position: int) -> str | None:
    """Returns the text or word in which that token's offsets count, or None for a token that was put in."""
    word_id = encoding.word_ids[position] if encoding.word_ids else None
    if word_id is None:
        return None
    if encoding.separator and position >= encoding.separator[1]:
        return encoding.pair_words[word_id] if encoding.pair_words else encoding.pair
    return encoding.words[word_id] if encoding.words else encoding.text


def find_bad_offsets(encoding: Encoding) -> list[BadOffset]:
    """Returns the tokens whose offsets cover nothing, or leave out characters of theirs that stand right beside."""
    found = []
    for position in _doubtful_positions(encoding):
        token, source = encoding.pieces[position], source_of(encoding, position)
        if source is None or not encoding.offsets:
            continue
        start, end = encoding.offsets[position]
        if _is_covered(token, source[start:end]):
            continue
        at = source.find(token.text.strip(), max(start - _FARTHEST_SHIFT, 0), end + _FARTHEST_SHIFT)
        if start >= end or at >= 0:  # otherwise a normalizer has replaced the characters
            found.append(BadOffset(position, start >= end, source, at if at >= 0 else None))
    return found


def _doubtful_positions(encoding: Encoding) -> list[int] | range:
    """This runs at each keystroke, so in a single text each token is judged once for each thing that it covers."""
    if not encoding.offsets:
        return []
    if encoding.pair is not None or encoding.words is not None:
        return range(len(encoding.ids))
    covering = list(zip(encoding.ids, map(encoding.text.__getitem__, starmap(slice, encoding.offsets)), strict=True))
    distinct = dict(zip(covering, encoding.pieces, strict=True))
    doubtful = {key for key, token in distinct.items() if not _is_covered(token, key[1])}
    return [position for position, key in enumerate(covering) if key in doubtful] if doubtful else []


def _is_covered(token: Token, covered: str) -> bool:
    """Tells whether the offsets cover the token, less whitespace, which a post-processor trims on purpose."""
    spelled = token.text.strip()
    if token.automatic or spelled in covered:
        return True
    return bool(covered) and (token.kind in ("partial", "unknown") or _folded(spelled) in _folded(covered))


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    """Returns the text without case, accents or ligatures.

    >>> _folded("Éﬁ")
    'efi'
    """
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
