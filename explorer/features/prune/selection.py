"""Which tokens a smaller vocabulary keeps."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set

from explorer.core import progress
from explorer.core.encodings import BYTE_PIECE, Json
from explorer.formats.definition import Definition
from explorer.formats.pipeline import affixes, merge_pairs, model_type, model_vocabulary, vocabulary
from explorer.formats.renumbering import named_tokens, renumbered
from explorer.formats.segmenting import Merges, best_split, greedy_split


class Selection:
    """Chooses the tokens to keep by their `counts` in a corpus. The `fixed` ones, with the `required`, stay."""

    def __init__(self, definition: Definition, required: Iterable[str] = ()) -> None:
        self._pipeline, model = definition.pipeline, definition.pipeline["model"]
        self._kind, (self._prefix, self._suffix) = model_type(model), affixes(model)
        self._scores: dict[str, float] = dict(model["vocab"]) if self._kind == "Unigram" else {}
        self.ids = vocabulary(definition.pipeline)
        self._merges = Merges(model)
        needed = [token for token in self.ids if BYTE_PIECE.fullmatch(token) or not self._is_spelled_by_letters(token)]
        self.fixed = self._with_parts([*named_tokens(definition), *needed, *required]) & self.ids.keys()

    def kept(self, counts: Mapping[str, int], size: int | None) -> set[str]:
        return self.used(counts) if size is None else self.most_useful(counts, size)

    def used(self, counts: Mapping[str, int]) -> set[str]:
        """Returns the fewest tokens that give the corpus the same pieces."""
        return self.fixed | self._with_parts(counts)

    def most_useful(self, counts: Mapping[str, int], size: int) -> set[str]:
        """Removes the token that adds the fewest tokens to the corpus, again and again. Among equals, the last goes.

        Its uses pass to the pieces that spell it instead. In a BPE, a token stays for as long as one is made from it.
        """
        counts = Counter(counts)
        kept = {token: self._scores.get(token, 0.0) for token in self.ids}
        made_from = Counter(part for token in kept for part in self._merges.parts(token))
        # A token adds one more at least for each use, so that is its cost until it comes to the top.
        queue = [(counts[token], -self.ids[token], token) for token in kept.keys() - self.fixed - made_from.keys()]
        heapq.heapify(queue)
        with progress.phase("Choosing the tokens to remove", len(kept) - size) as advance:
            while queue and len(kept) > size:
                least, order, token = heapq.heappop(queue)
                pieces = self._spelled_without(token, kept) if counts[token] else []
                if (cost := counts[token] * (len(pieces) - 1)) > least:
                    heapq.heappush(queue, (cost, order, token))
                    continue
                del kept[token]
                counts.update({piece: times * counts[token] for piece, times in Counter(pieces).items()})
                for part in self._merges.parts(token):
                    made_from[part] -= 1
                    if not made_from[part] and part not in self.fixed:
                        heapq.heappush(queue, (counts[part], -self.ids[part], part))
                if len(kept) % 5000 == 0:
                    advance(len(self.ids) - len(kept))
        return set(kept)

    def pipeline_with(self, kept: Set[str]) -> Json:
        model = self._pipeline["model"]
        in_model = model_vocabulary(model)
        # The library gives the added tokens that the model lacks the ids after its last.
        in_order = sorted(kept, key=lambda token: (token not in in_model, self.ids[token]))
        ids = {token: number for number, token in enumerate(in_order)}
        if self._kind == "Unigram":
            model = model | {"vocab": [[token, self._scores[token]] for token in in_order if token in in_model]}
        else:
            model = model | {"vocab": {token: ids[token] for token in in_order if token in in_model}}
        if self._kind == "BPE":
            model["merges"] = [list(pair) for pair in merge_pairs(model) if {*pair, self._merges.joined(*pair)} <= kept]
        return renumbered(self._pipeline, model, ids, renamed={})

    def _spelled_without(self, token: str, kept: Mapping[str, float]) -> Sequence[str]:
        if self._kind == "Unigram":
            return best_split(token, kept)
        if self._kind == "WordPiece":
            return greedy_split(token, kept, self._prefix)
        return self._merges.parts(token) or self._letters(token)

    def _with_parts(self, tokens: Iterable[str]) -> set[str]:
        found: set[str] = set()
        waiting = list(tokens)
        while waiting:
            if (token := waiting.pop()) not in found:
                found.add(token)
                waiting += self._merges.parts(token)
        return found

    def _is_spelled_by_letters(self, token: str) -> bool:
        """Tells whether the token has several characters, and each of those has a token to fall back on."""
        letters = self._letters(token)
        return len(letters) > 1 and all(letter in self.ids for letter in letters)

    def _letters(self, token: str) -> list[str]:
        bare = token.removeprefix(self._prefix).removesuffix(self._suffix)
        if not bare:
            return [token]
        letters = [self._prefix + letter for letter in bare]
        if not token.startswith(self._prefix):
            letters[0] = bare[0]
        if token.endswith(self._suffix):
            letters[-1] += self._suffix
        return letters
