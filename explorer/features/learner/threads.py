"""A second thread, which gains because NumPy lets go of the interpreter while it works."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_SECOND_THREAD = ThreadPoolExecutor(1)


def on_both_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yields what `map` would, with every other item done on a second thread. It holds two results at a time.

    >>> list(on_both_cores(abs, [-1, -2, -3]))
    [1, 2, 3]
    """
    remaining = iter(items)
    for item in remaining:
        others = [_SECOND_THREAD.submit(function, following) for following in islice(remaining, 1)]
        yield function(item)
        while others:
            yield others.pop().result()
