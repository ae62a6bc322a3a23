"""How well each tokenizer suits each corpus."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.core.wording import argument, for_python
from explorer.features.measure import plots
from explorer.features.measure.scores import Score, tokenizer_names
from explorer.probing.counting import CorpusCounts

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PLOTS = ("compression", "lengths", "ranks")


@dataclass(frozen=True, repr=False, eq=False)
class Measurement(Displayed, Tabular):
    _scores: list[Score]
    _counts: CorpusCounts
    reference: str | None
    notes: list[str]

    @property
    def corpora(self) -> list[str]:
        return list(self._counts.sizes)

    @property
    def failures(self) -> dict[str, ExplorerError]:
        """Returns the error from each tokenizer that has no rows."""
        return self._counts.failures

    def to_frame(self) -> "pd.DataFrame":
        """Returns a row for each tokenizer and corpus."""
        import pandas as pd

        return pd.DataFrame([asdict(score) for score in self._scores])

    def to_dict(self) -> Json:
        """Returns the result for JSON, which has no NaN, so what does not apply is None."""
        rows = []
        for score in self._scores:
            rows.append({name: None if _is_nan(value) else value for name, value in asdict(score).items()})
        failures = {name: str(error) for name, error in self.failures.items()}
        return {"rows": rows, "reference": self.reference, "notes": self.notes, "failures": failures}

    def plot(self, kind: str = "compression", *, corpus: str | None = None, limit: int = 512) -> "Figure":
        """Returns a matplotlib figure of 'compression', 'ranks', or 'lengths' with the share that `limit` would cut.

        It covers all corpora together unless one is named.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> figure = explorer.measure({"mine": tok}, ["low", "low lower"]).plot("lengths", limit=2)
        >>> figure.legends[0].texts[0].get_text()
        'mine: 50% cut (1 of 2)'
        """
        if kind not in PLOTS:
            raise ExplorerError(f"There is no plot {kind!r}. Choose from: {', '.join(PLOTS)}.")
        if corpus is not None and corpus not in self.corpora:
            raise ExplorerError(f"There is no corpus {corpus!r}. Choose from: {', '.join(self.corpora)}.")
        corpora = self.corpora if corpus is None else [corpus]
        scores = [score for score in self._scores if score.corpus in corpora]
        if kind == "compression":
            return plots.compression(scores)
        usage = {name: [self._counts.usage[name, each] for each in corpora] for name in tokenizer_names(scores)}
        subject = corpora[0] if len(corpora) == 1 else "all corpora"
        lossy = {score.tokenizer for score in scores if not score.lossless}
        if kind == "ranks":
            counts = {name: sum((each.counts for each in own), Counter()) for name, own in usage.items()}
            return plots.ranks(counts, subject, lossy)
        if not isinstance(limit, int | np.integer) or limit < 1:
            subject = for_python("The limit", argument("limit"))
            raise ExplorerError(f"{subject} is a whole number of tokens, such as 512.")
        lengths = {name: sum((each.lengths for each in own), Counter()) for name, own in usage.items()}
        return plots.lengths(lengths, limit, subject, lossy)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
