"""Whether every text can be encoded at all."""

import sys
from itertools import islice

from explorer.core.aspects import IDS
from explorer.core.edits import LoadOption
from explorer.core.encodings import BYTE_LETTERS, Encoding, Json, token_bytes
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.core.wording import character_name, counted, quoted
from explorer.engines.client import Answer
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import BRACKETED, CheckedTokenizer
from explorer.features.health.checks.evidence import comes_back, gives, some
from explorer.features.health.checks.repairs import append_entries, register_special
from explorer.features.health.checks.rules.decoding import is_garbled
from explorer.formats.definition import Definition
from explorer.formats.pipeline import is_byte_level, model_vocabulary, steps
from explorer.probing.findings import Finding, Remedy, Severity, Weight
from explorer.tokenizer.value import client

_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
_NEVER_IN_UTF_8 = {0xC0, 0xC1, *range(0xF5, 0x100)}
_MOST_WORDS = 200
_MOST_OF_THEM = 0.9
_RARE_LETTERS = "ᚠᎠꙮ𐐷🦩"


@CHECKS.register(
    "empty-vocabulary",
    order=100,
    severity="error",
    example=Example(
        "t5", patches={"tokenizer.json": {"model": {"vocab": [["<pad>", 0], ["</s>", 0], ["<unk>", 0]]}}}, has_fix=False
    ),
    hides=[
        "round-trip",
        "missing-bytes",
        "missing-byte-fallback",
        "vanishing-characters",
        "unknown-raises",
        "role-outside-vocabulary",
    ],
)
def empty_vocabulary(checked: CheckedTokenizer) -> Finding | None:
    """The vocabulary has next to no tokens."""
    added = {token["content"] for token in checked.profile.added}
    # The classes' own default vocabularies hold their special tokens and at most one more.
    if len(checked.entries.keys() - added) > 1 and len(checked.entries) > 6:
        return None
    return Finding(
        f"The vocabulary is empty: it has {counted(len(checked.ids), 'token')}. `train_new_from_iterator` "
        "returns the trained tokenizer, so save its result. In transformers 5, constructors take `vocab=` "
        "and `merges=`, and ignore `vocab_file=`.",
        f"It holds {some(sorted(checked.ids, key=checked.ids.__getitem__))}.",
    )


@CHECKS.register(
    "missing-bytes",
    order=150,
    severity="error",
    example=Example("llama3", patches={"tokenizer.json": {"model": {"vocab": {"~": None}}}}),
    hides=["round-trip"],
)
def missing_bytes(checked: CheckedTokenizer) -> Finding | None:
    """A byte-level vocabulary lacks some of the 256 bytes."""
    if not is_byte_level(checked.pipeline) or checked.pipeline["model"]["type"] == "WordLevel":
        return None
    absent = {byte for byte, letter in BYTE_LETTERS.items() if letter not in checked.entries}
    if not (needed := absent - _NEVER_IN_UTF_8):
        return None
    character = next(each for each in _characters() if needed.intersection(each.encode()))
    weight = _weigh_bytes(checked, needed)
    harm = "text with the others is corrupted" if weight.harmed else "some control codes and rare characters are lost"
    return Finding(
        f"Only {256 - len(absent)} of the 256 bytes have a token, so {harm}. "
        "Train with `initial_alphabet=ByteLevel.alphabet()`.",
        f"With {character_name(character)}: {_outcome(checked, f'a{character}b')}",
        [
            checked.rewrite(
                f"Add the {len(absent)} missing bytes.",
                lambda draft: append_entries(draft, (BYTE_LETTERS[byte] for byte in sorted(absent))),
            )
        ],
        severity=_grade_loss(weight),
        weight=weight,
    )


def _grade_loss(weight: Weight) -> Severity:
    """Returns an error if any ordinary text is lost, since nothing can bring it back."""
    return "error" if weight.harmed else "warning"


def _weigh_bytes(checked: CheckedTokenizer, absent: set[int]) -> Weight:
    """Returns the share of texts with a character that is spelled in bytes, one of which is absent."""
    whole = set() if is_byte_level(checked.pipeline) else {" ", *checked.entries}

    def needs_one(encoding: Encoding) -> bool:
        return any(absent.intersection(each.encode()) for each in set(encoding.text) - whole)

    return checked.weigh(needs_one, or_raises=True)


def _is_common(character: str) -> bool:
    return character.isprintable() or character in "\t\n"


def _characters() -> list[str]:
    """Between them they hold every byte that text can; those that people type come first."""
    points = [*range(0x1000), *range(0x1000, sys.maxunicode, 0x1000), 0x1F600]
    return sorted(map(chr, points), key=lambda character: not _is_common(character))


def _outcome(checked: CheckedTokenizer, text: str) -> str:
    raises = checked.encode_ids([text]) == [None]
    return f"{quoted(text)} raises an exception." if raises else comes_back(checked.encode(text))


@CHECKS.register(
    "missing-byte-fallback",
    order=160,
    severity="error",
    example=Example("llama2", patches={"tokenizer.json": {"model": {"vocab": {"<0xF0>": None}}}}),
    hides=["vanishing-characters", "round-trip"],
)
def missing_byte_fallback(checked: CheckedTokenizer) -> Finding | None:
    """`byte_fallback` is on, but its byte tokens are missing."""
    absent = {byte: piece for byte, piece in enumerate(_BYTE_PIECES) if piece not in checked.entries}
    needed = absent.keys() - _NEVER_IN_UTF_8
    if not (checked.pipeline["model"].get("byte_fallback") and needed):
        return None
    unseen = [each for each in ("🦩", *_characters()) if each not in checked.entries]
    character = next((each for each in unseen if needed.intersection(each.encode())), None)
    if character is None:
        return None
    weight = _weigh_bytes(checked, needed)

    def add_bytes(draft: Definition) -> None:
        append_entries(draft, absent.values())
        decoders = steps(draft.pipeline["decoder"])
        if decoders and {"type": "ByteFallback"} not in decoders:
            draft.pipeline["decoder"] = {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, *decoders]}

    return Finding(
        f"`byte_fallback` is on, but {len(absent)} of its 256 `<0x..>` tokens are missing, so an unseen "
        "character cannot be spelled in bytes. `train_new_from_iterator` leaves them out.",
        _outcome(checked, f"a {character}"),
        [checked.rewrite(f"Add the {len(absent)} byte tokens.", add_bytes)],
        severity=_grade_loss(weight),
        weight=weight,
    )


@CHECKS.register(
    "vanishing-characters",
    order=170,
    severity="error",
    example=Example(
        "llama2",
        patches={
            "tokenizer.json": {"model": {"unk_token": None, "byte_fallback": False}},
            "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast"},
        },
    ),
    hides=["round-trip"],
)
def vanishing_characters(checked: CheckedTokenizer) -> Finding | None:
    """A BPE with no unknown token drops unseen characters."""
    model = checked.pipeline["model"]
    if model["type"] != "BPE" or model["unk_token"] or is_byte_level(checked.pipeline):
        return None
    for letter in _RARE_LETTERS:
        encoding = checked.encode(f"a{letter}")
        if len(encoding.ids) <= len(checked.encode("a").ids) and letter not in "".join(encoding.tokens):
            weight = checked.weigh(is_garbled)
            return Finding(
                "This BPE has no unknown token, so a character that it never saw vanishes without a trace.",
                gives(encoding),
                [_unknown_token_repair(checked)],
                severity=_grade_loss(weight),
                weight=weight,
            )
    return None


@CHECKS.register(
    "unknown-raises",
    order=180,
    severity="error",
    example=Example("t5", patches={"tokenizer.json": {"model": {"unk_id": None}}}),
)
def unknown_raises(checked: CheckedTokenizer) -> Finding | None:
    """A model with no unknown token raises on unseen characters."""
    if not _lacks_unknown(checked):
        return None
    texts = [f"a {letter}" for letter in _RARE_LETTERS]
    results = checked.encode_ids_as_file(texts)
    if None not in results:
        return None
    weight = checked.weigh(lambda _: False, or_raises=True)
    return Finding(
        f"This {checked.profile.model} model has no unknown token in its vocabulary, "
        "so encoding stops with an exception at the first character that it never saw.",
        f"{quoted(texts[results.index(None)])} raises an exception.",
        [_unknown_token_repair(checked)],
        severity=_grade_loss(weight),
        weight=weight,
    )


def _lacks_unknown(checked: CheckedTokenizer) -> bool:
    model = checked.pipeline["model"]
    if model["type"] == "Unigram":
        return model["unk_id"] is None
    return model["unk_token"] is not None and model["unk_token"] not in checked.entries


def _unknown_token_repair(checked: CheckedTokenizer) -> Remedy:
    named = checked.profile.roles.get("unk_token")
    usual = next((token for token in ("<unk>", "[UNK]") if token in checked.ids), None)
    token = named or usual or checked.pipeline["model"].get("unk_token") or "<unk>"

    def give_unknown_token(draft: Definition) -> None:
        model: Json = draft.pipeline["model"]
        append_entries(draft, [token])
        register_special(draft, token)
        draft.roles["unk_token"] = token
        if "unk_id" in model:
            model["unk_id"] = model_vocabulary(model)[token]
        else:
            model["unk_token"] = token

    return checked.rewrite(f"Make {quoted(token)} the unknown token.", give_unknown_token)


@CHECKS.register(
    "unknown-capitals",
    order=185,
    severity="warning",
    at_worst="error",
    example=Example("bert", [LoadOption("do_lower_case", False)]),
)
def unknown_capitals(checked: CheckedTokenizer) -> Finding | None:
    """The vocabulary has no capitals, and text is not lower-cased."""
    if is_byte_level(checked.pipeline):
        return None
    entries = [entry for entry in checked.entries if not BRACKETED.search(entry)]
    letters = set("".join(entries))
    spelled = (token_bytes(entry, checked.profile.spelling).decode(errors="ignore").strip() for entry in entries)
    words = list(islice((word for word in spelled if word.isalpha() and word.islower() and word[1:]), _MOST_WORDS))
    lacking = [word for word in words if word.capitalize()[0] not in letters]
    if len(lacking) <= _MOST_OF_THEM * len(words):
        return None
    inputs = [Input(text, add_special_tokens=False) for word in lacking for text in (word, word.capitalize())]
    answers = client(checked.tokenizer).encode_each(inputs, [IDS])
    pairs = zip(answers[::2], answers[1::2], strict=True)
    lost = [capital for small, capital in pairs if _has_unknown(capital) and not _has_unknown(small)]
    if len(lost) < len(lacking) / 2:
        return None

    def lower_case(draft: Definition) -> None:
        normalizers = steps(draft.pipeline["normalizer"])
        if bert := [step for step in normalizers if step["type"] == "BertNormalizer"]:
            bert[0]["lowercase"] = True
        else:
            draft.pipeline["normalizer"] = {"type": "Sequence", "normalizers": [*normalizers, {"type": "Lowercase"}]}
        if bert or "do_lower_case" in draft.settings:
            draft.settings["do_lower_case"] = True

    example = checked.encode(max((each.text for each in lost if isinstance(each, Encoding)), key=len))
    return Finding(
        "The vocabulary lacks capital letters, and text is not lower-cased, so capitals become the unknown token.",
        f"{gives(example)} {gives(checked.encode(example.text.lower()))}",
        [checked.rewrite("Lower-case the text first.", lower_case)],
        weight=checked.weigh(lambda encoding: _has_unknown(encoding) and encoding.text != encoding.text.lower()),
    )


def _has_unknown(answer: Answer) -> bool:
    return isinstance(answer, Encoding) and "unknown" in answer.registered.values()


@CHECKS.register(
    "dropout",
    order=330,
    severity="warning",
    example=Example("llama3", patches={"tokenizer.json": {"model": {"dropout": 0.3}}}),
    hides=["rebuilt-pipeline", "ids-change-in-5"],
)
def dropout(checked: CheckedTokenizer) -> Finding | None:
    """BPE dropout makes the ids random."""
    if not (rate := checked.pipeline["model"].get("dropout")):
        return None
    return Finding(
        "BPE dropout is on, so the same text gets other ids each time. It is meant for training only.",
        f"tokenizer.json skips each merge with a chance of {rate:.0%}.",
        [checked.rewrite("Turn dropout off.", lambda draft: draft.pipeline["model"].update(dropout=None))],
    )
