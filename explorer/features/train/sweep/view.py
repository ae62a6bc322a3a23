"""A sweep as a verdict, curves and a table."""

from itertools import groupby

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.features.train.result import name_corpus
from explorer.features.train.sweep.plot import draw_curves, draw_rare, draw_sweep
from explorer.features.train.sweep.points import Point, group_by_size
from explorer.features.train.sweep.result import Sweep
from explorer.render.markup import action, banner, muted, table, tag, text_table, view
from explorer.render.plots import figure_html

_SIDE_BY_SIDE = "display:flex;flex-wrap:wrap;gap:0 24px"


@as_text.register
def sweep_text(sweep: Sweep) -> str:
    return "\n".join([sweep.reason, text_table(_rows(sweep)), *sweep.notes])


@as_html.register
def sweep_html(sweep: Sweep, *, buttons: bool = False) -> Markup:
    header, *rows = _rows(sweep)
    figures = range(1, len(header))
    if buttons:
        sizes = [points[0] for points in group_by_size(sweep.points).values()]
        choices = [action("Use", str(at.size), primary=at.vocab_size == sweep.recommended) for at in sizes]
        for row, choice in zip([header, *rows], ["", *choices, *[""] * len(rows)], strict=False):
            row.append(choice)
    pictures = (
        figure_html(draw_sweep(sweep, [draw_curves]), "Bytes per token against vocabulary size"),
        figure_html(draw_sweep(sweep, [draw_rare]), "The share of rare tokens against vocabulary size"),
    )
    return view(
        banner("good" if sweep.recommended else "warning", sweep.reason),
        tag("div", *(tag("div", each, style="flex:1 1 320px;min-width:0") for each in pictures), style=_SIDE_BY_SIDE),
        table(header, rows, figures=figures),
        *map(muted, sweep.notes),
    )


def _rows(sweep: Sweep) -> list[list[str]]:
    """Returns the table's header, and then a row for each size and each baseline."""
    groups = list(group_by_size(sweep.points).values())
    first, *others = (point.corpus for point in groups[0])
    rows = [["Vocabulary", f"Bytes per token{name_corpus(first)}", *(f"on {name}" for name in others), "Rare tokens"]]
    for points in [*groups, *(list(own) for _, own in groupby(sweep.baselines, lambda point: point.baseline))]:
        share = points[0].rare_share
        rows.append([_name_size(points[0]), *map(_describe, points), "" if share is None else f"{share:.0%}"])
    return rows


def _name_size(point: Point) -> str:
    remark = point.baseline or (point.size != point.vocab_size and f"{point.size:,} asked for")
    return f"{point.vocab_size:,}" + (f" ({remark})" if remark else "")


def _describe(point: Point) -> str:
    return f"{point.bytes_per_token:.2f}" + (f" ({point.unknown_rate:.1%} unknown)" if point.unknown_rate else "")
