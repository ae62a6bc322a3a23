"""The typed way to ask one engine about one tokenizer."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, get_args

import msgspec

from explorer.core.aspects import COMPARED, DECODED, IDS, Aspect
from explorer.core.batches import batch_by_size
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.files import Files
from explorer.core.inputs import Input, checked_text
from explorer.core.rows import IGNORED
from explorer.core.setup import Setup
from explorer.core.wording import first_few, for_python
from explorer.engines import pool
from explorer.engines.engine import Engine
from explorer.engines.protocol import (
    Capability,
    CountTokens,
    Decode,
    Describe,
    Description,
    Encode,
    Encoded,
    EncodeIds,
    ExplainSplit,
    FindTokens,
    FindUnreachable,
    LocateTokens,
    RenderChats,
    Reply,
    Request,
    Source,
    TokenTable,
    TraceStages,
)
from explorer.formats.gguf_header import NOT_REBUILT
from explorer.formats.pipeline import portable_stage

_NEEDS = {
    "text": Capability(0),
    "pair of texts": Capability.PAIRS,
    "list of words": Capability.WORDS,
    "conversation": Capability.CHAT,
}
_ENCODING = (Encode, EncodeIds, CountTokens, LocateTokens, TraceStages, ExplainSplit, FindUnreachable, RenderChats)

Answer = Encoding | ExplorerError  # NotApplicable if the engine takes no such input


class Client:
    def __init__(self, engine: Engine, files: Files, setup: Setup, hub_name: str | None, is_trial: bool) -> None:
        self.engine = engine
        self._files = engine.convert(files) if engine.convert else files  # their folder lasts while we hold them
        self._setup, self._hub_name, self._is_trial = setup, hub_name, is_trial

    def ask(self, request: Request[Reply]) -> Reply:
        self.engine.require(request.needs)
        if NOT_REBUILT in self._files and isinstance(request, _ENCODING) and self.engine.library != "llama.cpp":
            raise NotApplicable(self._files[NOT_REBUILT].decode())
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
        """Returns the encoding of each input, and raises if the engine gives none for one of them."""
        for given in inputs:
            self.check(given)
        answers = self._encode(list(inputs), aspects, continue_on_error=False)
        return [answer for answer in answers if isinstance(answer, Encoding)]

    def encode_one(self, given: Input) -> Encoding:
        """Returns the input's encoding with every aspect, and with what truncation cut."""
        if given.max_length is None:
            return self.encode([given])[0]
        kept, whole = self.encode([given, replace(given, max_length=sys.maxsize)])  # None may mean a stored one
        return replace(kept, whole=whole) if len(whole.ids) > len(kept.ids) else kept

    def encode_each(self, inputs: Iterable[Input], aspects: Iterable[Aspect] = COMPARED) -> list[Answer]:
        """Returns for each of any number of inputs its encoding, or the reason why the engine gave none."""
        wanted = list(aspects)
        answers: list[Answer] = []
        for batch in batch_by_size(inputs, lambda given: sum(map(len, given.parts))):
            refusals = [self._find_refusal(given) for given in batch]
            taken = [given for given, refusal in zip(batch, refusals, strict=True) if refusal is None]
            encoded = iter(self._encode(taken, wanted, continue_on_error=True))
            answers += [refusal or next(encoded) for refusal in refusals]
        return answers

    def encode_texts(self, texts: Iterable[str], add_special_tokens: bool) -> list[Encoding]:
        """Returns encodings that have the ids and the decoded text alone."""
        return self.encode([Input(text, add_special_tokens=add_special_tokens) for text in texts], (IDS, DECODED))

    def ids(self, texts: Iterable[str], add_special_tokens: bool) -> list[list[int] | None]:
        """Returns the ids alone, which is much quicker. None stands for a text on which the library raises."""
        found = []
        for batch in batch_by_size(texts):
            found += self.ask(EncodeIds(batch, add_special_tokens))
        return found

    def values(self, aspect: Aspect, texts: Iterable[str], add_special_tokens: bool) -> Sequence[object]:
        """Returns one aspect of each text's encoding, by the quickest way."""
        if aspect is IDS:
            return self.ids(texts, add_special_tokens)
        inputs = [Input(text, add_special_tokens=add_special_tokens) for text in texts]
        return [aspect.of(encoding) for encoding in self.encode(inputs, [aspect])]

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        """Returns the ids' text. It raises if one has no token, which some libraries would silently leave out."""
        known = self.ask(FindTokens(list(set(ids)))).raws
        if outside := [each for each in dict.fromkeys(ids) if each not in known]:
            advice = f"{IGNORED} marks a masked label" if IGNORED in outside else "They may be another tokenizer's"
            raise ExplorerError(
                f"These ids are outside the vocabulary in {self.engine.name}: {first_few(outside, 8)}. {advice}. "
                + for_python("explorer.show reads the row all the same.")
            )
        return self.ask(Decode(list(ids), skip_special_tokens))

    def check(self, given: Input) -> None:
        """Raises if the engine cannot take the input."""
        if refusal := self._find_refusal(given):
            raise refusal
        for part in given.parts:
            checked_text(part)

    def takes(self, given: Input) -> bool:
        """Tells whether the engine takes inputs of that kind."""
        return self._find_refusal(given) is None

    def _find_refusal(self, given: Input) -> NotApplicable | None:
        if given.is_plain:
            return None
        try:
            self.engine.require(_NEEDS[given.kind])
            if given.max_length is not None:
                self.engine.require(Capability.TRUNCATION)
        except NotApplicable as refusal:
            return refusal
        return None

    def _encode(self, inputs: list[Input], aspects: Iterable[Aspect], *, continue_on_error: bool) -> list[Answer]:
        reply = self.ask(Encode(inputs, [aspect.name for aspect in aspects], continue_on_error))
        answers: list[Answer] = []
        for index, (given, encoded) in enumerate(zip(inputs, reply.encoded, strict=True)):
            if encoded is not None:
                answers.append(self._make_encoding(given, encoded, reply.table))
            elif index in reply.not_applicable:
                answers.append(NotApplicable(reply.not_applicable[index]))
            else:
                answers.append(ExplorerError(f"The {self.engine.name} engine failed: {reply.failed[index]}"))
        return answers

    def _make_encoding(self, given: Input, encoded: Encoded, table: TokenTable) -> Encoding:
        joined = given.join_words()
        description = table.description
        return Encoding(
            text=joined.text if encoded.rendered is None else encoded.rendered,
            ids=encoded.ids,
            tokens=list(map(table.raws.__getitem__, encoded.ids)),
            decoded=encoded.decoded,
            engine=self.engine.name,
            versions=description.versions,
            implementation=description.implementation,
            spelling=description.spelling,
            registered={token_id: table.registered[token_id] for token_id in table.registered.keys() & encoded.ids},
            automatic=encoded.automatic,
            separator=encoded.separator,
            pair=joined.pair,
            pair_words=given.pair_words,
            words=given.words,
            type_ids=encoded.type_ids,
            offsets=encoded.offsets,
            word_ids=encoded.word_ids,
            optional=encoded.optional,
            max_length=given.max_length,
            truncation_side=description.truncation_side,
        )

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
    """Returns what stands in the brackets of its base class, `Request[...]`."""
    return get_args(request.__orig_bases__[0])[0]
