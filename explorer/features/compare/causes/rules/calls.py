"""Pairs, lists of words and truncation."""

from collections.abc import Iterator
from dataclasses import replace

from explorer.core.aspects import IDS, TYPE_IDS
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.core.wording import counted, quoted
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    SLOW,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    of_input,
    set_option,
    set_stage,
    substitute,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.formats.pipeline import template

_SEPARATED = template(["$A"], ["$A", "!", "$B"], {"!": 0})
_NO_TRUNCATION = of_input("no `max_length`", lambda given: replace(given, max_length=None))
_JOINED = of_input(
    "joining the words into one text",
    Input.join_words,
    "The word ids then count the words that the tokenizer finds, and not yours.",
)


@CAUSES.register(
    "pair-truncation-odd-token",
    order=2,
    applies_to=[SLOW],
    example=Example("bert", text="a b c", call={"pair": "a b c", "max_length": 6}),
)
def pair_truncation_odd_token(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Where both texts of a pair are cut and the room is odd, slow and fast give the last place to different texts."""
    longest = case.trial.input.max_length
    ours, theirs = ([len(span) for span in encoding.spans] for encoding in (slow, fast))
    if longest is None or len(ours) != 2 or ours != theirs[::-1] or abs(ours[0] - ours[1]) != 1:
        return
    change = of_input(
        f"`max_length={longest - 1}`",
        lambda given: replace(given, max_length=longest - 1) if given.max_length == longest else given,
        "Both texts then get the same room, and one token more is cut.",
    )
    yield Hypothesis(
        f"`max_length={longest}` leaves room for {counted(sum(ours), 'token')} of the two texts, which cannot be "
        f"halved. {slow.engine} keeps {ours[0]} of the first text and {ours[1]} of the second; {fast.engine} keeps "
        f"{theirs[0]} and {theirs[1]}.",
        experiments=[change, _NO_TRUNCATION],
        fixes=[change],
    )


@CAUSES.register(
    "truncation-side-not-read",
    order=4,
    example=Example(
        "bert",
        text="a b c d",
        engines=["file", "fast"],
        patches={"tokenizer_config.json": {"truncation_side": "left"}},
        call={"max_length": 4},
    ),
)
def truncation_side_not_read(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Only transformers reads `truncation_side`, so the engines cut different ends of the text."""
    if case.trial.input.max_length is not None and first.truncation_side != second.truncation_side:
        change = set_option("truncation_side", "right")
        yield Hypothesis(
            f"{first.engine} cuts the text on the {first.truncation_side}, and {second.engine} on the "
            f"{second.truncation_side}: only one of them reads `truncation_side`.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "truncation-without-room",
    order=6,
    example=Example("bert", text="a b c", call={"max_length": 2}, has_fix=False),
)
def truncation_without_room(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Where `max_length` leaves no room for a text beside the special tokens, some engines do not keep to it."""
    longest = case.trial.input.max_length
    shorter, longer = sorted(case.pair, key=lambda encoding: len(encoding.ids))
    if longest is not None and len(longer.ids) > longest and len(shorter.ids) < len(longer.ids):
        special = len(longer.ids) - sum(map(len, longer.spans))
        if longest < special + len(longer.spans):
            yield Hypothesis(
                f"`max_length={longest}` leaves no room for text beside {counted(special, 'special token')}. "
                f"{longer.engine} then gives {len(longer.ids)} ids all the same, and {shorter.engine} "
                f"{len(shorter.ids)}.",
                experiments=[_NO_TRUNCATION],
            )


@CAUSES.register(
    "slow-spaces-each-word",
    order=8,
    applies_to=[SLOW],
    example=Example("roberta", call={"words": ("the", "ferry")}),
)
def slow_spaces_each_word(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Some slow classes put a space before each word of a list, where the others need `add_prefix_space` for that."""
    if case.trial.input.words is None or case.setting("add_prefix_space"):
        return
    if case.spelling == "bytes":
        change = set_option("add_prefix_space", True)
        if case.is_unmoved(slow, change):
            yield Hypothesis(
                f"{slow.engine} puts a space before each word of a list. {fast.engine} does so only with "
                "`add_prefix_space=True`, so its words run together.",
                experiments=[change],
                fixes=[change, _JOINED],
            )
    elif not case.profile.has_pipeline and len(slow.ids) >= len(fast.ids):
        spaced = substitute("a space before each word", r"\A", " ")
        yield Hypothesis(
            f"{slow.engine} puts a space before each word of a list; in {fast.engine} the words run together.",
            experiments=[spaced, _JOINED],
            fixes=[_JOINED],
        )


@CAUSES.register(
    "slow-builds-pairs-itself",
    order=85,
    applies_to=[SLOW],
    affects=[IDS, TYPE_IDS],
    example=Example("gpt2", text="a", patches={"tokenizer.json": {"post_processor": _SEPARATED}}, call={"pair": "b"}),
)
def slow_builds_pairs_itself(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """A slow class has its own code for the special tokens and type ids of a pair, and never reads the template."""
    if slow.pair is None or not all(slow.spans) or not all(fast.spans) or not case.stages_of(fast):
        return
    if any(piece.automatic and piece.kind == "plain" for piece in slow.pieces):
        return  # its mask of special tokens is wrong, as T5's is for a text that ends with `</s>`
    with_types = slow.type_ids is not None and fast.type_ids is not None
    if any(len(each.type_ids or each.ids) != len(each.ids) for each in case.pair):
        return
    ours, theirs = _layout(slow, with_types), _layout(fast, with_types)
    if ours == theirs:
        return
    single = case.runner.run(replace(case.trial, input=Input("a")), [case.engine_of(slow)])
    if not single:
        return
    ids = {piece.raw: piece.id for encoding in (slow, *single) for piece in encoding.pieces if piece.automatic}
    stage = template([name for name, _ in _layout(single[0], False)], [name for name, _ in ours], ids)
    for piece, (_, type_id) in zip(stage["pair"], ours, strict=True):
        next(iter(piece.values()))["type_id"] = type_id
    change = set_stage(f"a template that builds a pair as {slow.engine} does", "post_processor", stage)
    yield Hypothesis(
        f"{slow.engine} builds a pair as {_written(ours, with_types)}. The template of {fast.engine} says "
        f"{_written(theirs, with_types)}.",
        experiments=[change],
        fixes=[change],
    )


def _layout(encoding: Encoding, with_types: bool) -> list[tuple[str, int]]:
    """Returns each special token and each text with its type id, as a template has them."""
    starts = {span.start: name for span, name in zip(encoding.spans, ("$A", "$B"), strict=False)}
    type_ids = encoding.type_ids if with_types and encoding.type_ids else [0] * len(encoding.ids)
    places = enumerate(encoding.pieces)
    return [(starts.get(at, piece.raw), type_ids[at]) for at, piece in places if piece.automatic or at in starts]


def _written(layout: list[tuple[str, int]], with_types: bool) -> str:
    parts = (quoted(f"{name}:{type_id}" if with_types else name).strip("`") for name, type_id in layout)
    return f"`{' '.join(parts)}`"


@CAUSES.register(
    "type-ids-not-returned",
    order=2000,
    changed_in=["5.0.0-fast"],
    affects=[TYPE_IDS],
    example=Example(
        "bert",
        text="a",
        engines=["4.57-fast", "fast"],
        patches={"tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": None}},
        call={"pair": "b"},
    ),
)
def type_ids_not_returned(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """`model_input_names` decides whether a call returns `token_type_ids`, and its default changed in 5."""
    if (first.type_ids is None) == (second.type_ids is None):
        return
    giver, other = (second, first) if first.type_ids is None else (first, second)
    names = case.setting("model_input_names")
    reason = f"its default for {other.implementation} lacks them" if names is None else "that setting lacks them"
    change = set_option("model_input_names", ["input_ids", "token_type_ids", "attention_mask"])
    yield Hypothesis(
        f"{giver.engine} returns `token_type_ids`, and {other.engine} does not: it returns only what "
        f"`model_input_names` lists, and {reason}.",
        experiments=[change],
        fixes=[replace(change, cost="The model must take `token_type_ids`.")],
    )
