"""Train at several vocabulary sizes, and measure each."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Callable, Iterable
from functools import partial

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.inputs import check_whole_number
from explorer.core.wording import argument, for_python, listed
from explorer.features.train.choices import checked_choices
from explorer.features.train.marks import weigh_marks
from explorer.features.train.options import TrainingOptions
from explorer.features.train.plan import SpecialTokens, make_plan
from explorer.features.train.run import run
from explorer.features.train.sweep.advice import recommend
from explorer.features.train.sweep.points import Point
from explorer.features.train.sweep.result import Sweep
from explorer.features.train.work import report_on, trained_tokenizer
from explorer.formats.pipeline import model_vocabulary
from explorer.probing.counting import Compression, count_tokens
from explorer.probing.sampling import TextToMeasureOn
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.naming import SeveralTokenizers, failure_lines, named_tokenizers
from explorer.sources.tokenizers import TokenizerSource
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer

DEFAULT_SIZES = (1000, 2000, 4000, 8000, 16_000, 32_000)
_MOST_SIZES = 50


@recorded()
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
    join_marks: bool = False,
    baselines: SeveralTokenizers | None = None,
) -> Sweep:
    """Measures each corpus at each vocabulary size, and recommends one. BPE and WordPiece need one run for all.

    Each size's tokenizer is the one that `train` gives. The figures are of `held_out`, or else of a part of the corpus
    (a tenth at most) under a second training without it. `baselines` are tokenizers to measure on the same text.
    The other options are those of `train`.

    >>> import explorer
    >>> result = explorer.sweep(["low lower lowest"], sizes=[257, 259], held_out=["low"])
    >>> [(point.vocab_size, point.bytes_per_token) for point in result.points]
    [(257, 1.0), (259, 3.0)]
    """
    options = TrainingOptions(
        min_frequency, max_token_length, max_memory, held_out, column, encoding, document, weights
    )
    choices = checked_choices(digits, lowercase, normalizer, split_regex, join_marks)
    asked = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
    in_order = sorted({check_whole_number("Each size", size) for size in asked})
    if not 1 <= len(in_order) <= _MOST_SIZES:
        example = for_python("sizes=[1000, 4000, 16000]", f"1000 and 4000, in {argument('sizes')}")
        raise ExplorerError(f"Give from 1 to {_MOST_SIZES} sizes, such as {example}.")
    with progress.shown():
        plan = make_plan(style, like, special_tokens, choices)
        others, failures = named_tokenizers(baselines) if baselines else ({}, {})
        request = options.request(plan.pipeline, plan.model_settings, plan.rules, in_order, reserved=plan.reserved)
        done = run(request, corpus, options, withhold=True)
        notes = (*done.notes, *weigh_marks(done, plan.pipeline_with, plan.pipeline)[1])
        points = []
        builders: dict[int, Callable[[], Tokenizer]] = {}
        for number, (size, model) in enumerate(zip(in_order, done.learned.models, strict=True)):
            report, reached, rare = (
                report_on(plan, done, number),
                len(model_vocabulary(model)),
                done.learned.rare[number],
            )
            for name, each in report.corpora.items():
                points.append(Point(size, reached, each.bytes_per_token, each.sample.unknown_rate, name, rare.share))
            builders[size] = partial(trained_tokenizer, plan, model, size, report, notes)
        compared = _measure_baselines(others, done.sample, failures) if others else []
    is_held_out = done.sample.held_out == done.sample.by_corpus.keys()
    if seen := done.sample.held_out and done.sample.by_corpus.keys() - done.sample.held_out:
        notes += (f"Nothing of {listed(sorted(seen))} is held out, so its figures are too good.",)
    advice = recommend([point for point in points if not seen or point.corpus not in seen], bool(done.sample.held_out))
    return Sweep(points, compared, is_held_out, *advice, (*notes, *failure_lines(failures)), builders)


def _measure_baselines(
    named: dict[str, Tokenizer], sample: TextToMeasureOn, failures: dict[str, ExplorerError]
) -> list[Point]:
    """Returns a point for each tokenizer and corpus. One that gives no answer is added to `failures` instead."""
    counts = count_tokens(named, {name: Corpus(iter(texts)) for name, texts in sample.by_corpus.items()})
    failures |= counts.failures
    points = []
    for (name, corpus), usage in counts.usage.items():
        if name not in failures:
            size, found = (
                named[name].vocab_size,
                Compression(counts.sizes[corpus].bytes, usage.counts.total(), usage.unknown),
            )
            points.append(Point(size, size, found.bytes_per_token, found.unknown_rate, corpus, baseline=name))
    return points
