"""Whether the folder encodes alike in transformers 4.57 and 5."""

from functools import partial

from explorer.core.aspects import DECODED, IDS, OFFSETS, TYPE_IDS, WORD_IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.options import OptionValue
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.engines.client import Answer, Client
from explorer.features.health.checks.catalogue import CHECKS, Fault
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import some
from explorer.features.health.checks.repairs import ProposedRepair
from explorer.features.health.checks.upgrade import ORDINARY, Difference, Upgrade, encodings_of
from explorer.formats.families import WITH_TYPE_IDS
from explorer.formats.pipeline import separates_pairs
from explorer.formats.styles import byte_level
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client

_GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
_SPLIT = {"type": "Split", "pattern": {"String": "_"}, "behavior": "Isolated", "invert": False}
_UNDERSCORES_APART = {"type": "Sequence", "pretokenizers": [_SPLIT, byte_level()]}
_ASK_THE_HUNT = "A hunt between `4.57-fast` and `5-fast` looks for the cause."


def _upgrade(checked: CheckedTokenizer) -> Upgrade:
    assert checked.upgrade, "these rules apply only where there is one"
    return checked.upgrade


def _evidence(difference: Difference, aspect: Aspect) -> str:
    given = difference.given
    subject = listed(quoted(part, 60) for part in given.parts)
    if given.kind != "text":
        subject = f"The {given.kind} {subject}"
    if given.max_length is not None:
        subject += f", with `max_length={given.max_length}`,"
    by_number = len({tuple(encoding.tokens) for encoding in encodings_of(difference)}) == 1
    in_4, in_5 = (_written(answer, aspect, by_number) for answer in (difference.in_4, difference.in_5))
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
        return some((piece.text for piece in answer.pieces), 24)
    return f"the {aspect.noun} {list(values)}"


def _with_settings(checked: CheckedTokenizer, **settings: OptionValue) -> Tokenizer:
    return rebuild(checked.source.with_options(**settings))


def _ids_repairs(checked: CheckedTokenizer) -> list[ProposedRepair]:
    if not checked.has_pipeline:
        return []
    description = "Write what the files state in a form that both releases follow"
    return [
        ProposedRepair(f"{description}.", lambda: as_stated(checked.tokenizer, keeps_class=True)),
        ProposedRepair(f"{description}, under the generic class.", lambda: as_stated(checked.tokenizer)),
    ]


def _who_departs(checked: CheckedTokenizer, difference: Difference) -> str:
    """Return a sentence that names the release whose ids are not those that the files state."""
    [stated] = client(as_stated(checked.tokenizer)).encode_each([difference.given], [IDS])
    answers = {"4.57": difference.in_4, "5": difference.in_5}
    departing = [name for name, answer in answers.items() if _ids_of(answer) != _ids_of(stated)]
    return f"Here {listed(departing)} {'departs' if len(departing) == 1 else 'depart'} from what the files state."


def _ids_of(answer: Answer) -> list[int] | None:
    return answer.ids if isinstance(answer, Encoding) else None


def _is_a_tie(difference: Difference) -> bool:
    """The same pieces in another order have the same Unigram score, so rounding chooses between them."""
    encodings = encodings_of(difference)
    return len(encodings) == 2 and sorted(encodings[0].ids) == sorted(encodings[1].ids)


@CHECKS.register(
    "ids-change-in-5",
    order=380,
    severity="warning",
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
def ids_change(checked: CheckedTokenizer) -> Fault | None:
    """transformers 4.57 and 5 give different ids."""
    upgrade = _upgrade(checked)
    if not (differences := upgrade.differences(IDS)):
        return None
    extent = "some inputs"
    if texts := upgrade.texts_with_other_ids:
        extent = f"{len(texts):,} of {upgrade.text_count:,} probes"
    message = f"transformers 4.57 and 5 give different ids for {extent}."
    others = [each for each in differences if checked.profile.model != "Unigram" or not _is_a_tie(each)]
    if not others:
        message += " They give the same pieces in another order, which has the same score."
        return Fault(message, _evidence(differences[0], IDS), severity="note")
    message += f" A model that was trained with one of them gets other input from the other. {_ASK_THE_HUNT}"
    return Fault(message, f"{_evidence(others[0], IDS)} {_who_departs(checked, others[0])}", _ids_repairs(checked))


@CHECKS.register(
    "type-ids-change-in-5",
    order=390,
    severity="warning",
    example=Example("bert", patches={"tokenizer_config.json": _GENERIC | {"model_input_names": None}}),
    needs_pipeline=False,
    compares_releases=True,
)
def type_ids_change(checked: CheckedTokenizer) -> Fault | None:
    """transformers 4.57 and 5 give different `token_type_ids`, or only one of them gives any."""
    upgrade = _upgrade(checked)
    if not (differences := upgrade.differences(TYPE_IDS)):
        return None
    shown = next((each for each in differences if each.given.pair), differences[0])
    evidence = _evidence(shown, TYPE_IDS)
    in_4, in_5 = (encoding.type_ids for encoding in encodings_of(shown))
    if in_4 is not None and in_5 is not None:
        return Fault(f"transformers 4.57 and 5 give different `token_type_ids`. {_ASK_THE_HUNT}", evidence)

    giver, other = ("5", "4.57") if in_4 is None else ("4.57", "5")
    message = f"transformers {giver} returns `token_type_ids`, and {other} does not."
    if not any(in_4 or in_5 or ()):
        return Fault(f"{message} They are all 0, as a model assumes without them.", evidence, severity="note")
    if in_4 is None or (checked.has_pipeline and not separates_pairs(checked.profile.stages["post_processor"])):
        return Fault(f"{message} That matters only to a model that reads them.", evidence, severity="note")
    make = partial(_with_settings, checked, model_input_names=list(WITH_TYPE_IDS))
    return Fault(
        f"{message} In 5, a model that reads them takes a pair for one text.",
        evidence,
        ProposedRepair("Set `model_input_names`, so that 5 returns them too.", make),
    )


@CHECKS.register(
    "decoding-changes-in-5",
    order=400,
    severity="note",
    example=Example("gpt2", patches={"tokenizer_config.json": {"clean_up_tokenization_spaces": True}}),
    needs_pipeline=False,
    compares_releases=True,
)
def decoding_changes(checked: CheckedTokenizer) -> Fault | None:
    """transformers 4.57 and 5 decode the same ids differently."""
    upgrade = _upgrade(checked)
    if not (differences := upgrade.differences(DECODED)):
        return None

    def decoding_as(source: Client, cleans_up: bool) -> Tokenizer | None:
        """The releases must not agree on a third way."""
        repaired = _with_settings(checked, clean_up_tokenization_spaces=cleans_up)
        return repaired if upgrade.is_kept(DECODED, source, repaired) else None

    repairs = []
    for source, value, outcome in ((upgrade.new, False, "4.57 decodes as 5"), (upgrade.old, True, "5 decodes as 4.57")):
        description = f"Set `clean_up_tokenization_spaces={value}`, so that {outcome} does now."
        repairs.append(ProposedRepair(description, partial(decoding_as, source, value), optional=True))
    return Fault(
        "transformers 4.57 and 5 decode the same ids differently.", _evidence(differences[0], DECODED), repairs
    )


@CHECKS.register(
    "offsets-change-in-5",
    order=410,
    severity="warning",
    example=Example("gpt2", patches={"tokenizer.json": {"pre_tokenizer": _UNDERSCORES_APART}}, has_fix=False),
    compares_releases=True,
)
def offsets_change(checked: CheckedTokenizer) -> Fault | None:
    """transformers 4.57 and 5 give different offsets or word ids for the same ids."""
    upgrade = _upgrade(checked)
    examples = {aspect: found[0] for aspect in (OFFSETS, WORD_IDS) if (found := upgrade.differences(aspect))}
    if not examples:
        return None
    is_common = any(each.given in ORDINARY for each in examples.values())
    return Fault(
        f"transformers 4.57 and 5 give different {listed(aspect.noun for aspect in examples)} for the same ids"
        f"{'' if is_common else ' of some unusual inputs'}. Labels that are aligned by them move. {_ASK_THE_HUNT}",
        " ".join(_evidence(difference, aspect) for aspect, difference in examples.items()),
        severity=None if is_common else "note",
    )
