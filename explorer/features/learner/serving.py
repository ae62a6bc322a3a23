"""The training process, which `train.job` starts and feeds. It takes corpora, and answers with models."""

import gc
import heapq
import os
import pickle
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from queue import Queue
from typing import BinaryIO

import numpy as np

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors
from explorer.engines.wire import frame, read_frame
from explorer.features.learner import patterns
from explorer.features.learner.alphabet import WordTable
from explorer.features.learner.bpe import learn_bpe
from explorer.features.learner.counting import UNLIMITED, WordCounter, Words, weighted, without
from explorer.features.learner.extension import extend_model
from explorer.features.learner.messages import Learned, Rules, TrainingRequest
from explorer.features.learner.rare import Merged, count_rare
from explorer.features.learner.splitting import Splitter, splitter_for
from explorer.features.learner.unigram import learn_unigram


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    gc.disable()  # learning makes no cycles, and collections would walk its long lists again and again
    message, _ = read_frame(requests)
    request = TrainingRequest(**message["request"] | {"rules": Rules(**message["request"]["rules"])})
    blocks: Queue[bytes] = Queue(maxsize=4)
    threading.Thread(target=_receive, args=(requests, blocks), daemon=True).start()
    last_label, last_time = "", 0.0

    def send(kind: str, content: object) -> None:
        replies.write(frame({"kind": kind, kind: content}))
        replies.flush()

    def report(step: progress.Step) -> None:
        nonlocal last_label, last_time
        if step.label != last_label or time.monotonic() > last_time + 0.1:
            last_label, last_time = step.label, time.monotonic()
            send("step", step)

    try:
        with progress.watched_by(report):
            if message["kind"] == "split":
                send("words", splitter_for(request).split(message["text"]))
            else:
                for learned in learn(request, (iter(blocks.get, b"") for _ in range(2 * len(request.weights)))):
                    send("learned", learned)
                    del learned  # the next one needs its memory
                send("learned", None)
    except ExplorerError as error:
        send("error", str(error))
    except BaseException:  # a panic in a library is no Exception
        traceback.print_exc()
    os._exit(0)


def _receive(requests: BinaryIO, blocks: Queue[bytes]) -> None:
    """Queues the blocks of documents, and ends the process once the caller closes the pipe."""
    try:
        while True:
            _, block = read_frame(requests)
            blocks.put(block)
    finally:
        os._exit(0)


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
                stack.enter_context(explain_write_errors())
                put_aside = stack.enter_context(tempfile.TemporaryFile())  # so that each training has all the memory
                pickle.dump((list(map(without, corpora, withheld)), withheld), put_aside)
            table = WordTable(weighted(corpora, request.weights, request.capacity), splitter)
            del corpora, withheld
        models = list(learner(table, request))
        rare = [count_rare(model, merged, table, request) for model, merged in models]
        yield Learned([model for model, _ in models], len(table.counts), table.share_kept, rare)
        if is_repeated:
            del table, models
            put_aside.seek(0)
            corpora, withheld = pickle.load(put_aside)
            splitter.characters -= _characters(withheld) - _characters(corpora)
            table = WordTable(weighted(corpora, request.weights, request.capacity), splitter)
            del corpora, withheld
            yield Learned([model for model, _ in learner(table, request)], len(table.counts), table.share_kept)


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


def _learn_word_level(words: WordTable, request: TrainingRequest) -> Iterator[tuple[Json, None]]:
    frequent = ((-count, word) for word, count in words if count >= request.min_frequency)
    ranked = [word for _, word in heapq.nsmallest(request.sizes[-1], frequent)]
    tokens = list(dict.fromkeys(request.reserved + ranked))
    for size in request.sizes:
        kept = tokens[: max(size, len(request.reserved))]
        yield {**request.model, "vocab": {token: number for number, token in enumerate(kept)}}, None


_LEARNERS: dict[str, Callable[[WordTable, TrainingRequest], Iterator[tuple[Json, Merged | None]]]] = {
    "BPE": learn_bpe,
    "WordPiece": learn_bpe,
    "Unigram": learn_unigram,
    "WordLevel": _learn_word_level,
}
