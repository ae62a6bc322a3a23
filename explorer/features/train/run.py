"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.features.learner.messages import Learned, TrainingRequest
from explorer.features.train import budget, job
from explorer.features.train.compression import compression
from explorer.features.train.highlights import highlights
from explorer.features.train.marks import notes_on_marks
from explorer.features.train.options import TrainingOptions
from explorer.features.train.result import Report
from explorer.features.train.sample import TextToMeasureOn, in_utf8, texts_of
from explorer.formats.library import in_library
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.types import CorpusSource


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
    given = None if options.held_out is None else texts_of(options.read(options.held_out))
    samples = [TextToMeasureOn(hold_out=hold_out and not given, share=share) for share in request.weights]
    total = 0

    def batches(source: Corpus, sample: TextToMeasureOn) -> Iterator[job.Batch]:
        nonlocal total
        source.context.longest_record = min(request.memory // 6, source.context.longest_record)
        read = 0
        for documents in map(in_utf8, source.batches()):
            read += sum(map(len, documents))
            limit_corpus(total + read)
            share = source.context.share_read()
            yield (
                sample.offer(documents),
                progress.Step("Counting words", read, read / share if share else None, "bytes"),
            )
        total += read
        yield sample.finish(), progress.Step("Counting words", read, read)

    def held_out_texts() -> list[str]:
        return [text for sample in samples if sample.held_out for text in sample.texts]

    def for_the_alphabet() -> Iterator[job.Batch]:
        yield in_utf8(held_out_texts() if request.extend else []), progress.Step("Counting words", total, total)

    learned, peak_memory = job.run(request, [*map(batches, sources, samples), for_the_alphabet()])
    held_out = given or held_out_texts()
    texts = held_out or [text for sample in samples for text in sample.texts]
    notes = [note for source in sources for note in source.notes] + notes_on_marks(request, texts)
    if learned.share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned.share_kept:.1%} of them "
            f"were sampled, every frequent word included. Raise {argument('max_memory')} for an exact result."
        )
    return Run(
        learned=learned,
        texts=texts,
        held_out=bool(held_out),
        notes=tuple(notes),
        documents=sum(source.documents for source in sources),
        skipped=sum(source.context.skipped for source in sources),
        corpus_bytes=total,
        peak_memory=peak_memory,
        max_memory=budget.with_reader(request.memory),
        started=started,
    )
