"""How far training has moved each row of a model, as a figure."""

from typing import TYPE_CHECKING

import numpy as np

from explorer.probing.undertrained import THRESHOLD
from explorer.render.plots import INK, colour, finished, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_indicators(indicators: np.ndarray) -> "Figure":
    ordered = np.sort(indicators)
    ranks = np.unique(np.geomspace(1, len(ordered), 400).astype(int))
    figure, (axes,) = new_figure(size=(7.5, 2.2))
    axes.plot(ranks, ordered[ranks - 1], color=colour(0), linewidth=2.5)
    axes.axhline(THRESHOLD, color=INK, linestyle="dashed")
    axes.set(xscale="log", ylim=(-0.03, 1.2), ylabel="Indicator (typical: 1)")
    axes.set_xlabel("Rows, from the least trained. Those below the dashed line are listed.")
    plain_numbers(axes.xaxis)
    return finished(figure)
