"""From corpora to models."""

import heapq
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice

import numpy as np

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.learner import patterns
from explorer.features.learner.alphabet import WordTable
from explorer.features.learner.bpe import learn_bpe
from explorer.features.learner.counting import UNLIMITED, WordCounter, Words, without
from explorer.features.learner.extension import extend_model
from explorer.features.learner.messages import Learned, TrainingRequest
from explorer.features.learner.splitting import Splitter, splitter_for
from explorer.features.learner.unigram import learn_unigram
from explorer.features.learner.weighting import weighted


def learn(request: TrainingRequest, streams: Iterable[Iterable[bytes]]) -> Iterator[Learned]:
    """Learns from the corpora, and then once more without the withheld documents, if there are any.

    Each stream is blocks of documents: first one for each corpus, and then what is withheld from each.
    """
    splitter, streams = splitter_for(request), iter(streams)
    learner = extend_model if request.extend else _LEARNERS[request.model["type"]]
    with ExitStack() as stack:
        with progress.phase("Counting words"):
            corpora = _count_corpora(request, splitter, streams)
            withheld = [_count(splitter, blocks, UNLIMITED) for blocks in streams]
            if is_repeated := any(words.text for words in withheld):
                put_aside = stack.enter_context(tempfile.TemporaryFile())  # so that each training has all the memory
                pickle.dump((list(map(without, corpora, withheld)), withheld), put_aside)
            table = WordTable(weighted(corpora, request.weights, request.capacity), splitter)
            del corpora, withheld
        yield Learned(list(learner(table, request)), len(table.counts), table.share_kept)
        if is_repeated:
            del table
            put_aside.seek(0)
            corpora, withheld = pickle.load(put_aside)
            splitter.characters -= _characters(withheld) - _characters(corpora)
            table = WordTable(weighted(corpora, request.weights, request.capacity), splitter)
            del corpora, withheld
            yield Learned(list(learner(table, request)), len(table.counts), table.share_kept)


def _count_corpora(request: TrainingRequest, splitter: Splitter, streams: Iterator[Iterable[bytes]]) -> list[Words]:
    corpora, total = [], len(request.weights)
    for number, blocks in enumerate(islice(streams, total), 1):
        corpora.append(_count(splitter, blocks, request.capacity // total))
        if not corpora[-1].text:
            which = "the corpus" if total == 1 else f"corpus {number} of {total}"
            raise ExplorerError(f"This tokenizer finds no words in {which}. Give it text that is not all blank.")
    return corpora


def _count(splitter: Splitter, blocks: Iterable[bytes], capacity: int) -> Words:
    counter = WordCounter(capacity)
    splitter.count(blocks, counter)
    return counter.finish()


def _characters(corpora: list[Words]) -> set[str]:
    return {chr(point) for words in corpora for point in np.unique(patterns.code_points(words.text)).tolist()}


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
