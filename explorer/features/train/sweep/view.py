"""A sweep as a verdict, a curve and a table."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.features.train.sweep.result import Point, Sweep, distinct_points
from explorer.render.markup import action, banner, muted, table, tag, text_table, view
from explorer.render.plots import figure_html


@as_text.register
def sweep_text(sweep: Sweep) -> str:
    return "\n".join([_verdict(sweep), text_table(_rows(distinct_points(sweep))), *sweep.notes])


@as_html.register
def sweep_html(sweep: Sweep, *, buttons: bool = False) -> Markup:
    picture = figure_html(sweep.plot(), "Bytes per token against vocabulary size")
    points = distinct_points(sweep)
    header, *rows = _rows(points)
    figures = range(len(header))
    if buttons:
        header.append("")
        for row, point in zip(rows, points, strict=True):
            row.append(action("Put on the bench", str(point.size)))
    side_by_side = "display:flex;flex-wrap:wrap;gap:0 24px;align-items:center"
    return view(
        banner("neutral", _verdict(sweep)),
        tag("div", picture, table(header, rows, figures=figures), style=side_by_side),
        *map(muted, sweep.notes),
    )


def _verdict(sweep: Sweep) -> str:
    first, last = sweep.points[0], sweep.points[-1]
    where = "held-out text" if sweep.held_out else "the training text (not held out)"
    verdict = f"On {where}, {last.vocab_size:,} tokens give {last.bytes_per_token:.2f} bytes per token."
    enough = next(point for point in sweep.points if point.bytes_per_token >= 0.95 * last.bytes_per_token)
    if enough.vocab_size < last.vocab_size:
        return f"{verdict} {enough.vocab_size:,} come within 5% of that."
    if first.vocab_size == last.vocab_size:
        return verdict
    advice = "more text would be needed to go further" if last.vocab_size < last.size else "try larger sizes"
    return f"{verdict} The curve is still rising: {advice}."


def _rows(points: list[Point]) -> list[list[str]]:
    """Returns the table's header, and then a row for each point."""
    rows = [["Vocabulary", "Bytes per token", "Saved by this step", "Unknown"]]
    previous: Point | None = None
    for point in points:
        size = f"{point.vocab_size:,}"
        if point.size != point.vocab_size:
            size += f" ({point.size:,} asked for)"
        saving = f"{1 - previous.bytes_per_token / point.bytes_per_token:.1%}" if previous else ""
        rows.append([size, f"{point.bytes_per_token:.2f}", saving, f"{point.unknown_rate:.2%}"])
        previous = point
    if any(point.unknown_rate for point in points):
        return rows
    return [row[:-1] for row in rows]
