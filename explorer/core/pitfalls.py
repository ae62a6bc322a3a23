"""What is wrong with an encoding even if every engine agrees on it: its length, its offsets, or words run together."""

import unicodedata
from functools import lru_cache
from itertools import islice, pairwise, starmap
from typing import NamedTuple

from explorer.core.encodings import Encoding, Token
from explorer.core.wording import counted, quoted

_FARTHEST_SHIFT = 2  # in characters
_MOST_WORDS = 200


class BadOffset(NamedTuple):
    position: int  # of the token
    is_empty: bool
    source: str  # the text that the offsets count in
    found_at: int | None  # where in it the token's characters really start


def warnings_about(encoding: Encoding) -> list[str]:
    return [*_length_warnings(encoding), *_offset_warnings(encoding), *_word_warnings(encoding)]


def _length_warnings(encoding: Encoding) -> list[str]:
    if not encoding.is_too_long:
        return []
    return [
        f"Too long: {counted(len(encoding.ids), 'token')} with `max_length={encoding.max_length}`. "
        "Give a length that leaves room for text beside the special tokens."
    ]


def source_of(encoding: Encoding, position: int) -> str | None:
    """The text or word in which that token's offsets count. None for a token that was put in, such as padding."""
    word_id = encoding.word_ids[position] if encoding.word_ids else None
    if word_id is None:
        return None
    if encoding.words is not None:
        return encoding.words[word_id]
    if encoding.pair is not None and encoding.separator and position >= encoding.separator[1]:
        return encoding.pair
    return encoding.text


def bad_offsets(encoding: Encoding) -> list[BadOffset]:
    """The tokens whose offsets cover nothing, or leave out characters of theirs that stand right beside."""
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
    """A post-processor trims whitespace off the offsets on purpose, so that need not be covered."""
    spelled = token.text.strip()
    if token.automatic or spelled in covered:
        return True
    return bool(covered) and (token.kind in ("partial", "unknown") or _folded(spelled) in _folded(covered))


@lru_cache(maxsize=4096)
def _folded(text: str) -> str:
    """
    >>> _folded("Éﬁ")
    'efi'
    """
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _offset_warnings(encoding: Encoding) -> list[str]:
    found = bad_offsets(encoding)
    empty, shifted = [bad for bad in found if bad.is_empty], [bad for bad in found if not bad.is_empty]
    return [_offset_warning(encoding, alike) for alike in (empty, shifted) if alike]


def _offset_warning(encoding: Encoding, alike: list[BadOffset]) -> str:
    assert encoding.offsets
    position, is_empty, source, found_at = alike[0]
    start, end = encoding.offsets[position]
    text = encoding.pieces[position].text
    covered = "no character" if is_empty else quoted(source[start:end])
    sentences = [
        f"{'Empty' if is_empty else 'Shifted'} offsets: {quoted(text)} gets {start}:{end}, which covers {covered}."
    ]
    if found_at is not None:
        sentences.append(f"It stands at {found_at}:{found_at + len(text.strip())}.")
    if len(alike) > 1:
        sentences.append(f"The same goes for {counted(len(alike) - 1, 'other token')}.")
    return " ".join(sentences)


def _word_warnings(encoding: Encoding) -> list[str]:
    if encoding.words is None or encoding.spelling in ("wordpiece", "suffix"):  # those mark a word's edge otherwise
        return []
    decoded = encoding.decoded.lower()
    spelled = b"".join(token.data for token in encoding.pieces).decode(errors="replace").lower()
    for first, second in islice(pairwise(encoding.words), _MOST_WORDS):
        if not (first[-1:].isalnum() and second[:1].isalnum()):
            continue
        joined, apart = (first + second).lower(), f"{first} {second}".lower()
        if joined in spelled and joined in decoded and apart not in decoded:
            return [
                f"Words run together: {quoted(first)} and {quoted(second)} are encoded as {quoted(first + second)}, "
                "with no space between them. Start each word with a space, or try `add_prefix_space=True`."
            ]
    return []
