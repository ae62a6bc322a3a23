"""Watch a text go through the library's own pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from explorer.core.encodings import Json
from explorer.core.inputs import Input
from explorer.engines.protocol import (
    LocatedTokens,
    LocateTokens,
    Span,
    StageOutputs,
    TracedStages,
    TraceStages,
)
from explorer.engines.worker.adapter import Adapter
from explorer.engines.worker.adapters import Compiled
from explorer.engines.worker.auto_tokenizer import Transformers
from explorer.engines.worker.counting import check_round_trips
from explorer.engines.worker.describing import stages_of
from explorer.engines.worker.encoding import token_table


class _Final(NamedTuple):
    ids: list[int]
    type_ids: list[int]
    sequence_ids: list[int | None]


def trace_stages(adapter: Adapter, request: TraceStages) -> TracedStages:
    texts = request.input.texts
    final = _encode_finally(adapter, request.input)
    texts_decoded = [adapter.decode(adapter.encode(text, False)) for text in texts]
    outputs, steps, ids = None, {}, set(final.ids)
    if adapter.backend is not None and not isinstance(adapter, Compiled):
        with adapter.whole_texts() as backend:
            outputs = [_record_stages(backend, text) for text in texts]
        for output in outputs:
            ids.update(token.id for token in output.tokens if token.id is not None)
        steps = {name: _step_names(stage) for name, stage in stages_of(adapter).items()}
        steps["model"] = [type(backend.model).__name__]
    return TracedStages(*final, outputs, steps, adapter.decode(final.ids), texts_decoded, token_table(adapter, ids))


def locate_tokens(adapter: Adapter, request: LocateTokens) -> LocatedTokens:
    if adapter.backend is None:
        ids, offsets = adapter.encode(request.text, False), None
    else:
        adapter.prepare_backend()
        with adapter.whole_texts() as backend:
            encoding = _encode_untrimmed(backend, request.text)
        ids, offsets = encoding.ids, encoding.offsets
    [intact] = check_round_trips(adapter, [request.text], [ids])
    return LocatedTokens(ids, offsets, intact, token_table(adapter, set(ids)))


def _encode_finally(adapter: Adapter, given: Input) -> _Final:
    """Returns the engine's own answer, with the text that each token belongs to."""
    output = adapter.call(given)
    type_ids = output.type_ids
    if isinstance(adapter, Transformers) and type_ids is None:
        wanted = {"add_special_tokens": given.add_special_tokens, "return_token_type_ids": True}
        type_ids = adapter.native(*given.texts, **wanted)["token_type_ids"]
    return _Final(output.ids, type_ids or [0] * len(output.ids), adapter.sequence_ids(given, output))


def _record_stages(backend: Any, text: str) -> StageOutputs:
    from tokenizers import Regex, pre_tokenizers

    each_character = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    encoding = _encode_untrimmed(backend, text)
    tokens = zip(encoding.tokens, encoding.offsets, encoding.ids, strict=True)
    return StageOutputs(
        characters=_record_model_input(backend, text, each_character),
        words=_record_model_input(backend, text, backend.pre_tokenizer),
        tokens=[Span(raw, start, end, token_id) for raw, (start, end), token_id in tokens],
    )


class _Recorder:
    """A pre-tokenizer that cuts nothing, and records what it was given."""

    def __init__(self) -> None:
        self.spans: list[Span] = []

    def pre_tokenize(self, string: Any) -> None:
        splits = string.get_splits(offset_referential="original", offset_type="char")
        self.spans = [Span(text, a, b, tokens[0].id if tokens else None) for text, (a, b), tokens in splits]


def _record_model_input(backend: Any, text: str, pre_tokenizer: Any) -> list[Span]:
    """Returns what the model would be given, with this pre-tokenizer in place of the real one."""
    from tokenizers import Regex, pre_tokenizers

    recorder = _Recorder()
    steps = [] if pre_tokenizer is None else [pre_tokenizer]
    steps.append(pre_tokenizers.PreTokenizer.custom(recorder))
    steps.append(pre_tokenizers.Split(Regex(r"[\s\S]+"), "removed"))  # leaves the model nothing to fail on
    with _swap_stage(backend, "pre_tokenizer", pre_tokenizers.Sequence(steps)):
        backend.encode(text, add_special_tokens=False)
    return recorder.spans


def _encode_untrimmed(backend: Any, text: str) -> Any:
    """Returns an encoding with whole offsets, from which no post-processor has trimmed the spaces."""
    from tokenizers import processors

    if backend.post_processor is None:
        return backend.encode(text, add_special_tokens=False)
    with _swap_stage(backend, "post_processor", processors.ByteLevel(trim_offsets=False)):
        return backend.encode(text, add_special_tokens=False)


@contextmanager
def _swap_stage(backend: Any, name: str, stage: Any) -> Iterator[None]:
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


def _step_names(stage: Json | None) -> list[str]:
    if stage is None:
        return []
    if stage["type"] != "Sequence":
        return [stage["type"]]
    members = next(value for value in stage.values() if isinstance(value, list))
    return [name for member in members for name in _step_names(member)]
