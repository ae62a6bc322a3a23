"""Whether every text can be encoded at all."""

import sys
from collections.abc import Iterator

from explorer.core.encodings import BYTE_LETTERS, Json
from explorer.core.wording import character_name, counted, quoted
from explorer.engines.table import FILE
from explorer.features.health.checks.subject import (
    Fault,
    Repair,
    Subject,
    append_entries,
    comes_back,
    gives,
    register_special,
    some,
)
from explorer.formats.definition import Definition
from explorer.formats.pipeline import is_byte_level, model_vocabulary, steps
from explorer.tokenizer.value import client

RESIZE = "A model that is already trained needs `resize_token_embeddings`."
_BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
_NEVER_IN_UTF_8 = {0xC0, 0xC1, *range(0xF5, 0x100)}
_RARE_LETTERS = "ᚠᎠꙮ𐐷🦩"


def empty_vocabulary(subject: Subject) -> Fault | None:
    added = {token["content"] for token in subject.profile.added}
    # The classes' own default vocabularies hold their special tokens and at most one more.
    if len(subject.entries.keys() - added) > 1 and len(subject.entries) > 6:
        return None
    return Fault(
        f"The vocabulary is empty: it has {counted(len(subject.ids), 'token')}. `train_new_from_iterator` "
        "returns the trained tokenizer, so save its result. In transformers 5, constructors take `vocab=` "
        "and `merges=`, and ignore `vocab_file=`.",
        f"It holds {some(sorted(subject.ids, key=subject.ids.__getitem__))}.",
    )


def missing_bytes(subject: Subject) -> Fault | None:
    if not is_byte_level(subject.pipeline) or subject.pipeline["model"]["type"] == "WordLevel":
        return None
    absent = {byte for byte, letter in BYTE_LETTERS.items() if letter not in subject.entries}
    if not (needed := absent - _NEVER_IN_UTF_8):
        return None
    hit = (character for character in _characters() if not needed.isdisjoint(character.encode()))
    character = next(hit)
    is_common = _is_common(character)
    return Fault(
        f"Only {256 - len(absent)} of the 256 bytes have a token, so "
        + ("text with the others is corrupted. " if is_common else "some control codes and rare characters are lost. ")
        + "Train with `initial_alphabet=ByteLevel.alphabet()`.",
        f"With {character_name(character)}: {_outcome(subject, f'a{character}b')}",
        subject.rewrite(
            f"Add the {len(absent)} missing bytes as new ids. {RESIZE}",
            lambda draft: append_entries(draft, (BYTE_LETTERS[byte] for byte in sorted(absent))),
            optional=not is_common,
        ),
        None if is_common else "warning",
    )


def _is_common(character: str) -> bool:
    return character.isprintable() or character in "\t\n"


def _characters() -> Iterator[str]:
    """Between them they hold every byte that text can; those that people type come first."""
    points = [*range(0x1000), *range(0x1000, sys.maxunicode, 0x1000), 0x1F600]
    return iter(sorted(map(chr, points), key=lambda character: not _is_common(character)))


def _outcome(subject: Subject, text: str) -> str:
    raises = client(subject.tokenizer).ids([text], False) == [None]
    return f"{quoted(text)} raises an exception." if raises else comes_back(subject.encode(text))


def missing_byte_fallback(subject: Subject) -> Fault | None:
    absent = [piece for piece in _BYTE_PIECES if piece not in subject.entries]
    needed = [piece for piece in absent if int(piece[1:-1], 16) not in _NEVER_IN_UTF_8]
    if not (subject.pipeline["model"].get("byte_fallback") and needed):
        return None
    unspellable = (
        character
        for character in ("🦩", *_characters())
        if character not in subject.entries and any(_BYTE_PIECES[b] in needed for b in character.encode())
    )
    if (character := next(unspellable, None)) is None:
        return None

    def add_bytes(draft: Definition) -> None:
        append_entries(draft, absent)
        decoders = steps(draft.pipeline["decoder"])
        if decoders and {"type": "ByteFallback"} not in decoders:
            draft.pipeline["decoder"] = {"type": "Sequence", "decoders": [{"type": "ByteFallback"}, *decoders]}

    return Fault(
        f"`byte_fallback` is on, but {len(absent)} of its 256 `<0x..>` tokens are missing, so an unseen "
        "character cannot be spelled in bytes. `train_new_from_iterator` leaves them out.",
        _outcome(subject, f"a {character}"),
        subject.rewrite(
            f"Add the {len(absent)} byte tokens as new ids. {RESIZE}", add_bytes, not _is_common(character)
        ),
        None if _is_common(character) else "warning",
    )


def vanishing_characters(subject: Subject) -> Fault | None:
    model = subject.pipeline["model"]
    if model["type"] != "BPE" or model["unk_token"] or is_byte_level(subject.pipeline):
        return None
    for letter in _RARE_LETTERS:
        encoding = subject.encode(f"a{letter}")
        if len(encoding.ids) <= len(subject.encode("a").ids) and letter not in "".join(encoding.tokens):
            return Fault(
                "This BPE has no unknown token, so a character that it never saw vanishes without a trace.",
                gives(encoding),
                _unknown_token_repair(subject),
            )
    return None


def unknown_raises(subject: Subject) -> Fault | None:
    texts = [f"a {letter}" for letter in _RARE_LETTERS]
    results = client(subject.as_file, FILE).ids(texts, False) if _lacks_unknown(subject) else []
    if None not in results:
        return None
    return Fault(
        f"This {subject.profile.model} model has no unknown token in its vocabulary, "
        "so encoding stops with an exception at the first character that it never saw.",
        f"{quoted(texts[results.index(None)])} raises an exception.",
        _unknown_token_repair(subject),
    )


def _lacks_unknown(subject: Subject) -> bool:
    model = subject.pipeline["model"]
    if model["type"] == "Unigram":
        return model["unk_id"] is None
    return model["unk_token"] is not None and model["unk_token"] not in subject.entries


def _unknown_token_repair(subject: Subject) -> Repair:
    named = subject.profile.roles.get("unk_token")
    usual = [token for token in ("<unk>", "[UNK]") if token in subject.ids]
    token = named or next(iter(usual), None) or subject.pipeline["model"].get("unk_token") or "<unk>"

    def give_unknown_token(draft: Definition) -> None:
        model: Json = draft.pipeline["model"]
        append_entries(draft, [token])
        register_special(draft, token)
        draft.roles["unk_token"] = token
        model |= {"unk_id": model_vocabulary(model)[token]} if "unk_id" in model else {"unk_token": token}

    new = "" if token in subject.ids else f", with a new id. {RESIZE.removesuffix('.')}"
    return subject.rewrite(f"Make {quoted(token)} the unknown token{new}.", give_unknown_token)


def dropout(subject: Subject) -> Fault | None:
    if not (rate := subject.pipeline["model"].get("dropout")):
        return None
    return Fault(
        "BPE dropout is on, so the same text gets other ids each time. It is meant for training only.",
        f"tokenizer.json skips each merge with a chance of {rate:.0%}.",
        subject.rewrite("Turn dropout off.", lambda draft: draft.pipeline["model"].update(dropout=None)),
    )
