"""The curve of a sweep."""

from typing import TYPE_CHECKING

from explorer.render.plots import finished, line_style, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_TICKS = 8


def curve_figure(bytes_per_token: dict[int, float], held_out: bool) -> "Figure":
    """`bytes_per_token` is keyed by vocabulary size."""
    figure, (axes,) = new_figure(size=(5, 2.9))
    sizes = list(bytes_per_token)
    axes.plot(sizes, list(bytes_per_token.values()), marker="o", **line_style(0))
    label = "Bytes per token, held out" if held_out else "Bytes per token"
    axes.set(xscale="log", xlabel="Vocabulary size", ylabel=label)
    stride = len(sizes) // _MOST_TICKS + 1
    axes.set_xticks(sizes[::stride])
    axes.minorticks_off()
    plain_numbers(axes.xaxis)
    return finished(figure)
