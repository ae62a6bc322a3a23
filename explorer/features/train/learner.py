"""The training process, which `job` starts and feeds."""

import heapq
import os
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from queue import Queue
from typing import BinaryIO

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.engines.wire import frame, read_frame
from explorer.features.train import budget
from explorer.features.train.alphabet import WordTable
from explorer.features.train.bpe import extend_bpe, learn_bpe
from explorer.features.train.counting import WordCounter
from explorer.features.train.messages import Learned, TrainingRequest
from explorer.features.train.splitting import splitter_for
from explorer.features.train.unigram import learn_unigram


def learn(request: TrainingRequest, blocks: Iterable[bytes]) -> Learned:
    splitter = splitter_for(request)
    counter = WordCounter(budget.word_capacity(request))
    with progress.phase("Counting words"):
        splitter.count(blocks, counter)
        words = WordTable(counter.finish(), splitter)
    if not len(words.counts):
        raise ExplorerError("This tokenizer finds no words in the corpus. Give it text that is not all blank.")
    learner = extend_bpe if request.extend else _LEARNERS[request.model["type"]]
    return Learned(list(learner(words, request)), len(words.counts), words.share_kept)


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


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    message, _ = read_frame(requests)
    blocks: Queue[bytes | None] = Queue(maxsize=4)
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
            send("learned", learn(TrainingRequest(**message["request"]), iter(blocks.get, None)))
    except ExplorerError as error:
        send("error", str(error))
    except BaseException:  # a panic in a library is no Exception
        traceback.print_exc()
    os._exit(0)


def _receive(requests: BinaryIO, blocks: Queue[bytes | None]) -> None:
    """The caller holds the pipe open for as long as it wants an answer."""
    try:
        while True:
            message, block = read_frame(requests)
            blocks.put(None if message["kind"] == "end" else block)
    finally:
        os._exit(0)
