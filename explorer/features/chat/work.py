"""Render conversations with the real library, and work out what a training would make of them."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Sequence

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, checked_conversation
from explorer.features.chat.contents import locate_fields, with_sentinels
from explorer.features.chat.faults import find_chat_faults
from explorer.features.chat.faults.tokens import texts_to_encode
from explorer.features.chat.layout import Layout
from explorer.features.chat.result import Chat
from explorer.features.chat.template import Template, Templates
from explorer.sources.tokenizers import TokenizerSource, load


def chat(
    tokenizer: TokenizerSource,
    messages: Sequence[Json],
    tools: Sequence[Json] | None = None,
    add_generation_prompt: bool = False,
    variables: Json | None = None,
) -> Chat:
    """A conversation as the model sees it. Its `text` and `ids` are those of `apply_chat_template`.

    `mask` is 1 for each token that is learned. It is the library's if the template has generation marks, and else
    covers each of the assistant's turns with its end token. `warnings` says what would spoil a training.
    `variables` go to the template, as in `{"enable_thinking": False}`.

    >>> import explorer
    >>> template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_options(chat_template=template)
    >>> seen = explorer.chat(tok, [{"role": "user", "content": "lower"}, {"role": "assistant", "content": "low"}])
    >>> seen.text, seen.mask
    ('lower<|endoftext|>low<|endoftext|>', [0, 0, 0, 0, 1, 1])
    """
    conversation = checked_conversation(messages, tools, add_generation_prompt, variables)
    return read_chat(Templates(load(tokenizer)), conversation)


def read_chat(templates: Templates, conversation: Conversation, max_length: int | None = None) -> Chat:
    [result] = read_chats(templates, [conversation], max_length)
    if isinstance(result, ExplorerError):
        raise result
    return result


def read_chats(
    templates: Templates,
    conversations: Sequence[Conversation],
    max_length: int | None = None,
    *,
    in_a_data_set: bool = False,
) -> list[Chat | ExplorerError]:
    """Returns each chat with its findings or, in its place, the reason why the template wrote none."""
    numbers: dict[Template, list[int]] = {}
    for number, conversation in enumerate(conversations):
        numbers.setdefault(templates.find(conversation), []).append(number)
    results: dict[int, Chat | ExplorerError] = {}
    for template, own in numbers.items():
        laid_out = _lay_out(template, [conversations[number] for number in own], max_length)
        chats = [each for each in laid_out if isinstance(each, Chat)]
        texts = list(dict.fromkeys(text for each in chats for text in texts_to_encode(each)))
        ids = dict(zip(texts, template.client.ids(texts, False), strict=True))
        for each in chats:
            each.findings.extend(find_chat_faults(each, ids, in_a_data_set))
        results |= zip(own, laid_out, strict=True)
    return [results[number] for number in range(len(conversations))]


def _lay_out(template: Template, conversations: list[Conversation], limit: int | None) -> list[Chat | ExplorerError]:
    reply = template.render(conversations, encodes=True)
    pairs = zip(conversations, reply.chats, strict=True)
    asked = [with_sentinels(conversation, rendered.text) for conversation, rendered in pairs if not rendered.error]
    again = zip(asked, template.texts([each.conversation for each in asked]), strict=True)
    results: list[Chat | ExplorerError] = []
    for conversation, rendered in zip(conversations, reply.chats, strict=True):
        if rendered.error:
            results.append(ExplorerError(rendered.error))
            continue
        if rendered.packed_offsets is None:
            raise NotApplicable(
                f"{template.profile.class_name} gives no offsets here, and a loss mask needs them. "
                "Use a tokenizer that has a tokenizer.json."
            )
        own, second = next(again)
        places = locate_fields(own, second, rendered.text)
        layout = Layout(template, conversation, own, rendered.text, places, *rendered.offsets)
        # A row that says itself what is learned needs no marks.
        marked = None if conversation.unlearned else rendered.mask
        mask = layout.answer_mask if marked is None else marked
        results.append(Chat(rendered.ids, mask, marked is not None, layout, reply.table, limit))
    return results
