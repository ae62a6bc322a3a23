"""Whether the folder encodes alike in transformers 4.57 and 5."""

from dataclasses import replace
from functools import partial

from explorer.core.aspects import DECODED, IDS, OFFSETS, TYPE_IDS, WORD_IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.core.options import OptionValue
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.engines.client import Answer, Client
from explorer.features.compare import UNEXPLAINED, compare_input
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import pieces_of
from explorer.features.health.checks.repairs import list_stated_forms
from explorer.features.health.checks.upgrade import Upgrade
from explorer.formats.families import WITH_TYPE_IDS
from explorer.formats.pipeline import separates_pairs
from explorer.formats.styles import byte_level
from explorer.probing.findings import Finding, Remedy
from explorer.probing.shrink import size_of
from explorer.probing.survey import Difference
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client

_SHORT_PAIR = 12  # characters. A longer example would be shrunk to one text, whose type ids are all 0.
_GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
_SPLIT = {"type": "Split", "pattern": {"String": "_"}, "behavior": "Isolated", "invert": False}
_UNDERSCORES_APART = {"type": "Sequence", "pretokenizers": [_SPLIT, byte_level()]}


def _upgrade(checked: CheckedTokenizer) -> Upgrade:
    assert checked.upgrade, "these rules apply only where there is one"
    return checked.upgrade


def _encodings_of(difference: Difference) -> list[Encoding]:
    return [answer for answer in (difference.first, difference.second) if isinstance(answer, Encoding)]


def _evidence(difference: Difference, aspect: Aspect) -> str:
    given = difference.given
    subject = listed(quoted(part, 60) for part in given.parts)
    if given.kind != "text":
        subject = f"The {given.kind} {subject}"
    if given.max_length is not None:
        subject += f", with `max_length={given.max_length}`,"
    by_number = len({tuple(encoding.tokens) for encoding in _encodings_of(difference)}) == 1
    in_4, in_5 = (_written(answer, aspect, by_number) for answer in (difference.first, difference.second))
    return f"{subject} gives {in_4} in 4.57, and {in_5} in 5."


def _written(answer: Answer, aspect: Aspect, by_number: bool) -> str:
    if not isinstance(answer, Encoding):
        return "an exception"
    values = aspect.of(answer)
    if values is None:
        return f"no {aspect.noun}"
    if aspect is DECODED:
        return quoted(answer.decoded, 80)
    if aspect is IDS and not by_number:
        return pieces_of(answer, 24)
    return f"the {aspect.noun} {list(values)}"


def _with_settings(checked: CheckedTokenizer, **settings: OptionValue) -> Tokenizer:
    return rebuild(checked.source.with_options(**settings))


def _cause_and_remedies(checked: CheckedTokenizer, difference: Difference, aspect: Aspect) -> tuple[str, list[Remedy]]:
    """Returns the cause that `compare` finds for this input, and its fix after those that only restore the files."""
    upgrade = _upgrade(checked)
    comparison = compare_input(checked.tokenizer, difference.given, [upgrade.old.engine.name, upgrade.new.engine.name])
    causes = [cause for cause in comparison.causes if cause.affects == aspect.name and cause.kind != UNEXPLAINED]
    remedies = list_stated_forms(checked)
    for fix in [cause.fix for cause in causes[:1] if cause.fix and cause.fix.tokenizer != checked.tokenizer]:
        remedies.append(Remedy(f"Export it with {fix.description}.", partial(rebuild, fix.tokenizer)))
    return " ".join(cause.explanation for cause in causes[:1]), remedies


def _who_departs(checked: CheckedTokenizer, difference: Difference) -> str:
    """Return a sentence that names the release whose ids are not those that the files state."""
    [stated] = client(as_stated(checked.tokenizer)).encode_each([difference.given], [IDS])
    answers = {"4.57": difference.first, "5": difference.second}
    departing = [name for name, answer in answers.items() if _ids_of(answer) != _ids_of(stated)]
    return f"Here {listed(departing)} {'departs' if len(departing) == 1 else 'depart'} from what the files state."


def _ids_of(answer: Answer) -> list[int] | None:
    return answer.ids if isinstance(answer, Encoding) else None


def _find_unlike_ids(checked: CheckedTokenizer) -> list[Input]:
    """Returns the inputs whose ids differ, less Unigram's ties: the same pieces in any order have the same score."""
    found = _upgrade(checked).survey
    differing = list(found.suspects[IDS])
    if checked.profile.model != "Unigram":
        return differing
    answers = zip(differing, found.comparer.answers(differing, [IDS]), strict=True)
    return [given for given, (old, new) in answers if sorted(_ids_of(old) or ()) != sorted(_ids_of(new) or ())]


@CHECKS.register(
    "ids-change-in-5",
    order=380,
    severity="warning",
    at_worst="error",
    example=Example(
        "gpt2",
        patches={
            "tokenizer.json": {"pre_tokenizer": {"add_prefix_space": True}},
            "tokenizer_config.json": _GENERIC | {"add_prefix_space": None},
        },
    ),
    needs_pipeline=False,
    compares_releases=True,
)
def ids_change(checked: CheckedTokenizer) -> Finding | None:
    """transformers 4.57 and 5 give different ids."""
    upgrade = _upgrade(checked)
    if difference := upgrade.find_example(IDS, _find_unlike_ids(checked)):
        cause, remedies = _cause_and_remedies(checked, difference, IDS)
        return Finding(
            "transformers 4.57 and 5 give different ids, so a model that was trained with one of them gets other "
            f"input from the other. {cause}".strip(),
            f"{_evidence(difference, IDS)} {_who_departs(checked, difference)}",
            remedies,
            severity="note",
            weight=upgrade.weigh(IDS),
        )
    if tie := upgrade.find_example(IDS):
        message = "transformers 4.57 and 5 give the same pieces in another order, which has the same score."
        return Finding(message, _evidence(tie, IDS), severity="note")
    return None


@CHECKS.register(
    "type-ids-change-in-5",
    order=390,
    severity="warning",
    at_worst="error",
    example=Example("bert", patches={"tokenizer_config.json": _GENERIC | {"model_input_names": None}}),
    needs_pipeline=False,
    compares_releases=True,
)
def type_ids_change(checked: CheckedTokenizer) -> Finding | None:
    """transformers 4.57 and 5 give different `token_type_ids`, or only one of them gives any."""
    upgrade = _upgrade(checked)
    pairs = [given for given in upgrade.survey.suspects[TYPE_IDS] if given.pair and size_of(given) < _SHORT_PAIR]
    if not (shown := upgrade.find_example(TYPE_IDS, pairs or None)):
        return None
    evidence, weight = _evidence(shown, TYPE_IDS), upgrade.weigh(TYPE_IDS)
    in_4, in_5 = (encoding.type_ids for encoding in _encodings_of(shown))
    if in_4 is not None and in_5 is not None:
        cause, remedies = _cause_and_remedies(checked, shown, TYPE_IDS)
        message = f"transformers 4.57 and 5 give different `token_type_ids`. {cause}".strip()
        return Finding(message, evidence, remedies, severity="note", weight=weight)

    giver, other = ("5", "4.57") if in_4 is None else ("4.57", "5")
    message = f"transformers {giver} returns `token_type_ids`, and {other} does not."
    if not any(in_4 or in_5 or ()):
        return Finding(f"{message} They are all 0, as a model assumes without them.", evidence, severity="note")
    if in_4 is None or (checked.has_pipeline and not separates_pairs(checked.profile.stages["post_processor"])):
        return Finding(f"{message} That matters only to a model that reads them.", evidence, severity="note")
    make = partial(_with_settings, checked, model_input_names=list(WITH_TYPE_IDS))
    return Finding(
        f"{message} In 5, a model that reads them takes a pair for one text.",
        evidence,
        [Remedy("Set `model_input_names`, so that 5 returns them too.", make)],
        weight=weight,
    )


@CHECKS.register(
    "decoding-changes-in-5",
    order=400,
    severity="note",
    example=Example("gpt2", patches={"tokenizer_config.json": {"clean_up_tokenization_spaces": True}}),
    needs_pipeline=False,
    compares_releases=True,
)
def decoding_changes(checked: CheckedTokenizer) -> Finding | None:
    """transformers 4.57 and 5 decode the same ids differently."""
    upgrade = _upgrade(checked)
    if not (shown := upgrade.find_example(DECODED)):
        return None

    def decoding_as(source: Client, cleans_up: bool) -> Tokenizer | None:
        """The releases must not agree on a third way."""
        repaired = _with_settings(checked, clean_up_tokenization_spaces=cleans_up)
        return repaired if upgrade.is_kept(DECODED, source, repaired) else None

    repairs = []
    for source, value, outcome in ((upgrade.new, False, "4.57 decodes as 5"), (upgrade.old, True, "5 decodes as 4.57")):
        description = f"Set `clean_up_tokenization_spaces={value}`, so that {outcome} does now."
        repairs.append(Remedy(description, partial(decoding_as, source, value), optional=True))
    message = "transformers 4.57 and 5 decode the same ids differently."
    return Finding(message, _evidence(shown, DECODED), repairs, weight=upgrade.weigh(DECODED))


@CHECKS.register(
    "offsets-change-in-5",
    order=410,
    severity="warning",
    at_worst="warning",
    example=Example("gpt2", patches={"tokenizer.json": {"pre_tokenizer": _UNDERSCORES_APART}}, has_fix=False),
    compares_releases=True,
)
def offsets_change(checked: CheckedTokenizer) -> Finding | None:
    """transformers 4.57 and 5 give different offsets or word ids for the same ids."""
    upgrade = _upgrade(checked)
    examples = {aspect: found for aspect in (OFFSETS, WORD_IDS) if (found := upgrade.find_example(aspect))}
    if not examples:
        return None
    weight, (first, difference) = upgrade.weigh(*examples), next(iter(examples.items()))
    cause, remedies = _cause_and_remedies(checked, difference, first) if weight.harmed else ("", [])
    return Finding(
        f"transformers 4.57 and 5 give different {listed(aspect.noun for aspect in examples)} for the same ids. "
        f"Labels that are aligned by them move. {cause}".strip(),
        " ".join(_evidence(difference, aspect) for aspect, difference in examples.items()),
        [replace(remedy, optional=True) for remedy in remedies],  # the gate does not look at offsets
        severity="note",
        weight=weight,
    )
