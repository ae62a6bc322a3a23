"""The result of a sweep, and its curve."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.render.plots import finished, line_style, new_figure, plain_numbers
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure
_MOST_TICKS = 8


@dataclass(frozen=True)
class Point:
    size: int  # asked for
    vocab_size: int  # reached
    bytes_per_token: float
    unknown_rate: float


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed, Tabular):
    """A tokenizer for each size, and what each makes of the same text."""

    points: list[Point]  # smallest first
    held_out: bool  # whether that text was kept from training
    notes: tuple[str, ...]
    _builders: dict[int, Callable[[], Tokenizer]]  # by the size asked for; most are never needed

    def tokenizer(self, size: int) -> Tokenizer:
        """Returns the tokenizer at one point of the curve, by the size that was asked for or that was reached.

        >>> import explorer
        >>> explorer.sweep(["low lower lowest"], sizes=[258, 260]).tokenizer(260).encode("low").tokens
        ['low']
        """
        if size in list(self._builders):
            return self._builders[size]()
        for point in reversed(self.points):
            if point.vocab_size == size:
                return self._builders[point.size]()
        raise ExplorerError(f"This sweep has no size {size!r}. Choose from: {list(self._builders)}.")

    def to_frame(self) -> "pd.DataFrame":
        """Returns a row for each point."""
        import pandas as pd

        return pd.DataFrame(self.points)

    def to_dict(self) -> Json:
        return {"points": list(map(asdict, self.points)), "held_out": self.held_out, "notes": list(self.notes)}

    def plot(self) -> "Figure":
        """Returns a figure of bytes per token against vocabulary size."""
        return curve_figure({point.vocab_size: point.bytes_per_token for point in distinct_points(self)}, self.held_out)


def distinct_points(sweep: Sweep) -> list[Point]:
    """Returns the first point of each size reached. Beyond what the corpus can teach, all sizes are alike."""
    points: list[Point] = []
    for point in sweep.points:
        if not points or point.vocab_size != points[-1].vocab_size:
            points.append(point)
    return points


def curve_figure(bytes_per_token: dict[int, float], held_out: bool) -> "Figure":
    """Draws `bytes_per_token`, which is keyed by vocabulary size."""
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
