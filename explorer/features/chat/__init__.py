"""A conversation as the model sees it: its turns, its loss mask and where generation stops."""

from explorer.features.chat.catalogue import CHAT_FAULTS, ChatRule
from explorer.features.chat.faults.content import list_hidden_tokens
from explorer.features.chat.faults.learning import ENDS_WITHOUT_EOS, NEVER_STOPS
from explorer.features.chat.faults.tokens import eaten_newlines, split_markers, texts_to_encode
from explorer.features.chat.result import Chat
from explorer.features.chat.rewriting import with_end_token, with_generation_marks
from explorer.features.chat.small_changes import find_small_change
from explorer.features.chat.tally import REFUSED, UNREADABLE, Tally, tally_chats
from explorer.features.chat.template import Source, Template, Templates, template_of
from explorer.features.chat.variables import find_variables
from explorer.features.chat.view import chat_html, turns_html
from explorer.features.chat.work import chat, read_chat, read_chats

__all__ = [
    "CHAT_FAULTS",
    "ENDS_WITHOUT_EOS",
    "NEVER_STOPS",
    "REFUSED",
    "UNREADABLE",
    "Chat",
    "ChatRule",
    "Source",
    "Tally",
    "Template",
    "Templates",
    "chat",
    "chat_html",
    "eaten_newlines",
    "find_small_change",
    "find_variables",
    "list_hidden_tokens",
    "read_chat",
    "read_chats",
    "split_markers",
    "tally_chats",
    "template_of",
    "texts_to_encode",
    "turns_html",
    "with_end_token",
    "with_generation_marks",
]
