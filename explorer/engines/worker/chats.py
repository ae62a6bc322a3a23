"""Conversations as `apply_chat_template` renders, encodes and masks them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import SequenceMatcher
from itertools import accumulate, chain, groupby

from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import Conversation, has_generation_marks
from explorer.engines.protocol import RenderChats, RenderedChat, RenderedChats
from explorer.engines.wire import pack_numbers
from explorer.engines.worker.adapter import Adapter
from explorer.engines.worker.encoding import token_table
from explorer.engines.worker.templates import TemplateTimeout, render, render_batch, template_source

Rendered = tuple[Conversation, RenderedChat]
Span = tuple[int, int]


def render_chats(adapter: Adapter, request: RenderChats) -> RenderedChats:
    chats: list[RenderedChat] = []
    ids: set[int] = set()
    with _use_template(adapter, request.template):
        for _, run in groupby(request.conversations, lambda each: (each.options, each.is_plain)):
            alike = list(run)
            try:
                own = _render_alike(adapter, alike, is_alone=len(request.conversations) == 1)
            except TemplateTimeout as error:
                return RenderedChats(token_table(adapter, set()), [], str(error))
            written = [pair for pair in zip(alike, own, strict=True) if not pair[1].error]
            if request.encodes and written:
                ids.update(*_encode(adapter, written))
            chats += own
    return RenderedChats(token_table(adapter, ids), chats)


def _render_alike(adapter: Adapter, alike: list[Conversation], *, is_alone: bool) -> list[RenderedChat]:
    """Renders conversations that have the same options: all in one call or, if that fails, each alone."""
    if len(alike) > 1:
        with suppress(ExplorerError):
            return list(map(RenderedChat, render_batch(adapter, alike)))
    chats = []
    may_time_out = not is_alone  # one huge conversation may. If two do, the others would fare no better.
    for conversation in alike:
        try:
            chats.append(RenderedChat(render(adapter, conversation)))
        except ExplorerError as error:
            if isinstance(error, NotApplicable) or (isinstance(error, TemplateTimeout) and not may_time_out):
                raise
            may_time_out &= not isinstance(error, TemplateTimeout)
            chats.append(RenderedChat(error=str(error)))
    return chats


@contextmanager
def _use_template(adapter: Adapter, template: str | dict[str, str] | None) -> Iterator[None]:
    """Sets the template for the block. One that is being typed or tried is not worth loading anew for."""
    own = adapter.native.chat_template
    adapter.native.chat_template = template or own
    try:
        yield
    finally:
        adapter.native.chat_template = own


def _encode(adapter: Adapter, alike: list[Rendered]) -> list[list[int]]:
    """Fills in the chats, and returns their ids. Their conversations have the same options, and so can be one batch."""
    first, _ = alike[0]
    native, messages = adapter.native, [conversation.messages for conversation, _ in alike]
    wants_mask = adapter.backend is not None and has_generation_marks(template_source(adapter, first))
    if wants_mask:
        answer = native.apply_chat_template(messages, return_assistant_tokens_mask=True, **first.template_arguments)
    else:  # the library's own next step, which spares it a second rendering
        texts = [chat.text for _, chat in alike]
        answer = native(texts, add_special_tokens=first.is_plain, return_attention_mask=False)
    rows = answer["input_ids"]
    for number, (conversation, chat) in enumerate(alike):
        if wants_mask:
            chat.packed_mask = pack_numbers(answer["assistant_masks"][number])
        if answer.encodings:
            offsets = answer.encodings[number].offsets
            if conversation.is_plain:  # a token that is put after the text has the offsets 0:0
                offsets = list(accumulate(offsets, lambda last, own: own if own[1] else (last[1], last[1])))
            elif getattr(native, "sanitize_control_tokens", False) and not wants_mask:
                ids = native.apply_chat_template(conversation.messages, **conversation.template_arguments)["input_ids"]
                rows[number], offsets = ids, _align_offsets(rows[number], offsets, ids)
            chat.packed_offsets = pack_numbers(list(chain.from_iterable(offsets)))
        chat.packed_ids = pack_numbers(rows[number])
    return rows


def _align_offsets(known: list[int], offsets: list[Span], ids: list[int]) -> list[Span]:
    """Returns offsets for other ids of the same text, since the library gives none once it has sanitized a chat.

    >>> _align_offsets([1, 2, 3], [(0, 1), (1, 5), (5, 6)], [1, 8, 9, 3])
    [(0, 1), (1, 5), (1, 5), (5, 6)]
    """
    aligned: list[Span] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, known, ids).get_opcodes():
        covered = offsets[start:end] or offsets[max(start - 1, 0) :][:1]
        aligned += covered if kind == "equal" else [(covered[0][0], covered[-1][1])] * (new_end - new_start)
    return aligned
