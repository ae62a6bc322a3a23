"""The ids that start a text and stop generation, by the tokenizer and by a model's own files."""

from collections.abc import Iterable
from typing import NamedTuple

from explorer.core.encodings import Json
from explorer.core.wording import listed, quoted
from explorer.formats.definition import GENERATION_CONFIG, MODEL_CONFIG
from explorer.formats.gguf_header import GGUF_FILE
from explorer.tokenizer.value import Tokenizer, client, files_of, profile_of


class StopTokens(NamedTuple):
    ids: list[int]
    source: str  # the file that names them, or "eos_token"
    is_in_a_gguf: bool = False  # then that file only stands for the GGUF's fields

    @property
    def name(self) -> str:
        return "the GGUF" if self.is_in_a_gguf else f"`{self.source}`"


def stop_tokens(tokenizer: Tokenizer) -> StopTokens:
    """`generate` reads config.json only if there is no generation_config.json. With neither, the tokenizer's counts."""
    if GENERATION_CONFIG in files_of(tokenizer):
        ids = configured_ids(tokenizer, GENERATION_CONFIG, "eos_token_id")
        return StopTokens(ids, GENERATION_CONFIG, GGUF_FILE in files_of(tokenizer))
    if ids := configured_ids(tokenizer, MODEL_CONFIG, "eos_token_id"):
        return StopTokens(ids, MODEL_CONFIG)
    end = role_id(tokenizer, "eos_token")
    return StopTokens([] if end is None else [end], "eos_token")


def role_id(tokenizer: Tokenizer, role: str) -> int | None:
    profile = profile_of(tokenizer)
    return next((token["id"] for token in profile.added if token["content"] == profile.roles.get(role)), None)


def automatic_start(tokenizer: Tokenizer) -> list[int]:
    """Returns the ids that `add_special_tokens` puts before a text."""
    [encoding] = client(tokenizer).encode_texts(["a"], True)
    return encoding.ids[: encoding.automatic[0]]


def configured_ids(tokenizer: Tokenizer, file: str, key: str) -> list[int]:
    """Returns a setting such as `eos_token_id` of config.json as a list, though the file may have one id."""
    config = files_of(tokenizer).json(file)
    value = (config["text_config"] if is_nested(config, key) else config).get(key)
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is int]


def is_nested(config: Json, key: str) -> bool:
    """A multimodal model keeps its language model's ids in `text_config`."""
    inner = config.get("text_config")
    return config.get(key) is None and isinstance(inner, dict) and key in inner


def named_ids(tokenizer: Tokenizer, ids: Iterable[int]) -> str:
    known = {token["id"]: token["content"] for token in profile_of(tokenizer).added}
    return listed(f"{quoted(known[each])} ({each})" if each in known else f"the id {each}" for each in ids)
