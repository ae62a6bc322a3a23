"""What a message calls an argument: `column=` in Python, `--column` on the command line, a field's label in the page.

A message is written for Python, and a front sets its own words with `labelled`. A new thread or process does not
inherit them, so start a thread with `contextvars.copy_context().run`, and word messages in the calling process.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_labels: ContextVar[Mapping[str, str] | None] = ContextVar("labels", default=None)


@contextmanager
def labelled(labels: Mapping[str, str]) -> Iterator[None]:
    """Messages that are made in the block use these words, which are keyed by the name in Python."""
    token = _labels.set(labels)
    try:
        yield
    finally:
        _labels.reset(token)


def argument(in_python: str) -> str:
    """The front's word for an argument, which may be written with its equals sign.

    >>> with labelled({"column": "--column"}):
    ...     argument("column=")
    '--column'
    >>> argument("column=")
    'column='
    """
    return (_labels.get() or {}).get(in_python.removesuffix("="), in_python)


def given(name: str, value: object) -> str:
    """An argument with its value, as the subject of a sentence.

    >>> with labelled({"encoding": "--encoding"}):
    ...     given("encoding", "utf-9")
    "'utf-9' in --encoding"
    >>> given("encoding", "utf-9")
    "encoding='utf-9'"
    """
    label = (_labels.get() or {}).get(name)
    return f"{value!r} in {label}" if label else f"{name}={value!r}"


def for_python(advice: str, otherwise: str = "") -> str:
    """Advice that only a program can follow, and what the other fronts say in its place."""
    return advice if _labels.get() is None else otherwise
