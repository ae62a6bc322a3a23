"""Watch a text go through the library's own pipeline. A piece is (text, start, end, id or None)."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from adapters import Adapter, Compiled, Fast, File, NotApplicable, stage_text
from tallying import come_back, whole_texts

Json = dict[str, Any]
Piece = tuple[str, int, int, int | None]


def trace(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> Json:
    """The engine's own answer for one text or a pair and, where it has a pipeline, each stage of it."""
    final = _final(adapter, texts, add_special_tokens)
    has_stages = adapter.backend is not None and not isinstance(adapter, Compiled)
    bare = [adapter.encode(text, False) for text in texts]
    stages = None
    if has_stages:
        with whole_texts(adapter) as backend:
            stages = [_stages(backend, text) for text in texts]
    ids = {*final["ids"], *(piece[3] for each in stages or () for piece in each["tokens"])}
    watched = {
        "stages": stages,
        "steps": _step_names(adapter.backend) if has_stages else {},
        "decoded": adapter.decode(final["ids"]),
        "texts_decoded": [adapter.decode(row) for row in bare],
    }
    return final | watched | _described(adapter, ids)


def spans(adapter: Adapter, text: str) -> Json:
    """The ids of a text, and the characters that each covers if the library tells."""
    if adapter.backend is None:
        ids, offsets = adapter.encode(text, False), None
    else:
        with whole_texts(adapter) as backend:
            pieces = _tokens(backend, text)
        ids, offsets = [piece[3] for piece in pieces], [piece[1:3] for piece in pieces]
    intact = come_back(adapter, [text], [ids])[0]
    return {"ids": ids, "offsets": offsets, "intact": intact} | _described(adapter, set(ids))


def chat(adapter: Adapter, messages: list[Json], add_generation_prompt: bool, longest: int) -> Json:
    native = adapter.native
    if not getattr(native, "chat_template", None):
        raise NotApplicable(
            "This tokenizer has no chat template in this engine. Load an instruction-tuned model's "
            "tokenizer, such as HuggingFaceTB/SmolLM2-135M-Instruct, or trace plain text."
        )
    options = {"add_generation_prompt": add_generation_prompt, "return_dict": False}
    text = native.apply_chat_template(messages, tokenize=False, **options)
    if len(text) > longest:
        return {"text": text[: longest + 1]}
    return {
        "text": text,
        "ids": list(native.apply_chat_template(messages, tokenize=True, **options)),
        "ids_if_added": adapter.encode(text, True)[:2],
    }


def _described(adapter: Adapter, ids: set[int]) -> Json:
    ordered = sorted(ids)
    raws = adapter.tokens(ordered)
    return {
        "raws": {i: f"<no token {i}>" if raw is None else raw for i, raw in zip(ordered, raws, strict=True)},
        "registered": {i: adapter.registered[i] for i in ordered if i in adapter.registered},
        "spelling": adapter.spelling,
        "versions": adapter.versions,
        "implementation": type(adapter.native).__name__,
    }


def _final(adapter: Adapter, texts: list[str], add_special_tokens: bool) -> Json:
    """`owners` has the number of each token's text, or None for a token that was put in."""
    if isinstance(adapter, Fast):
        wanted = {"return_token_type_ids": True, "return_special_tokens_mask": True}
        answer = adapter.native(*texts, add_special_tokens=add_special_tokens, **wanted)
        ids, types = answer["input_ids"], answer["token_type_ids"]
        if answer.encodings:
            return _owned(ids, types, answer.encodings[0])
        first = len(adapter.encode(texts[0], False))
        read = [at for at, put_in in enumerate(answer["special_tokens_mask"]) if not put_in]
        owners = {at: int(count >= first) for count, at in enumerate(read)}
        return {"ids": ids, "type_ids": types, "owners": [owners.get(at) for at in range(len(ids))]}
    if type(adapter) is File:
        encoding = adapter.native.encode(*texts, add_special_tokens=add_special_tokens)
        return _owned(encoding.ids, encoding.type_ids, encoding)
    if len(texts) > 1:
        raise NotApplicable("This engine takes no pair of texts. Use 'fast', 'slow' or 'file'.")
    ids = adapter.encode(texts[0], add_special_tokens)
    before, after = map(len, adapter.template if add_special_tokens else ([], []))
    numbers = [0 if before <= at < len(ids) - after else None for at in range(len(ids))]
    return {"ids": ids, "type_ids": [0] * len(ids), "owners": numbers}


def _owned(ids: list[int], type_ids: list[int], encoding: Any) -> Json:
    marks = zip(encoding.sequence_ids, encoding.special_tokens_mask, strict=True)
    return {"ids": ids, "type_ids": type_ids, "owners": [None if put_in else n or 0 for n, put_in in marks]}


class _Spy:
    """A pre-tokenizer that cuts nothing, and notes what it was handed."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []

    def pre_tokenize(self, string: Any) -> None:
        splits = string.get_splits(offset_referential="original", offset_type="char")
        self.pieces = [(text, a, b, tokens[0].id if tokens else None) for text, (a, b), tokens in splits]


@contextmanager
def _swapped(backend: Any, name: str, stage: Any) -> Iterator[None]:
    from tokenizers import pre_tokenizers

    original = getattr(backend, name)
    setattr(backend, name, stage)
    try:
        yield
    finally:
        try:
            setattr(backend, name, original)
        except TypeError:  # tokenizers 0.13 cannot set None
            setattr(backend, name, pre_tokenizers.Sequence([]))


def _handed_on(backend: Any, text: str, cutter: Any) -> list[Piece]:
    """What the model would be given, with this pre-tokenizer in place of the real one."""
    from tokenizers import pre_tokenizers

    spy = _Spy()
    steps = [*([] if cutter is None else [cutter]), pre_tokenizers.PreTokenizer.custom(spy)]
    with _swapped(backend, "pre_tokenizer", pre_tokenizers.Sequence([*steps, _remover()])):
        backend.encode(text, add_special_tokens=False)
    return spy.pieces


def _remover() -> Any:
    """Leaves the model nothing to do, and so nothing to fail on."""
    from tokenizers import Regex, pre_tokenizers

    return pre_tokenizers.Split(Regex(r"[\s\S]+"), "removed")


def _tokens(backend: Any, text: str) -> list[tuple[str, int, int, int]]:
    """With all the characters that each covers: a post-processor may trim spaces off the offsets."""
    from tokenizers import processors

    if backend.post_processor is None:
        encoding = backend.encode(text, add_special_tokens=False)
    else:
        with _swapped(backend, "post_processor", processors.ByteLevel(trim_offsets=False)):
            encoding = backend.encode(text, add_special_tokens=False)
    return [(raw, *span, i) for raw, span, i in zip(encoding.tokens, encoding.offsets, encoding.ids, strict=True)]


def _stages(backend: Any, text: str) -> Json:
    from tokenizers import Regex, pre_tokenizers

    return {
        "characters": _handed_on(backend, text, pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")),
        "words": _handed_on(backend, text, backend.pre_tokenizer),
        "tokens": _tokens(backend, text),
    }


def _step_names(backend: Any) -> dict[str, list[str]]:
    def names(stage: Json) -> list[str]:
        members = next((value for value in stage.values() if isinstance(value, list)), [])
        return [n for member in members for n in names(member)] if stage["type"] == "Sequence" else [stage["type"]]

    stages = {name: getattr(backend, name) for name in ("normalizer", "pre_tokenizer", "post_processor", "decoder")}
    found = {name: [] if stage is None else names(json.loads(stage_text(stage))) for name, stage in stages.items()}
    return found | {"model": [type(backend.model).__name__]}
