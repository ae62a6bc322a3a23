"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap

from explorer.core import progress
from explorer.core.batches import batch_by_size
from explorer.core.encodings import Json
from explorer.core.wording import argument
from explorer.features.learner import Learned, TrainingRequest
from explorer.features.train import budget, job
from explorer.features.train.highlights import highlights
from explorer.features.train.options import TrainingOptions
from explorer.features.train.result import Report
from explorer.formats.pipeline import in_library
from explorer.probing.sampling import Sampler, TextToMeasureOn, in_utf8
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.types import CorpusSource

_BATCH_BYTES = 250_000


@dataclass(frozen=True)
class Run:
    request: TrainingRequest
    learned: Learned  # from every document
    measured: Learned  # the same, unless the texts to measure on were withheld from a second training
    sampler: Sampler
    sample: TextToMeasureOn
    notes: tuple[str, ...]
    documents: int
    skipped: int
    peak_memory: int
    started: float

    def report(
        self, pipeline_with: Callable[[Json], Json], number: int = 0, *, before: Json | None = None, first_id: int = 0
    ) -> Report:
        """Reports on the model of that number, as `pipeline_with` wraps it. Its ids from `first_id` were learned."""
        pipeline = pipeline_with(self.learned.models[number])
        library = in_library(pipeline)
        measured = pipeline if self.measured is self.learned else pipeline_with(self.measured.models[number])
        corpora = self.sample.measure(measured, before, library if measured is pipeline else None)
        return Report(
            documents=self.documents,
            skipped=self.skipped,
            bytes=sum(self.sampler.sizes),
            words=self.learned.words,
            share_kept=self.learned.share_kept,
            seconds=time.monotonic() - self.started,
            peak_memory=self.peak_memory,
            max_memory=budget.with_reader(self.request.memory),
            highlights=highlights(library, pipeline, self.sample.texts, first_id, self.learned.rare[number].examples),
            rare=self.learned.rare[number],
            corpora=corpora,
            **vars(next(iter(corpora.values()))),
        )


def run(request: TrainingRequest, corpus: CorpusSource, options: TrainingOptions, *, withhold: bool) -> Run:
    """Learns from every document. With no held-out text, `withhold` learns again without a sample, to measure on it."""
    started = time.monotonic()
    sources, names = options.corpora(corpus)
    sampler = Sampler(options.read_held_out(), names, withhold=withhold)

    def batches(number: int, source: Corpus) -> Iterator[job.Batch]:
        earlier = sum(sampler.sizes)
        for documents in map(in_utf8, source.batches()):
            sampler.offer(documents, number + source.member)
            limit_corpus(sum(sampler.sizes))
            read, share = sum(sampler.sizes) - earlier, source.context.share_read()
            yield documents, progress.Step("Counting words", read, read / share if share else None, "bytes")

    def streams() -> Iterator[Iterator[job.Batch]]:
        yield from starmap(batches, enumerate(sources))
        withheld = (withhold and sampler.chosen().withheld) or [Counter() for _ in names]
        for copies in withheld if len(sources) > 1 else [sum(withheld, Counter[bytes]())]:
            step = progress.Step("Counting words", 1, 1)
            yield ((batch, step) for batch in batch_by_size(copies.elements(), limit=_BATCH_BYTES))

    learned, peak_memory = job.run(request, streams())
    sample = sampler.chosen()
    notes = [*(note for source in sources for note in source.notes), *sample.notes]
    if learned[0].share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned[0].share_kept:.1%} of them "
            f"were sampled, every frequent word included. Raise {argument('max_memory')} for an exact result."
        )
    return Run(
        request=request,
        learned=learned[0],
        measured=learned[-1],
        sampler=sampler,
        sample=sample,
        notes=tuple(notes),
        documents=sum(source.documents for source in sources),
        skipped=sum(source.context.skipped for source in sources),
        peak_memory=peak_memory,
        started=started,
    )
