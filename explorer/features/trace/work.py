"""Follow a text through a tokenizer, stage by stage."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Sequence

from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input, checked_flag, checked_messages, checked_text
from explorer.engines.client import Client
from explorer.engines.protocol import TracedStages, TraceStages
from explorer.features.trace.result import Trace
from explorer.features.trace.stages import stages_of
from explorer.features.trace.words import words_of
from explorer.probing.faults import find_faults
from explorer.probing.findings import warn
from explorer.sources.calls import recorded
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.special_ids import automatic_start, role_id
from explorer.tokenizer.value import client

_OTHER_IDS_IN_CHAT = warn(
    "control-token-in-content",
    "These are the ids of the rendered text. `apply_chat_template` itself gives others, "
    "because it treats control tokens inside messages as plain text.",
)


@recorded()
def trace(
    tokenizer: TokenizerSource,
    text: str | Sequence[Json],
    *,
    pair: str | None = None,
    engine: str | None = None,
    add_special_tokens: bool | None = None,
    add_generation_prompt: bool = False,
) -> Trace:
    """Follow a text, a pair of texts, or a conversation (a list of messages) through the tokenizer.

    Printing the result shows every stage. It has the `ids`, `tokens` and `decoded` text, any `warnings`, and
    `why`, which explains how one of the `words` split. Special tokens are added to a text but, as in
    `apply_chat_template`, not to a conversation.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> traced = explorer.trace(tok, "low lower")
    >>> traced.words, traced.tokens
    (['low', ' lower'], ['low', 'Ġlow', 'e', 'r'])
    """
    loaded = load(tokenizer)
    running = client(loaded, engine or None)
    chat = None
    if isinstance(text, list | tuple):
        chat = _encode_chat(running, text, pair, add_generation_prompt)
        text = chat.text
    is_chat = chat is not None
    if add_special_tokens is None:
        add_special_tokens = not is_chat
    given = _checked_input(running, text, pair, add_special_tokens)

    reply = running.ask(TraceStages(given))
    encoding = _encoding_of(given.text, reply, running.engine.name)

    would_add = automatic_start(loaded) if is_chat and not add_special_tokens else ()
    findings = find_faults(running.encode_one(given), role_id(loaded, "bos_token"), would_add)
    if chat and not add_special_tokens and chat.ids != encoding.ids:
        findings.append(_OTHER_IDS_IN_CHAT)

    stages = stages_of(given.texts, reply, is_chat=is_chat)
    words = words_of(given.texts, reply)
    return Trace(given.text, given.pair, stages, reply.type_ids, findings, encoding, loaded, words)


def _encode_chat(running: Client, messages: Sequence[Json], pair: str | None, add_generation_prompt: bool) -> Encoding:
    """Returns what `apply_chat_template` gives. Its `text` is what the template wrote."""
    if pair is not None:
        raise ExplorerError("A conversation cannot have a pair. Add that text as a message.")
    conversation = Input(messages=tuple(checked_messages(messages)), add_generation_prompt=add_generation_prompt)
    [encoding] = running.encode([conversation])
    return encoding


def _checked_input(running: Client, text: object, pair: str | None, add_special_tokens: bool) -> Input:
    if pair == "":  # transformers takes an empty second text for none
        pair = None
    given = Input(checked_text(text), pair, add_special_tokens=checked_flag(add_special_tokens, "add_special_tokens"))
    running.check(given)
    return given


def _encoding_of(text: str, reply: TracedStages, engine: str) -> Encoding:
    table, description = reply.table, reply.table.description
    return Encoding(
        text=text,
        ids=reply.ids,
        tokens=[table.raws[token_id] for token_id in reply.ids],
        decoded=reply.decoded,
        engine=engine,
        versions=description.versions,
        implementation=description.implementation,
        spelling=description.spelling,
        registered=table.registered,
    )
