"""The special tokens that engines put around a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.core.edits import LoadOption
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import keywords, listed, quoted
from explorer.engines.engine import Releases
from explorer.features.compare.causes.catalogue import CAUSES, SLOW, Hypothesis
from explorer.features.compare.causes.changes import (
    NO_SPECIAL_TOKENS,
    Change,
    set_option,
    set_stage,
    substitute,
    together,
)
from explorer.features.compare.causes.disagreement import Disagreement, surrounding_ids
from explorer.formats.pipeline import single_template, template

_FAST_5 = Releases("transformers", ">=5")
_END_OPTIONS = ("add_bos_token", "add_eos_token")


@CAUSES.register(
    "config-bos-ignored-by-5",
    order=58,
    changed_in=["5.0.0-fast"],
    applies_to=[_FAST_5],
    example=Example("deepseek", text="Hello", engines=["4.57-fast", "fast"]),
)
def config_ends_ignored(case: Disagreement, new: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Beside a tokenizer.json, transformers 5 ignores `add_bos_token` and `add_eos_token` in tokenizer_config.json."""
    stated = {name: case.setting(name) for name in _END_OPTIONS if case.setting(name) is not None}
    ignored = {
        name: stated[name]
        for name, in_5, in_other in zip(_END_OPTIONS, new.automatic, other.automatic, strict=True)
        if name in stated and name not in case.options and bool(in_5) != stated[name] == bool(in_other)
    }
    if ignored and case.stored:
        # Given only one of the two, 5 takes the other as False.
        change = together(f"loading with `{keywords(stated)}`", [set_option(*each) for each in stated.items()])
        yield Hypothesis(
            f"tokenizer_config.json says `{keywords(ignored)}`, and {other.engine} follows it. {new.engine} departs "
            f"from the files: it ignores that beside a tokenizer.json, and adds {_automatic_tokens(new)}.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "add-bos-ignored-by-old-fast",
    order=60,
    changed_in=["5.0.0-fast"],
    example=Example("gpt2", [LoadOption("add_bos_token", True)], "Hello", ["4.57-fast", "fast"]),
)
def add_bos_ignored(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Most fast classes of 4.x silently ignore `add_bos_token`."""
    if found := _ignored_by_one(case, "bos_token", first.automatic[0] - second.automatic[0]):
        yield Hypothesis(
            f"{found.ignores} silently ignores `add_bos_token`, while {found.obeys} acts on it, so only one of them "
            f"starts with {found.token}.",
            experiments=[*found.changes, NO_SPECIAL_TOKENS],
            fixes=found.fixes,
        )


@CAUSES.register(
    "add-eos-new-in-5",
    order=70,
    changed_in=["5.0.0-fast"],
    example=Example("gpt2", [LoadOption("add_eos_token", True)], "Hello"),
)
def add_eos_ignored(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """transformers 5 acts on `add_eos_token` for classes that ignored it in 4.x."""
    if found := _ignored_by_one(case, "eos_token", first.automatic[1] - second.automatic[1]):
        yield Hypothesis(
            f"{found.obeys} acts on `add_eos_token`, which {found.ignores} ignores for this class, so only one of "
            f"them ends with {found.token}.",
            experiments=[*found.changes, NO_SPECIAL_TOKENS],
            fixes=found.fixes,
        )


class _IgnoredOption(NamedTuple):
    token: str
    obeys: str
    ignores: str
    changes: list[Change]
    fixes: list[Change]


def _ignored_by_one(case: Disagreement, role: str, first_has_more: int) -> _IgnoredOption | None:
    """`first_has_more` is how many more tokens the first engine puts at that end of the text."""
    option = f"add_{role}"
    wanted = case.setting(option)
    if wanted is None or first_has_more == 0:
        return None
    obeys, ignores = case.pair if (first_has_more > 0) == bool(wanted) else reversed(case.pair)
    if option not in case.options and case.is_from(ignores, _FAST_5):
        return None  # it ignores only the config's, which is another cause
    token = quoted(case.profile.roles.get(role, role.removesuffix("_token").upper()))
    changes = [set_option(option, not wanted), set_option(option, None)]
    obeyed = set_stage(
        f"a post-processor that does as `{option}={wanted}` says", "post_processor", _template(case, obeys)
    )
    return _IgnoredOption(token, obeys.engine, ignores.engine, changes, [obeyed, *changes])


@CAUSES.register(
    "t5-eos-deduplicated",
    order=80,
    applies_to=[SLOW],
    example=Example("google-t5/t5-small", text="Is it? </s>"),
)
def eos_deduplicated(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Slow T5 adds no end token to a text that ends with one; the fast template always does."""
    eos = case.profile.roles.get("eos_token")
    if not (eos and case.trial.input.add_special_tokens and slow.tokens[-1:] == [eos]):
        return
    if not any(text.rstrip().endswith(eos) for text in slow.texts):
        return
    if slow.tokens.count(eos) < case.text.count(eos) + len(slow.texts):
        label, token, end = f"leaving the last {quoted(eos)} out of the text", rf"\s*{re.escape(eos)}", r"[\s\p{C}]*\Z"
        # Where several end the text, the engines keep all but one, so a fix must not take those.
        only_one = substitute(label, rf"(?<!{token}\s*){token}{end}", "")
        token_alone = substitute(label, rf"(?<!{token}\s*){re.escape(eos)}\Z", "")
        yield Hypothesis(
            f"The text ends with {quoted(eos)}, so {slow.engine} adds no second one; {fast.engine} always does.",
            experiments=[substitute(label, rf"(?:{token})+{end}", ""), NO_SPECIAL_TOKENS],
            fixes=[only_one, token_alone, NO_SPECIAL_TOKENS],
        )


@CAUSES.register(
    "stale-post-processor",
    order=90,
    changed_in=["5.0.0-fast"],
    example=Example("roberta", [LoadOption("sep_token", "<end>")], "Hello", ["4.57-fast", "fast"]),
)
def stale_post_processor(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """A fast engine keeps the template in tokenizer.json, though the roles or options ask for another."""
    if surrounding_ids(first) == surrounding_ids(second):
        return
    if first.automatic != second.automatic and case.setting("add_bos_token") and case.setting("add_eos_token"):
        return  # a new template would remove both of those options' own causes in one step
    stored = _template_ids(case.stored_stages.get("post_processor"))
    for stale, fresh in ((first, second), (second, first)):
        before, after = surrounding_ids(stale)
        if before + after == stored and not case.is_from(stale, SLOW):
            change = set_stage("a post-processor with the current tokens", "post_processor", _template(case, fresh))
            yield Hypothesis(
                f"{stale.engine} follows tokenizer.json and adds {_automatic_tokens(stale)}; "
                f"{fresh.engine} follows the current settings and adds {_automatic_tokens(fresh)}.",
                experiments=[change],
                fixes=[change],
            )


def _template_ids(post_processor: Json | None) -> list[int]:
    return [token_id for _, ids in single_template(post_processor) for token_id in ids]


def _automatic_tokens(encoding: Encoding) -> str:
    return listed(f"{quoted(piece.raw)} ({piece.id})" for piece in encoding.pieces if piece.automatic) or "nothing"


def _template(case: Disagreement, wanted: Encoding) -> Json | None:
    """Returns one that adds what `wanted` has: transformers 5's own if that does, as it knows about pairs."""
    automatic = [piece for piece in wanted.pieces if piece.automatic]
    built = case.profile.stages["post_processor"]
    if _template_ids(built) == [piece.id for piece in automatic]:
        return built
    names = [piece.raw for piece in automatic]
    count_before, _ = wanted.automatic
    before, after = names[:count_before], names[count_before:]
    ids = {piece.raw: piece.id for piece in automatic}
    return template([*before, "$A", *after], [*before, "$A", *after, "$B", *after], ids)
