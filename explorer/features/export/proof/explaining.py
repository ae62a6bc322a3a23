"""Why an engine gives other ids for the written files: one short text for each cause."""

import math
from dataclasses import dataclass, field, replace

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.engines.engine import Engine
from explorer.features.compare import compare_input
from explorer.features.export.proof.reload import Expected
from explorer.features.export.proof.result import FILES_DIFFER, ExplainedText
from explorer.probing.probes import representative_tokens
from explorer.probing.shrink import shrink_distinct
from explorer.probing.survey import Survey
from explorer.tokenizer.value import Tokenizer, client

_MOST_EXPLAINED = 12


@dataclass(frozen=True)
class Explainer:
    expected: Expected
    written: Tokenizer
    # By a text and the wrong ids, so that engines that go wrong alike share one explanation.
    _known: dict[tuple[str, str], ExplainedText] = field(default_factory=dict)

    def explain(self, engine: Engine, found: Survey) -> list[ExplainedText]:
        if not (texts := {given: kinds for given, kinds in found.suspects[IDS].items() if given.is_plain}):
            return []
        smallest = shrink_distinct(texts, found.comparer.observer(IDS), representative_tokens(self.expected.tokenizer))
        # Explaining is slow, so of many texts only a few are taken, evenly spread.
        step = math.ceil(len(smallest) / _MOST_EXPLAINED)
        by_kind: dict[str, ExplainedText] = {}
        with progress.phase(f"Explaining {engine.name}") as advance:
            for given in smallest[::step]:
                advance(0)
                got = _encode(self.written, engine, given)
                explained = self._known.get((given.text, str(got)))
                if explained is None:
                    explained = self._explain_text(engine, given, got)
                    self._known[given.text, str(got)] = replace(explained, first_in=engine.name)
                by_kind.setdefault(explained.kind, explained)
        return list(by_kind.values())

    def _explain_text(self, engine: Engine, given: Input, got: list[int] | None) -> ExplainedText:
        reference = self.expected.engine
        expected = _encode(self.expected.tokenizer, reference, given)

        def conclude(kind: str, cause: str) -> ExplainedText:
            return ExplainedText(given.text, expected, got, kind, cause)

        try:
            files_differ = _encode(self.written, reference, given) != expected
        except ExplorerError:
            files_differ = True
        if files_differ:
            return conclude(FILES_DIFFER, "The files do not hold the tokenizer that was exported.")
        if None in (expected, got):
            failing = reference if expected is None else engine
            return conclude("engine-error", f"{failing.name} raises an exception on this text.")
        for cause in compare_input(self.written, given, [reference.name, engine.name]).causes:
            if cause.affects == IDS.name:
                found = conclude(cause.kind, cause.explanation)
                return replace(found, fix=cause.fix.description, cost=cause.fix.cost) if cause.fix else found
        return conclude("unstable", "The ids change from call to call, as with BPE dropout.")


def _encode(tokenizer: Tokenizer, engine: Engine, given: Input) -> list[int] | None:
    [ids] = client(tokenizer, engine).ids([given.text], given.add_special_tokens)
    return ids
