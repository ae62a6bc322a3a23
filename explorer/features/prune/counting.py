"""The tokens that a corpus uses, in whichever release of transformers it is encoded."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from explorer.core.batches import Passage, Unfinished, cut_text
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.formats.pipeline import before_model, encode_or_empty, in_library, tokens_by_id
from explorer.probing.counting import TokenCounter
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline

_ROUND_A_CUT = 1000  # characters on each side
_LONGEST_PART = 30_000  # of a passage, so that the library shares it between its threads


class UsedTokens:
    """Counts a corpus's tokens, as the class of transformers 5 splits it and as the file does, which 4 runs.

    A passage holds documents that are added too. So passages are counted apart, and a token's highest count holds.
    """

    def __init__(self, tokenizer: Tokenizer, pipeline: Json) -> None:
        running = running_pipeline(tokenizer)
        is_alike = before_model(running) == before_model(pipeline)
        self._libraries = list(map(in_library, [running] if is_alike else [running, pipeline]))
        for library in self._libraries:
            library.encode_special_tokens = bool(profile_of(tokenizer).settings.get("split_special_tokens"))
        self._of_documents = [TokenCounter() for _ in self._libraries]
        self._of_passages = [TokenCounter() for _ in self._libraries]
        self._unfinished = ""
        added = {token["id"]: token["content"] for token in running["added_tokens"]}
        self._tokens = dict(enumerate(tokens_by_id(running["model"]))) | added

    def add_documents(self, documents: list[str]) -> None:
        """Counts a batch that `rejoin_documents` gave."""
        cuts = []
        for document in documents:
            if self._unfinished:  # the document was too long to be rejoined
                cuts.append(_join_at_cut(self._unfinished, document))
            self._unfinished = document if type(document) is Unfinished else ""
        self._count(self._of_documents, documents + cuts)

    def add_passage(self, passage: Passage) -> None:
        parts = list(cut_text(passage, _LONGEST_PART))
        self._count(self._of_passages, parts + [_join_at_cut(*pair) for pair in pairwise(parts)])

    def counts(self, without: Mapping[str, int] = {}) -> dict[str, int]:
        """Returns each token's count, as if so many copies of the documents in `without` had not been added."""
        total: Counter[int] = Counter()
        for library, *counters in zip(self._libraries, self._of_documents, self._of_passages, strict=True):
            left_out: Counter[int] = Counter()
            for text, copies in without.items():
                once = Counter(encode_or_empty(library, text).ids)
                left_out.update({each: count * copies for each, count in once.items()})
            for counter in counters:
                total |= counter.counts - left_out
        return {self._tokens[token_id]: count for token_id, count in total.items()}

    def find_tokens(self, texts: list[str]) -> set[str]:
        """Returns the tokens of these texts, and does not count them."""
        counter = TokenCounter()
        for library in self._libraries:
            counter.count_in_library(library, texts)
        return {self._tokens[token_id] for token_id in counter.counts}

    def _count(self, counters: list[TokenCounter], texts: list[str]) -> None:
        for library, counter in zip(self._libraries, counters, strict=True):
            counter.count_in_library(library, texts)
            if counter.failure:
                raise ExplorerError(
                    f"This tokenizer cannot encode all of the corpus ({counter.failure}). "
                    "Run the health check on it first."
                )


def _join_at_cut(first: str, second: str) -> str:
    """Returns the text round a cut, since the word there may get other tokens when it is whole."""
    return first[-_ROUND_A_CUT:] + second[:_ROUND_A_CUT]
