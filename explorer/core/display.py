"""How a result shows itself without importing its view.

A view imports the result that it draws, and registers a function for it with `as_text` and `as_html`.
A feature's `__init__.py` imports its view, so the two are always loaded together.
"""

from functools import singledispatch

from explorer.core.visible import without_controls


@singledispatch
def as_text(result: object) -> str:
    return object.__repr__(result)


@singledispatch
def as_html(result: object) -> str | None:
    return None  # a notebook then shows the text


class Displayed:
    """Prints as text, and draws itself in a notebook. A dataclass needs `repr=False`."""

    def __repr__(self) -> str:
        return without_controls(as_text(self))

    def _repr_html_(self) -> str | None:
        return as_html(self)
