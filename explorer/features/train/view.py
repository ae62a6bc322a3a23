"""Training reports, sweeps, and the first documents of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from explorer.core.visible import visible
from explorer.core.wording import counted, format_bytes
from explorer.render.chips import chip
from explorer.render.markup import CODE, LINE, action, banner, folded, join, muted, table, tag, text_table, view
from explorer.render.plots import figure_html, finished, line_style, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_TOKENS = 24
_SHOWN_MOVES = 8
_PREVIEW_CHARACTERS = 160


@dataclass(frozen=True)
class Point:
    size: int  # asked for
    vocab_size: int  # reached
    bytes_per_token: float
    unknown_rate: float


def _facts(report: Any) -> list[tuple[str, str]]:
    sample = report.sample
    where = f"{format_bytes(sample.size)} of " + (
        "held-out text" if report.held_out else "the training text (not held out)"
    )
    unknown = f"; {sample.unknown_rate:.2%} of tokens are unknown" if sample.unknown else ""
    exact = "all counted exactly" if report.share_kept == 1 else f"a sample of about {report.share_kept:.1%}"
    facts = [
        ("Corpus", f"{counted(report.documents, 'document')}, {format_bytes(report.bytes)}"),
        ("Distinct words", f"{report.words:,}, {exact}"),
        ("Time", f"{report.seconds:.1f} s"),
        ("Peak memory", f"{format_bytes(report.peak_memory)}, of a budget of {format_bytes(report.max_memory)}"),
        ("Compression", f"{sample.bytes_per_token:.2f} bytes per token, on {where}{unknown}"),
    ]
    if report.before:
        saved = 1 - sample.tokens / max(report.before.tokens, 1)
        facts.append(
            ("Tokens on that text", f"{report.before.tokens:,} before, {sample.tokens:,} after: {saved:.1%} fewer")
        )
    return facts


def _moves(report: Any) -> list[tuple[str, str]]:
    return [(token, f"{old} → {new}") for token, (old, new) in report.moved_ids.items()]


def report_text(report: Any) -> str:
    rows = _facts(report)
    if moves := [f"{visible(token)} {move}" for token, move in _moves(report)]:
        more = f", and {len(moves) - _SHOWN_MOVES} more in .report.moved_ids" * (len(moves) > _SHOWN_MOVES)
        rows.append(("Ids that moved", ", ".join(moves[:_SHOWN_MOVES]) + more))
    if report.new_tokens:
        rows.append(("First new tokens", " ".join(map(visible, report.new_tokens[:_SHOWN_TOKENS]))))
    rows += [(f"Example, {label}", " ".join(map(visible, tokens))) for label, tokens in report.example.items()]
    return text_table(rows)


def report_html(report: Any) -> Markup:
    def chips(tokens: Sequence[str]) -> Markup:
        return join(map(chip, tokens), " ")

    rows: list[tuple[str, object]] = [*_facts(report)]
    if moves := [tag("span", chip(t, "special"), " ", move, style="white-space:nowrap") for t, move in _moves(report)]:
        rest = moves[_SHOWN_MOVES:]
        more = folded(f"{len(rest)} more", join(rest, ", ")) if rest else ""
        rows.append(("Ids that moved", join([join(moves[:_SHOWN_MOVES], ", "), more])))
    if report.new_tokens:
        rows.append(("First new tokens", chips(report.new_tokens[:_SHOWN_TOKENS])))
    rows += [(f"Example, {label}", chips(tokens)) for label, tokens in report.example.items()]
    return view(table([], rows))


def trained_html(tokenizer: Any) -> Markup:
    """For the page, where the bench already shows the tokenizer's notes."""
    if not tokenizer.report:
        return Markup()
    done = banner("good", tag("b", tokenizer.name), " is on the bench. Try it in Compare, and keep it with Export.")
    return join([view(done), report_html(tokenizer.report)])


def _sweep_verdict(points: Sequence[Point], held_out: bool) -> str:
    first, last = points[0], points[-1]
    where = "held-out text" if held_out else "the training text (too little to hold any out)"
    verdict = f"On {where}, {last.vocab_size:,} tokens give {last.bytes_per_token:.2f} bytes per token."
    enough = next(point for point in points if point.bytes_per_token >= 0.95 * last.bytes_per_token)
    if enough.vocab_size < last.vocab_size:
        return f"{verdict} {enough.vocab_size:,} come within 5% of that."
    if first.vocab_size == last.vocab_size:
        return verdict
    advice = "more text would be needed to go further" if last.vocab_size < last.size else "try larger sizes"
    return f"{verdict} The curve is still rising: {advice}."


def _distinct(points: Sequence[Point]) -> list[Point]:
    """Once the corpus has no more to teach, every larger size gives the same tokenizer."""
    return [next(same) for _, same in groupby(points, lambda point: point.vocab_size)]


def _sweep_rows(points: Sequence[Point]) -> list[list[str]]:
    savings = ["", *(f"{1 - a.bytes_per_token / b.bytes_per_token:.1%}" for a, b in pairwise(points))]
    rows = [["Vocabulary", "Bytes per token", "Saved by this step", "Unknown"]]
    for point, saving in zip(points, savings, strict=True):
        asked = f" ({point.size:,} asked for)" * (point.size != point.vocab_size)
        rows.append(
            [f"{point.vocab_size:,}{asked}", f"{point.bytes_per_token:.2f}", saving, f"{point.unknown_rate:.2%}"]
        )
    return rows if any(point.unknown_rate for point in points) else [row[:-1] for row in rows]


def sweep_text(points: Sequence[Point], held_out: bool, notes: Sequence[str]) -> str:
    return "\n".join([_sweep_verdict(points, held_out), text_table(_sweep_rows(_distinct(points))), *notes])


def sweep_html(points: Sequence[Point], held_out: bool, notes: Sequence[str], *, buttons: bool = False) -> Markup:
    picture = figure_html(sweep_figure(points, held_out), "Bytes per token against vocabulary size")
    shown = _distinct(points)
    header, *rows = _sweep_rows(shown)
    if buttons:
        header = [*header, ""]
        rows = [[*row, action("Put on the bench", str(p.size))] for row, p in zip(rows, shown, strict=True)]
    side_by_side = "display:flex;flex-wrap:wrap;gap:0 24px;align-items:center"
    return view(
        banner("neutral", _sweep_verdict(points, held_out)),
        tag("div", picture, table(header, rows), style=side_by_side),
        *map(muted, notes),
    )


def sweep_figure(points: Sequence[Point], held_out: bool) -> "Figure":
    figure, (axes,) = new_figure(size=(5, 2.9))
    points = _distinct(points)
    sizes = [point.vocab_size for point in points]
    axes.plot(sizes, [point.bytes_per_token for point in points], marker="o", **line_style(0))
    axes.set(xscale="log", xlabel="Vocabulary size", ylabel="Bytes per token" + ", held out" * held_out)
    axes.set_xticks(sizes[:: len(sizes) // 8 + 1])
    axes.minorticks_off()
    plain_numbers(axes.xaxis)
    return finished(figure)


def preview_html(documents: Sequence[str], notes: Sequence[str]) -> Markup:
    def line(document: str) -> Markup:
        shown = visible(document[:_PREVIEW_CHARACTERS]).replace("␣", " ") + "…" * (len(document) > _PREVIEW_CHARACTERS)
        text = tag("code", shown, style=f"{CODE};background:none;white-space:pre")
        clipped = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
        return tag("div", text, style=f"padding:3px 0;border-bottom:1px solid {LINE};{clipped}")

    return view(muted("The first documents, as they will be read:"), *map(line, documents), *map(muted, notes))
