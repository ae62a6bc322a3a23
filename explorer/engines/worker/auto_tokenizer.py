"""The adapters for transformers: its fast classes, its slow classes, and whichever AutoTokenizer gives."""

import logging
import warnings
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import cached_property, partial
from importlib import import_module
from inspect import signature
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from explorer.core.encodings import Json, Kind, Spelling
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Conversation, Input
from explorer.core.setup import NewToken
from explorer.engines.protocol import Source
from explorer.engines.worker.adapter import Adapter, Output, as_given, model_unknown, read_json
from explorer.engines.worker.templates import render

_AUTO = "transformers.models.auto.tokenization_auto"
# The attribute by which a class that is written in Python shows how it spells a space.
_SLOW_SPELLINGS: dict[str, Spelling] = {
    "sp_model": "metaspace",
    "wordpiece_tokenizer": "wordpiece",
    "byte_decoder": "bytes",
}


def _sequence_ids_from_mask(special_tokens_mask: list[int], first_length: int) -> list[int | None]:
    """Works the sequence ids out for a slow class, which gives none.

    >>> _sequence_ids_from_mask([1, 0, 0, 1, 0, 1], first_length=2)
    [None, 0, 0, None, 1, None]
    """
    numbers: list[int | None] = []
    seen = 0
    for is_automatic in special_tokens_mask:
        if is_automatic:
            numbers.append(None)
        else:
            numbers.append(0 if seen < first_length else 1)
            seen += 1
    return numbers


class Transformers(Adapter):
    """What the slow and the fast classes have in common."""

    _folder: str

    @classmethod
    def import_library(cls, settings: Json) -> None:
        super().import_library(settings)
        import_module(_AUTO)

    def _load(self, loader: Any, source: Source, **options: object) -> Any:
        """Returns the loaded tokenizer, and keeps the warnings that a user would see printed."""
        logger, logged = logging.getLogger("transformers"), BufferingHandler(capacity=1000)
        level, handlers = logger.level, logger.handlers
        logger.handlers = [logged]
        logger.setLevel(logging.WARNING)
        logger.warning_once.cache_clear()  # type: ignore[attr-defined]
        try:
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("ignore")
                for category in (UserWarning, FutureWarning):
                    warnings.simplefilter("always", category)
                native = loader.from_pretrained(
                    source.folder, trust_remote_code=False, **options, **source.setup.options
                )
        finally:
            logger.handlers = handlers
            logger.setLevel(level)
        printed = [*(record.getMessage() for record in logged.buffer), *(str(each.message) for each in warned)]
        self.load_warnings = [" ".join(each.replace(source.folder, "…").split()) for each in dict.fromkeys(printed)]
        return native

    def add_tokens(self, tokens: list[NewToken], special: bool) -> None:
        self.native.add_tokens([as_given(token) for token in tokens], special_tokens=special)

    def call(self, given: Input) -> Output:
        answer = self._answer(given)
        details = answer.encodings[0] if getattr(answer, "encodings", None) else None
        return Output(answer["input_ids"], answer.get("token_type_ids"), details)

    def render(self, conversation: Conversation) -> str:
        return render(self, conversation)

    def _answer(self, given: Input, **options: Any) -> Any:
        if given.max_length is not None:
            options |= {"truncation": True, "max_length": given.max_length}
        if given.messages is not None:
            apply = partial(self.native.apply_chat_template, **given.conversation.template_arguments, **options)
            if "return_dict" in signature(self.native.apply_chat_template).parameters:
                return apply(list(given.messages), return_dict=True)
            return {"input_ids": apply(list(given.messages))}  # before 4.38
        options["add_special_tokens"] = given.add_special_tokens
        if given.words is not None:
            return self.native(*(half.argument for half in given.halves), is_split_into_words=True, **options)
        return self.native(*given.texts, **options)

    def call_on_texts(self, texts: list[str], add_special_tokens: bool) -> list[Output]:
        answer = self.native(texts, add_special_tokens=add_special_tokens, return_attention_mask=False)
        nothing = [None] * len(texts)
        details = getattr(answer, "encodings", None) or nothing
        return list(map(Output, answer["input_ids"], answer.get("token_type_ids", nothing), details))

    def chooses_type_ids(self, output: Output) -> bool:
        return True

    def sequence_ids(self, given: Input, output: Output) -> list[int | None]:
        if output.details is not None:
            return super().sequence_ids(given, output)
        mask = self._answer(given, return_special_tokens_mask=True)["special_tokens_mask"]
        mask = [*mask, *[1] * len(output.ids)][: len(output.ids)]  # some slow classes give one of another length
        first, *others = (self._answer(half)["input_ids"] for half in given.halves)
        for second in others if given.max_length is not None else ():
            if (excess := len(first) + len(second) - mask.count(0)) > 0:
                first, _, _ = self.native.truncate_sequences(first, second, num_tokens_to_remove=excess)
        return _sequence_ids_from_mask(mask, len(first))

    def encode(self, text: str, add_special_tokens: bool) -> list[int]:
        return self.native(text, add_special_tokens=add_special_tokens)["input_ids"]

    def encode_many(self, texts: list[str], add_special_tokens: bool) -> list[list[int]]:
        ids_only = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.native(texts, add_special_tokens=add_special_tokens, **ids_only)["input_ids"]

    def raw_tokens(self, ids: list[int]) -> Sequence[str | None]:
        return self.native.convert_ids_to_tokens(ids)

    def decode(self, ids: list[int], skip_special_tokens: bool = False) -> str:
        return self.native.decode(ids, skip_special_tokens=skip_special_tokens, **self.decoding)

    def has_id(self, token_id: int) -> bool:
        if self.backend is not None:
            return super().has_id(token_id)
        return token_id in self.registered or token_id < self.native.vocab_size  # a slow class makes up the others

    def find_registered(self) -> dict[int, Kind]:
        native = self.native
        added = getattr(native, "added_tokens_decoder", None)
        if added is None:  # before 4.34
            added = {token_id: content for content, token_id in native.get_added_vocab().items()}
        kinds: dict[int, Kind] = {}
        for token_id, token in added.items():
            kinds[token_id] = "special" if getattr(token, "special", False) else "added"
        for token_id in native.all_special_ids:
            kinds[token_id] = "special"
        if native.unk_token_id is None and self.backend is not None:
            return kinds | model_unknown(self._folder, self.backend)
        # GPT-2 gives its end-of-text token the unknown role too, and never needs it as that.
        if native.unk_token_id not in (None, native.eos_token_id):
            kinds[native.unk_token_id] = "unknown"
        return kinds

    @cached_property
    def spelling(self) -> Spelling:
        if self.backend is not None:
            return super().spelling
        return next((spelling for sign, spelling in _SLOW_SPELLINGS.items() if hasattr(self.native, sign)), "plain")


class Auto(Transformers):
    """Whatever class AutoTokenizer gives."""

    libraries = ("transformers", "tokenizers")

    def __init__(self, source: Source) -> None:
        auto = import_module(_AUTO)
        has_own_code = "auto_map" in read_json(source.folder, "tokenizer_config.json")
        self.class_by_name = self.chooses_class_by(source.hub_name) and not has_own_code
        loader = auto.TokenizersBackend if self.class_by_name else auto.AutoTokenizer
        self.native = self._load(loader, source)
        self._folder = source.folder
        self.backend = getattr(self.native, "backend_tokenizer", None)

    @classmethod
    def chooses_class_by(cls, hub_name: str | None) -> bool:
        """Release 5 gives a few repositories the generic class by their name, which a folder does not have."""
        if hub_name is None:
            return False
        patterns = getattr(import_module(_AUTO), "MODEL_IDS_TO_TOKENIZERS_BACKEND", [])
        return any(fnmatch(hub_name.lower(), pattern) for pattern in patterns)


class Fast(Auto):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        if self.backend is None and self.versions["transformers"].startswith("4."):
            raise NotApplicable(f"{type(self.native).__name__} has no fast class in this release.")


class Slow(Transformers):
    libraries = ("transformers",)

    def __init__(self, source: Source) -> None:
        config = read_json(source.folder, "tokenizer_config.json")
        named = config.get("explorer_slow_class")
        if not named and config.get("tokenizer_class") in ("PreTrainedTokenizerFast", "TokenizersBackend"):
            raise NotApplicable("This tokenizer has no slow class: its tokenizer_class is PreTrainedTokenizerFast.")
        loader = getattr(import_module("transformers"), named or "AutoTokenizer")
        try:
            self.native = self._load(loader, source, use_fast=False)
        except Exception:
            if any(path.suffix in (".txt", ".model", ".spm") for path in Path(source.folder).iterdir()):
                raise
            raise NotApplicable(
                "The folder lacks the files that slow classes read (vocab.json with merges.txt, vocab.txt "
                "or a SentencePiece model). An export writes them where it can."
            ) from None
        if self.native.is_fast:
            raise NotApplicable(f"{type(self.native).__name__} has no slow class in this release.")
