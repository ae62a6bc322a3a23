"""Render conversations with the real library, and work out what a training would make of them."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Sequence
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, checked_conversation
from explorer.features.chat.contents import locate_fields, with_sentinels
from explorer.features.chat.faults import find_chat_faults, texts_to_encode
from explorer.features.chat.layout import Layout
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Template
from explorer.sources.tokenizers import TokenizerSource, load


def chat(
    tokenizer: TokenizerSource,
    messages: Sequence[Json],
    tools: Sequence[Json] | None = None,
    add_generation_prompt: bool = False,
) -> Chat:
    """A conversation as the model sees it. Its `text` and `ids` are those of `apply_chat_template`.

    `mask` is 1 for each token that is learned. It is the library's if the template has generation marks, and else
    covers each of the assistant's turns with its end token. `warnings` says what would spoil a training.

    >>> import explorer
    >>> template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_options(chat_template=template)
    >>> seen = explorer.chat(tok, [{"role": "user", "content": "lower"}, {"role": "assistant", "content": "low"}])
    >>> seen.text, seen.mask
    ('lower<|endoftext|>low<|endoftext|>', [0, 0, 0, 0, 1, 1])
    """
    conversation = checked_conversation(messages, tools, add_generation_prompt)
    return read_chat(Template(load(tokenizer)), conversation)


def read_chat(template: Template, conversation: Conversation, max_length: int | None = None) -> Chat:
    [result] = read_chats(template, [conversation], max_length)
    if isinstance(result, ExplorerError):
        raise result
    return result


def read_chats(
    template: Template, conversations: Sequence[Conversation], max_length: int | None = None
) -> list[Chat | ExplorerError]:
    """In place of a chat there may be the reason why the template wrote none."""
    reply = template.render(conversations, encodes=True)
    asked = [with_sentinels(each, rendered.text) for each, rendered in zip(conversations, reply.chats, strict=True)]
    again = template.texts([each.conversation for each in asked])
    results: list[Chat | ExplorerError] = []
    for conversation, rendered, own, second in zip(conversations, reply.chats, asked, again, strict=True):
        if rendered.error:
            results.append(ExplorerError(rendered.error))
            continue
        if rendered.starts is None:
            raise NotApplicable(
                f"{template.profile.class_name} gives no offsets here, and a loss mask needs them. "
                "Use a tokenizer that has a tokenizer.json."
            )
        places = locate_fields(own, second, rendered.text)
        layout = Layout(template, conversation, own, rendered.text, places, rendered.starts, rendered.ends)
        has_marks = rendered.mask is not None
        mask = layout.answer_mask if rendered.mask is None else rendered.mask
        results.append(Chat(rendered.ids, mask, has_marks, layout, reply.table, max_length))
    chats = [each for each in results if isinstance(each, Chat)]
    texts = list(dict.fromkeys(text for each in chats for text in texts_to_encode(each)))
    ids = dict(zip(texts, template.client.ids(texts, False), strict=True))
    return [replace(each, findings=find_chat_faults(each, ids)) if isinstance(each, Chat) else each for each in results]
