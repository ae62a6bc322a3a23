"""Inputs to ids, with the other aspects of their encodings, and ids back to text."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, groupby
from typing import Any

from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.engines.protocol import (
    Decode,
    DecodedInSteps,
    DecodeInSteps,
    Encode,
    Encoded,
    EncodedBatch,
    EncodeIds,
    FindTokens,
    TokenTable,
)
from explorer.engines.worker.adapter import Adapter, Output, reason_of

_PARALLELISM = "TOKENIZERS_PARALLELISM"
_WORTH_THREADS = 200_000  # characters in a request
_LARGEST_ID = 2**31 - 1
_LONGEST_WAIT = 64  # ids; bytes that have made no character by then are not going to


def encode(adapter: Adapter, request: Encode) -> EncodedBatch:
    found: list[Encoded | None] = []
    not_applicable: dict[int, str] = {}
    failed: dict[int, str] = {}

    def add(inputs: list[Input]) -> None:
        """Encodes a batch. One that raises is halved, until the inputs at fault stand alone."""
        try:
            found.extend(_encode_alike(adapter, inputs, request))
        except BaseException as error:  # a Rust panic is no Exception
            if isinstance(error, MemoryError) or not request.continue_on_error:
                raise
            if len(inputs) > 1:
                add(inputs[: len(inputs) // 2])
                add(inputs[len(inputs) // 2 :])
                return
            reasons = not_applicable if isinstance(error, NotApplicable) else failed
            reasons[len(found)] = reason_of(error)
            found.append(None)

    with _threads_if(sum(len(given.text) for given in request.inputs) > _WORTH_THREADS):
        for (is_plain, _), run in groupby(request.inputs, lambda given: (given.is_plain, given.add_special_tokens)):
            for inputs in [list(run)] if is_plain else ([given] for given in run):
                add(inputs)
    ids = set(chain.from_iterable(each.ids for each in found if each))
    return EncodedBatch(token_table(adapter, ids), found, not_applicable, failed)


@contextmanager
def _threads_if(are_worth_it: bool) -> Iterator[None]:
    """Turns the threads of tokenizers off, unless they are worth it. On short texts they starve the other engines."""
    before = os.environ.get(_PARALLELISM)
    if not are_worth_it:
        os.environ[_PARALLELISM] = "false"
    try:
        yield
    finally:
        if before is None:  # tokenizers then turns them off by itself in a fork
            os.environ.pop(_PARALLELISM, None)
        else:
            os.environ[_PARALLELISM] = before


def token_table(adapter: Adapter, ids: set[int]) -> TokenTable:
    ordered = sorted(ids)
    raws = dict(zip(ordered, adapter.tokens(ordered), strict=True))
    return TokenTable(adapter.description, raws, adapter.registered_among(ordered))


def _encode_alike(adapter: Adapter, inputs: list[Input], request: Encode) -> list[Encoded]:
    """Encodes one input of any kind, or several plain texts with the same options."""
    first = inputs[0]
    rendered = None
    if first.messages is not None:
        rendered = adapter.render(first.conversation)
    if len(inputs) == 1:
        outputs = [adapter.call(first)]
    else:
        outputs = adapter.call_on_texts([given.text for given in inputs], first.add_special_tokens)
    return [_read_output(adapter, first, output, request.aspects, rendered) for output in outputs]


def _read_output(adapter: Adapter, given: Input, output: Output, aspects: list[str], rendered: str | None) -> Encoded:
    encoded = Encoded(output.ids, rendered=rendered)
    if "decoded" in aspects:
        encoded.decoded = adapter.decode(output.ids)
    if "type_ids" in aspects:
        encoded.type_ids = output.type_ids
        encoded.optional = ("type_ids",) if adapter.chooses_type_ids(output) else ()
    if "offsets" in aspects and output.details is not None:
        encoded.offsets = output.details.offsets
    if "word_ids" in aspects and output.details is not None:
        encoded.word_ids = output.details.word_ids
    if given.add_special_tokens and given.messages is None:
        encoded.automatic = adapter.template
    if given.pair is not None or given.pair_words:
        _locate_texts(encoded, adapter.sequence_ids(given, output))
    return encoded


def _locate_texts(encoded: Encoded, sequence_ids: list[Any]) -> None:
    """Notes where a pair's texts lie. Its template may put tokens between the two as well."""
    first = [at for at, number in enumerate(sequence_ids) if number == 0]
    second = [at for at, number in enumerate(sequence_ids) if number == 1]
    size = len(encoded.ids)
    start = first[0] if first else min(encoded.automatic[0], size, *second[:1])
    first_end = first[-1] + 1 if first else start
    end = second[-1] + 1 if second else max(first_end, size - encoded.automatic[1])
    encoded.automatic = (start, size - end)
    encoded.separator = (first_end, max(first_end, second[0] if second else end))


def encode_ids(adapter: Adapter, request: EncodeIds) -> list[list[int] | None]:
    return _encode_or_halve(adapter, request.texts, request.add_special_tokens)


def _encode_or_halve(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> list[list[int] | None]:
    """Returns each text's ids. A batch that raises is halved, until the texts at fault stand alone."""
    try:
        return list(adapter.encode_many(texts, add_special_tokens))
    except MemoryError:
        raise
    except BaseException:  # a Rust panic is no Exception
        if len(texts) <= 1:
            return [None for _ in texts]
    half = len(texts) // 2
    return _encode_or_halve(adapter, texts[:half], add_special_tokens) + _encode_or_halve(
        adapter, texts[half:], add_special_tokens
    )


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
    """Yields what each id adds to the text of those just before it: nothing while a character is incomplete."""
    context = pending = 0  # where the ids last emitted start, and where those not yet emitted do
    for end in range(1, len(ids) + 1):
        before, text = decoded(ids[context:pending]), decoded(ids[context:end])
        is_ready = text != before and not text.endswith("\ufffd")
        if is_ready or end == len(ids) or end - pending == _LONGEST_WAIT:
            yield text[len(before) :] if text.startswith(before) else decoded(ids[pending:end])
            context, pending = pending, end
        else:
            yield ""
