"""Tokens in a row, and under each its text, type id, word and offsets. It is for engines that give the same ids."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from markupsafe import Markup
from rich.cells import cell_len

from explorer.core.aspects import OFFSETS, TYPE_IDS, WORD_IDS, Aspect
from explorer.core.chips import Chip, chips_of, marked_chips
from explorer.core.display import visible
from explorer.core.encodings import Encoding
from explorer.core.offsets import find_bad_offsets, source_of
from explorer.core.wording import counted, listed, truncated
from explorer.render.chips import chip_html, chip_text, legend_html
from explorer.render.layout import CELL, LABEL, Look, Paint, chip_width, line_table, shown_stretches, unpainted
from explorer.render.markup import CODE, join, muted, tag, tint

PER_TOKEN = (TYPE_IDS, WORD_IDS, OFFSETS)
_OPENING_TOKENS = 60
_LONGEST_LABEL = 20


class _Row(NamedTuple):
    title: str
    label: Callable[[int], str]  # of the token at a position
    joins: bool = True  # neighbours with one label share a cell


class _Column(NamedTuple):
    chip: Chip
    labels: list[str]  # one for each row
    differs: list[bool]


@dataclass(frozen=True)
class Grid:
    rows: list[_Row]
    excerpts: list[list[_Column] | str]  # a note stands for what is not drawn


def telling_aspects(encodings: Sequence[Encoding]) -> list[Aspect]:
    """Returns the aspects that are worth drawing unasked. A single text on which all is well has none."""
    first = encodings[0]
    telling = {
        TYPE_IDS: first.pair is not None,
        WORD_IDS: first.words is not None,
        OFFSETS: any(map(find_bad_offsets, encodings)),
    }
    return [aspect for aspect in PER_TOKEN if telling[aspect] or aspect.differs(encodings)]


def grid_of(encodings: Mapping[str, Encoding], aspects: Sequence[Aspect], *, opening: bool = False) -> Grid:
    """Returns the grid of those aspects. `opening` takes only the first tokens, with their whitespace unmarked."""
    first = next(iter(encodings.values()))
    chips = chips_of(first.pieces[:_OPENING_TOKENS]) if opening else marked_chips(first)
    starts = list(accumulate((len(chip.tokens) for chip in chips), initial=0))
    rows: list[_Row] = []
    differing: list[set[int]] = []  # for each row, the positions at which the engines differ
    if first.pair is not None:
        rows.append(_Row("text", partial(_text_label, first)))
        differing.append(set())
    for aspect in aspects:
        own = _rows(encodings, aspect)
        rows += own
        differing += [_differing_positions(list(encodings.values()), aspect)] * len(own)

    def column(index: int) -> _Column:
        positions = range(starts[index], starts[index + 1])
        labels = [", ".join(dict.fromkeys(filter(None, map(row.label, positions)))) for row in rows]
        return _Column(chips[index], labels, [not some.isdisjoint(positions) for some in differing])

    notable = set().union(*differing, first.separator or ())
    if OFFSETS in aspects and not opening:
        notable.update(bad.position for encoding in encodings.values() for bad in find_bad_offsets(encoding))
    indices = [
        at for at, chip in enumerate(chips) if chip.kind == "cut" or not notable.isdisjoint(range(*starts[at : at + 2]))
    ]
    excerpts: list[list[_Column] | str] = []
    for is_shown, stretch in shown_stretches(len(chips), indices):
        tokens = starts[stretch.stop] - starts[stretch.start]
        excerpts.append(list(map(column, stretch)) if is_shown else f"… {counted(tokens, 'token')} not drawn")
    if rest := len(first.ids) - starts[-1]:
        excerpts.append(f"… {counted(rest, 'token')} not drawn")
    return Grid(rows, excerpts)


def _rows(encodings: Mapping[str, Encoding], aspect: Aspect) -> list[_Row]:
    """Returns one row for the aspect if the engines agree, and else one for each answer."""
    differs = aspect.differs(encodings.values())
    answers: dict[object, list[str]] = {}
    for name, encoding in encodings.items():
        values = aspect.of(encoding)
        if values is not None or (differs and aspect.name in encoding.optional):
            answers.setdefault(None if values is None else tuple(values), []).append(name)
    rows = []
    for names in answers.values():
        title = f"{aspect.noun}, {listed(names)}" if len(names) < len(encodings) else aspect.noun
        rows.append(_Row(title, partial(_label, encodings[names[0]], aspect), joins=aspect is not OFFSETS))
    return rows


def _differing_positions(encodings: list[Encoding], aspect: Aspect) -> set[int]:
    if not aspect.differs(encodings):
        return set()
    given = [values for values in map(aspect.of, encodings) if values is not None]
    positions = {at for at, values in enumerate(zip(*given, strict=False)) if len(set(values)) > 1}
    return positions or set(range(len(encodings[0].ids)))  # or else one engine leaves them all out


def _text_label(encoding: Encoding, position: int) -> str:
    first, second = encoding.spans
    if position in first:
        return "first"
    return "second" if position in second else ""


def _label(encoding: Encoding, aspect: Aspect, position: int) -> str:
    values = aspect.of(encoding)
    if values is None:
        return "none"
    if position >= len(values) or values[position] is None:  # some slow classes give too few type ids
        return ""
    if aspect is TYPE_IDS:
        return str(values[position])
    source = source_of(encoding, position)
    if source is None:
        return ""
    if aspect is OFFSETS and encoding.offsets:
        start, end = encoding.offsets[position]
        return f"{start}:{end} {_shorten(source[start:end]) or '∅'}"
    return f"{values[position]} {_shorten(source)}" if encoding.words else str(values[position])


def _shorten(text: str) -> str:
    return visible(truncated(text, _LONGEST_LABEL))


def _cells(line: list[_Column], number: int, row: _Row) -> Iterator[tuple[str, bool, range]]:
    """Yields each cell's label, whether the engines differ in it, and its columns."""
    start = 0
    while start < len(line):
        label, differs = line[start].labels[number], line[start].differs[number]
        end = start + 1
        for at in range(end, len(line) if row.joins and label else end):
            if not line[at].chip.tokens:  # a swallowed space does not end a cell
                continue
            if (line[at].labels[number], line[at].differs[number]) != (label, differs):
                break
            end = at + 1
        yield label, differs, range(start, end)
        start = end


def _lines(grid: Grid, room: int, width_of: Callable[[Chip], float]) -> Iterator[list[_Column] | str]:
    room = max(room - max((len(row.title) for row in grid.rows), default=0), 16)
    for excerpt in grid.excerpts:
        if isinstance(excerpt, str):
            yield excerpt
            continue
        line: list[_Column] = []
        used = 0.0
        for column in excerpt:
            new = [label for at, label in enumerate(column.labels) if not line or label != line[-1].labels[at]]
            width = max([width_of(column.chip), *(cell_len(label) + 2 for label in new)])
            if line and used + width > room:
                yield line
                line, used = [], 0
            line.append(column)
            used += width
        yield line


def grid_html(grid: Grid, look: Look, *, legend: bool = True) -> Markup:
    parts = []
    drawn = []
    for line in _lines(grid, look.width - 2, partial(chip_width, look=look)):
        if isinstance(line, str):
            parts.append(muted(line))
            continue
        drawn += [column.chip for column in line]
        style = f"{CELL};text-align:center"
        chips = [tag("td", chip_html(column.chip, raw=look.raw, ids=look.ids), style=style) for column in line]
        rows = [[tag("th", "tokens", scope="row", style=LABEL), *chips]]
        for number, row in enumerate(grid.rows):
            title = tag("th", row.title, scope="row", style=f"{LABEL};font-weight:400")
            rows.append([title, *(_cell_html(*cell) for cell in _cells(line, number, row))])
        parts.append(line_table(rows))
    return join([*(parts or [muted("No tokens.")]), legend_html(drawn) if legend else ""])


def _cell_html(label: str, differs: bool, columns: range) -> Markup:
    style = (
        f"{CODE};font-size:12px;white-space:pre;text-align:center;margin:2px;padding:0 4px;border-radius:0 0 5px 5px"
    )
    if differs:
        style += f";background:{tint('warning', 0.2)};border:2px solid {tint('bad', 0.8)};border-top:0"
    else:
        style += f";border:1px solid {tint('neutral', 0.6)};border-top:0"
    bracket = tag("div", label, class_="differs" if differs else "", style=style) if label else ""
    return tag("td", bracket, colspan=len(columns), style=CELL)


def grid_text(grid: Grid, look: Look = Look(), paint: Paint = unpainted) -> str:
    """Returns the grid as text. A line of ─ shows how far a label reaches, and ^ stands under a difference."""
    blocks = []
    for line in _lines(grid, look.width - 12, lambda chip: cell_len(chip_text(chip, raw=look.raw)) + 1):
        blocks.append(line if isinstance(line, str) else _line_text(grid.rows, line, look, paint))
    return "\n\n".join(blocks) or "No tokens."


def _line_text(rows: list[_Row], line: list[_Column], look: Look, paint: Paint) -> str:
    chips = [chip_text(column.chip, raw=look.raw) for column in line]
    widths = [cell_len(text) + 1 for text in chips]
    cells = [list(_cells(line, number, row)) for number, row in enumerate(rows)]
    for label, _, columns in (cell for row in cells for cell in row):
        widths[columns[-1]] += max(cell_len(label) + 1 - sum(widths[at] for at in columns), 0)

    painted = zip(chips, line, widths, strict=True)
    lines = [
        ("tokens", "".join(paint(text, each.chip) + " " * (width - cell_len(text)) for text, each, width in painted))
    ]
    for row, own in zip(rows, cells, strict=True):
        text = ""
        for label, _, columns in own:
            filler = "─" if len(columns) > 1 else " "
            text += label + filler * (sum(widths[at] for at in columns) - cell_len(label) - 1) + " "
        lines.append((row.title, text))
    marks = [("^" if any(column.differs) else " ") * (width - 1) for column, width in zip(line, widths, strict=True)]
    lines.append(("", " ".join(marks)))
    margin = max(len(title) for title, _ in lines) + 2
    return "\n".join((title.ljust(margin) + text).rstrip() for title, text in lines).rstrip()
