"""The typed way to ask one engine about one tokenizer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

import msgspec

from explorer.core import limits
from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import Input
from explorer.core.setup import Setup
from explorer.core.validation import checked_text
from explorer.engines import pool
from explorer.engines.engine import Engine
from explorer.engines.protocol import (
    Capability,
    Decode,
    Describe,
    Description,
    Encode,
    EncodeIds,
    RenderChat,
    Reply,
    Request,
    Source,
)
from explorer.formats.pipeline import portable_stage

_BATCH_CHARACTERS = 200_000  # keeps each request far inside the engine time limit


class Client:
    def __init__(self, engine: Engine, files: Files, setup: Setup, hub_name: str | None, is_trial: bool) -> None:
        self.engine = engine
        self._files = engine.convert(files) if engine.convert else files  # their folder lasts while we hold them
        self._setup, self._hub_name, self._is_trial = setup, hub_name, is_trial

    def ask(self, request: Request[Reply]) -> Reply:
        self.engine.require(request.needs)
        message = {"request": type(request).__name__, "arguments": request, "source": self._source()}
        value = pool.ask(self.engine, message)
        try:
            return msgspec.convert(value, _reply_type(request), str_keys=True)
        except msgspec.ValidationError as error:
            raise ExplorerError(f"The {self.engine.name} engine gave an answer that is not usable: {error}.") from None

    def describe(self) -> Description:
        """Raises if the tokenizer does not load."""
        return self.ask(Describe())

    def encode(self, inputs: Sequence[Input], aspects: Iterable[Aspect] = COMPARED) -> list[Encoding]:
        texts = [self.text_of(each) for each in inputs]
        description, replies = self.ask(Encode(list(inputs), [aspect.name for aspect in aspects]))
        return [
            Encoding(
                text,
                engine=self.engine.name,
                versions=description.versions,
                implementation=description.implementation,
                spelling=description.spelling,
                **vars(reply),
            )
            for text, reply in zip(texts, replies, strict=True)
        ]

    def encode_texts(self, texts: Iterable[str], add_special_tokens: bool) -> list[Encoding]:
        return self.encode([Input(text, add_special_tokens=add_special_tokens) for text in texts])

    def ids(self, texts: Iterable[str], add_special_tokens: bool) -> list[list[int] | None]:
        """Ids alone, which is much quicker. None stands for a text on which the library raises."""
        found = []
        for batch in _batches(texts):
            found += self.ask(EncodeIds(batch, add_special_tokens))
        return found

    def values(self, aspect: Aspect, texts: Iterable[str], add_special_tokens: bool) -> Sequence[object]:
        """One aspect of each text's encoding, by the quickest way."""
        if aspect is IDS:
            return self.ids(texts, add_special_tokens)
        inputs = [Input(text, add_special_tokens=add_special_tokens) for text in texts]
        return [aspect.of(encoding) for encoding in self.encode(inputs, [aspect])]

    def decode(self, ids: Sequence[int]) -> str:
        return self.ask(Decode(list(ids)))

    def text_of(self, given: Input) -> str:
        """Its first text, its words joined or its conversation rendered. Raises if the engine cannot take it."""
        if given.max_length is not None:
            self.engine.require(Capability.TRUNCATION)
        if given.pair is not None:
            self.engine.require(Capability.PAIRS)
            checked_text(given.pair)
        if given.words is not None:
            self.engine.require(Capability.WORDS)
            return checked_text(" ".join(given.words))
        if given.messages is not None:
            text = self.ask(RenderChat(list(given.messages), given.add_generation_prompt, limits.TEXT.value + 1))
            limits.TEXT.enforce(len(text), "What the chat template wrote")
            return checked_text(text)
        return checked_text(given.text)

    def _source(self) -> Source:
        files, setup = self._files, self._setup
        return Source(
            folder=str(files.folder()),
            digest=files.digest,
            largest_file=max(map(len, files.values()), default=0),
            hub_name=self._hub_name,
            setup=replace(setup, stages=portable_stage(setup.stages)),
            is_trial=self._is_trial,
        )


def _reply_type(request: Any) -> Any:
    """What stands in the brackets of its base class, `Request[...]`."""
    return get_args(request.__orig_bases__[0])[0]


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
