"""Load options that only some engines act on, or that they read differently."""

from collections.abc import Iterator
from dataclasses import replace

from explorer.core.edits import AddedToken, LoadOption
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.engines.engine import Releases
from explorer.features.compare.causes.catalogue import CAUSES, SLOW, Hypothesis
from explorer.features.compare.causes.changes import leave_out, set_option
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.formats.pipeline import prefix_space

_IGNORE_SPLITTING = (Releases("transformers", "<4.42", "fast"), Releases("transformers", "<4.32", "slow"))
_SPLIT_SPECIAL = LoadOption("split_special_tokens", True)
_PREFIX_SPACE = LoadOption("add_prefix_space", True)


@CAUSES.register(
    "split-special-splits-all-added",
    order=100,
    changed_in=["4.32.0-slow"],
    example=Example("roberta", [_SPLIT_SPECIAL, AddedToken("<w>")], "a <w> b"),
)
def splits_all_added(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """With `split_special_tokens`, slow engines stop matching ordinary added tokens too."""
    for token in _tokens_to_split(case):
        splitter, matcher = _by_matches(case, token)
        if not token["special"] and matches(first, token) != matches(second, token):
            yield _split_special_hypothesis(
                case,
                f"With `split_special_tokens=True`, {splitter.engine} stops matching every added token, even "
                f"{quoted(token['content'])}, which is not special. {matcher.engine} still matches it.",
                token,
            )


@CAUSES.register(
    "split-special-unigram-rematches",
    order=110,
    changed_in=["4.32.0-slow", "4.42.0-fast"],
    example=Example("FacebookAI/xlm-roberta-base", [_SPLIT_SPECIAL], "a <s> b"),
)
def unigram_rematches(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """A fast Unigram model holds special tokens as ordinary pieces, so it finds them despite the option."""
    if case.profile.model != "Unigram":
        return
    one_ignores_it = case.is_from(first, *_IGNORE_SPLITTING) != case.is_from(second, *_IGNORE_SPLITTING)
    for token in _tokens_to_split(case):
        splitter, matcher = _by_matches(case, token)
        if token["special"] and (one_ignores_it or matches(first, token) != matches(second, token)):
            how = (
                "ignores the option"
                if case.is_from(matcher, *_IGNORE_SPLITTING)
                else "holds it as an ordinary Unigram piece too"
            )
            yield _split_special_hypothesis(
                case,
                f"`split_special_tokens=True` should spell {quoted(token['content'])} out, but {matcher.engine} "
                f"{how}, and so still gives its id, unlike {splitter.engine}.",
                token,
            )


@CAUSES.register(
    "split-special-ignored-by-old-fast",
    order=120,
    changed_in=["4.42.0-fast"],
    applies_to=_IGNORE_SPLITTING,
    example=Example("roberta", [_SPLIT_SPECIAL], "a </s> b", ["4.33-fast", "fast"]),
)
def split_special_ignored(case: Disagreement, old: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Old classes ignore `split_special_tokens`."""
    if case.profile.model == "Unigram":
        return
    for token in _tokens_to_split(case):
        if token["special"] and matches(old, token) >= matches(other, token):
            yield _split_special_hypothesis(
                case,
                f"{old.engine} ignores `split_special_tokens=True` and still matches {quoted(token['content'])}; "
                f"{other.engine} spells it out.",
                token,
            )


def _tokens_to_split(case: Disagreement) -> list[Json]:
    if not case.setting("split_special_tokens"):
        return []
    return [token for token in case.tokens if token["content"].lower() in case.text.lower()]


def _by_matches(case: Disagreement, token: Json) -> list[Encoding]:
    """Sorts the one that matches the token less often first, and in a tie one that ignores the option last."""
    return sorted(
        case.pair, key=lambda encoding: (matches(encoding, token), case.is_from(encoding, *_IGNORE_SPLITTING))
    )


def _split_special_hypothesis(case: Disagreement, explanation: str, token: Json) -> Hypothesis:
    matched_again = tuple(each["content"] for each in case.profile.added if each["content"].strip())
    switched_off = replace(set_option("split_special_tokens", False), tokens=matched_again)
    return Hypothesis(explanation, experiments=[switched_off, leave_out(token["content"])], fixes=[switched_off])


@CAUSES.register(
    "prefix-space-leading-whitespace",
    order=130,
    applies_to=[SLOW],
    example=Example("roberta", [_PREFIX_SPACE], "\nnew line"),
)
def prefix_space_leading_whitespace(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """With `add_prefix_space`, engines disagree on a text that is empty or starts with whitespace."""
    if not _has_byte_level_prefix(case):
        return
    texts = [text for text in case.texts if not text[:1].strip()]
    if texts and _leading_whitespace(slow) != _leading_whitespace(fast):
        skipper, adder = sorted(case.pair, key=_leading_whitespace)
        start = f"starts with {quoted(texts[0][0])}" if texts[0] else "is empty"
        change = set_option("add_prefix_space", False)
        yield Hypothesis(
            f"The text {start}. With `add_prefix_space=True`, {adder.engine} puts a space before it "
            f"all the same, and {skipper.engine} does not.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "prefix-space-per-segment",
    order=140,
    applies_to=[SLOW],
    example=Example("roberta", [_PREFIX_SPACE], "one</s>two"),
)
def prefix_space_per_segment(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """With `add_prefix_space`, slow engines prefix the whole text, fast ones each stretch between tokens."""
    if not _has_byte_level_prefix(case):
        return
    for token in case.tokens:
        following = [right for _, right in case.neighbours(token) if right]
        no_space_follows = any(right != " " or token["rstrip"] for right in following)
        if no_space_follows or any(text.startswith(token["content"]) for text in case.texts):
            change = set_option("add_prefix_space", False)
            yield Hypothesis(
                f"With `add_prefix_space=True`, {slow.engine} puts one space before the whole text, even "
                f"ahead of a token such as {quoted(token['content'])}. {fast.engine} puts one before each "
                "stretch of text between such tokens.",
                experiments=[change, leave_out(*(each["content"] for each in case.tokens))],
                fixes=[change],
            )
            return


def _has_byte_level_prefix(case: Disagreement) -> bool:
    return case.spelling == "bytes" and bool(case.setting("add_prefix_space"))


def _leading_whitespace(encoding: Encoding) -> int:
    texts = (b"".join(encoding.pieces[at].data for at in span) for span in encoding.spans)
    return sum(len(text) - len(text.lstrip()) for text in texts)


@CAUSES.register(
    "prefix-space-overwritten",
    order=145,
    changed_in=["4.48.0-fast"],
    applies_to=[Releases("transformers", "<5", "fast")],
    even_if_both=True,
    example=Example(
        "gpt2",
        text="the ferry",
        engines=["4.57-fast", "file"],
        patches={
            "tokenizer.json": {"pre_tokenizer": {"add_prefix_space": True}},
            "tokenizer_config.json": {"add_prefix_space": None, "tokenizer_class": "PreTrainedTokenizerFast"},
        },
    ),
)
def prefix_space_overwritten(case: Disagreement, new: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """The default of `add_prefix_space` replaces the value in tokenizer.json, in the generic class from 4.48 on."""
    stored = prefix_space(case.stored_stages)
    if prefix_space(case.stages_of(new)) == stored and case.is_from(other, Releases("transformers", "<5", "fast")):
        new = other
    if stored is not None and "add_prefix_space" not in case.options and prefix_space(case.stages_of(new)) != stored:
        change = replace(set_option("add_prefix_space", stored), cost="")
        yield Hypothesis(
            f"tokenizer.json has `add_prefix_space={stored}`, and tokenizer_config.json does not. {new.engine} "
            f"overwrites the first with the second, so it puts {'no' if stored else 'a'} space before the text.",
            experiments=[change],
            fixes=[change],
        )
