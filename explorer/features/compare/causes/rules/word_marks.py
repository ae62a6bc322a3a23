"""Where engines put `▁`, the mark with which SentencePiece starts a word."""

import re
from collections.abc import Iterator
from functools import partial

import regex

from explorer.core.edits import LoadOption
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.engines.engine import Releases
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    SENTENCEPIECE,
    SLOW,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    set_option,
    set_stage,
    substitute,
    together,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.features.compare.causes.trials import ExperimentOutcome
from explorer.formats import styles
from explorer.formats.pipeline import step_types, steps

_NO_SPLITTING = {"type": "Sequence", "pretokenizers": []}  # tokenizers 0.13 cannot set a stage to None


@CAUSES.register(
    "sentencepiece-prefix-space-off",
    order=150,
    changed_in=["4.48.0-fast", "5.0.0-fast"],
    example=Example("google-t5/t5-small", [LoadOption("add_prefix_space", False)], "window", ["4.57-fast", "fast"]),
)
def sentencepiece_prefix_space_off(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """On a SentencePiece tokenizer, only some engines act on `add_prefix_space=False`."""
    if case.spelling == "metaspace" and case.setting("add_prefix_space") is False:
        dropper, keeper = sorted(case.pair, key=_marks)
        first_word = next(iter(case.text.split()), "")
        changes = [set_option("add_prefix_space", None), set_option("add_prefix_space", True)]
        yield Hypothesis(
            f"{dropper.engine} acts on `add_prefix_space=False` and drops the word-start mark `▁` before "
            f"{quoted(first_word)}; {keeper.engine} keeps it.",
            experiments=changes,
            fixes=changes,
        )


@CAUSES.register(
    "legacy-false-slow-only",
    order=160,
    changed_in=["4.31.0-slow"],
    example=Example("google-t5/t5-small", [LoadOption("legacy", False)], "Hi</s>there"),
)
def legacy_false(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """`legacy=False` stops only some engines from starting a new word after an added token."""
    if case.setting("legacy") is False:
        change = set_option("legacy", True)
        yield Hypothesis(partial(_legacy_effect, case, "`legacy=False`"), experiments=[change], fixes=[change])


@CAUSES.register(
    "legacy-default-changed",
    order=162,
    changed_in=["5.0.0-fast"],
    applies_to=[Releases("transformers", ">=5")],
    example=Example("llama-sentencepiece", text="<s>the"),
)
def legacy_default_changed(case: Disagreement, new: Encoding, old: Encoding) -> Iterator[Hypothesis]:
    """Where `legacy` is not set, Llama's class takes it as True in transformers 4 and as False in 5."""
    if case.setting("legacy") is None and _metaspace(case, new).get("prepend_scheme") == "first":
        change = set_option("legacy", True)
        subject = f"`legacy` is not set, and {new.engine} takes it as False. That"
        yield Hypothesis(partial(_legacy_effect, case, subject), experiments=[change], fixes=[change])


def _legacy_effect(case: Disagreement, subject: str, outcome: ExperimentOutcome) -> str:
    place = f"after {quoted(case.tokens[0]['content'])}" if case.tokens else "at the start of the text"
    if not outcome.unmoved:
        return f"{subject} moves the word-start mark `▁` {place} in both engines, but not in the same way."
    reader, other = outcome.moved[0], outcome.unmoved[0]
    with_legacy = next(new for old, new in zip(outcome.before, outcome.after, strict=True) if old is reader)
    effect = "leave out" if _marks(reader) < _marks(with_legacy) else "put"
    return (
        f"{subject} makes {reader.engine} {effect} the word-start mark `▁` {place}. "
        f"{other.engine} gives the same ids with `legacy=True`."
    )


@CAUSES.register(
    "metaspace-reuses-leading-space",
    order=164,
    changed_in=["5.0.0-fast"],
    example=Example("llama-sentencepiece", text=" the"),
)
def metaspace_reuses_leading_space(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Metaspace puts no `▁` before a text that starts with a space, where SentencePiece always puts one."""
    if case.spelling != "metaspace" or _marks(first) == _marks(second):
        return
    reuser, adder = sorted(case.pair, key=_marks)
    if not _metaspace(case, reuser) or _metaspace(case, adder):
        return
    if "WhitespaceSplit" in step_types(case.stages_of(reuser)["pre_tokenizer"]):
        return
    starts = "".join(f"|{re.escape(token['content'])}" for token in case.tokens)
    leading = rf"(?<=\A{starts})[ ▁]+"
    if found := regex.search(leading, case.text) or regex.search(leading, case.texts[-1]):
        place = "starts the text" if found.start() == 0 else "follows an added token"
        always = together(
            "a normalizer that always puts `▁` first, in place of Metaspace",
            [set_stage("", "normalizer", styles.MARK_SPACES), set_stage("", "pre_tokenizer", _NO_SPLITTING)],
        )
        yield Hypothesis(
            f"{adder.engine} puts the word-start mark `▁` before the {quoted(found[0])} that {place}. "
            f"The Metaspace step of {reuser.engine} puts none where there is one already, so it has one fewer.",
            experiments=[substitute("leaving those spaces out", leading, ""), always],
            fixes=[always],
        )


def _marks(encoding: Encoding) -> int:
    return "".join(encoding.tokens).count("▁")


def _metaspace(case: Disagreement, encoding: Encoding) -> Json:
    """That step of the engine's pre-tokenizer; empty if it has none."""
    splitters = steps(case.stages_of(encoding).get("pre_tokenizer"))
    return next((step for step in splitters if step["type"] == "Metaspace"), {})


@CAUSES.register(
    "metaspace-keeps-dangling-space",
    order=210,
    changed_in=["5.0.0-fast"],
    example=Example("google/flan-t5-small", text="Say it  ", engines=["4.57-fast", "fast"]),
)
def metaspace_keeps_dangling_space(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Without a WhitespaceSplit step, whitespace that no word follows becomes a lone `▁`."""
    dropper, keeper = sorted(case.pair, key=lambda encoding: encoding.tokens.count("▁"))
    if case.spelling != "metaspace" or case.is_from(keeper, SLOW, SENTENCEPIECE):
        return
    stages = case.stages_of(keeper)
    if "WhitespaceSplit" in step_types(stages.get("pre_tokenizer")):
        return
    if step_types(stages.get("normalizer"))[:1] == ["Prepend"]:
        return  # it keeps all whitespace by design, and the other engine loses it for another reason
    tokens = "".join(f"|{re.escape(token['content'])}" for token in case.tokens)
    dangling = rf"[\s\p{{C}}▁]+(?=\Z{tokens})"
    if keeper.tokens.count("▁") > dropper.tokens.count("▁") and (found := regex.search(dangling, case.text)):
        place = "at the end" if found.end() == len(case.text) else "before an added token"
        change = substitute("stripping whitespace that no word follows", dangling, "")
        if not case.is_unmoved(dropper, change):
            return  # it does not drop that whitespace, and only spells it otherwise
        split_first = {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, *steps(stages.get("pre_tokenizer"))],
        }
        yield Hypothesis(
            f"The pipeline of {keeper.engine} has no WhitespaceSplit step, so the {quoted(found[0])} {place} "
            f"becomes a lone `▁`. {dropper.engine} drops it.",
            experiments=[change],
            fixes=[set_stage("a WhitespaceSplit step in the fast pipeline", "pre_tokenizer", split_first), change],
        )
