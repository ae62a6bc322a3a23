"""One pass over a corpus through the learner: the part that `train`, `extend` and `sweep` share."""

import time
import unicodedata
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
from explorer.formats.pipeline import in_library, step_types, steps
from explorer.formats.styles import split_patterns
from explorer.probing.counting import measure_compression
from explorer.probing.sampling import Sampler, TextToMeasureOn, in_utf8
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.context import limit_corpus
from explorer.sources.types import CorpusSource

_BATCH_BYTES = 250_000
_COMMON = 0.1  # the share of marks among characters; Hindi has three in ten, and French none
_LOOKED_AT = 20_000  # characters


@dataclass(frozen=True)
class Run:
    learned: Learned  # from every document
    measured: Learned  # the same, unless the texts to measure on were withheld from a second training
    sample: TextToMeasureOn
    notes: tuple[str, ...]
    documents: int
    skipped: int
    corpus_bytes: int
    peak_memory: int
    max_memory: int
    started: float

    def report(self, pipeline_with: Callable[[Json], Json], number: int = 0, first_id: int = 0) -> Report:
        """Reports on the model of that number, as `pipeline_with` wraps it. Its ids from `first_id` were learned."""
        pipeline = pipeline_with(self.learned.models[number])
        library = in_library(pipeline)
        is_estimate = self.measured is not self.learned
        measured = pipeline_with(self.measured.models[number]) if is_estimate else pipeline
        sample = measure_compression(
            in_library(measured) if is_estimate else library, measured["model"], self.sample.texts
        )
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
            held_out=self.sample.held_out,
            is_estimate=is_estimate,
            highlights=highlights(library, pipeline, self.sample.texts, first_id),
        )


def run(request: TrainingRequest, corpus: CorpusSource, options: TrainingOptions, *, withhold: bool) -> Run:
    """Learns from every document. With no held-out text, `withhold` learns again without a sample, to measure on it."""
    started = time.monotonic()
    sources = options.corpora(corpus)
    given = None if options.held_out is None else options.read(options.held_out)
    sampler = Sampler(given, request.weights, withhold=withhold)
    total = 0

    def batches(number: int, source: Corpus) -> Iterator[job.Batch]:
        nonlocal total
        read = 0
        for documents in map(in_utf8, source.batches()):
            read += sum(map(len, documents))
            limit_corpus(total + read)
            sampler.offer(documents, number)
            share = source.context.share_read()
            yield documents, progress.Step("Counting words", read, read / share if share else None, "bytes")
        total += read

    def streams() -> Iterator[Iterator[job.Batch]]:
        yield from starmap(batches, enumerate(sources))
        for copies in sampler.chosen().withheld or [Counter() for _ in sources]:
            step = progress.Step("Counting words", total, total)
            yield ((batch, step) for batch in batch_by_size(copies.elements(), limit=_BATCH_BYTES))

    learned, peak_memory = job.run(request, streams())
    sample = sampler.chosen()
    notes = [*(note for source in sources for note in source.notes), *sample.notes]
    notes += notes_on_marks(request, sample.texts)
    if learned[0].share_kept < 1:
        notes.append(
            f"The distinct words did not all fit in memory, so about {learned[0].share_kept:.1%} of them "
            f"were sampled, every frequent word included. Raise {argument('max_memory')} for an exact result."
        )
    return Run(
        learned=learned[0],
        measured=learned[-1],
        sample=sample,
        notes=tuple(notes),
        documents=sum(source.documents for source in sources),
        skipped=sum(source.context.skipped for source in sources),
        corpus_bytes=total,
        peak_memory=peak_memory,
        max_memory=budget.with_reader(request.memory),
        started=started,
    )


def notes_on_marks(request: TrainingRequest, texts: list[str]) -> list[str]:
    text = unicodedata.normalize("NFC", "".join(texts)[:_LOOKED_AT])
    if sum(unicodedata.category(character)[0] == "M" for character in text) <= _COMMON * len(text):
        return []
    if _drops_marks(request):
        harm, cure = "the normalizer drops many of them", f"Turn off {argument('lowercase')} to keep them"
    elif _cuts_at_marks(request):
        harm = "words are cut at each of them, which no token can undo"
        cure = rf"Give a {argument('split_regex')} that counts \p{{M}} as a letter"
    else:
        return []
    return [f"The corpus writes vowels as combining marks, and {harm}." + ("" if request.extend else f" {cure}.")]


def _drops_marks(request: TrainingRequest) -> bool:
    for step in steps(request.normalizer):
        if step["type"] == "BertNormalizer":
            return step["lowercase"] if step.get("strip_accents") is None else step["strip_accents"]
    return "StripAccents" in step_types(request.normalizer)


def _cuts_at_marks(request: TrainingRequest) -> bool:
    return any(r"\p{L}" in regex and r"\p{M}" not in regex for regex in split_patterns(request.pre_tokenizer))
