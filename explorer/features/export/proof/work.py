"""Reload written files in each engine, and compare their ids with the tokenizer's own."""

import math
from collections.abc import Iterable
from dataclasses import replace

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.encodings import provenance
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.protocol import Capability
from explorer.engines.table import ENGINES, EngineNames, distinct_engines, engine_names
from explorer.features.compare.minimal import minimal_texts
from explorer.features.compare.probes import representative_tokens
from explorer.features.compare.work import compare
from explorer.features.export.proof.libraries import supported_texts
from explorer.features.export.proof.result import FILES_DIFFER, Difference, Proof, ProofRow
from explorer.features.export.proof.texts import probe_texts
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine

_BATCH = 1000
_MOST_EXPLAINED = 12

# By a text and the wrong ids, so that engines that go wrong alike share one explanation.
_Explanations = dict[tuple[str, str], Difference]


def chosen_engines(names: EngineNames) -> list[Engine]:
    """None is those that are installed, 'all' installs the others, and an empty list is none.

    >>> [engine.name for engine in chosen_engines(["fast", "5-fast", "file"])], chosen_engines([])
    (['5-fast', 'file'], [])
    """
    if names is None:
        return [engine for engine in ENGINES.values() if engine.installed]
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if given == ["all"]:
        return list(ENGINES.values())
    return distinct_engines(engine_names(given)) if given else []


def prove(
    tokenizer: Tokenizer, written: Tokenizer, engines: list[Engine], corpus: CorpusSource | None, column: str | None
) -> Proof:
    """`written` holds the files alone, with no edits and no options."""
    texts = probe_texts(tokenizer, corpus, column) if engines else []
    expected = _ExpectedIds(tokenizer)
    explanations: _Explanations = {}
    rows = {}
    not_chosen = []
    with progress.shown():
        # Asked here first, or each engine's thread would ask for the same ids.
        for specials in {engine.can(Capability.SPECIAL_TOKENS) for engine in engines}:
            expected.of(texts, specials)
        reloads, failures = on_each(engines, lambda engine: _Reload(expected, written, engine, texts))
        for engine in dict.fromkeys([*ENGINES.values(), *engines]):
            if engine in reloads:
                row = reloads[engine].row(explanations)
            elif engine in failures:
                row = _failed_row(engine, failures[engine])
            elif engine.installed:
                row = ProofRow(engine.name, "not run", remark="Not chosen.")
                not_chosen.append(engine)
            else:
                row = ProofRow(engine.name, "not run", remark="Not installed.")
            rows[engine.name] = row
    return Proof(rows, expected.engine, not_chosen)


def _failed_row(engine: Engine, error: ExplorerError) -> ProofRow:
    if not engine.installed:  # an engine that could not be installed says nothing about the files
        return ProofRow(engine.name, "not run", remark=str(error))
    return ProofRow(engine.name, "not applicable" if isinstance(error, NotApplicable) else "fails", remark=str(error))


class _ExpectedIds:
    """The ids of the tokenizer that was exported, worked out once for all engines."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.engine = reference_engine(tokenizer)
        self._known: dict[tuple[str, bool], list[int] | None] = {}

    def of(self, texts: list[str], specials: bool) -> list[list[int] | None]:
        new = [text for text in texts if (text, specials) not in self._known]
        for text, ids in zip(new, client(self.tokenizer).ids(new, specials), strict=True):
            self._known[text, specials] = ids
        return [self._known[text, specials] for text in texts]


class _Reload:
    """The written files in one engine. Making it runs the texts, and raises if the files do not load."""

    def __init__(self, expected: _ExpectedIds, written: Tokenizer, engine: Engine, texts: list[str]) -> None:
        self.expected, self.written, self.engine = expected, written, engine
        self.specials = engine.can(Capability.SPECIAL_TOKENS)
        self.texts, self.remark = supported_texts(engine, written, profile_of(expected.tokenizer), texts)
        self.description = client(written, engine).describe()
        self.differing = self._differing_texts()

    def row(self, explanations: _Explanations) -> ProofRow:
        return ProofRow(
            self.engine.name,
            "differs" if self.differing else "identical",
            probes=len(self.texts),
            differing=len(self.differing),
            differences=self._differences(explanations) if self.differing else [],
            remark=self.remark,
            ran=provenance(self.description.implementation, self.description.versions),
        )

    def _differing_texts(self) -> list[str]:
        found = []
        with progress.phase(f"Reloading in {self.engine.name}", total=len(self.texts)) as advance:
            for start in range(0, len(self.texts), _BATCH):
                advance(start)
                batch = self.texts[start : start + _BATCH]
                found += [text for text, differs in zip(batch, self._differ(batch), strict=True) if differs]
        return found

    def _differ(self, texts: list[str]) -> list[bool]:
        got = client(self.written, self.engine).ids(texts, self.specials)
        return [ids != expected for ids, expected in zip(got, self.expected.of(texts, self.specials), strict=True)]

    def _differences(self, explanations: _Explanations) -> list[Difference]:
        minimal = minimal_texts(self.differing, self._differ, representative_tokens(self.expected.tokenizer))
        # Explaining is slow, so of many texts only a few are taken, evenly spread.
        step = math.ceil(len(minimal) / _MOST_EXPLAINED)
        by_kind: dict[str, Difference] = {}
        with progress.phase(f"Explaining {self.engine.name}") as advance:
            for text in minimal[::step]:
                advance(0)
                [got] = client(self.written, self.engine).ids([text], self.specials)
                key = (text, str(got))
                difference = explanations.get(key)
                if difference is None:
                    difference = self._explain(text, got)
                    explanations[key] = replace(difference, first_in=self.engine.name)
                by_kind.setdefault(difference.kind, difference)
        return list(by_kind.values())

    def _explain(self, text: str, got: list[int] | None) -> Difference:
        reference = self.expected.engine
        [expected] = self.expected.of([text], self.specials)

        def difference(kind: str, cause: str, fix: str = "") -> Difference:
            return Difference(text, expected, got, kind, cause, fix)

        try:
            files_differ = client(self.written, reference).ids([text], self.specials) != [expected]
        except ExplorerError:
            files_differ = True
        if files_differ:
            return difference(FILES_DIFFER, "The files do not hold the tokenizer that was exported.")
        if None in (expected, got):
            failing = reference if expected is None else self.engine
            return difference("engine-error", f"{failing.name} raises an exception on this text.")
        for cause in compare(self.written, text, [reference.name, self.engine.name], self.specials).causes:
            if cause.affects == IDS.name:
                return difference(cause.kind, cause.explanation, cause.fix.description if cause.fix else "")
        return difference("unstable", "The ids change from call to call, as with BPE dropout.")
