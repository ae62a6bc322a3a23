"""Equal ids that decode to different texts."""

import re
import unicodedata
from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from explorer.core.encodings import Encoding, Json
from explorer.core.wording import quoted
from explorer.features.compare.causes.scene import Scene, Suspicion, matches
from explorer.features.compare.causes.trials import (
    NO_SPECIAL_TOKENS,
    do_not_add,
    leave_out,
    respell,
    set_decoding,
    set_flags,
    set_stage,
)


def _at_the_difference(scene: Scene) -> str:
    """The words round the first difference: 'slow gives `a␣,␣b` and fast gives `a,␣b`'"""
    first, second = (encoding.decoded for encoding in scene.pair)
    shared = Prefix.similarity(first, second)
    start = max(first[:shared].rstrip().rfind(" ") + 1, shared - 15)
    excerpts = (re.match(r"\s*\S*(\s*\S+)?", e.decoded[shared:]) for e in scene.pair)
    return " and ".join(
        f"{encoding.engine} gives {quoted(first[start:shared] + (excerpt[0] if excerpt else ''))}"
        for encoding, excerpt in zip(scene.pair, excerpts, strict=True)
    )


def _misspelled(scene: Scene) -> Iterator[tuple[Json, list[str]]]:
    """Each added token that an engine does not decode as it was written, with those engines."""
    for token in scene.tokens:
        wrong = [e.engine for e in scene.pair if e.decoded.count(token["content"]) < matches(e, token)]
        if wrong:
            yield token, wrong


def decode_bytelevel_added_token(scene: Scene) -> Iterator[Suspicion]:
    """The ByteLevel decoder reads an added token's accented letters as stand-ins for bytes."""
    for token, wrong in _misspelled(scene):
        if scene.spelling == "bytes" and not token["content"].isascii():
            yield Suspicion(
                f"The byte-level decoder of {wrong[0]} reads the accented letters of {quoted(token['content'])} "
                f"as stand-ins for bytes, and corrupts them: {_at_the_difference(scene)}.",
                [leave_out(token["content"]), do_not_add(token)],
            )


def decode_normalized_spelling(scene: Scene) -> Iterator[Suspicion]:
    """Some engines decode an added token as it was typed, others in its normalized form."""
    for token, _ in _misspelled(scene):
        if scene.spelling != "bytes":
            content = token["content"]
            bare = "".join(c for c in unicodedata.normalize("NFKD", content.lower()) if not unicodedata.combining(c))
            changes = [respell(token, spelling) for spelling in dict.fromkeys([content.lower(), bare]) if spelling]
            changes.append(set_flags(token, "The token then matches only as it is written.", normalized=False))
            yield Suspicion(
                f"{quoted(content)} is decoded as it was typed by some engines, and in its normalized form by "
                f"others: {_at_the_difference(scene)}.",
                [*changes, do_not_add(token), leave_out(content)],
                changes,
            )


def _unseen(scene: Scene, encoding: Encoding) -> list[str]:
    """The characters of the text that this engine makes its unknown token of."""
    unknown = {piece.id for piece in encoding.pieces if piece.kind == "unknown"}
    letters = sorted(set(scene.text)) if unknown else []
    each = scene.original.ids(letters, encoding.engine, False)
    return [letter for letter, ids in zip(letters, each, strict=True) if unknown.intersection(ids or ())]


def decode_slow_pads_added_token(scene: Scene) -> Iterator[Suspicion]:
    """Slow engines decode an added token with a space on each side, whether or not the text had one."""
    for slow in (encoding for encoding in scene.pair if encoding.engine.endswith("slow")):
        registered = [piece for piece in slow.pieces if piece.kind in ("added", "special", "unknown")]
        if typed := [piece.raw for piece in registered if not piece.automatic] or [p.raw for p in registered]:
            change = set_decoding("spaces_between_special_tokens", False)
            only_spaces = len({"".join(encoding.decoded.split()) for encoding in scene.pair}) == 1
            yield Suspicion(
                f"On decoding, {slow.engine} sets the spaces round {quoted(typed[0])} by a rule of its own, "
                f"not from the tokens: {_at_the_difference(scene)}.",
                [
                    change,
                    *(
                        [leave_out(*dict.fromkeys([*typed, *_unseen(scene, slow)])), NO_SPECIAL_TOKENS]
                        if only_spaces
                        else []
                    ),
                ],
                [change],
            )
            return


def decode_cleanup_default(scene: Scene) -> Iterator[Suspicion]:
    """Whether `decode` removes spaces before punctuation depends on the release and the class."""
    cleaner = min(scene.pair, key=lambda encoding: encoding.decoded.count(" "))
    changes = [set_decoding("clean_up_tokenization_spaces", value) for value in (False, True)]
    yield Suspicion(
        f"On decoding, {cleaner.engine} removes spaces before punctuation and in contractions by default: "
        f"{_at_the_difference(scene)}.",
        changes,
        changes,
    )


def decode_file_decoder_dropped(scene: Scene) -> Iterator[Suspicion]:
    """transformers 5 uses its class's decoder, not the one in tokenizer.json."""
    built = scene.profile.stages["decoder"]
    if scene.stored_stages and scene.stored_stages["decoder"] != built:
        change = set_stage("the class's decoder in every engine", "decoder", built)
        yield Suspicion(
            f"The decoder in tokenizer.json is not the one built into {scene.profile.class_name}: "
            f"{_at_the_difference(scene)}.",
            [change],
            [change],
        )
