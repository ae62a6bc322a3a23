"""Special tokens: their roles, and where they are put round a text."""

import json
import re
from collections.abc import Iterator

from explorer.core.encodings import Json
from explorer.core.wording import listed, quoted
from explorer.features.health.checks.coverage import RESIZE
from explorer.features.health.checks.subject import Fault, Repair, Subject, gives, register_special, some
from explorer.formats.definition import ROLE_SPELLINGS, Definition
from explorer.formats.pipeline import merge_pairs, single_template, steps, vocabulary
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import client, files_of, setup_of

_MARKER = re.compile(r"<\|[^|\s]+\|>")
_TAG = re.compile(r"<(?!0x|unused)/?\w+>|\[/?[A-Z_]+\]")


def _usual_token(role: str, among: dict[str, int]) -> str | None:
    """The entry that is spelled as this role's token usually is."""
    spellings = ROLE_SPELLINGS.get(role, ())
    found = {token.lower(): token for token in among if token[:1] in "<[" and token.lower() in spellings}
    return next((found[spelling] for spelling in spellings if spelling in found), None)


def role_outside_vocabulary(subject: Subject) -> Fault | None:
    tokenizer = subject.tokenizer
    declared = [*subject.stored.get("added_tokens", []), *subject.config.get("added_tokens_decoder", {}).values()]
    known = {
        *subject.entries,
        *(token.get("content") for token in declared),
        *files_of(tokenizer).json("added_tokens.json"),
        *(token.content for token in setup_of(tokenizer).tokens.values()),
    }
    if not (strays := {role: token for role, token in subject.profile.roles.items() if token not in known}):
        return None
    own = {token: token_id for token, token_id in subject.ids.items() if token in known}
    meant = {role: usual for role in strays if (usual := _usual_token(role, own))}
    steps_taken = [
        f"set `{role}` to {quoted(meant[role])}"
        if role in meant
        else f"write {quoted(token)} into the files with an id of its own"
        for role, token in strays.items()
    ]
    description = listed(dict.fromkeys(steps_taken))
    return Fault(
        f"The vocabulary has no token for {listed(f'`{role}`' for role in strays)}. transformers makes "
        "one up on loading, with an id that no model has learned; set later, it gets the unknown id.",
        "; ".join(f"{quoted(t)} is given the id {subject.ids[t]:,}" for t in dict.fromkeys(strays.values()))
        + f", and the files know {len(own):,} tokens.",
        Repair(
            f"{description[0].upper()}{description[1:]}." + ("" if meant.keys() == strays.keys() else f" {RESIZE}"),
            lambda: rebuild(tokenizer.with_options(**meant)),
        ),
        "warning" if strays.keys() <= setup_of(tokenizer).options.keys() else None,
    )


def unregistered_special(subject: Subject) -> Fault | None:
    registered = {token["content"] for token in subject.profile.added}
    bracketed = {t: i for t, i in subject.entries.items() if t[:1] in "<[" and t not in registered}
    if learned := bracketed and {left + right for left, right in merge_pairs(subject.pipeline["model"])}:
        bracketed = {token: token_id for token, token_id in bracketed.items() if token not in learned}
    open_roles = [role for role in ROLE_SPELLINGS if role not in subject.profile.roles]
    roles = {role: usual for role in open_roles if (usual := _usual_token(role, bracketed))}
    emitted = [token for token, _ in _emitted(subject.pipeline["post_processor"]) if token in bracketed]
    # RoBERTa carries GPT-2's <|endoftext|> along unused, and has an end token of its own.
    markers = [
        token
        for token in bracketed
        if (_MARKER.fullmatch(token) or (learned and _TAG.fullmatch(token)))
        and token not in ("<|endoftext|>", *roles.values())
    ]
    suspects = list(dict.fromkeys([*roles.values(), *emitted, *markers]))
    results = client(subject.tokenizer).ids(suspects, False)
    split = [t for t, ids in zip(suspects, results, strict=True) if ids is not None and subject.ids[t] not in ids]
    if not split:
        return None

    def register(draft: Definition) -> None:
        for token in split:
            register_special(draft, token)
        draft.roles.update({role: token for role, token in roles.items() if token in split})

    return Fault(
        f"In the vocabulary but not registered as special, so cut into pieces in a text: {some(split)}.",
        f"{gives(subject.encode(split[0]))} Its own id is {subject.ids[split[0]]:,}.",
        subject.rewrite("Register as special, with the same ids.", register),
        "warning" if set(split) <= set(markers) - set(emitted) else None,
    )


def _emitted(post_processor: Json | None) -> Iterator[tuple[str, int]]:
    for step in steps(post_processor):
        yield from (tuple(step[end]) for end in ("cls", "sep") if end in step)
        for entry in step.get("special_tokens", {}).values():
            yield from zip(entry["tokens"], entry["ids"], strict=False)


def _renumber(draft: Definition) -> None:
    for token, _ in _emitted(draft.pipeline["post_processor"]):
        register_special(draft, token)
    ids = vocabulary(draft.pipeline)
    for step in steps(draft.pipeline["post_processor"]):
        step |= {end: [step[end][0], ids[step[end][0]]] for end in ("cls", "sep") if end in step}
        for entry in step.get("special_tokens", {}).values():
            entry["ids"] = [ids[token] for token in entry["tokens"]]


def _stored_post_processor(subject: Subject) -> Json | None:
    """The one that 4.x and tokenizers run, even where a class of 5 builds its own."""
    stored = subject.stored.get("post_processor") or subject.pipeline["post_processor"]
    return setup_of(subject.tokenizer).stages.get("post_processor", stored)


def stale_post_processor(subject: Subject) -> Fault | None:
    # T5's class in 5 files any end token under the name </s>.
    end_id = subject.ids.get(subject.profile.roles.get("eos_token", ""))
    relabelled = ("</s>", end_id) if subject.profile.class_name == "T5Tokenizer" else None
    emitted = dict.fromkeys(_emitted(_stored_post_processor(subject)))
    stale = [(t, i) for t, i in emitted if subject.ids.get(t) != i and (t, i) != relabelled]
    if not stale:
        return None
    token, wrong = stale[0]
    taken_by = f"that of {quoted(subject.tokens[wrong])}" if wrong in subject.tokens else "that of no token"
    truth = f"its own is {subject.ids[token]:,}" if token in subject.ids else "it is not in the vocabulary"
    return Fault(
        f"The post-processor has stale ids, as after retraining, so the wrong id stands for {some(dict(stale))}.",
        f"It gives {quoted(token)} the id {wrong:,}, which is {taken_by}; {truth}.",
        subject.rewrite("Give the post-processor the vocabulary's ids.", _renumber),
    )


def stale_end_token(subject: Subject) -> Fault | None:
    roles = subject.profile.roles
    parts = single_template(_stored_post_processor(subject))
    ending = dict(parts[max((at + 1 for at, (name, _) in enumerate(parts) if name == "$A"), default=0) :])
    role = "eos_token" if "eos_token" in roles else "sep_token"
    end = roles.get(role)
    if not (end and ending) or end in ending or [subject.ids.get(end)] in ending.values():
        return None
    message = f"`{role}` is {quoted(end)}, but the post-processor in tokenizer.json never puts it after a text."
    evidence = f"Each text ends with {some(ending)}."
    if roles.get("sep_token") in ending:
        return Fault(f"{message} It puts the separator there, as some families do.", evidence, None, "note")
    return Fault(message, evidence, _swap(subject, f"End each text with {quoted(end)}.", next(iter(ending)), end))


def stale_start_token(subject: Subject) -> Fault | None:
    roles = {role: token for role, token in subject.profile.roles.items() if role in ("bos_token", "cls_token")}
    first, _ = [*single_template(_stored_post_processor(subject)), ("", [])][0]
    # Some families start with a language or a task, which is no role's token.
    if not roles or first in roles.values() or not any(first.lower() in ROLE_SPELLINGS[role] for role in roles):
        return None
    role, start = next(iter(roles.items()))
    return Fault(
        f"`{role}` is {quoted(start)}, but the post-processor in tokenizer.json never puts it before a text.",
        f"Each text starts with {quoted(first)}.",
        _swap(subject, f"Start each text with {quoted(start)}.", first, start),
    )


def _swap(subject: Subject, description: str, old: str, new: str) -> Repair:
    def swap(draft: Definition) -> None:
        spelled = json.dumps(draft.pipeline["post_processor"])
        draft.pipeline["post_processor"] = json.loads(spelled.replace(json.dumps(old), json.dumps(new)))
        _renumber(draft)

    return subject.rewrite(description, swap)


def padding_is_end(subject: Subject) -> Fault | None:
    roles = subject.profile.roles
    if "pad_token" not in roles or roles["pad_token"] != roles.get("eos_token"):
        return None
    token = _usual_token("pad_token", subject.ids) or "<pad>"
    is_new = token not in subject.ids

    def pad_apart(draft: Definition) -> None:
        register_special(draft, token)
        draft.roles["pad_token"] = token

    return Fault(
        "Padding is the end token. A collator that masks padding by its id masks the real end too, "
        "and a model trained so never learns to stop. For inference it does no harm.",
        f"`pad_token` and `eos_token` are both {quoted(roles['pad_token'])}.",
        subject.rewrite(
            f"Pad with {quoted(token)}" + (f", a new token. {RESIZE}" if is_new else "."), pad_apart, optional=is_new
        ),
    )


def chat_template_fails(subject: Subject) -> Fault | None:
    if "error" not in subject.chat:
        return None
    return Fault("The chat template fails on a single message from the user.", subject.chat["error"])


def double_start(subject: Subject) -> Fault | None:
    ids, bare = subject.chat.get("ids", []), subject.chat.get("bare_ids", [])
    if not (ids and ids[0] in bare[:2] and ids[:3].count(ids[0]) > bare[:2].count(ids[0]) and ids[1:3] == bare[:2]):
        return None
    return Fault(
        "The chat template and the post-processor each add the start token, so a chat that is rendered and "
        "then encoded has two. Encode it with `add_special_tokens=False`, "
        "or let `apply_chat_template` tokenize.",
        f"A chat of one message starts with {some(subject.tokens.get(i, '?') for i in ids[:4])}.",
    )
