"""How large should the vocabulary be? Compression on held-out text, size by size."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.train.plan import Plan, SpecialTokens, make_plan
from explorer.features.train.run import Run, run, training_request, whole_number
from explorer.features.train.train import report_on, trained_tokenizer
from explorer.features.train.view import Point, sweep_figure, sweep_html, sweep_text
from explorer.formats.pipeline import model_vocabulary
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure

DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
_MOST_SIZES = 50


class Sweep(Tabular):
    """A tokenizer for each size, and what each makes of the same text."""

    def __init__(self, plan: Plan, done: Run, sizes: list[int]) -> None:
        self._plan, self._done = plan, done
        self._models = dict(zip(sizes, done.models, strict=True))
        self._reports = {size: report_on(plan, done, model) for size, model in self._models.items()}
        self.held_out = self._reports[sizes[0]].held_out
        self.notes = done.notes
        self.points = [
            Point(size, len(model_vocabulary(self._models[size])), r.bytes_per_token, r.sample.unknown_rate)
            for size, r in self._reports.items()
        ]

    def tokenizer(self, size: int) -> Tokenizer:
        """The tokenizer at one point of the curve."""
        asked = {point.vocab_size: point.size for point in self.points} | {s: s for s in self._models}
        if size not in asked:
            raise ExplorerError(f"This sweep has no size {size!r}. Choose from: {list(self._models)}.")
        size = asked[size]
        return trained_tokenizer(self._plan, self._done, self._models[size], size, self._reports[size])

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.points)

    def to_dict(self) -> dict[str, Any]:
        return {"points": list(map(asdict, self.points)), "held_out": self.held_out, "notes": list(self.notes)}

    def plot(self) -> "Figure":
        return sweep_figure(self.points, self.held_out)

    def __repr__(self) -> str:
        return sweep_text(self.points, self.held_out, self.notes)

    def _repr_html_(self) -> str:
        return sweep_html(self.points, self.held_out, self.notes)


def sweep(
    corpus: Any,
    *,
    style: str | None = None,
    like: Any = None,
    sizes: Iterable[int] = DEFAULT_SIZES,
    special_tokens: SpecialTokens | None = None,
    min_frequency: int = 1,
    max_token_length: int | None = None,
    max_memory: int | str | None = None,
    held_out: Any = None,
    column: str | None = None,
    encoding: str = "utf-8",
    document: str = "line",
) -> Sweep:
    """Measure bytes per token at each vocabulary size. BPE and WordPiece need only one run for them all.

    It measures on `held_out`, or on a part of the corpus (a tenth at most) that is kept from training.
    The other options are those of `train`.
    """
    listed = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    in_order = sorted({whole_number("Each size", size) for size in listed})
    if not 1 <= len(in_order) <= _MOST_SIZES:
        raise ExplorerError(f"Give from 1 to {_MOST_SIZES} sizes, such as sizes=[1000, 4000, 16000].")
    with progress.shown():
        plan = make_plan(style, like, special_tokens)
        request = training_request(
            plan.source.pipeline,
            model=plan.model_settings,
            reserved=plan.reserved,
            sizes=in_order,
            max_memory=max_memory,
            min_frequency=min_frequency,
            max_token_length=max_token_length,
        )
        done = run(request, corpus, held_out, hold_out=True, column=column, encoding=encoding, document=document)
        return Sweep(plan, done, in_order)
