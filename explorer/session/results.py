"""A result that is on screen, kept for the buttons that are drawn in it."""

import gc
import secrets
import sys
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Generic, TypeVar

from explorer.core.files import Files

T = TypeVar("T")


@dataclass(frozen=True)
class Answer(Generic[T]):
    result: T
    code: str  # the Python that repeats it


@dataclass(frozen=True)
class Result(Generic[T]):
    value: T
    revision: str  # of the tokenizer that it is about; empty if it holds whichever is on the bench
    question: object = None  # what was asked, where asking the same again should cost nothing
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @cached_property
    def size(self) -> int:
        """Roughly the bytes of memory that it holds, apart from tokenizers' files, which the shelf accounts for."""
        seen: dict[int, object] = {}
        waiting: list[object] = [self.value]
        while waiting:
            each = waiting.pop()
            if isinstance(each, FunctionType):  # its globals are not the result's
                waiting += each.__closure__ or ()
            elif id(each) not in seen and not isinstance(each, type | ModuleType | CodeType | Files):
                seen[id(each)] = each
                waiting += gc.get_referents(each)
        return sum(map(sys.getsizeof, seen.values()))
