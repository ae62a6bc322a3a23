"""The written files in one engine, against the tokenizer's own encodings and against the source in that engine."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.encodings import Encoding, provenance
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.inputs import Input, quoted_input
from explorer.core.wording import first_few, quoted
from explorer.engines.client import Answer, Client
from explorer.engines.engine import Engine
from explorer.engines.protocol import Capability, GetPreset
from explorer.features.export.proof.libraries import class_to_name, preset_remark, release_of, supported_texts
from explorer.features.export.proof.result import Mismatch, ProofRow
from explorer.features.export.proof.texts import ProofTexts
from explorer.probing.differences import CachingEncoder, Encoder
from explorer.probing.findings import weigh
from explorer.probing.probes import structured_probes
from explorer.probing.survey import Survey, survey
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine

_REFERENCE, _EXPORT, _SOURCE = range(3)  # their positions in the survey


@dataclass(frozen=True)
class Expected:
    """The tokenizer that was exported. Its encodings are worked out once for all engines."""

    source: Tokenizer
    tokenizer: Tokenizer  # the `source`, unless the reference engine misreads that
    texts: ProofTexts

    @cached_property
    def engine(self) -> Engine:
        return reference_engine(self.tokenizer)

    @cached_property
    def encoder(self) -> CachingEncoder:
        return CachingEncoder(client(self.tokenizer))

    def list_inputs(self, engine: Engine, texts: list[str]) -> list[Input]:
        inputs = [Input(text, add_special_tokens=engine.can(Capability.SPECIAL_TOKENS)) for text in texts]
        return inputs + structured_probes(self.tokenizer) if engine.can(Capability.PAIRS) else inputs


def load_source(tokenizer: Tokenizer, engine: Engine) -> Client:
    """Returns the source in that engine. It raises if the source has no files for it, or they do not load."""
    supported_texts(engine, tokenizer, profile_of(tokenizer), [])
    source = client(tokenizer, engine)
    source.describe()
    return source


def reload_files(expected: Expected, written: Tokenizer, engine: Engine) -> tuple[ProofRow, Survey]:
    """Runs the probes, and raises if the files do not load. Also returns the survey of the files against `expected`."""
    texts, remark = supported_texts(engine, written, profile_of(expected.tokenizer), expected.texts.all)
    exported = client(written, engine)
    description = exported.describe()
    is_the_source = written == expected.source
    source: Encoder | None = None
    if not is_the_source:
        with suppress(LoadFailed, NotApplicable):
            source = load_source(expected.source, engine)
    if source and engine == expected.engine and expected.source == expected.tokenizer:
        source = expected.encoder
    inputs = expected.list_inputs(engine, texts)
    encoders: list[Encoder] = [expected.encoder, exported, *filter(None, [source])]
    found = survey(encoders, inputs, label=f"Reloading in {engine.name}")
    now = found.between(_REFERENCE, _EXPORT)

    # Releases treat pairs and lists of words in their own ways, but the reference engine has no such excuse.
    differing = {given for given in now.suspects[IDS] if given.is_plain or engine == expected.engine}
    samples = {
        noun: [each for each in inputs if each.is_plain and each.text in own]
        for noun, own in expected.texts.samples.items()
    }
    if slow_class := class_to_name(engine, written):
        remark = f"Load it as `{slow_class}`: AutoTokenizer gives the fast class, even with `use_fast=False`."
    preset = exported.ask(GetPreset()) if engine.can(Capability.PRESETS) else None
    if preset:
        remark = preset_remark(preset, has_same_ids=not differing)
    row = ProofRow(
        engine.name,
        "differs" if differing else "identical",
        probes=found.taken[_EXPORT],
        differing=len(differing),
        weight=weigh(samples, differing),
        remark=remark,
        ran=provenance(description.implementation, description.versions),
        release=release_of(engine),
        compared=[each.name for each in COMPARED if each in found.given[_REFERENCE] & found.given[_EXPORT]],
        mismatches=_describe_beyond_text_ids(now),
        source_ran=is_the_source or source is not None,
        as_in_source=bool(differing) and is_the_source,
        class_to_name=slow_class,
        preset=preset.name if preset and preset.is_exact else None,
    )
    return _compare_with_source(row, found, differing) if source else row, now


def _compare_with_source(row: ProofRow, found: Survey, differing: set[Input]) -> ProofRow:
    changed = found.between(_EXPORT, _SOURCE)
    changes = []
    for aspect in [aspect for aspect in COMPARED if changed.suspects[aspect]]:
        given, after, before = changed.find_example(aspect)
        [own] = found.comparer.encoders[_REFERENCE].encode_each([given], [aspect])
        is_mended = isinstance(own, Encoding) and isinstance(after, Encoding) and aspect.of(own) == aspect.of(after)
        count = len(changed.suspects[aspect])
        changes.append(replace(_describe(aspect, count, given, before, after), is_mended=is_mended))
    as_in_source = bool(differing) and differing.isdisjoint(changed.suspects[IDS])
    was_wrong, is_wrong = (found.between(_REFERENCE, each).suspects for each in (_SOURCE, _EXPORT))
    spoiled: set[Input] = set()
    for aspect in COMPARED:  # other ids hid whether the source had the other aspects right
        newly_wrong = is_wrong[aspect].keys() - was_wrong[aspect].keys() - was_wrong[IDS].keys()
        spoiled |= newly_wrong & changed.suspects[aspect].keys()
    return replace(row, changes=changes, as_in_source=as_in_source, spoiled=len(spoiled))


def _describe_beyond_text_ids(found: Survey) -> list[Mismatch]:
    """Returns the other differences. Another kind of input counts if its ids differ in a way that no text shows."""
    of_texts = {kind for given, kinds in found.suspects[IDS].items() if given.is_plain for kind in kinds}
    groups: dict[tuple[Aspect, str], list[Input]] = defaultdict(list)
    for given, kinds in found.suspects[IDS].items():
        if not kinds <= of_texts:
            groups[IDS, given.features[-1] if given.words is None else given.kind].append(given)
    groups |= {(each, ""): list(found.suspects[each]) for each in COMPARED if each is not IDS and found.suspects[each]}
    return [
        replace(_describe(aspect, len(inputs), *found.find_example(aspect, inputs)), feature=feature)
        for (aspect, feature), inputs in groups.items()
    ]


def _describe(aspect: Aspect, count: int, given: Input, expected: Answer, got: Answer) -> Mismatch:
    example = quoted_input(given) + ("" if given.add_special_tokens else " without special tokens")
    return Mismatch(aspect.name, count, example, _write_value(expected, aspect), _write_value(got, aspect))


def _write_value(answer: Answer, aspect: Aspect) -> str:
    if not isinstance(answer, Encoding):
        return "an exception"
    values = aspect.of(answer)
    if isinstance(values, str):
        return quoted(values, 80)
    shown = (f"{value[0]}:{value[1]}" if isinstance(value, tuple) else value for value in values or ())
    return first_few(shown, 16) or "none"
