"""Equal ids that decode to different texts."""

import re
import unicodedata
from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from explorer.core.aspects import DECODED
from explorer.core.edits import AddedToken
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.compare.causes.catalogue import CAUSES, SLOW, TOKENIZERS, Hypothesis
from explorer.features.compare.causes.changes import (
    NO_SPECIAL_TOKENS,
    do_not_add,
    leave_out,
    match_as_written,
    respell,
    set_decoding,
    set_stage,
)
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.formats.pipeline import steps
from explorer.formats.styles import replace_step
from explorer.tokenizer.value import client


@CAUSES.register(
    "decode-bytelevel-added-token",
    order=1010,
    affects=[DECODED],
    example=Example("roberta", [AddedToken("crème")], "crème", has_fix=False),
)
def bytelevel_added_token(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """The ByteLevel decoder reads an added token's accented letters as bytes."""
    for token, wrong in _find_misspelled(case):
        if case.spelling == "bytes" and not token["content"].isascii():
            yield Hypothesis(
                f"The byte-level decoder of {wrong.engine} reads the accented letters of {quoted(token['content'])} "
                f"as stand-ins for bytes, and corrupts them: {_at_the_difference(case)}.",
                experiments=[leave_out(token["content"]), do_not_add(token)],
            )


@CAUSES.register(
    "decode-normalized-spelling",
    order=1020,
    changed_in=["5.16.0-fast"],
    affects=[DECODED],
    example=Example("bert", [AddedToken("McDuff")], "ask McDuff", ["4.57-fast", "fast"]),
)
def normalized_spelling(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Some engines decode an added token as it was typed, others in its normalized form."""
    if case.spelling == "bytes":
        return
    for token, _ in _find_misspelled(case):
        content = token["content"]
        decomposed = unicodedata.normalize("NFKD", content.lower())
        unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
        changes = [respell(token, spelling) for spelling in dict.fromkeys([content.lower(), unaccented]) if spelling]
        changes.append(match_as_written(token))
        yield Hypothesis(
            f"{quoted(content)} is decoded as it was typed by some engines, and in its normalized form by "
            f"others: {_at_the_difference(case)}.",
            experiments=[*changes, do_not_add(token), leave_out(content)],
            fixes=changes,
        )


@CAUSES.register(
    "decode-slow-pads-added-token",
    order=1030,
    affects=[DECODED],
    applies_to=[SLOW],
    even_if_both=True,
    example=Example("roberta", [AddedToken("<k>")], "a <k>b"),
)
def slow_pads_added_token(case: Disagreement, slow: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Slow engines decode an added token with a space on each side, whether or not the text had one."""
    registered = [piece for piece in slow.pieces if piece.kind in ("added", "special", "unknown")]
    if not registered:
        return
    typed = [piece.raw for piece in registered if not piece.automatic] or [piece.raw for piece in registered]
    change = set_decoding("spaces_between_special_tokens", False)
    experiments = [change]
    only_spaces_differ = "".join(slow.decoded.split()) == "".join(other.decoded.split())
    if only_spaces_differ:
        experiments += [leave_out(*dict.fromkeys([*typed, *_unknown_letters(case, slow)])), NO_SPECIAL_TOKENS]
    yield Hypothesis(
        f"On decoding, {slow.engine} sets the spaces around {quoted(typed[0])} by a rule of its own, "
        f"not from the tokens: {_at_the_difference(case)}.",
        experiments,
        fixes=[change],
    )


@CAUSES.register(
    "decode-cleanup-default",
    order=1040,
    changed_in=["4.45.1-fast"],
    affects=[DECODED],
    example=Example("FacebookAI/roberta-base", text="I do n't know .", engines=["4.33-fast", "fast"]),
)
def cleanup_default(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Whether `decode` removes spaces before punctuation depends on the release and the class."""
    cleaner = min(case.pair, key=lambda encoding: encoding.decoded.count(" "))
    changes = [set_decoding("clean_up_tokenization_spaces", value) for value in (False, True)]
    yield Hypothesis(
        f"On decoding, {cleaner.engine} removes spaces before punctuation and in contractions by default: "
        f"{_at_the_difference(case)}.",
        experiments=changes,
        fixes=changes,
    )


@CAUSES.register(
    "decode-class-reads-suffix",
    order=1060,
    affects=[DECODED],
    applies_to=[TOKENIZERS],
    example=Example("clip", text="a fox", engines=["file", "fast"]),
)
def class_reads_suffix(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """CLIP's class turns the suffix `</w>` into a space, which the decoder in tokenizer.json does not."""
    suffix = case.stored.get("model", {}).get("end_of_word_suffix")
    if suffix and reader.decoded.count(suffix) > other.decoded.count(suffix):
        decoders = [*steps(case.stages_of(reader)["decoder"]), replace_step(suffix, " ")]
        label = f"a decoder that turns {quoted(suffix)} into a space"
        change = set_stage(label, "decoder", {"type": "Sequence", "decoders": decoders})
        yield Hypothesis(
            f"{other.implementation} turns {quoted(suffix)} into a space in its own code, and the decoder in "
            f"tokenizer.json has no such step: {_at_the_difference(case)}.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "decode-whisper-drops-timestamps",
    order=1070,
    changed_in=["4.34.0-fast"],
    affects=[DECODED],
    example=Example("openai/whisper-tiny", text="a<|1.00|>", engines=["file", "fast"], has_fix=False),
)
def whisper_drops_timestamps(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Whisper's class removes all that looks like a timestamp from the decoded text."""
    timestamps = list(dict.fromkeys(re.findall(r"<\|\d+\.\d+\|>", case.text)))
    for dropper, keeper in (case.pair, case.pair[::-1]):
        if timestamps and timestamps[0] in keeper.decoded and timestamps[0] not in dropper.decoded:
            yield Hypothesis(
                f"On decoding, {dropper.implementation} in {dropper.engine} removes {quoted(timestamps[0])}, as it "
                f"does every timestamp; {keeper.engine} keeps it.",
                experiments=[leave_out(*timestamps)],
            )


def _at_the_difference(case: Disagreement) -> str:
    """The words around the first difference, as in 'slow gives `a␣,␣b` and fast gives `a,␣b`'."""
    first, second = (encoding.decoded for encoding in case.pair)
    shared = Prefix.similarity(first, second)
    word_start = first[:shared].rstrip().rfind(" ") + 1
    before = first[max(word_start, shared - 15) : shared]
    parts = []
    for encoding in case.pair:
        next_words = re.match(r"\s*\S*(\s*\S+)?", encoding.decoded[shared:])
        assert next_words, "the pattern matches the empty text too"
        parts.append(f"{encoding.engine} gives {quoted(before + next_words[0])}")
    return " and ".join(parts)


def _find_misspelled(case: Disagreement) -> Iterator[tuple[Json, Encoding]]:
    """Yields each added token that is not decoded as it was written, with the first encoding where that happens."""
    for token in case.tokens:
        for encoding in case.pair:
            if encoding.decoded.count(token["content"]) < matches(encoding, token):
                yield token, encoding
                break


def _unknown_letters(case: Disagreement, encoding: Encoding) -> list[str]:
    """Returns the characters of the text that this engine makes its unknown token of."""
    unknown = {piece.id for piece in encoding.pieces if piece.kind == "unknown"}
    letters = sorted(set(case.text)) if unknown else []
    each = client(case.original, case.engine_of(encoding)).ids(letters, False)
    return [letter for letter, ids in zip(letters, each, strict=True) if unknown.intersection(ids or ())]
