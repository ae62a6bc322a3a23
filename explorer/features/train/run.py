"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.learner.messages import Learned, TrainingRequest
from explorer.features.train import budget, job
from explorer.features.train.compression import compression
from explorer.features.train.highlights import highlights
from explorer.features.train.options import TrainingOptions
from explorer.features.train.result import Report
from explorer.features.train.sample import Sample
from explorer.formats.library import in_library
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.types import CorpusSource

SAMPLE = 60_000  # bytes
HELD_OUT_SAMPLE = 400_000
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
    sources = options.corpora(corpus)
    given = None if options.held_out is None else sample_of(options.read(options.held_out))
    withholds = hold_out and not given
    size = HELD_OUT_SAMPLE if withholds else SAMPLE
    samples = [Sample(math.ceil(size * share), hold_out=withholds) for share in request.weights]
    fallbacks = [Sample(math.ceil(SAMPLE * share)) for share in request.weights]
    total = 0

    def batches(source: Corpus, sample: Sample, fallback: Sample) -> Iterator[job.Batch]:
        nonlocal total
        source.context.longest_record = min(request.memory // 6, source.context.longest_record)
        read = 0
        for documents in _batches_in_utf8(source):
            read += sum(map(len, documents))
            limit_corpus(total + read)
            if withholds:
                fallback.offer(documents)
            share = source.context.share_read()
            step = progress.Step("Counting words", read, read / share if share else None, "bytes")
            yield sample.offer(documents), step
        total += read
        yield sample.finish(), progress.Step("Counting words", read, read)

    def held_out_batches() -> Iterator[job.Batch]:
        yield [text.encode() for sample in samples for text in sample.texts], progress.Step("Counting words")

    corpora = list(map(batches, sources, samples, fallbacks))
    if request.extend:  # its alphabet has to cover the documents that were held out too
        request = replace(request, weights=[*request.weights, 0])
        corpora.append(held_out_batches())
    learned, peak_memory = job.run(request, corpora)

    held_out = [given] if given else [sample for sample in samples if sample.held_out]
    measured = held_out or (fallbacks if withholds else samples)
    notes = [note for source in sources for note in source.notes]
    if learned.share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned.share_kept:.1%} of them "
            f"were sampled, every frequent word included. Raise {argument('max_memory')} for an exact result."
        )
    return Run(
        learned=learned,
        texts=[text for sample in measured for text in sample.texts],
        held_out=bool(held_out),
        notes=tuple(notes),
        documents=sum(source.documents for source in sources),
        skipped=sum(source.context.skipped for source in sources),
        corpus_bytes=total,
        peak_memory=peak_memory,
        max_memory=budget.with_reader(request.memory),
        started=started,
    )


def sample_of(corpus: Corpus) -> Sample:
    sample = Sample(_GIVEN_SAMPLE)
    with progress.phase("Reading the held-out text", unit="documents") as advance:
        for documents in _batches_in_utf8(corpus):
            sample.offer(documents)
            advance(corpus.documents)
    return sample


def _batches_in_utf8(corpus: Corpus) -> Iterator[list[bytes]]:
    return map(in_utf8, corpus.batches())


def in_utf8(documents: list[str]) -> list[bytes]:
    try:
        return list(map(str.encode, documents))
    except UnicodeEncodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise ExplorerError(
            f"A document holds half of a character (a lone surrogate), at {near!r}. "
            "Remove it, or read the source with the right encoding."
        ) from None
