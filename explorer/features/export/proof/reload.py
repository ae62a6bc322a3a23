"""The written files in one engine, against the tokenizer's own encodings and against the source in that engine."""

import math
from dataclasses import replace

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.encodings import provenance
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.core.inputs import Input
from explorer.engines.client import Answer, Client
from explorer.engines.engine import Engine
from explorer.engines.protocol import Capability, GetPreset
from explorer.features.compare.minimal import minimal_texts
from explorer.features.compare.probes import representative_tokens, structured_probes
from explorer.features.compare.work import compare
from explorer.features.export.proof.libraries import class_to_name, preset_remark, release_of, supported_texts
from explorer.features.export.proof.mismatches import Mismatches
from explorer.features.export.proof.result import FILES_DIFFER, Difference, ProofRow
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine

_BATCH = 1000
_MOST_EXPLAINED = 12

# By a text and the wrong ids, so that engines that go wrong alike share one explanation.
Explanations = dict[tuple[str, str], Difference]


class Expected:
    """The encodings of the tokenizer that was exported, worked out once for all engines."""

    def __init__(self, source: Tokenizer, tokenizer: Tokenizer, texts: list[str]) -> None:
        """`tokenizer` is the `source`, unless the reference engine misreads that."""
        self.source, self.tokenizer, self.texts = source, tokenizer, texts
        self.engine = reference_engine(tokenizer)
        self._known: dict[Input, Answer] = {}

    def inputs_for(self, engine: Engine, texts: list[str]) -> list[Input]:
        specials = engine.can(Capability.SPECIAL_TOKENS)
        inputs = [Input(text, add_special_tokens=specials) for text in texts]
        return inputs + structured_probes(self.tokenizer) if engine.can(Capability.PAIRS) else inputs

    def of(self, inputs: list[Input]) -> list[Answer]:
        if new := [given for given in inputs if given not in self._known]:
            self._known.update(zip(new, client(self.tokenizer).encode_each(new), strict=True))
        return [self._known[given] for given in inputs]


def source_in(tokenizer: Tokenizer, engine: Engine) -> Client | None:
    """None if the source did not run in that engine."""
    try:
        supported_texts(engine, tokenizer, profile_of(tokenizer), [])
        client(tokenizer, engine).describe()
    except (LoadFailed, NotApplicable):
        return None
    return client(tokenizer, engine)


class Reload:
    """Making it runs the probes, and raises if the files do not load."""

    def __init__(self, expected: Expected, written: Tokenizer, engine: Engine) -> None:
        self.tokenizer, self.reference = expected.tokenizer, expected.engine
        self.written, self.engine = written, engine
        self.specials = engine.can(Capability.SPECIAL_TOKENS)
        texts, remark = supported_texts(engine, written, profile_of(self.tokenizer), expected.texts)
        exported = client(written, engine)
        description = exported.describe()
        is_the_source = written == expected.source
        source = None if is_the_source else source_in(expected.source, engine)
        is_expected = engine == self.reference and expected.source == self.tokenizer

        from_reference = Mismatches(client(self.tokenizer), exported)
        from_source = Mismatches(source or exported, exported, reference=client(self.tokenizer))
        inputs = expected.inputs_for(engine, texts)
        probes = 0
        with progress.phase(f"Reloading in {engine.name}", total=len(inputs)) as advance:
            for start in range(0, len(inputs), _BATCH):
                advance(start)
                batch = inputs[start : start + _BATCH]
                wanted, got = expected.of(batch), exported.encode_each(batch)
                probes += sum(not isinstance(answer, NotApplicable) for answer in got)
                from_reference.add(batch, wanted, got)
                if source:
                    from_source.add(batch, wanted if is_expected else source.encode_each(batch), got)

        # Releases treat pairs and lists of words in their own ways, but the reference engine has no such excuse.
        differing = [given for given in from_reference.with_other_ids() if given.is_plain or engine == self.reference]
        self.differing_texts = [given.text for given in differing if given.is_plain]
        is_unchanged = set(differing).isdisjoint(from_source.with_other_ids())
        slow_class = class_to_name(engine, written)
        if slow_class:
            remark = f"Load it as `{slow_class}`: AutoTokenizer gives the fast class, even with `use_fast=False`."
        preset = exported.ask(GetPreset()) if engine.can(Capability.PRESETS) else None
        if preset:
            remark = preset_remark(preset, has_same_ids=not differing)
        self._row = ProofRow(
            engine.name,
            "differs" if differing else "identical",
            probes=probes,
            differing=len(differing),
            remark=remark,
            ran=provenance(description.implementation, description.versions),
            release=release_of(engine),
            compared=_names(from_reference.compared),
            mismatches=from_reference.beyond_the_ids_of_texts(),
            changes=from_source.in_every_aspect(),
            source_ran=is_the_source or source is not None,
            as_in_source=bool(differing) and (is_the_source or source is not None) and is_unchanged,
            class_to_name=slow_class,
            preset=preset.name if preset and preset.is_exact else None,
        )

    def row(self, explanations: Explanations) -> ProofRow:
        return replace(self._row, differences=self._differences(explanations) if self.differing_texts else [])

    def _ids(self, tokenizer: Tokenizer, engine: Engine, texts: list[str]) -> list[list[int] | None]:
        return client(tokenizer, engine).ids(texts, self.specials)

    def _differ(self, texts: list[str]) -> list[bool]:
        expected, got = self._ids(self.tokenizer, self.reference, texts), self._ids(self.written, self.engine, texts)
        return [first != second for first, second in zip(expected, got, strict=True)]

    def _differences(self, explanations: Explanations) -> list[Difference]:
        minimal = minimal_texts(self.differing_texts, self._differ, representative_tokens(self.tokenizer))
        # Explaining is slow, so of many texts only a few are taken, evenly spread.
        step = max(1, math.ceil(len(minimal) / _MOST_EXPLAINED))
        by_kind: dict[str, Difference] = {}
        with progress.phase(f"Explaining {self.engine.name}") as advance:
            for text in minimal[::step]:
                advance(0)
                [got] = self._ids(self.written, self.engine, [text])
                key = (text, str(got))
                difference = explanations.get(key)
                if difference is None:
                    difference = self._explain(text, got)
                    explanations[key] = replace(difference, first_in=self.engine.name)
                by_kind.setdefault(difference.kind, difference)
        return list(by_kind.values())

    def _explain(self, text: str, got: list[int] | None) -> Difference:
        [expected] = self._ids(self.tokenizer, self.reference, [text])

        def difference(kind: str, cause: str) -> Difference:
            return Difference(text, expected, got, kind, cause)

        try:
            files_differ = self._ids(self.written, self.reference, [text]) != [expected]
        except ExplorerError:
            files_differ = True
        if files_differ:
            return difference(FILES_DIFFER, "The files do not hold the tokenizer that was exported.")
        if None in (expected, got):
            failing = self.reference if expected is None else self.engine
            return difference("engine-error", f"{failing.name} raises an exception on this text.")
        for cause in compare(self.written, text, [self.reference.name, self.engine.name], self.specials).causes:
            if cause.affects == IDS.name:
                found = difference(cause.kind, cause.explanation)
                return replace(found, fix=cause.fix.description, cost=cause.fix.cost) if cause.fix else found
        return difference("unstable", "The ids change from call to call, as with BPE dropout.")


def _names(aspects: set[Aspect]) -> list[str]:
    return [aspect.name for aspect in COMPARED if aspect in aspects]
