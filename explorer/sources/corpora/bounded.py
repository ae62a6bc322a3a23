"""The one bound on the readers' memory: a file is read in a child process, which is ended if it takes too much.

The two processes take turns, so the child works only while it is watched. Each turn hands over the `Context`.
"""

import base64
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import fields
from typing import IO, Any, TypeVar

import psutil

from explorer.core import hosting, limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument, for_python, labelled
from explorer.engines.process import Process, ProcessEnded
from explorer.engines.wire import frame, read_frame
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.options import Reading

Item = TypeVar("Item")
_TURN_SECONDS = 0.02
_MEMORY_PER_FILE_BYTE = 50  # a workbook or a JSON array is held whole, and a compressed one may need that much
_OUT_OF_MEMORY = re.compile(r"MemoryError|memory allocation")  # as Python and Rust say it


def fits_in_memory(size: int) -> bool:
    """Says whether a file of that size, if it is not packed, stays within the bound even when it is held whole."""
    return _find_allowance(size) == _MEMORY_PER_FILE_BYTE * size


def _find_allowance(size: int) -> int:
    """Returns the bytes that the owner's file may take beyond the limit. A visitor's gets none."""
    return 0 if hosting.is_hosted() else min(_MEMORY_PER_FILE_BYTE * size, psutil.virtual_memory().total // 2)


def read_in_child(read: Callable[[Context], Iterator[Item]], name: str, size: int, context: Context) -> Iterator[Item]:
    """Yields what `read(context)` yields in the child process. `name` and `size` are those of the file."""
    process = context.process = context.process or Process([sys.executable], __name__, {})
    context.largest_file = max(context.largest_file, size)
    allowance = _find_allowance(context.largest_file)

    def watch() -> None:
        limits.READER_MEMORY.enforce(process.memory() - allowance, f"Reading {name}")

    labels = None if for_python("yes") else {each.name: argument(each.name) for each in fields(Reading)}
    task: object = (read, labels, hosting.is_hosted())
    is_done = False
    while not is_done:
        process.send(_pack(task, _get_state(context)))
        try:
            items, is_done, error, state, share = _unpack(process.receive(watch))
        except ProcessEnded as ended:
            if _OUT_OF_MEMORY.search(ended.log):
                raise limits.READER_MEMORY.error(f"Reading {name}") from None
            reason = ended.last_line or f"the reader ended with status {ended.exit_code}"
            raise ExplorerError(f"{name} could not be read ({reason}). Check that it is whole.") from None
        watch()
        vars(context).update(state, share_read=lambda share=share: share)
        task = None
        yield from items
        if error:
            raise error


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    """Runs in the child. A request starts on a file or goes on with it, and is answered with the next items."""
    context = Context()
    with suppress(EOFError), ExitStack() as settings:
        while True:
            task, state = _unpack(read_frame(requests)[0])
            vars(context).update(state)
            if task:
                read, labels, is_hosted = task
                settings.close()
                settings.enter_context(hosting.serving(hosted=is_hosted))
                if labels:
                    settings.enter_context(labelled(labels))
                items = read(context)
            replies.write(frame(_pack(*_take_turn(items, context), _get_state(context), context.share_read())))
            replies.flush()


def _take_turn(items: Iterator[Item], context: Context) -> tuple[list[Item], bool, ExplorerError | None]:
    """Returns the next items, whether they are the last, and the error that came after them."""
    taken: list[Item] = []
    due = time.monotonic() + _TURN_SECONDS
    try:
        for item in items:
            taken.append(item)
            if time.monotonic() > due or (not context.reads_ahead and str(item).strip()):
                return taken, False, None
    except ExplorerError as error:
        return taken, True, error
    return taken, True, None


def _get_state(context: Context) -> dict[str, Any]:
    return {name: value for name, value in vars(context).items() if name not in ("process", "share_read")}


def _pack(*values: object) -> Json:
    return {"pickle": base64.b64encode(pickle.dumps(values)).decode()}


def _unpack(message: Json) -> Any:
    return pickle.loads(base64.b64decode(message["pickle"]))
