"""How `max_memory` is shared out. Nothing here looks at the memory in use, so a run can be repeated."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from explorer.core import hosting, limits
from explorer.core.errors import ExplorerError
from explorer.core.sizes import parse_size
from explorer.core.wording import MB, argument, format_bytes, given

_READER = 60 * MB  # the calling process: Python and a few blocks of text
_LIBRARIES = 80 * MB  # the training process and its working arrays, apart from the words
_SENTENCEPIECE = 30 * MB
_PER_TOKEN = 600
_PER_OLD_TOKEN = 1500
# Memory for each byte of distinct words. Random text needs nearly this much, and prose less.
_PER_WORD_BYTE = 40
_PER_UNIGRAM_WORD_BYTE = 330
_LEAST_FOR_WORDS = 33 * MB  # holds the longest word that the readers hand on
_MOST_WORDS = 700 * MB  # three times this must fit the 32-bit positions in `learner.pairs`


def total(max_memory: int | str | None) -> int:
    """Returns the budget in bytes. The default is half of the machine's memory."""
    hosted_limit = limits.HOSTED_TRAINING_MEMORY
    if max_memory is None:
        half = _machine_memory() // 2 // (100 * MB) * (100 * MB)  # rounded down
        return min(half, hosted_limit.value) if hosting.is_hosted() else half
    amount = parse_size(max_memory)
    if amount is None:
        raise ExplorerError(
            f"{given('max_memory', max_memory)} is not an amount of memory. Write it like '2GB' or '500MB'."
        )
    if hosting.is_hosted():
        hosted_limit.enforce(amount, f"A budget of {format_bytes(amount)}")
    return amount


def without_reader(total_memory: int) -> int:
    return total_memory - _READER


def with_reader(learner_memory: int) -> int:
    return learner_memory + _READER


def word_capacity(memory: int, kind: str, sizes: list[int], *, extend: bool) -> int:
    """Returns the bytes of distinct words that the training process can hold, for that kind of model."""
    fits_unigram = kind == "Unigram" and not extend
    fixed = _LIBRARIES + (_PER_OLD_TOKEN if extend else _PER_TOKEN) * sum(sizes)
    if fits_unigram:
        fixed += _SENTENCEPIECE
    per_byte = _PER_UNIGRAM_WORD_BYTE if fits_unigram else _PER_WORD_BYTE
    least = fixed + _LEAST_FOR_WORDS
    if memory < least:
        enough_mb = 10 * math.ceil((least + _READER) / (10 * MB))
        raise ExplorerError(
            f"A memory budget of {format_bytes(memory + _READER)} is too small for this vocabulary. "
            f"Set {argument('max_memory')} to '{enough_mb}MB' or more."
        )
    return min((memory - fixed) // per_byte, _MOST_WORDS)


def _machine_memory() -> int:
    memory = psutil.virtual_memory().total
    # In a container, psutil sees the host's memory.
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path(limit).read_text()))
    return memory
