"""From corpora to models."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.learner.alphabet import WordTable
from explorer.features.learner.bpe import learn_bpe
from explorer.features.learner.counting import WordCounter
from explorer.features.learner.extension import extend_model
from explorer.features.learner.messages import Learned, TrainingRequest
from explorer.features.learner.splitting import splitter_for
from explorer.features.learner.unigram import learn_unigram
from explorer.features.learner.weighting import weighted


def learn(request: TrainingRequest, corpora: Iterable[Iterable[bytes]]) -> Learned:
    """Each corpus is blocks of documents."""
    with progress.phase("Counting words"):
        words = _count(request, corpora)
    learner = extend_model if request.extend else _LEARNERS[request.model["type"]]
    return Learned(list(learner(words, request)), len(words.counts), words.share_kept)


def _count(request: TrainingRequest, corpora: Iterable[Iterable[bytes]]) -> WordTable:
    splitter, weights = splitter_for(request), request.weights
    counted = []
    for number, blocks in enumerate(corpora, 1):
        counter = WordCounter(request.capacity // len(weights))
        splitter.count(blocks, counter)
        if number > len(weights):  # the splitter has noted its characters
            continue
        counted.append(counter.finish())
        if not counted[-1].text:
            which = "the corpus" if len(weights) == 1 else f"corpus {number} of {len(weights)}"
            raise ExplorerError(f"This tokenizer finds no words in {which}. Give it text that is not all blank.")
    return WordTable(weighted(counted, weights, request.capacity), splitter)


def _learn_word_level(words: WordTable, request: TrainingRequest) -> Iterator[Json]:
    frequent = ((-count, word) for word, count in words if count >= request.min_frequency)
    ranked = [word for _, word in heapq.nsmallest(request.sizes[-1], frequent)]
    tokens = list(dict.fromkeys(request.reserved + ranked))
    for size in request.sizes:
        kept = tokens[: max(size, len(request.reserved))]
        yield {**request.model, "vocab": {token: number for number, token in enumerate(kept)}}


_LEARNERS: dict[str, Callable[[WordTable, TrainingRequest], Iterator[Json]]] = {
    "BPE": learn_bpe,
    "WordPiece": learn_bpe,
    "Unigram": learn_unigram,
    "WordLevel": _learn_word_level,
}
