"""Conversations as `apply_chat_template` renders, encodes and masks them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby

from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, has_generation_marks
from explorer.engines.protocol import RenderChats, RenderedChat, RenderedChats
from explorer.engines.worker.adapter import Adapter
from explorer.engines.worker.encoding import token_table
from explorer.engines.worker.templates import TemplateTimeout, render, template_source

Rendered = tuple[Conversation, RenderedChat]


def render_chats(adapter: Adapter, request: RenderChats) -> RenderedChats:
    with _use_template(adapter, request.template):
        try:
            chats = [_render(adapter, conversation) for conversation in request.conversations]
        except TemplateTimeout as error:  # the others would fare no better
            return RenderedChats(token_table(adapter, set()), [], str(error))
        if request.encodes:
            written = [pair for pair in zip(request.conversations, chats, strict=True) if not pair[1].error]
            for _, alike in groupby(written, lambda pair: (pair[0].tools, pair[0].add_generation_prompt)):
                _encode(adapter, list(alike))
    return RenderedChats(token_table(adapter, set(chain.from_iterable(chat.ids for chat in chats))), chats)


@contextmanager
def _use_template(adapter: Adapter, template: str | dict[str, str] | None) -> Iterator[None]:
    """Sets the template for the block. One that is being typed or tried is not worth loading anew for."""
    own = adapter.native.chat_template
    adapter.native.chat_template = template or own
    try:
        yield
    finally:
        adapter.native.chat_template = own


def _render(adapter: Adapter, conversation: Conversation) -> RenderedChat:
    try:
        return RenderedChat(render(adapter, conversation))
    except (NotApplicable, TemplateTimeout):
        raise
    except ExplorerError as error:
        return RenderedChat(error=str(error))


def _encode(adapter: Adapter, alike: list[Rendered]) -> None:
    """Fills in the chats. Their conversations have the same tools and prompt, and so can be one batch."""
    first, _ = alike[0]
    wants_mask = adapter.backend is not None and has_generation_marks(template_source(adapter, first))
    answer = adapter.native.apply_chat_template(
        [conversation.messages for conversation, _ in alike],
        tools=first.tools,
        add_generation_prompt=first.add_generation_prompt,
        return_dict=True,
        return_assistant_tokens_mask=wants_mask,
    )
    for number, (_, chat) in enumerate(alike):
        chat.ids = answer["input_ids"][number]
        if answer.encodings:
            offsets = answer.encodings[number].offsets
            chat.starts, chat.ends = [start for start, _ in offsets], [end for _, end in offsets]
        chat.mask = answer["assistant_masks"][number] if wants_mask else None
