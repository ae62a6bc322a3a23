"""Which tokenizer is better for which text."""

import json
import math
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.core.wording import counted, listed
from explorer.features.measure import plots
from explorer.features.measure.tally import Size, Tallies, Tally, tally
from explorer.features.measure.view import Score, measurement_html, measurement_text
from explorer.sources.corpora import Corpus
from explorer.sources.naming import named_corpora, named_tokenizers
from explorer.tokenizer.value import Tokenizer, client, reference_engine

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PLOTS = ("compression", "lengths", "ranks")
SAMPLE_REFERENCE = "English"
_SAMPLE_NOTE = "The corpus is the built-in sample: ten model-written sentences in each language."
_RENYI_ORDER = 2.5


@dataclass(frozen=True, repr=False, eq=False)
class Measurement(Tabular):
    _scores: list[Score]
    _tallies: Tallies
    reference: str | None
    notes: list[str]

    @property
    def corpora(self) -> list[str]:
        return list(self._tallies.sizes)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each tokenizer and corpus."""
        import pandas as pd

        return pd.DataFrame([asdict(score) for score in self._scores])

    def to_dict(self) -> Json:
        """For JSON, which has no NaN: what does not apply is None."""
        rows = [{key: None if v != v else v for key, v in asdict(score).items()} for score in self._scores]
        return {"rows": rows, "reference": self.reference, "notes": self.notes}

    def plot(self, kind: str = "compression", *, corpus: str | None = None, limit: int = 512) -> "Figure":
        """'compression', 'lengths' (with the share that `limit` tokens would cut) or 'ranks'.

        It covers all corpora together unless one is named.
        """
        if kind not in PLOTS:
            raise ExplorerError(f"There is no plot {kind!r}. Choose from: {', '.join(PLOTS)}.")
        corpora = self.corpora
        if corpus is not None and corpus not in corpora:
            raise ExplorerError(f"There is no corpus {corpus!r}. Choose from: {', '.join(corpora)}.")
        scores = [score for score in self._scores if corpus in (None, score.corpus)]
        if kind == "compression":
            return plots.compression(scores)
        tallies: dict[str, list[Tally]] = {}
        for score in scores:
            name = score.tokenizer
            tallies.setdefault(name, []).append(self._tallies.by_pair[name, score.corpus])
        subject = corpus or (corpora[0] if len(corpora) == 1 else "all corpora")
        lossy = {score.tokenizer for score in scores if not score.lossless}
        if kind == "ranks":
            return plots.ranks({n: _pooled(group) for n, group in tallies.items()}, subject, lossy)
        if not isinstance(limit, int | np.integer) or limit < 1:
            raise ExplorerError("The limit is a whole number of tokens, such as 512.")
        lengths = {name: sum((t.lengths for t in group), Counter[int]()) for name, group in tallies.items()}
        return plots.lengths(lengths, limit, subject, lossy)

    def __repr__(self) -> str:
        return measurement_text(self._scores, self.reference, self.notes)

    def _repr_html_(self) -> str:
        return self.html()

    def html(self, kind: str = "compression", *, corpus: str | None = None, limit: int = 512) -> str:
        """The verdict and the table, round the plot that these arguments choose."""
        figure = self.plot(kind, corpus=corpus, limit=limit)
        return measurement_html(self._scores, self.reference, self.notes, figure)


def measure(
    tokenizers: Any,
    corpora: Any = None,
    *,
    reference: str | None = None,
    column: str | None = None,
    encoding: str = "utf-8",
    document: str = "line",
) -> Measurement:
    """Measure each tokenizer on each corpus; both may be dicts by name. Corpora are streamed, once.

    `reference` says that the corpora are translations of the one named, and adds the premium over it.
    With no corpora, a short built-in sample in eleven languages is used.
    """
    named = named_tokenizers(tokenizers)
    notes = []
    if corpora is None:
        corpora, reference = parallel_sample(), reference or SAMPLE_REFERENCE
        notes.append(_SAMPLE_NOTE)
    readers = {
        name: Corpus(source, column=column, encoding=encoding, document=document)
        for name, source in named_corpora(corpora).items()
    }
    if reference is not None and reference not in readers:
        raise ExplorerError(f"The reference {reference!r} is no corpus. Choose from: {', '.join(readers)}.")

    found = tally(named, readers)
    scores = [
        _score(name, tokenizer, corpus, found, reference) for name, tokenizer in named.items() for corpus in readers
    ]
    notes += [*found.notes, *_caveats(found.sizes, reference), _provenance(named)]
    return Measurement(scores, found, reference, notes)


def parallel_sample() -> dict[str, list[str]]:
    return json.loads((Path(__file__).parents[2] / "samples" / "parallel.json").read_bytes())["languages"]


def _score(name: str, tokenizer: Tokenizer, corpus: str, found: Tallies, reference: str | None) -> Score:
    counts, size = found.by_pair[name, corpus], found.sizes[corpus]
    used = counts.counts[counts.counts > 0]
    tokens = int(used.sum())
    is_parallel = reference is not None and size.documents == found.sizes[reference].documents
    return Score(
        tokenizer=name,
        corpus=corpus,
        tokens=tokens,
        bytes_per_token=_ratio(size.bytes, tokens),
        fertility=_ratio(tokens, size.words if size.has_words else 0),
        unknown_rate=_ratio(counts.unknown, tokens),
        round_trip_rate=counts.intact / size.documents,
        utilisation=_ratio(len(used), tokenizer.vocab_size),
        renyi_efficiency=_renyi_efficiency(used, len(used)),
        premium=_ratio(tokens, found.by_pair[name, str(reference)].counts.sum() if is_parallel else 0),
        renyi_efficiency_whole=_renyi_efficiency(used, tokenizer.vocab_size),
        lossless=counts.intact == size.documents,
        documents=size.documents,
        bytes=size.bytes,
    )


def _ratio(amount: float, per: float) -> float:
    return float(amount / per) if per else math.nan


def _renyi_efficiency(counts: np.ndarray, types: int) -> float:
    """Rényi entropy as a share of what that many equally frequent tokens would have."""
    if types < 2 or not len(counts):
        return math.nan
    shares = counts / counts.sum()
    return math.log2((shares**_RENYI_ORDER).sum()) / (1 - _RENYI_ORDER) / math.log2(types)


def _pooled(tallies: list[Tally]) -> np.ndarray:
    total = np.zeros(max(len(t.counts) for t in tallies), np.int64)
    for each in tallies:
        total[: len(each.counts)] += each.counts
    return total


def _caveats(sizes: dict[str, Size], reference: str | None) -> list[str]:
    notes = []
    if unspaced := [name for name, size in sizes.items() if not size.has_words]:
        notes.append(f"No fertility for {listed(unspaced)}: spaces do not mark the words there.")
    if reference is not None:
        notes += [
            f"No premium for {name}: it has {counted(size.documents, 'document')} and {reference} has "
            f"{sizes[reference].documents:,}, so they are not parallel."
            for name, size in sizes.items()
            if size.documents != sizes[reference].documents
        ]
    return notes


def _provenance(tokenizers: dict[str, Tokenizer]) -> str:
    engines = {reference_engine(tokenizer): tokenizer for tokenizer in tokenizers.values()}
    described = (
        f"{engine.name} ({', '.join(map(' '.join, client(tokenizer).describe().versions.items()))})"
        for engine, tokenizer in engines.items()
    )
    return f"Counted by {listed(described)}, without automatically added special tokens."
