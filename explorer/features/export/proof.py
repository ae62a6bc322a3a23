"""Reload written files in each engine, and compare their ids with the tokenizer's own."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from importlib.resources import files as package_files
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from explorer.core import progress
from explorer.core.encodings import Json, provenance, token_bytes
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.tables import Tabular
from explorer.engines.parallel import on_each
from explorer.engines.protocol import Capability
from explorer.engines.table import ENGINES, distinct_engines, engine_names
from explorer.features.compare.minimal import minimal_texts
from explorer.features.compare.probes import build_probes, representative_tokens
from explorer.features.compare.work import compare
from explorer.features.export.libraries import fair_texts
from explorer.features.export.view import proof_html, proof_text
from explorer.formats.pipeline import model_vocabulary
from explorer.sources.corpora import documents
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine, running_pipeline

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["identical", "differs", "fails", "not applicable", "not run"]
Engines = Iterable[str] | str | None

_DOCUMENTS, _LONGEST_DOCUMENT = 500, 1000
_VOCABULARY_ENTRIES, _ENTRIES_PER_TEXT = 5000, 10
_BATCH = 1000
_MOST_EXPLAINED = 12


@dataclass(frozen=True)
class Difference:
    text: str  # minimal
    expected: list[int] | None  # None: the library raises
    got: list[int] | None
    kind: str  # a cause's kind, as in `compare`
    cause: str
    fix: str = ""
    first_in: str = ""  # the earlier engine that gave the same ids, and that `cause` speaks of


# By a text and the wrong ids: engines that go wrong alike share one explanation.
Explained = dict[tuple[str, str], Difference]


@dataclass(frozen=True)
class Row:
    engine: str
    status: Status
    probes: int = 0
    differing: int = 0
    differences: list[Difference] = field(default_factory=list)  # one for each cause
    remark: str = ""  # why it did not run, or what was left out
    ran: str = ""  # the class and the versions


@dataclass(frozen=True, repr=False)
class Proof(Tabular):
    rows: dict[str, Row]  # by engine
    reference: str  # the engine whose ids for the tokenizer itself are the standard

    def engines(self, *statuses: Status) -> list[str]:
        return [name for name, row in self.rows.items() if row.status in statuses]

    @property
    def ok(self) -> bool:
        """Some engine ran, and each that did gave the same ids on every probe."""
        return bool(self.engines("identical")) and not self.engines("differs", "fails")

    @property
    def broken(self) -> bool:
        """The files do not give the tokenizer back, which is worse than releases that disagree."""
        kinds = [difference.kind for row in self.rows.values() for difference in row.differences]
        return self.reference in self.engines("differs", "fails") or "files-differ" in kinds

    def to_dict(self) -> Json:
        rows = [vars(row) | {"differences": list(map(vars, row.differences))} for row in self.rows.values()]
        return {"ok": self.ok, "reference": self.reference, "rows": rows}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["rows"])

    def __repr__(self) -> str:
        return proof_text(self)

    def _repr_html_(self) -> str:
        return proof_html(self)


def chosen_engines(engines: Engines) -> list[str]:
    """None is those that are installed, 'all' installs the others, and an empty list is none."""
    if engines is None:
        return [name for name, engine in ENGINES.items() if engine.installed]
    given = list(engines) if isinstance(engines, Iterable) and not isinstance(engines, str) else [engines]
    if given == ["all"]:
        return list(ENGINES)
    return [engine.name for engine in distinct_engines(engine_names(given))] if given else []


def probe_texts(tokenizer: Tokenizer, corpus: Any = None, column: str | None = None) -> list[str]:
    """The hunt's probes, the start of the corpus (the built-in sample if none), and vocabulary entries."""
    source = package_files("explorer") / "samples" / "corpus.txt" if corpus is None else corpus
    parts = [text[:_LONGEST_DOCUMENT] for text in islice(documents(source, column=column), _DOCUMENTS)]
    added = [token["content"] for token in profile_of(tokenizer).added]
    return list(dict.fromkeys([*build_probes(tokenizer), *parts, *_entry_texts(tokenizer), *added]))


def _entry_texts(tokenizer: Tokenizer) -> list[str]:
    """Ordinary text never reaches most of a vocabulary, where a damaged file would go unseen."""
    if profile_of(tokenizer).model == "Python":
        return []
    entries = sorted(model_vocabulary(running_pipeline(tokenizer)["model"]))
    chosen = random.Random(0).sample(entries, min(len(entries), _VOCABULARY_ENTRIES))
    words = [token_bytes(entry, profile_of(tokenizer).spelling).decode(errors="ignore") for entry in chosen]
    marked = profile_of(tokenizer).spelling in ("bytes", "metaspace")  # such an entry brings its own space
    starts = range(0, len(words), _ENTRIES_PER_TEXT)
    return [("\n" if marked else " ").join(words[at : at + _ENTRIES_PER_TEXT]) for at in starts]


def prove(tokenizer: Tokenizer, written: Tokenizer, engines: list[str], texts: list[str]) -> Proof:
    """`written` holds the files alone, with no edits and no options."""
    standard = _Standard(tokenizer)
    with progress.shown():
        for specials in {ENGINES[name].can(Capability.SPECIAL_TOKENS) for name in engines}:
            standard.ids(texts, specials)
        trials, failures = on_each(engines, lambda engine: _Trial(standard, written, engine).run(texts))
        explained: Explained = {}
        rows = {name: trials[name].row(explained) for name in ENGINES if name in trials}
    for name, error in failures.items():
        status: Status = "not applicable" if isinstance(error, NotApplicable) else "fails"
        # An engine that could not be installed says nothing about the files.
        rows[name] = Row(name, status if ENGINES[name].installed else "not run", remark=str(error))
    for name in ENGINES.keys() - rows.keys():
        rows[name] = Row(name, "not run", remark="Not chosen." if ENGINES[name].installed else "Not installed.")
    return Proof({name: rows[name] for name in ENGINES}, reference_engine(tokenizer).name)


class _Standard:
    """The ids of the tokenizer that was exported, worked out once for all engines."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.engine = tokenizer, reference_engine(tokenizer).name
        self._known: dict[tuple[str, bool], list[int] | None] = {}

    def ids(self, texts: list[str], specials: bool) -> list[list[int] | None]:
        new = [text for text in texts if (text, specials) not in self._known]
        for text, ids in zip(new, client(self.tokenizer).ids(new, specials), strict=True):
            self._known[text, specials] = ids
        return [self._known[text, specials] for text in texts]


class _Trial:
    """The written files in one engine."""

    def __init__(self, standard: _Standard, written: Tokenizer, engine: str) -> None:
        self.standard, self.written, self.engine = standard, written, engine
        self.specials = ENGINES[engine].can(Capability.SPECIAL_TOKENS)
        self.texts: list[str] = []
        self.suspects: list[str] = []
        self.remark = self.ran = ""

    def run(self, texts: list[str]) -> "_Trial":
        self.texts, self.remark = fair_texts(
            ENGINES[self.engine], self.written, profile_of(self.standard.tokenizer), texts
        )
        loaded = client(self.written, self.engine).describe()
        self.ran = provenance(loaded.implementation, loaded.versions)
        with progress.phase(f"Reloading in {self.engine}", total=len(self.texts)) as advance:
            for start in range(0, len(self.texts), _BATCH):
                advance(start)
                batch = self.texts[start : start + _BATCH]
                self.suspects += [text for text, differs in zip(batch, self(batch), strict=True) if differs]
        return self

    def __call__(self, texts: list[str]) -> list[bool]:
        got = client(self.written, self.engine).ids(texts, self.specials)
        return [ours != theirs for ours, theirs in zip(got, self.standard.ids(texts, self.specials), strict=True)]

    def row(self, explained: Explained) -> Row:
        row = Row(self.engine, "identical", len(self.texts), remark=self.remark, ran=self.ran)
        if not self.suspects:
            return row
        return replace(row, status="differs", differing=len(self.suspects), differences=self._differences(explained))

    def _differences(self, explained: Explained) -> list[Difference]:
        minimal = minimal_texts(self.suspects, self, representative_tokens(self.standard.tokenizer))
        by_kind: dict[str, Difference] = {}
        with progress.phase(f"Explaining {self.engine}") as advance:
            for text in minimal[:: -(-len(minimal) // _MOST_EXPLAINED)]:
                advance(0)
                [got] = client(self.written, self.engine).ids([text], self.specials)
                difference = explained.get((text, str(got))) or self._explained(text, got)
                explained.setdefault((text, str(got)), replace(difference, first_in=self.engine))
                by_kind.setdefault(difference.kind, difference)
        return list(by_kind.values())

    def _explained(self, text: str, got: list[int] | None) -> Difference:
        reference = self.standard.engine
        [expected] = self.standard.ids([text], self.specials)
        seen = Difference(text, expected, got, "files-differ", "The files do not hold the tokenizer that was exported.")
        try:
            if client(self.written, reference).ids([text], self.specials) != [expected]:
                return seen
        except ExplorerError:
            return seen
        if None in (expected, got):
            failing = reference if expected is None else self.engine
            return replace(seen, kind="engine-error", cause=f"{failing} raises an exception on this text.")
        causes = compare(self.written, text, [reference, self.engine], self.specials).causes
        if not (cause := next((cause for cause in causes if cause.affects == "ids"), None)):
            return replace(seen, kind="unstable", cause="The ids change from call to call, as with BPE dropout.")
        return replace(seen, kind=cause.kind, cause=cause.explanation, fix=cause.fix.description if cause.fix else "")
