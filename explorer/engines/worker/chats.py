"""Conversations as `apply_chat_template` renders, encodes and masks them."""

import re
from itertools import chain

from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation
from explorer.engines.protocol import RenderChats, RenderedChat, RenderedChats
from explorer.engines.worker.adapter import Adapter
from explorer.engines.worker.encoding import token_table
from explorer.engines.worker.templates import TemplateTimeout, render, template_source

_GENERATION_MARK = re.compile(r"\{%[-+]?\s*generation\s*[-+]?%\}")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


def render_chats(adapter: Adapter, request: RenderChats) -> RenderedChats:
    chats = []
    for conversation in request.conversations:
        try:
            text = render(adapter, conversation)
        except (NotApplicable, TemplateTimeout):  # the others would fare no better
            raise
        except ExplorerError as error:
            chats.append(RenderedChat(error=str(error)))
        else:
            chats.append(_encoded(adapter, conversation, text) if request.encodes else RenderedChat(text))
    return RenderedChats(token_table(adapter, set(chain.from_iterable(chat.ids for chat in chats))), chats)


def _encoded(adapter: Adapter, conversation: Conversation, text: str) -> RenderedChat:
    has_marks = bool(_GENERATION_MARK.search(_COMMENT.sub("", template_source(adapter, conversation))))
    answer = adapter.native.apply_chat_template(
        conversation.messages,
        tools=conversation.tools,
        add_generation_prompt=conversation.add_generation_prompt,
        return_dict=True,
        return_assistant_tokens_mask=has_marks and adapter.backend is not None,
    )
    offsets = answer.encodings[0].offsets if answer.encodings else None
    return RenderedChat(text, None, answer["input_ids"], offsets, answer.get("assistant_masks"))
