"""Encoding, decoding and rendering a conversation."""

from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.engines.protocol import Decode, Description, Encode, Encoded, EncodeIds, RenderChat
from explorer.engines.worker.adapter import Adapter


def encode(adapter: Adapter, request: Encode) -> tuple[Description, list[Encoded]]:
    return adapter.description, [_encoded(adapter, given, request.aspects) for given in request.inputs]


def _encoded(adapter: Adapter, given: Input, aspects: list[str]) -> Encoded:
    ids, type_ids, details = adapter.call(given)
    wanted: Json = {}
    if "decoded" in aspects:
        wanted["decoded"] = adapter.decode(ids)
    if "type_ids" in aspects:
        wanted["type_ids"] = type_ids
    if "offsets" in aspects and details is not None:
        wanted["offsets"] = details.offsets
    if "word_ids" in aspects and details is not None:
        wanted["word_ids"] = details.word_ids
    automatic = adapter.template if given.add_special_tokens and given.messages is None else (0, 0)
    return Encoded(ids, adapter.tokens(ids), adapter.registered_among(ids), automatic, **wanted)


def encode_ids(adapter: Adapter, request: EncodeIds) -> list[list[int] | None]:
    return _ids(adapter, request.texts, request.add_special_tokens)


def _ids(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> list[list[int] | None]:
    """A batch that raises is halved, until the texts at fault stand alone."""
    try:
        return list(adapter.encode_many(texts, add_special_tokens))
    except MemoryError:
        raise
    except BaseException:  # a Rust panic is no Exception
        if len(texts) <= 1:
            return [None for _ in texts]
    half = len(texts) // 2
    return _ids(adapter, texts[:half], add_special_tokens) + _ids(adapter, texts[half:], add_special_tokens)


def decode(adapter: Adapter, request: Decode) -> str:
    return adapter.decode(request.ids)


def render_chat(adapter: Adapter, request: RenderChat) -> str:
    if not getattr(adapter.native, "chat_template", None):
        raise NotApplicable(
            "This tokenizer has no chat template in this engine. Load an instruction-tuned model's "
            "tokenizer, such as HuggingFaceTB/SmolLM2-135M-Instruct, or trace plain text."
        )
    text = adapter.native.apply_chat_template(
        request.messages,
        chat_template=request.template,
        add_generation_prompt=request.add_generation_prompt,
        tokenize=False,
    )
    return text[: request.longest]
