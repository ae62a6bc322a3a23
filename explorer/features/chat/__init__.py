"""A conversation as the model sees it: its turns, its loss mask and where generation stops."""

from explorer.features.chat.catalogue import ChatRule
from explorer.features.chat.faults import CHAT_FAULTS, NEVER_STOPS, eaten_newlines, split_markers, texts_to_encode
from explorer.features.chat.result import Chat
from explorer.features.chat.rewriting import with_end_token, with_generation_marks
from explorer.features.chat.tally import REFUSED, Tally, tally_chats
from explorer.features.chat.template import Source, Template, template_of
from explorer.features.chat.view import chat_html, turns_html
from explorer.features.chat.work import chat, read_chat

__all__ = [
    "CHAT_FAULTS",
    "NEVER_STOPS",
    "REFUSED",
    "Chat",
    "ChatRule",
    "Source",
    "Tally",
    "Template",
    "chat",
    "chat_html",
    "eaten_newlines",
    "read_chat",
    "split_markers",
    "tally_chats",
    "template_of",
    "texts_to_encode",
    "turns_html",
    "with_end_token",
    "with_generation_marks",
]
