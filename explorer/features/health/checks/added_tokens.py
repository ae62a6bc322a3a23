"""Added tokens that do something other than what they were added for."""

import re

from explorer.core.encodings import BYTE_LETTERS, LETTER_BYTES, Json, token_bytes
from explorer.core.wording import counted, quoted
from explorer.features.health.checks.coverage import RESIZE
from explorer.features.health.checks.subject import Fault, Repair, Subject, comes_back, gives, some
from explorer.formats.definition import Definition
from explorer.formats.pipeline import step_types, steps
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import client, files_of

_MOST_TRIED = 200


def _ids(subject: Subject, texts: list[str]) -> list[list[int]]:
    return [ids or [] for ids in client(subject.tokenizer).ids(texts, False)]


def _unnormalize(subject: Subject, tokens: list[str]) -> Repair:
    def match_as_written(draft: Definition) -> None:
        for token in draft.pipeline["added_tokens"]:
            token["normalized"] &= token["content"] not in tokens

    return subject.rewrite(f"Set `normalized=False` on {some(tokens)}.", match_as_written)


def id_collision(subject: Subject) -> Fault | None:
    stated = {token["content"]: token["id"] for token in subject.stored.get("added_tokens", [])}
    if not (moved := [token for token, said in stated.items() if subject.ids.get(token, said) != said]):
        return None
    token, said = moved[0], stated[moved[0]]
    owner = f", which is that of {quoted(subject.tokens[said])}" if said in subject.tokens else ""
    return Fault(
        f"Loading changes the ids of {some(moved)}, as it does when tokens were added before training. "
        "Text that was encoded before saving has the old ids: encode it again.",
        f"tokenizer.json gives {quoted(token)} the id {said:,}{owner}; once loaded it has {subject.ids[token]:,}.",
        subject.rewrite("Write the ids that loading gives into every file.", lambda _: None),
    )


def whitespace_token(subject: Subject) -> Fault | None:
    added = {t["id"]: t["content"] for t in subject.profile.added if t["normalized"] and t["content"].strip(" ▁")}
    texts = [f"a{' ' * length}b" for length in range(1, 9)] if added else []
    taken = {
        added[token_id]: (text, ids)
        for text, ids in reversed(list(zip(texts, _ids(subject, texts), strict=True)))
        for token_id in ids
        if token_id in added and not any(map(str.isalnum, added[token_id]))
    }
    if not taken:
        return None
    token, (text, ids) = next(iter(taken.items()))
    return Fault(
        f"The normalizer turns the added token {some(taken)} into spaces, so ordinary spaces get its id.",
        f"{quoted(text)} gives the ids {ids}, and {quoted(token)} is {subject.ids[token]}.",
        _unnormalize(subject, [content for content in added.values() if content in taken or content.isspace()]),
    )


def needs_a_space(subject: Subject) -> Fault | None:
    if "Prepend" not in step_types(subject.profile.stages["normalizer"]):
        return None
    tried = [t for t in subject.profile.added if t["normalized"] and not t["single_word"]]
    results = _ids(subject, [f"({token['content']}" for token in tried])
    if not (missed := [t["content"] for t, ids in zip(tried, results, strict=True) if t["id"] not in ids]):
        return None
    return Fault(
        f"The normalizer puts a space before the added token {some(missed)} too, so fast tokenizers find it "
        "only after a space, and slow ones anywhere.",
        gives(subject.encode(f"({missed[0]}")),
        _unnormalize(subject, missed),
    )


def cuts_words(subject: Subject) -> Fault | None:
    added = [t for t in subject.profile.added if t["content"].strip().isalnum() and not t["single_word"]]
    if not added:
        return None
    words = [token_bytes(raw, subject.profile.spelling).decode(errors="ignore") for raw in subject.entries]
    known = {word.strip() for word in words}
    hosts = {}
    for token in added[:_MOST_TRIED]:
        # An uncased vocabulary has the piece in lower case.
        piece = token["content"] if token["content"].strip() in known else token["content"].lower()
        longer = (word for word in words if piece in word and word.strip() != piece.strip() and word.strip().isalnum())
        if piece.strip() in known and (host := next(longer, None)):
            hosts[token["content"]] = host
    results = _ids(subject, list(hosts.values()))
    if not (cutting := [token for token, ids in zip(hosts, results, strict=True) if subject.ids[token] in ids]):
        return None
    has_own_id = [token for token in cutting if token not in subject.entries]

    def stop_cutting(draft: Definition) -> None:
        draft.pipeline["added_tokens"][:] = [
            token | {"single_word": True} if token["content"] in has_own_id else token
            for token in draft.pipeline["added_tokens"]
            if token["content"] in has_own_id or token["content"] not in cutting
        ]

    repair = f"Set `single_word=True` on {some(has_own_id)}." if has_own_id else "Make it an ordinary entry again."
    return Fault(
        f"The vocabulary had {some(cutting)} already. As an added token it is now cut out of longer words.",
        f"{gives(subject.encode(hosts[cutting[0]]))} The vocabulary has that word whole.",
        subject.rewrite(f"{repair} No id moves.", stop_cutting),
    )


def decodes_corrupted(subject: Subject) -> Fault | None:
    decoder = subject.profile.stages["decoder"]
    if "ByteLevel" not in step_types(decoder):
        return None
    contents = [token["content"] for token in subject.profile.added]
    suspects = [t for t in contents if not t.isascii() and set(t) <= LETTER_BYTES.keys()]
    encodings = client(subject.tokenizer).encode_texts(suspects, False)
    if not (corrupted := [encoding for encoding in encodings if encoding.text not in encoding.decoded]):
        return None
    tokens = [encoding.text for encoding in corrupted]
    respelling = {"type": "Sequence", "decoders": [*map(_respelled, tokens), *steps(decoder)]}
    repair = Repair(
        "Have the decoder spell it in bytes first. No id changes.",
        lambda: rebuild(subject.tokenizer.with_stage("decoder", respelling)),
    )
    return Fault(
        f"The byte-level decoder takes the accented letters of the added token {some(tokens)} for bytes.",
        comes_back(corrupted[0]),
        # One that the model has too also stands for those bytes, so no one spelling is right.
        None if any(token in subject.entries for token in tokens) else repair,
    )


def _respelled(token: str) -> Json:
    """'café' -> a decoder step that turns that whole token into 'cafÃ©'"""
    in_bytes = "".join(BYTE_LETTERS[byte] for byte in token.encode())
    return {"type": "Replace", "pattern": {"Regex": rf"\A{re.escape(token)}\z"}, "content": in_bytes}


def beyond_the_model(subject: Subject) -> Fault | None:
    rows = files_of(subject.tokenizer).json("config.json").get("vocab_size")
    if not isinstance(rows, int) or not (beyond := [t for t, i in subject.ids.items() if i >= rows]):
        return None
    return Fault(
        f"The model has no embedding for {counted(len(beyond), 'token')}: {some(beyond)}. {RESIZE}",
        f"config.json has `vocab_size` {rows:,}, and the ids run to {max(subject.tokens):,}.",
    )
