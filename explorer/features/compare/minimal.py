"""From many texts that show a difference to a few short ones, which most likely have different causes."""

import unicodedata

import regex

from explorer.core import progress
from explorer.features.compare.shrink import StillDiffer, shrink

_ROUNDS = 10
_SHRUNK_PER_ROUND = 6


def minimal_texts(suspects: list[str], still_differ: StillDiffer, tokens: list[str]) -> list[str]:
    """Shrink a few, set aside those that contain what was found, and go on with the rest."""
    found: dict[str, str] = {}
    patterns = _Patterns(tokens)
    waiting = {patterns.of(text): text for text in sorted(suspects, key=len, reverse=True)}
    rounds_done = 0
    with progress.phase("Shrinking", total=_ROUNDS) as advance:

        def with_progress(texts: list[str]) -> list[bool]:
            advance(rounds_done)
            return still_differ(texts)

        while waiting and rounds_done < _ROUNDS:
            # Spread over the lengths, so that the many variants of one cause do not fill every round.
            by_length = sorted(waiting, key=lambda pattern: len(waiting[pattern]))
            step = max(1, len(by_length) // _SHRUNK_PER_ROUND)
            spread = by_length[::step]
            chosen = [waiting.pop(pattern) for pattern in spread[:_SHRUNK_PER_ROUND]]
            for text in shrink(chosen, with_progress):
                found.setdefault(patterns.of(text), text)
            known = [pattern for pattern in found if pattern]
            waiting = {pattern: text for pattern, text in waiting.items() if not any(each in pattern for each in known)}
            rounds_done += 1
    return sorted(found.values(), key=lambda text: (not text.isascii(), len(text), text))  # the easiest to read first


class _Patterns:
    """A text as its tokens, spaces and Unicode categories. Texts with one pattern most likely differ for one reason.

    >>> _Patterns(["<T>"]).of("é <T>4")
    '[Ll][ ][<T>][Nd]'
    """

    def __init__(self, tokens: list[str]) -> None:
        self._units = regex.compile(r"(?P<kept>\L<kept>)|.", regex.DOTALL, kept=[*tokens, " "])

    def of(self, text: str) -> str:
        units = self._units.finditer(text)
        return "".join(f"[{unit['kept'] or unicodedata.category(unit[0])}]" for unit in units)
