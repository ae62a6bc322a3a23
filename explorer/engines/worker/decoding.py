"""Ids back to text: all at once, as a stream, and one by one."""

from collections.abc import Callable, Iterator
from functools import cache

from explorer.engines.protocol import Decode, DecodedInSteps, DecodeInSteps, FindTokens, TokenTable
from explorer.engines.worker.adapter import Adapter
from explorer.engines.worker.encoding import token_table

_LARGEST_ID = 2**31 - 1
_LONGEST_WAIT = 64  # ids; bytes that have made no character by then are not going to


def decode(adapter: Adapter, request: Decode) -> str:
    return adapter.decode(request.ids, request.skip_special_tokens)


def find_tokens(adapter: Adapter, request: FindTokens) -> TokenTable:
    return token_table(
        adapter, {each for each in set(request.ids) if 0 <= each <= _LARGEST_ID and adapter.has_id(each)}
    )


def decode_in_steps(adapter: Adapter, request: DecodeInSteps) -> DecodedInSteps:
    decoded = cache(lambda ids: adapter.decode(list(ids)))
    return DecodedInSteps(list(_stream(tuple(request.ids), decoded)), [decoded((each,)) for each in request.ids])


def _stream(ids: tuple[int, ...], decoded: Callable[[tuple[int, ...]], str]) -> Iterator[str]:
    """What each id adds to the text of the ids just before it. It adds nothing while a character is incomplete."""
    context = pending = 0  # where the ids last emitted start, and where those not yet emitted do
    for end in range(1, len(ids) + 1):
        before, text = decoded(ids[context:pending]), decoded(ids[context:end])
        is_ready = text != before and not text.endswith("\ufffd")
        if is_ready or end == len(ids) or end - pending == _LONGEST_WAIT:
            yield text[len(before) :] if text.startswith(before) else decoded(ids[pending:end])
            context, pending = pending, end
        else:
            yield ""
