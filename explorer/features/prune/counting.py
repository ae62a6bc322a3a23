"""How often a corpus has each token of a tokenizer."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain, pairwise

import tokenizers

from explorer.core.batches import Unfinished, cut_text
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.train.compression import encoded
from explorer.formats.library import in_library
from explorer.formats.pipeline import before_model, tokens_by_id
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline

_ROUND_A_CUT = 1000  # characters on each side
_LONGEST_PART = 30_000  # of a passage, so that the library shares it between its threads


class TokenCounter:
    """A class of transformers 5 may split otherwise than the file, which 4 runs. Then the tokens of both count."""

    def __init__(self, tokenizer: Tokenizer, pipeline: Json) -> None:
        running = running_pipeline(tokenizer)
        is_alike = before_model(running) == before_model(pipeline)
        self._libraries = list(map(in_library, [running] if is_alike else [running, pipeline]))
        for library in self._libraries:
            library.encode_special_tokens = bool(profile_of(tokenizer).settings.get("split_special_tokens"))
        self._counts: list[Counter[int]] = [Counter() for _ in self._libraries]
        self._counts_in_passages: list[Counter[int]] = [Counter() for _ in self._libraries]
        self._unfinished = ""
        added = {token["id"]: token["content"] for token in running["added_tokens"]}
        self._tokens = dict(enumerate(tokens_by_id(running["model"]))) | added

    def add(self, documents: list[str]) -> None:
        texts = list(documents)
        for document in documents:
            if self._unfinished:  # the word at the cut of a long document may get other tokens when it is whole
                texts.append(self._unfinished + document[:_ROUND_A_CUT])
            self._unfinished = document[-_ROUND_A_CUT:] if type(document) is Unfinished else ""
        for library, counts in zip(self._libraries, self._counts, strict=True):
            counts.update(_ids(library, texts))

    def add_passage(self, passage: str) -> None:
        """It holds documents that are added too, so it is counted apart, and the higher count of a token holds."""
        cuts = list(cut_text(passage, _LONGEST_PART))
        texts = cuts + [first[-_ROUND_A_CUT:] + second[:_ROUND_A_CUT] for first, second in pairwise(cuts)]
        for library, counts in zip(self._libraries, self._counts_in_passages, strict=True):
            counts.update(_ids(library, texts))

    def counts(self, without: Mapping[str, int] = {}) -> dict[str, int]:
        """By token, and as if so many copies of those documents had not been added."""
        total: Counter[int] = Counter()
        for library, *own in zip(self._libraries, self._counts, self._counts_in_passages, strict=True):
            left_out: Counter[int] = Counter()
            for text, copies in without.items():
                left_out.update({each: count * copies for each, count in Counter(encoded(library, text).ids).items()})
            for counts in own:
                total |= counts - left_out
        return {self._tokens[token_id]: count for token_id, count in total.items()}

    def tokens_in(self, texts: list[str]) -> set[str]:
        """Returns the tokens of these texts, and does not count them."""
        return {
            self._tokens[each] for library in self._libraries for text in texts for each in encoded(library, text).ids
        }


def _ids(library: tokenizers.Tokenizer, texts: list[str]) -> Iterable[int]:
    try:
        encodings = library.encode_batch_fast(texts, add_special_tokens=False)
    except Exception as error:  # tokenizers raises a bare Exception
        raise ExplorerError(
            f"This tokenizer cannot encode all of the corpus ({error}). Run the health check on it first."
        ) from None
    return chain.from_iterable(encoding.ids for encoding in encodings)
