"""Added tokens that do something other than what they were added for."""

import re

from explorer.core.edits import AddedToken
from explorer.core.encodings import BYTE_LETTERS, LETTER_BYTES, Json, token_bytes
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import comes_back, gives, some
from explorer.features.health.checks.repairs import no_change
from explorer.formats.definition import Definition
from explorer.formats.pipeline import added_token, step_types, steps
from explorer.probing.findings import Finding, Remedy
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import client

_MOST_TRIED = 200


def _ids(checked: CheckedTokenizer, texts: list[str]) -> list[list[int]]:
    """Returns each text's ids, and none for a text on which the library raises."""
    return [ids or [] for ids in checked.encode_ids(texts)]


def _unnormalize(checked: CheckedTokenizer, tokens: list[str]) -> Remedy:
    def match_as_written(draft: Definition) -> None:
        for token in draft.pipeline["added_tokens"]:
            if token["content"] in tokens:
                token["normalized"] = False

    return checked.rewrite(f"Set `normalized=False` on {some(tokens)}.", match_as_written)


@CHECKS.register(
    "added-id-collision",
    order=140,
    severity="error",
    example=Example("gpt2", patches={"tokenizer.json": {"added_tokens": [added_token("<|endoftext|>", 7)]}}),
)
def id_collision(checked: CheckedTokenizer) -> Finding | None:
    """Added tokens get other ids on loading than the file states."""
    stated = {token["content"]: token["id"] for token in checked.stored.get("added_tokens", [])}
    if not (moved := [token for token, said in stated.items() if checked.ids.get(token, said) != said]):
        return None
    token = moved[0]
    said = stated[token]
    owner = f", which is that of {quoted(checked.tokens[said])}" if said in checked.tokens else ""
    return Finding(
        f"Loading changes the ids of {some(moved)}, as it does when tokens were added before training. "
        "Text that was encoded before saving has the old ids: encode it again.",
        f"tokenizer.json gives {quoted(token)} the id {said:,}{owner}; once loaded it has {checked.ids[token]:,}.",
        [checked.rewrite("Write the ids that loading gives into every file.", no_change)],
    )


@CHECKS.register(
    "whitespace-token",
    order=230,
    severity="error",
    example=Example("bert", [AddedToken("\n")]),
    hides=["token-needs-space", "round-trip"],
)
def whitespace_token(checked: CheckedTokenizer) -> Finding | None:
    """A normalized whitespace token takes every space."""
    added = {t["id"]: t["content"] for t in checked.profile.added if t["normalized"] and t["content"].strip(" ▁")}
    if not added:
        return None
    texts = [f"a{' ' * length}b" for length in range(1, 9)]
    taken: dict[str, tuple[str, list[int]]] = {}  # for each such token, the shortest text with its id, and the ids
    for text, ids in zip(texts, _ids(checked, texts), strict=True):
        for token_id in ids:
            if token_id in added and not any(map(str.isalnum, added[token_id])):
                taken.setdefault(added[token_id], (text, ids))
    if not taken:
        return None
    token = next(iter(taken))
    text, ids = taken[token]
    return Finding(
        f"The normalizer turns the added token {some(taken)} into spaces, so ordinary spaces get its id.",
        f"{quoted(text)} gives the ids {ids}, and {quoted(token)} is {checked.ids[token]}.",
        [_unnormalize(checked, [content for content in added.values() if content in taken or content.isspace()])],
        weight=checked.weigh_tokens(taken),
    )


@CHECKS.register("token-needs-space", order=270, severity="warning", example=Example("llama2", [AddedToken("<NEW>")]))
def needs_a_space(checked: CheckedTokenizer) -> Finding | None:
    """A normalized added token is found only after a space."""
    if "Prepend" not in step_types(checked.profile.stages["normalizer"]):
        return None
    tried = [t for t in checked.profile.added if t["normalized"] and not t["single_word"]]
    results = _ids(checked, [f"({token['content']}" for token in tried])
    if not (missed := [t["content"] for t, ids in zip(tried, results, strict=True) if t["id"] not in ids]):
        return None
    return Finding(
        f"The normalizer puts a space before the added token {some(missed)} too, so fast tokenizers find it "
        "only after a space, and slow ones anywhere.",
        gives(checked.encode(f"({missed[0]}")),
        [_unnormalize(checked, missed)],
    )


@CHECKS.register(
    "added-token-cuts-words",
    order=260,
    severity="warning",
    at_worst="error",
    example=Example("gpt2", [AddedToken("he")]),
)
def cuts_words(checked: CheckedTokenizer) -> Finding | None:
    """An existing piece was added as a token, and is cut out of longer words."""
    longer_words = _longer_words(checked)
    results = _ids(checked, list(longer_words.values()))
    cutting = [token for token, ids in zip(longer_words, results, strict=True) if checked.ids[token] in ids]
    if not cutting:
        return None
    has_own_id = [token for token in cutting if token not in checked.entries]

    def stop_cutting(draft: Definition) -> None:
        added = draft.pipeline["added_tokens"]
        for token in list(added):
            if token["content"] in has_own_id:
                token["single_word"] = True
            elif token["content"] in cutting:
                added.remove(token)

    repair = f"Set `single_word=True` on {some(has_own_id)}." if has_own_id else "Make it an ordinary entry again."
    return Finding(
        f"The vocabulary had {some(cutting)} already. As an added token it is now cut out of longer words.",
        f"{gives(checked.encode(longer_words[cutting[0]]))} The vocabulary has that word whole.",
        [checked.rewrite(repair, stop_cutting)],
        weight=checked.weigh_tokens(cutting),
    )


def _longer_words(checked: CheckedTokenizer) -> dict[str, str]:
    """For each added token that the vocabulary had already, a longer word of the vocabulary that contains it."""
    added = [t["content"] for t in checked.profile.added if t["content"].strip().isalnum() and not t["single_word"]]
    if not added:
        return {}
    entries = [token_bytes(raw, checked.profile.spelling).decode(errors="ignore") for raw in checked.entries]
    words = [entry for entry in entries if entry.strip().isalnum()]
    known = {entry.strip() for entry in entries}
    found = {}
    for token in added[:_MOST_TRIED]:
        # An uncased vocabulary has the piece in lower case.
        piece = token if token.strip() in known else token.lower()
        if piece.strip() not in known:
            continue
        for word in words:
            if piece in word and word.strip() != piece.strip():
                found[token] = word
                break
    return found


@CHECKS.register(
    "added-token-decodes-wrong", order=250, severity="error", example=Example("roberta", [AddedToken("café")])
)
def decodes_corrupted(checked: CheckedTokenizer) -> Finding | None:
    """A byte-level decoder corrupts an accented added token."""
    decoder = checked.profile.stages["decoder"]
    if "ByteLevel" not in step_types(decoder):
        return None
    contents = [token["content"] for token in checked.profile.added]
    suspects = [t for t in contents if not t.isascii() and set(t) <= LETTER_BYTES.keys()]
    encodings = client(checked.tokenizer).encode_texts(suspects, False)
    if not (corrupted := [encoding for encoding in encodings if encoding.text not in encoding.decoded]):
        return None
    tokens = [encoding.text for encoding in corrupted]
    respelling = {"type": "Sequence", "decoders": [*map(_respell, tokens), *steps(decoder)]}
    repair = Remedy(
        "Have the decoder spell it in bytes first. No id changes.",
        lambda: rebuild(checked.source.with_stage("decoder", respelling)),
    )
    return Finding(
        f"The byte-level decoder takes the accented letters of the added token {some(tokens)} for bytes.",
        comes_back(corrupted[0]),
        # One that the model has too also stands for those bytes, so no one spelling is right.
        [] if any(token in checked.entries for token in tokens) else [repair],
    )


def _respell(token: str) -> Json:
    """Returns a decoder step that spells this whole token in bytes.

    >>> _respell("café")["content"]
    'cafÃ©'
    """
    in_bytes = "".join(BYTE_LETTERS[byte] for byte in token.encode())
    return {"type": "Replace", "pattern": {"Regex": rf"\A{re.escape(token)}\z"}, "content": in_bytes}
