"""The training process, which `train.job` starts and feeds."""

import gc
import os
import threading
import time
import traceback
from queue import Queue
from typing import BinaryIO

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.engines.wire import frame, read_frame
from explorer.features.learner.learning import learn
from explorer.features.learner.messages import Rules, TrainingRequest
from explorer.features.learner.splitting import splitter_for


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
    """The caller holds the pipe open for as long as it wants an answer."""
    try:
        while True:
            _, block = read_frame(requests)
            blocks.put(block)
    finally:
        os._exit(0)
