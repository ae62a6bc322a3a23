"""What all rows of chips have in common: their look, their table, and which part of a long one is drawn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.chips import Chip
from explorer.render.chips import chip_text
from explorer.render.markup import tag

MOST_COLUMNS = 300  # a browser paints thousands of chips too slowly to follow typing
_CONTEXT = 6  # columns on each side of a difference
_OPENING = 40  # columns at the start of a long text that has differences
_CHIP_PADDING = 1.6  # characters, with its border and margin
CELL = "border:0;padding:1px 0;text-align:left;vertical-align:top;background:none"
LABEL = f"{CELL};padding-right:10px;font-size:13px;font-weight:600;white-space:nowrap;opacity:.8;line-height:26px"

Part = TypeVar("Part")
Paint = Callable[[str, Chip], str]  # colours a chip's text for a terminal


@dataclass(frozen=True)
class Look:
    raw: bool = False  # 'Ġhello' and not '␣hello'
    ids: bool = False
    width: int = 100  # of a line, in characters


def unpainted(text: str, drawn: Chip) -> str:
    return text


def chip_width(drawn: Chip, look: Look) -> float:
    """Returns how many characters wide the chip is in HTML."""
    ids_width = 0.0
    if look.ids:  # they are set in smaller type
        ids_width = 0.8 * sum(len(str(token.id)) + 1 for token in drawn.tokens)
    return max(cell_len(chip_text(drawn, raw=look.raw)), ids_width) + _CHIP_PADDING


def shown_stretches(columns: int, notable: Sequence[int]) -> Iterator[tuple[bool, range]]:
    """Yields each stretch of a row and whether it is drawn. A long row shows its start and first notable columns.

    >>> list(shown_stretches(1000, notable=[500]))
    [(True, range(0, 40)), (False, range(40, 494)), (True, range(494, 507)), (False, range(507, 1000))]
    """
    shown = set(range(MOST_COLUMNS))
    if columns > MOST_COLUMNS and notable:
        wanted = set(range(_OPENING))
        for index in notable[:MOST_COLUMNS]:
            wanted.update(range(index - _CONTEXT, index + _CONTEXT + 1))
        shown = set(sorted(wanted)[:MOST_COLUMNS])
    for is_shown, run in groupby(range(columns), shown.__contains__):
        indices = list(run)
        yield is_shown, range(indices[0], indices[-1] + 1)


def without_middle(parts: Sequence[Part], most: int) -> list[Part | str]:
    """Returns the first and the last parts, with a note on how many lie between them.

    >>> without_middle([1, 2, 3, 4, 5], most=2)
    [1, '… 3 more …', 5]
    """
    if len(parts) <= most:
        return list(parts)
    return [*parts[: most // 2], f"… {len(parts) - most:,} more …", *parts[-most // 2 :]]


def line_table(rows: Iterable[Iterable[Markup]], margin: int = 8) -> Markup:
    body = [tag("tr", *cells, style="border:0;background:none") for cells in rows]
    style = "border-collapse:collapse;border:0;margin:0;width:auto;table-layout:auto"
    return tag("div", tag("table", *body, style=style), dir="ltr", style=f"overflow-x:auto;margin:{margin}px 0")
