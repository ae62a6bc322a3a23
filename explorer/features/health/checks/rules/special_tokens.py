"""Special tokens: their roles, and where they are put around a text."""

import re

from explorer.core.aspects import IDS
from explorer.core.edits import LoadOption, StageEdit
from explorer.core.encodings import Encoding, Json
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.core.wording import listed, quoted
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import gives, some
from explorer.features.health.checks.repairs import (
    emitted_tokens,
    register_special,
    rename_in_post_processor,
    renumber_post_processor,
    usual_token,
)
from explorer.formats.definition import ROLE_SPELLINGS, Definition
from explorer.formats.pipeline import merge_pairs, pair_layout, single_template, steps, template
from explorer.probing.findings import Finding, Remedy
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import client, files_of, setup_of

_MARKER = re.compile(r"<\|[^|\s]+\|>")
_TAG = re.compile(r"<(?!0x|unused)/?\w+>|\[/?[A-Z_]+\]")
_END = "<|end_of_text|>"


@CHECKS.register(
    "role-outside-vocabulary",
    order=120,
    severity="error",
    example=Example("gpt2", patches={"tokenizer_config.json": {"pad_token": "[PAD]"}}),
)
def role_outside_vocabulary(checked: CheckedTokenizer) -> Finding | None:
    """A role such as `pad_token` names a token that the vocabulary lacks."""
    tokenizer = checked.tokenizer
    declared = [*checked.stored.get("added_tokens", []), *checked.config.get("added_tokens_decoder", {}).values()]
    known = {
        *checked.entries,
        *(token.get("content") for token in declared),
        *files_of(tokenizer).json("added_tokens.json"),
        *setup_of(tokenizer).tokens,
    }
    missing = {role: token for role, token in checked.profile.roles.items() if token not in known}
    if not missing:
        return None
    own = {token: token_id for token, token_id in checked.ids.items() if token in known}
    given_ids = [f"{quoted(t)} is given the id {checked.ids[t]:,}" for t in dict.fromkeys(missing.values())]
    is_from_options = missing.keys() <= setup_of(tokenizer).options.keys()
    return Finding(
        f"The vocabulary has no token for {listed(f'`{role}`' for role in missing)}. transformers makes "
        "one up on loading, with an id that no model has learned; set later, it gets the unknown id.",
        f"{'; '.join(given_ids)}, and the files know {len(own):,} tokens.",
        [_role_repair(checked, missing, own)],
        severity="warning" if is_from_options else "error",
    )


def _role_repair(checked: CheckedTokenizer, missing: dict[str, str], own: dict[str, int]) -> Remedy:
    """A role takes the vocabulary's usual token for it. Where there is none, its token is written into the files."""
    reassigned = {}
    actions = []
    for role, token in missing.items():
        if usual := usual_token(role, own):
            reassigned[role] = usual
            actions.append(f"set `{role}` to {quoted(usual)}")
        else:
            actions.append(f"write {quoted(token)} into the files with an id of its own")
    sentence = listed(dict.fromkeys(actions))
    description = f"{sentence[0].upper()}{sentence[1:]}."
    return Remedy(description, lambda: rebuild(checked.source.with_options(**reassigned)))


@CHECKS.register(
    "unregistered-special",
    order=190,
    severity="error",
    example=Example("llama3", patches={"tokenizer.json": {"model": {"vocab": {"<|tool|>": 600}}}}),
)
def unregistered_special(checked: CheckedTokenizer) -> Finding | None:
    """A special token is in the vocabulary, but is cut into pieces."""
    registered = {token["content"] for token in checked.profile.added}
    bracketed = {t: i for t, i in checked.entries.items() if t[:1] in "<[" and t not in registered}
    if not bracketed:
        return None
    merged = {left + right for left, right in merge_pairs(checked.pipeline["model"])}
    bracketed = {token: token_id for token, token_id in bracketed.items() if token not in merged}
    roles = {}
    for role in ROLE_SPELLINGS:
        if role not in checked.profile.roles and (usual := usual_token(role, bracketed)):
            roles[role] = usual
    emitted = [token for token, _ in emitted_tokens(checked.pipeline["post_processor"]) if token in bracketed]
    markers = []
    for token in bracketed:
        # Only a model with merges shows that a tag was put in, and not learned from the corpus.
        looks_special = _MARKER.fullmatch(token) or (merged and _TAG.fullmatch(token))
        # RoBERTa carries GPT-2's <|endoftext|> along unused, and has an end token of its own.
        if looks_special and token not in ("<|endoftext|>", *roles.values()):
            markers.append(token)
    suspects = list(dict.fromkeys([*roles.values(), *emitted, *markers]))
    results = checked.encode_ids(suspects)
    split = [t for t, ids in zip(suspects, results, strict=True) if ids is not None and checked.ids[t] not in ids]
    if not split:
        return None

    def register(draft: Definition) -> None:
        for token in split:
            register_special(draft, token)
        draft.roles.update({role: token for role, token in roles.items() if token in split})

    return Finding(
        f"In the vocabulary but not registered as special, so cut into pieces in a text: {some(split)}.",
        f"{gives(checked.encode(split[0]))} Its own id is {checked.ids[split[0]]:,}.",
        [checked.rewrite("Register as special, with the same ids.", register)],
        severity="warning" if set(split) <= set(markers) - set(emitted) else "error",
    )


def _stored_post_processor(checked: CheckedTokenizer) -> Json | None:
    """Returns the one that 4.x and tokenizers run, even where a class of 5 builds its own."""
    stored = checked.stored.get("post_processor") or checked.pipeline["post_processor"]
    return setup_of(checked.tokenizer).stages.get("post_processor", stored)


@CHECKS.register(
    "stale-post-processor",
    order=200,
    severity="error",
    example=Example("roberta", patches={"tokenizer.json": {"post_processor": {"sep": ["</s>", 50264]}}}),
    hides=["ids-change-in-5"],
)
def stale_post_processor(checked: CheckedTokenizer) -> Finding | None:
    """The post-processor emits ids that are not its tokens'."""
    # T5's class in 5 files any end token under the name </s>.
    end_id = checked.ids.get(checked.profile.roles.get("eos_token", ""))
    relabelled = ("</s>", end_id) if checked.profile.class_name == "T5Tokenizer" else None
    emitted = dict.fromkeys(emitted_tokens(_stored_post_processor(checked)))
    stale = [(t, i) for t, i in emitted if checked.ids.get(t) != i and (t, i) != relabelled]
    if not stale:
        return None
    token, wrong = stale[0]
    taken_by = f"that of {quoted(checked.tokens[wrong])}" if wrong in checked.tokens else "that of no token"
    truth = f"its own is {checked.ids[token]:,}" if token in checked.ids else "it is not in the vocabulary"
    return Finding(
        f"The post-processor has stale ids, as after retraining, so the wrong id stands for {some(dict(stale))}.",
        f"It gives {quoted(token)} the id {wrong:,}, which is {taken_by}; {truth}.",
        [checked.rewrite("Give the post-processor the vocabulary's ids.", renumber_post_processor)],
    )


@CHECKS.register(
    "stale-end-token", order=220, severity="error", example=Example("bert", [LoadOption("sep_token", "[MASK]")])
)
def stale_end_token(checked: CheckedTokenizer) -> Finding | None:
    """Texts end with another token than `eos_token`."""
    roles = checked.profile.roles
    ending: dict[str, list[int]] = {}  # the tokens after the text, with their ids
    for name, ids in single_template(_stored_post_processor(checked)):
        if name == "$A":
            ending.clear()
        else:
            ending[name] = ids
    role = "eos_token" if "eos_token" in roles else "sep_token"
    end = roles.get(role)
    if not (end and ending) or end in ending or [checked.ids.get(end)] in ending.values():
        return None
    message = f"`{role}` is {quoted(end)}, but the post-processor in tokenizer.json never puts it after a text."
    evidence = f"Each text ends with {some(ending)}."
    if roles.get("sep_token") in ending:
        return Finding(f"{message} It puts the separator there, as some families do.", evidence, severity="note")
    return Finding(message, evidence, [_swap(checked, f"End each text with {quoted(end)}.", next(iter(ending)), end)])


@CHECKS.register(
    "stale-start-token",
    order=210,
    severity="error",
    example=Example("llama3", [LoadOption("bos_token", "<|end_of_text|>")]),
)
def stale_start_token(checked: CheckedTokenizer) -> Finding | None:
    """Texts start with another token than `bos_token`."""
    roles = {role: token for role, token in checked.profile.roles.items() if role in ("bos_token", "cls_token")}
    parts = single_template(_stored_post_processor(checked))
    if not parts:
        return None
    first, _ = parts[0]
    # Some families start with a language or a task, which is no role's token.
    if first in roles.values() or not any(first.lower() in ROLE_SPELLINGS[role] for role in roles):
        return None
    role, start = next(iter(roles.items()))
    return Finding(
        f"`{role}` is {quoted(start)}, but the post-processor in tokenizer.json never puts it before a text.",
        f"Each text starts with {quoted(first)}.",
        [_swap(checked, f"Start each text with {quoted(start)}.", first, start)],
    )


def _swap(checked: CheckedTokenizer, description: str, old: str, new: str) -> Remedy:
    def swap(draft: Definition) -> None:
        rename_in_post_processor(draft, old, new)
        renumber_post_processor(draft)

    return checked.rewrite(description, swap)


@CHECKS.register(
    "padding-is-eos",
    order=280,
    severity="warning",
    foretells="stop-token-not-learned",
    example=Example("gpt2", [LoadOption("pad_token", "<|endoftext|>")]),
)
def padding_is_end(checked: CheckedTokenizer) -> Finding | None:
    """The padding token is the end token."""
    roles = checked.profile.roles
    if "pad_token" not in roles or roles["pad_token"] != roles.get("eos_token") or checked.generates_nothing:
        return None
    return Finding(
        "Padding is the end token. A collator that masks padding by its id masks the real end too, "
        "and a model trained so never learns to stop. For inference it does no harm.",
        f"`pad_token` and `eos_token` are both {quoted(roles['pad_token'])}.",
        [_own_padding(checked)],
    )


@CHECKS.register(
    "no-padding-token",
    order=282,
    severity="warning",
    example=Example("gpt2", [LoadOption("chat_template", "{{ messages[0].content }}")]),
    needs_template=True,
    foretells="padding-learned",
)
def no_padding_token(checked: CheckedTokenizer) -> Finding | None:
    """A chat tokenizer has no padding token, so it cannot make a batch."""
    if "pad_token" in checked.profile.roles:
        return None
    return Finding(
        "There is no padding token, so transformers raises an error when it pads a batch of conversations. "
        "Some trainers pad with the end token instead.",
        "`pad_token` is not set.",
        [_own_padding(checked)],
    )


def _own_padding(checked: CheckedTokenizer) -> Remedy:
    token = usual_token("pad_token", checked.ids) or _unused_in_chats(checked) or "<pad>"

    def pad_apart(draft: Definition) -> None:
        register_special(draft, token)
        draft.roles["pad_token"] = token

    return checked.rewrite(f"Pad with {quoted(token)}{'' if token in checked.ids else ', a new token'}.", pad_apart)


def _unused_in_chats(checked: CheckedTokenizer) -> str | None:
    """Returns the base model's end token, if a chat model that ends its turns with a marker has no use for it."""
    template, token = checked.template, usual_token("eos_token", checked.ids)
    if not (template and token) or token in template.source or checked.ids[token] in template.stop_tokens.ids:
        return None
    has_other_role = token in (checked.profile.roles.get(role) for role in ("bos_token", "eos_token"))
    return None if has_other_role else token


@CHECKS.register(
    "bare-pair",
    order=225,
    severity="warning",
    example=Example("llama3", [StageEdit("post_processor", template(["$A", _END], ["$A", "$B"], {_END: 1}))]),
)
def bare_pair(checked: CheckedTokenizer) -> Finding | None:
    """One text gets special tokens around it, but a pair of texts gets none."""
    single = single_template(checked.pipeline["post_processor"])
    names = [name for name, _ in single]
    if len(names) < 2 or "$A" not in names or len(pair_layout(checked.pipeline["post_processor"])) > 2:
        return None
    before, after = names[: names.index("$A")], names[names.index("$A") + 1 :]
    pair = [*names, "$B", *after] if after else [*names, *before, "$B"]

    def add_pair(draft: Definition) -> None:
        for step in steps(draft.pipeline["post_processor"]):
            if "pair" in step:
                step["pair"] = template(names, pair, dict.fromkeys(names, 0))["pair"]

    one, two = client(checked.tokenizer).encode_each([Input("a"), Input("a", pair="b")], [IDS])
    evidence = "Its template for a pair is `$A $B`."
    if isinstance(one, Encoding) and isinstance(two, Encoding):
        evidence = f"{gives(one)} With `b` as the second text it gives {some(piece.text for piece in two.pieces)}."
    return Finding(
        "The post-processor puts special tokens around one text, and none around or between a pair of texts. "
        "That happens when `TemplateProcessing` is given no `pair`.",
        evidence,
        [checked.rewrite(f"Encode a pair as {quoted(' '.join(pair), 80)}.", add_pair)],
        severity="error" if after else "note",  # a model that has only a start token seldom takes pairs
    )
