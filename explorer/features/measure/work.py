"""Measure how well tokenizers suit some text."""

from __future__ import annotations  # so that help() shows the types by their short names

import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from explorer.core.errors import ExplorerError
from explorer.core.wording import counted, listed
from explorer.features.measure.result import Measurement
from explorer.features.measure.scores import Score, renyi_efficiency
from explorer.probing.counting import CorpusCounts, CorpusSize, count_tokens
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.naming import SeveralTokenizers, named_corpora, named_tokenizers
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer, client, reference_engine

_SAMPLE_PATH = Path(__file__).parents[2] / "samples" / "parallel.json"
_SAMPLE_REFERENCE = "English"
_SAMPLE_NOTE = "The corpus is the built-in sample: ten model-written sentences in each language."


@recorded()
def measure(
    tokenizers: SeveralTokenizers,
    corpora: Mapping[str, CorpusSource] | CorpusSource | None = None,
    *,
    reference: str | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
) -> Measurement:
    """Measures each tokenizer on each corpus; both may be dicts by name. Corpora are streamed, once.

    The result has `to_frame()`, with a row for each tokenizer and corpus, `plot`, `notes` and `failures`.
    `reference` says that the corpora are translations of the one named, and adds the premium over it.
    With no corpora, a short built-in sample in eleven languages is used.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> result = explorer.measure(tok, {"en": ["low"], "fr": ["bas"]}, reference="en")
    >>> result.to_frame()[["corpus", "tokens", "bytes_per_token", "premium"]]
      corpus  tokens  bytes_per_token  premium
    0     en       1              3.0      1.0
    1     fr       3              1.0      3.0
    """
    named, not_loaded = named_tokenizers(tokenizers)
    notes = []
    if corpora is None:
        corpora = parallel_sample()
        reference = reference or _SAMPLE_REFERENCE
        notes.append(_SAMPLE_NOTE)
    readers = {
        name: Corpus(source, column=column, encoding=encoding, document=document)
        for name, source in named_corpora(corpora).items()
    }
    if reference is not None and reference not in list(readers):
        raise ExplorerError(f"The reference {reference!r} is no corpus. Choose from: {', '.join(readers)}.")

    counts = count_tokens(named, readers, not_loaded)
    named = {name: tokenizer for name, tokenizer in named.items() if name not in counts.failures}
    scores = []
    for name, tokenizer in named.items():
        scores += [_score(name, tokenizer.vocab_size, corpus, counts, reference) for corpus in readers]
    notes += [*counts.notes, *_caveats(counts.sizes, reference), _provenance(named)]
    return Measurement(scores, counts, reference, notes)


def parallel_sample() -> dict[str, list[str]]:
    return json.loads(_SAMPLE_PATH.read_bytes())["languages"]


def _score(tokenizer: str, vocab_size: int, corpus: str, counts: CorpusCounts, reference: str | None) -> Score:
    usage = counts.usage[tokenizer, corpus]
    size = counts.sizes[corpus]
    used = np.array([count for _, count in sorted(usage.counts.items())])
    tokens = int(used.sum())
    premium = math.nan
    if reference is not None and size.documents == counts.sizes[reference].documents:
        premium = _ratio(tokens, counts.usage[tokenizer, reference].counts.total())
    return Score(
        tokenizer=tokenizer,
        corpus=corpus,
        tokens=tokens,
        bytes_per_token=_ratio(size.bytes, tokens),
        fertility=_ratio(tokens, size.words) if size.has_words else math.nan,
        unknown_rate=_ratio(usage.unknown, tokens),
        round_trip_rate=usage.intact / size.documents,
        utilisation=_ratio(len(used), vocab_size),
        renyi_efficiency=renyi_efficiency(used, len(used)),
        premium=premium,
        renyi_efficiency_whole=renyi_efficiency(used, vocab_size),
        lossless=usage.intact == size.documents,
        documents=size.documents,
        bytes=size.bytes,
    )


def _ratio(amount: float, per: float) -> float:
    return float(amount / per) if per else math.nan


def _caveats(sizes: dict[str, CorpusSize], reference: str | None) -> list[str]:
    notes = []
    if unspaced := [name for name, size in sizes.items() if not size.has_words]:
        notes.append(f"No fertility for {listed(unspaced)}: spaces do not mark the words there.")
    if reference is not None:
        expected = sizes[reference].documents
        for name, size in sizes.items():
            if size.documents != expected:
                notes.append(
                    f"No premium for {name}: it has {counted(size.documents, 'document')} and {reference} has "
                    f"{expected:,}, so they are not parallel."
                )
    return notes


def _provenance(tokenizers: dict[str, Tokenizer]) -> str:
    one_for_each_engine = {reference_engine(tokenizer): tokenizer for tokenizer in tokenizers.values()}
    engines = []
    for engine, tokenizer in one_for_each_engine.items():
        versions = [f"{library} {version}" for library, version in client(tokenizer).describe().versions.items()]
        engines.append(f"{engine.name} ({', '.join(versions)})")
    return f"Counted by {listed(engines)}, without automatically added special tokens."
