"""BPE and WordPiece, by merging pairs in NumPy, with the same result as the trainer of `tokenizers`.

>>> vocabulary = GrowingVocabulary(["a", "b", "c"])
>>> symbols = np.array([9, 0, 1, 2, 9, 0, 1, 9])
>>> pairs = Pairs(symbols, spans=np.array([4, 3]), counts=np.array([3, 2]), boundary=9)
>>> learn_merges(pairs, vocabulary, size=5, min_frequency=1, advance=lambda done: None)
[Merge(pair=0, left=0, right=1, token=3), Merge(pair=2, left=3, right=2, token=4)]
>>> vocabulary.tokens
['a', 'b', 'c', 'ab', 'abc']
"""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.features.learner.alphabet import BYTE_TOKENS, WordTable
from explorer.features.learner.messages import TrainingRequest
from explorer.features.learner.pairs import Merge, Pairs
from explorer.features.learner.rare import Merged
from explorer.formats.pipeline import affixes

_ROUND_SIZE = 96  # the most pairs merged at once
_ROUND_POSITIONS = 1 << 17  # and the most positions, unless one pair has more; it bounds the temporary arrays


class GrowingVocabulary:
    """Tokens by id. `unused` are those, such as special tokens, that a merge may still come to spell."""

    def __init__(self, tokens: list[str], *, unused: int = 0, prefix: str = "") -> None:
        self.tokens = tokens
        self.ids = {token: number for number, token in enumerate(tokens)}
        self._unused = set(tokens[:unused])
        self._prefix = prefix

    def add_joined(self, left: int, right: int) -> int | None:
        """Returns the id of the two tokens joined, or None if that spelling is taken.

        >>> vocabulary = GrowingVocabulary(["a", "##b"], prefix="##")
        >>> vocabulary.add_joined(0, 1), vocabulary.tokens
        (2, ['a', '##b', 'ab'])
        """
        token = self.tokens[left] + self.tokens[right].removeprefix(self._prefix)
        if token not in self.ids:
            self.ids[token] = len(self.tokens)
            self.tokens.append(token)
        elif token in self._unused:
            self._unused.remove(token)
        else:
            return None
        return self.ids[token]


def learn_merges(
    pairs: Pairs, vocabulary: GrowingVocabulary, size: int, *, min_frequency: int, advance: Callable[[float], None]
) -> list[Merge]:
    """Merges until the vocabulary has `size` tokens, or no pair is frequent enough."""
    merges: list[Merge] = []
    while len(vocabulary.tokens) < size:
        chosen = _choose_round(pairs, vocabulary, size, min_frequency)
        if chosen is None:
            break
        if chosen:
            pairs.merge(chosen)
            merges += chosen
        advance(len(vocabulary.tokens))
    return merges


def _choose_round(pairs: Pairs, vocabulary: GrowingVocabulary, size: int, min_frequency: int) -> list[Merge] | None:
    """Returns the best pairs, up to the first that could overlap an earlier one, or None if no pair is left.

    Merging these at once equals merging one at a time: a new pair never outranks the old pair that it
    came from, and that old pair would have ended the round.

    In the words "ab", "cd" and "bc", `b c` could overlap the two better pairs, so it has to wait:

    >>> import numpy as np
    >>> symbols = np.array([9, 0, 1, 9, 2, 3, 9, 1, 2, 9])
    >>> pairs = Pairs(symbols, spans=np.array([3, 3, 3]), counts=np.array([7, 6, 5]), boundary=9)
    >>> vocabulary = GrowingVocabulary(["a", "b", "c", "d"])
    >>> [vocabulary.tokens[merge.token] for merge in _choose_round(pairs, vocabulary, size=9, min_frequency=1)]
    ['ab', 'cd']
    """
    chosen: list[Merge] = []
    lefts, rights = set(), set()
    occurrences = 0
    for pair, left, right, listed in pairs.best(_ROUND_SIZE, min_frequency):
        occurrences += listed
        if left in rights or right in lefts or (chosen and occurrences > _ROUND_POSITIONS):
            break
        next_id = len(vocabulary.tokens)
        token = vocabulary.add_joined(left, right)
        if token is None:
            pairs.forbid(pair)
            continue
        chosen.append(Merge(pair, left, right, token))
        lefts.add(left)
        rights.add(right)
        # A pair such as `a a` overlaps itself, and a token with an old id can outrank what it came from.
        if left == right or token < next_id or token + 1 == size:
            break
    return chosen if occurrences else None


def learn_bpe(words: WordTable, request: TrainingRequest) -> Iterator[tuple[Json, Merged]]:
    """Yields a model for each size. Sizes that start from the same alphabet are cut from one run."""
    prefix, suffix = affixes(request.model)
    for initial_tokens, group in groupby(request.sizes, lambda size: _initial_tokens(words, request, size)):
        sizes = [max(size, len(initial_tokens)) for size in group]
        vocabulary = GrowingVocabulary(list(initial_tokens), unused=len(request.reserved), prefix=prefix)
        symbols = words.symbols(vocabulary.ids, sizes[-1], prefix, suffix)
        merges, times_made = run_merges(symbols, words.spans, words.counts, vocabulary, sizes[-1], request)
        for size in sizes:
            model = {**request.model, "vocab": {token: i for i, token in enumerate(vocabulary.tokens[:size])}}
            own = merges[: 0 if size == len(initial_tokens) else _merges_until(merges, size)]
            if model["type"] == "BPE":
                model["merges"] = spell_merges(own, vocabulary)
            yield model, Merged(own, times_made)


def _initial_tokens(words: WordTable, request: TrainingRequest, size: int) -> list[str]:
    byte_fallback = bool(request.model.get("byte_fallback"))
    fixed = request.reserved + (BYTE_TOKENS if byte_fallback else [])
    alphabet = words.alphabet(size - len(fixed), byte_fallback=byte_fallback)
    return list(dict.fromkeys(fixed + alphabet + words.with_affixes(alphabet, *affixes(request.model))))


def run_merges(
    symbols: np.ndarray,
    spans: np.ndarray,
    counts: np.ndarray,
    vocabulary: GrowingVocabulary,
    size: int,
    request: TrainingRequest,
) -> Merged:
    with progress.phase("Learning merges", size) as advance:
        prefix, suffix = affixes(request.model)
        lengths = np.array([len(token.removeprefix(prefix).removesuffix(suffix)) for token in vocabulary.tokens])
        pairs = Pairs(symbols, spans, counts, boundary=size, lengths=lengths, max_length=request.max_token_length)
        merges = learn_merges(pairs, vocabulary, size, min_frequency=request.min_frequency, advance=advance)
        return Merged(merges, pairs.times_made)


def _merges_until(merges: list[Merge], size: int) -> int:
    """Returns how many of the merges it takes to reach a vocabulary of this size."""
    for count, merge in enumerate(merges, 1):
        if merge.token == size - 1:
            return count
    return len(merges)


def spell_merges(merges: list[Merge], vocabulary: GrowingVocabulary) -> list[list[str]]:
    return [[vocabulary.tokens[merge.left], vocabulary.tokens[merge.right]] for merge in merges]
