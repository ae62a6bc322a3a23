"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.train import budget, job
from explorer.features.train.compression import compression, in_library
from explorer.features.train.highlights import highlights
from explorer.features.train.messages import Learned, TrainingRequest
from explorer.features.train.options import TrainingOptions
from explorer.features.train.result import Report
from explorer.features.train.sample import Sample
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.types import CorpusSource

_SAMPLE = 60_000  # bytes
_HELD_OUT_SAMPLE = 400_000
_GIVEN_SAMPLE = 2_000_000


@dataclass(frozen=True)
class Run:
    learned: Learned
    texts: list[str]  # to measure on
    held_out: bool  # whether those were kept from training
    notes: tuple[str, ...]
    documents: int
    skipped: int
    corpus_bytes: int
    peak_memory: int
    max_memory: int
    started: float

    def report(self, pipeline: Json, first_id: int = 0) -> Report:
        """With what this tokenizer.json makes of the texts. The ids from `first_id` on were learned."""
        library = in_library(pipeline)
        sample = compression(library, pipeline["model"], self.texts)
        return Report(
            documents=self.documents,
            skipped=self.skipped,
            bytes=self.corpus_bytes,
            words=self.learned.words,
            share_kept=self.learned.share_kept,
            seconds=time.monotonic() - self.started,
            peak_memory=self.peak_memory,
            max_memory=self.max_memory,
            sample=sample,
            held_out=self.held_out,
            highlights=highlights(library, pipeline, self.texts, first_id),
        )


def run(request: TrainingRequest, corpus: CorpusSource, options: TrainingOptions, *, hold_out: bool) -> Run:
    """Measures on the user's held-out text if there is any; else on a sample, which `hold_out` keeps from training."""
    started = time.monotonic()
    budget.word_capacity(request)  # refuses a small budget before any reading
    given = None if options.held_out is None else _sample_of(options.read(options.held_out))
    source = options.read(corpus)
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
            expected_size = size / share if share else None
            if hold_out and not given:
                documents = withheld.offer(documents)
            yield documents, progress.Step("Counting words", size, expected_size, "bytes")
        yield withheld.finish(), progress.Step("Counting words", size, size)

    learned, peak_memory = job.run(request, batches())
    sample = given or (withheld if withheld.held_out else seen)
    notes = source.notes
    if learned.share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned.share_kept:.1%} of them "
            f"were sampled, every frequent word included. Raise {argument('max_memory')} for an exact result."
        )
    return Run(
        learned=learned,
        texts=sample.texts,
        held_out=sample is not seen,
        notes=tuple(notes),
        documents=source.documents,
        skipped=source.context.skipped,
        corpus_bytes=size,
        peak_memory=peak_memory,
        max_memory=budget.with_reader(request.memory),
        started=started,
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
