"""The curves of a sweep."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from explorer.features.learner import RARE
from explorer.features.train.sweep.points import Curves, group_by_size
from explorer.render.plots import INK, colour, finished, label, line_style, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
_MOST_TICKS = 6


def draw_sweep(sweep: Curves, panels: Sequence[Callable[[Curves, "Axes"], list[int]]]) -> "Figure":
    """Draws the panels side by side. Each returns the sizes that it shows."""
    figure, all_axes = new_figure(1, len(panels), size=(4.8 * len(panels), 2.9))
    for draw, axes in zip(panels, all_axes, strict=True):
        sizes = draw(sweep, axes)
        axes.set(xscale="log", xlabel="Vocabulary size")
        axes.set_xticks(sizes[:: len(sizes) // _MOST_TICKS + 1])
        axes.minorticks_off()
        plain_numbers(axes.xaxis)
    if len(all_axes[0].get_legend_handles_labels()[1]) > 1:
        figure.legend(loc="outside lower center", ncols=4)
    return finished(figure)


def draw_curves(sweep: Curves, axes: "Axes") -> list[int]:
    by_size = group_by_size(sweep.points)
    for number, curve in enumerate(zip(*by_size.values(), strict=True)):
        values = [point.bytes_per_token for point in curve]
        axes.plot(list(by_size), values, marker="o", label=label(curve[0].corpus), **line_style(number))
        for point in sweep.baselines:
            if point.corpus == curve[0].corpus:
                place = point.vocab_size, point.bytes_per_token
                axes.plot(*place, marker="D", color=colour(number))
                name = label(point.baseline or "", 16)
                axes.annotate(name, place, (-6, 0), textcoords="offset points", ha="right", va="center", size=8)
    axes.set(ylabel="Bytes per token, held out" if sweep.held_out else "Bytes per token")
    return sorted({*by_size, *(point.vocab_size for point in sweep.baselines)})


def draw_rare(sweep: Curves, axes: "Axes") -> list[int]:
    shares = {size: 100 * (points[0].rare_share or 0) for size, points in group_by_size(sweep.points).items()}
    axes.plot(list(shares), list(shares.values()), marker="o", color=INK, linewidth=2.5)
    axes.set(ylabel=f"% of tokens used fewer than {RARE} times", ylim=(-3, 103))
    return list(shares)
