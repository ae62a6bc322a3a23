"""Train at several vocabulary sizes, and measure each."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Callable, Iterable
from functools import partial

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.inputs import check_whole_number
from explorer.core.wording import argument, for_python
from explorer.features.train.choices import checked_choices
from explorer.features.train.options import TrainingOptions
from explorer.features.train.plan import SpecialTokens, make_plan
from explorer.features.train.run import run
from explorer.features.train.sweep.result import Point, Sweep
from explorer.features.train.work import report_on, trained_tokenizer
from explorer.formats.pipeline import model_vocabulary
from explorer.sources.tokenizers import TokenizerSource
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer

DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
_MOST_SIZES = 50


def sweep(
    corpus: CorpusSource,
    *,
    style: str | None = None,
    like: TokenizerSource | None = None,
    sizes: Iterable[int] = DEFAULT_SIZES,
    special_tokens: SpecialTokens | None = None,
    min_frequency: int = 1,
    max_token_length: int | None = None,
    max_memory: int | str | None = None,
    held_out: CorpusSource | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
    digits: int | None = None,
    lowercase: bool | None = None,
    normalizer: str | None = None,
    split_regex: str | None = None,
    weights: Iterable[float] | None = None,
) -> Sweep:
    """Measures bytes per token at each vocabulary size. BPE and WordPiece need only one run for them all.

    Each size's tokenizer is the one that `train` gives. The figures are of `held_out`, or else of a part of the corpus
    (a tenth at most) under a second training without it. The other options are those of `train`.

    >>> import explorer
    >>> result = explorer.sweep(["low lower lowest"], sizes=[257, 259], held_out=["low"])
    >>> [(point.vocab_size, point.bytes_per_token) for point in result.points]
    [(257, 1.0), (259, 3.0)]
    """
    options = TrainingOptions(
        min_frequency, max_token_length, max_memory, held_out, column, encoding, document, weights
    )
    choices = checked_choices(digits, lowercase, normalizer, split_regex)
    listed = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    in_order = sorted({check_whole_number("Each size", size) for size in listed})
    if not 1 <= len(in_order) <= _MOST_SIZES:
        example = for_python("sizes=[1000, 4000, 16000]", f"1000 and 4000, in {argument('sizes')}")
        raise ExplorerError(f"Give from 1 to {_MOST_SIZES} sizes, such as {example}.")
    with progress.shown():
        plan = make_plan(style, like, special_tokens, choices)
        request = options.request(plan.pipeline, plan.model_settings, plan.rules, in_order, reserved=plan.reserved)
        done = run(request, corpus, options, withhold=True)
        points = []
        builders: dict[int, Callable[[], Tokenizer]] = {}
        for number, (size, model) in enumerate(zip(in_order, done.learned.models, strict=True)):
            report = report_on(plan, done, number)
            points.append(Point(size, len(model_vocabulary(model)), report.bytes_per_token, report.sample.unknown_rate))
            builders[size] = partial(trained_tokenizer, plan, model, size, report, done.notes)
        return Sweep(points, done.sample.held_out, done.notes, builders)
