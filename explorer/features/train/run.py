"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from explorer.core import limits, progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.train import budget, job
from explorer.features.train.messages import TrainingRequest
from explorer.features.train.report import Report
from explorer.features.train.sample import Sample, compression
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus

_SAMPLE = 60_000  # bytes
_HELD_OUT_SAMPLE = 400_000
_GIVEN_SAMPLE = 2_000_000


@dataclass(frozen=True)
class Run:
    models: list[Json]
    texts: list[str]  # to measure on
    notes: tuple[str, ...]
    facts: dict[str, Any]
    started: float

    def report(self, pipeline: Json, **more: Any) -> Report:
        sample = compression(pipeline, self.texts)
        return Report(seconds=time.monotonic() - self.started, sample=sample, **self.facts, **more)


def run(request: TrainingRequest, corpus: Any, held_out: Any, *, hold_out: bool, **reading: Any) -> Run:
    """Measures on `held_out` if there is one; else on a sample, which `hold_out` keeps from training."""
    started = time.monotonic()
    budget.word_capacity(request)  # refuses a small budget before any reading
    given = None if held_out is None else _sample_of(Corpus(held_out, **reading))
    source = Corpus(corpus, **reading)
    source.context.longest_record = min(request.memory // 6, source.context.longest_record)
    seen, withheld = Sample(_SAMPLE), Sample(_HELD_OUT_SAMPLE, hold_out=True)
    size = 0

    def batches() -> Iterator[tuple[list[bytes], progress.Step]]:
        nonlocal size
        for documents in _encoded(source):
            size += sum(map(len, documents))
            limit_corpus(size)
            seen.offer(documents)
            share = source.context.share_read
            step = progress.Step("Counting words", size, size / share if share else None, "bytes")
            yield withheld.offer(documents) if hold_out and not given else documents, step
        yield withheld.finish(), progress.Step("Counting words", size, size)

    learned, peak_memory = job.run(request, batches())
    sample = given or (withheld if withheld.held_out else seen)
    notes = source.notes
    if learned.share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned.share_kept:.1%} of them "
            "were sampled, every frequent word included. Raise max_memory for an exact result."
        )
    facts = {
        "documents": source.documents,
        "skipped": source.context.skipped,
        "bytes": size,
        "words": learned.words,
        "share_kept": learned.share_kept,
        "peak_memory": peak_memory,
        "max_memory": budget.with_reader(request.memory),
        "held_out": sample is not seen,
    }
    return Run(learned.models, sample.texts, tuple(notes), facts, started)


def whole_number(name: str, value: Any) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or value < 1:
        raise ExplorerError(f"{name} must be a whole number of 1 or more, not {value!r}.")
    return int(value)


def training_request(
    pipeline: Json, *, max_memory: Any, min_frequency: Any, max_token_length: Any, **fields: Any
) -> TrainingRequest:
    limits.VOCABULARY.enforce(fields["sizes"][-1], f"A vocabulary of {fields['sizes'][-1]:,}")
    return TrainingRequest(
        pipeline.get("normalizer"),
        pipeline.get("pre_tokenizer"),
        memory=budget.without_reader(budget.total(max_memory)),
        # The libraries' own default is 0, which means the same as 1.
        min_frequency=whole_number("min_frequency", 1 if min_frequency == 0 else min_frequency),
        max_token_length=None if max_token_length is None else whole_number("max_token_length", max_token_length),
        **fields,
    )


def _sample_of(corpus: Corpus) -> Sample:
    sample = Sample(_GIVEN_SAMPLE)
    with progress.phase("Reading the held-out text", unit="documents") as advance:
        for documents in _encoded(corpus):
            sample.offer(documents)
            advance(corpus.documents)
    return sample


def _encoded(corpus: Corpus) -> Iterator[list[bytes]]:
    for batch in corpus.batches():
        try:
            yield list(map(str.encode, batch))
        except UnicodeEncodeError as error:
            near = error.object[max(error.start - 20, 0) : error.end + 20]
            raise ExplorerError(
                f"A document holds half of a character (a lone surrogate), at {near!r}. "
                "Remove it, or read the source with the right encoding."
            ) from None
