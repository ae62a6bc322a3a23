"""The result of a sweep, and its curve."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.train.sweep.plot import draw_curves, draw_rare, draw_sweep
from explorer.features.train.sweep.points import Curves
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed, Tabular, Curves):
    """A tokenizer for each size, and what each makes of the same text."""

    recommended: int | None  # None if the corpus is too small to tell
    reason: str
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

        return pd.DataFrame([*self.points, *self.baselines])

    def to_dict(self) -> Json:
        lists = {"points": list(map(asdict, self.points)), "baselines": list(map(asdict, self.baselines))}
        verdict = {"recommended": self.recommended, "reason": self.reason}
        return verdict | lists | {"held_out": self.held_out, "notes": list(self.notes)}

    def plot(self) -> "Figure":
        """Returns a figure of each corpus's bytes per token against vocabulary size, and the share of rare tokens."""
        return draw_sweep(self, (draw_curves, draw_rare))
