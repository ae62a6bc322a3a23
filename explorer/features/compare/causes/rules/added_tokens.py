"""How engines find an added token in a text."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import permutations

from explorer.core.edits import AddedToken
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.engines.engine import Releases
from explorer.features.compare.causes.catalogue import CAUSES, NEW_SLOW, OLD, OLD_SLOW, SLOW, Hypothesis
from explorer.features.compare.causes.changes import (
    do_not_add,
    leave_out,
    match_as_written,
    set_flags,
    spaces_lost,
    substitute,
    together,
)
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.formats.pipeline import steps
from explorer.tokenizer.value import unedited

_MATCHES_INSIDE_WORDS = "The token then matches inside longer words too."


@CAUSES.register(
    "existing-word-added",
    order=170,
    changed_in=["4.34.0-fast"],
    applies_to=[OLD],
    example=Example("google-bert/bert-base-cased", [AddedToken("art")], "a quarter", ["4.33-fast", "fast"]),
)
def existing_word_added(case: Disagreement, old: Encoding, new: Encoding) -> Iterator[Hypothesis]:
    """Old releases ignore a request to add a piece that the vocabulary has; later ones cut it out of words."""
    for token in case.tokens:
        if case.was_added(token) and not token["special"] and token["id"] < unedited(case.original).vocab_size:
            change = do_not_add(token)
            yield Hypothesis(
                f"{quoted(token['content'])} was in the vocabulary already. {old.engine} ignores the request "
                f"to add it, while {new.engine} now cuts it out wherever it stands, even inside a word.",
                experiments=[change],
                fixes=[change],
            )


@CAUSES.register(
    "old-slow-ignores-single-word",
    order=180,
    changed_in=["4.34.0-slow"],
    applies_to=[OLD_SLOW],
    example=Example("gpt2", [AddedToken("qwop", single_word=True)], "the reqwopping game", ["4.33-slow", "fast"]),
)
def old_slow_ignores_single_word(case: Disagreement, old: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Old slow classes do not implement `single_word`, so the token matches inside longer words."""
    for token in case.tokens:
        in_a_word = any(re.search(r"\w", left + right) for left, right in case.neighbours(token))
        if token["single_word"] and in_a_word and matches(old, token) > matches(other, token):
            change = set_flags(token, _MATCHES_INSIDE_WORDS, single_word=False)
            yield Hypothesis(
                f"{old.engine} does not implement `single_word`, so it matches {quoted(token['content'])} "
                f"inside a longer word, which {other.engine} leaves whole.",
                experiments=[change, leave_out(token["content"])],
                fixes=[change],
            )


@CAUSES.register(
    "single-word-boundary",
    order=190,
    changed_in=["4.34.0-slow"],
    applies_to=[NEW_SLOW],
    example=Example("gpt2", [AddedToken("qwop", single_word=True)], "play (qwop) now"),
)
def single_word_boundary(case: Disagreement, slow: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """For `single_word`, slow classes take only a plain space as the edge of a word."""
    for token in case.tokens:
        if not token["single_word"]:
            continue
        name = quoted(token["content"])
        touching = [(left + right).replace(" ", "") for left, right in case.neighbours(token)]
        edges = [near for near in touching if near and not re.search(r"\w", near)]
        if edges:
            effect = f"so the {quoted(edges[0][0])} beside {name} blocks a match that {other.engine} makes"
        elif any(touching) and not case.is_from(other, OLD_SLOW):
            effect = f"and where it rejects {name} it still cuts the word there"
        else:
            continue
        change = set_flags(token, _MATCHES_INSIDE_WORDS, single_word=False)
        yield Hypothesis(
            f"For `single_word`, {slow.engine} takes only a plain space as the edge of a word, {effect}.",
            experiments=[change, leave_out(token["content"])],
            fixes=[change],
        )


@CAUSES.register(
    "slow-lowercases-before-match",
    order=200,
    applies_to=[SLOW],
    even_if_both=True,
    example=Example("bert", [AddedToken("zqx", normalized=False)], "the ZQX desk"),
)
def slow_lowercases_before_match(case: Disagreement, slow: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """A slow, uncased tokenizer lower-cases the text first, even for a token with `normalized=False`."""
    normalizers = steps(case.profile.stages["normalizer"])
    if not any(step.get("lowercase") or step["type"] == "Lowercase" for step in normalizers):
        return
    for token in case.tokens:
        content = token["content"]
        spellings = set(re.findall(re.escape(content), case.text, re.IGNORECASE))
        in_capitals = any(spelling != spelling.lower() for spelling in spellings)
        if in_capitals and not token["normalized"] and matches(slow, token) != matches(other, token):
            change = set_flags(token, "The token then matches in any letter case.", normalized=True)
            fewer, more = sorted(case.pair, key=partial(matches, token=token))
            yield Hypothesis(
                f"Slow tokenizers lower-case the text before they look for {quoted(content)}, though it has "
                f"`normalized=False`. So {more.engine} finds it here and {fewer.engine} does not.",
                experiments=[change, leave_out(*sorted(spellings))],
                fixes=[change],
            )


@CAUSES.register(
    "fast-matches-in-two-passes",
    order=220,
    applies_to=[SLOW],
    example=Example("gpt2", [AddedToken("<x>", special=True), AddedToken("q<x>z")], "q<x>z"),
)
def fast_matches_in_two_passes(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Fast engines cut out tokens with `normalized=False` first, even from inside a longer added token."""
    for inner, outer in permutations(case.tokens, 2):
        nested = inner["content"] in outer["content"] and outer["normalized"] and not inner["normalized"]
        if nested and matches(slow, outer) > matches(fast, outer):
            change = match_as_written(outer)
            yield Hypothesis(
                f"{fast.engine} cuts out {quoted(inner['content'])} first, since it has `normalized=False`, and "
                f"so never finds {quoted(outer['content'])} around it. {slow.engine} takes the longest match.",
                experiments=[change],
                fixes=[change],
            )


@CAUSES.register(
    "fast-normalizes-added-token",
    order=230,
    applies_to=[SLOW],
    example=Example("bert", [AddedToken("señorío")], "el senorio viejo"),
)
def fast_normalizes_added_token(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Fast engines normalize both the text and a `normalized` token before they match; slow ones do not."""
    if not (case.profile.stages["normalizer"] or case.stored_stages.get("normalizer")):
        return
    for token in case.tokens:
        if not token["normalized"]:
            continue
        change = match_as_written(token)
        experiments = [change]
        effect = "That changes the spaces around it."
        if matches(fast, token) != matches(slow, token):
            experiments += [do_not_add(token), leave_out(token["content"])]
            effect = f"So the first finds it {matches(fast, token)}× here, and the second {matches(slow, token)}×."
        yield Hypothesis(
            f"{fast.engine} runs the normalizer over the text and over {quoted(token['content'])} before "
            f"matching them; {slow.engine} matches first. {effect}",
            experiments,
            fixes=[change],
        )


@CAUSES.register(
    "slow-strips-separators",
    order=240,
    applies_to=[SLOW],
    example=Example("roberta", text="a\x1f<mask>", has_fix=False),
)
def slow_strips_separators(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """To `lstrip` and `rstrip` in Python, the separators U+001C to U+001F are whitespace; in Rust not."""
    separator = re.search(r"[\x1c-\x1f]", case.text)
    stripping = [token for token in case.tokens if token["lstrip"] or token["rstrip"]]
    if separator and stripping:
        yield Hypothesis(
            f"{slow.engine} takes {quoted(separator[0])} for whitespace and strips it beside "
            f"{quoted(stripping[0]['content'])}; {fast.engine} keeps it.",
            experiments=[leave_out(*"\x1c\x1d\x1e\x1f")],
        )


@CAUSES.register(
    "old-slow-always-strips",
    order=250,
    changed_in=["4.34.1-slow"],
    applies_to=[Releases("transformers", "<4.34.1", "slow")],
    example=Example("roberta", [AddedToken("<T>")], "a <T> b", ["4.33-slow", "fast"]),
)
def old_slow_always_strips(case: Disagreement, old: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Old slow classes delete the whitespace on both sides of an added token, whatever its flags say."""
    tokens = [token for token in case.tokens if matches(old, token) and _has_a_space_beside_it(case, token)]
    # One whose flags already say so, such as a <mask>, is not blamed beside the others.
    tokens = [token for token in tokens if not _flags_strip_those_spaces(case, token)] or tokens
    if not tokens:
        return
    contents = [token["content"] for token in tokens]
    shown = [quoted(content) for content in contents[:4]]
    if len(contents) > 4:
        shown.append(f"{len(contents) - 4} more")
    names = listed(shown)
    given = [case.flags_given(token) for token in tokens]
    ignored = [f"`{flag}=False`" for flag in ("lstrip", "rstrip") if any(flags.get(flag) is False for flags in given)]
    despite = f", ignoring {listed(ignored)}" if ignored else ""
    stripping = together(
        f"`lstrip=True, rstrip=True` on {names}",
        [set_flags(token, lstrip=True, rstrip=True) for token in tokens],
        spaces_lost(contents),
    )
    closed_up = substitute(f"no spaces beside {names}", rf"\s*({'|'.join(map(re.escape, contents))})\s*", r"\1")
    yield Hypothesis(
        f"{old.engine} deletes the whitespace on both sides of {names}{despite}; "
        f"{other.engine} strips only where a flag says so.",
        experiments=[stripping, closed_up],
        fixes=[stripping, closed_up],
    )


def _has_a_space_beside_it(case: Disagreement, token: Json) -> bool:
    return any(left.isspace() or right.isspace() for left, right in case.neighbours(token))


def _flags_strip_those_spaces(case: Disagreement, token: Json) -> bool:
    return all(
        (token["lstrip"] or not left.isspace()) and (token["rstrip"] or not right.isspace())
        for left, right in case.neighbours(token)
    )
