"""What the model beside a tokenizer says of itself, in its configs and in the headers of its weights."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.wording import listed
from explorer.features.embeddings import counts_positions_from_padding
from explorer.formats.definition import MODEL_CONFIG, text_model_config
from explorer.probing.undertrained import THRESHOLD, score_rows
from explorer.sources.models import Tables, find_model_folder, find_tables, read_json
from explorer.tokenizer.value import Tokenizer, files_of, profile_of

TOKENIZER_LIMIT, POSITIONS, SENTENCE_LIMIT = (
    "the tokenizer's `model_max_length`",
    "the model's positions",
    "sentence-transformers' `max_seq_length`",
)
_POSITION_SETTINGS = ("max_position_embeddings", "n_positions", "max_target_positions", "max_seq_len")
_WITH_A_HEAD = re.compile("ForCausalLM|LMHead|ForConditionalGeneration|ForMaskedLM")
_NO_LIMIT = 10**9  # transformers writes 1e30 for none


@dataclass(frozen=True)
class Model:
    tables: Tables | None = None
    sentence_limit: int | None = None
    not_read: str = ""  # why the headers could not be
    undertrained: dict[int, float] | None = None  # the indicators by id, if the rows were read


class Lengths(NamedTuple):
    limits: dict[str, int]  # by whose it is
    verdict: str  # which one wins


def read_model(tokenizer: Tokenizer, reads_rows: bool) -> Model:
    """Returns what lies beside the tokenizer. Only if it `reads_rows` is a failure an error."""
    undertrained = None
    if reads_rows:
        indicators = score_rows(tokenizer).tolist()
        undertrained = {token_id: value for token_id, value in enumerate(indicators) if value < THRESHOLD}
    try:
        if not (folder := find_model_folder(tokenizer)):
            return Model()
        limit = read_json(folder, "sentence_bert_config.json").get("max_seq_length")
        tables = find_tables(folder, files_of(tokenizer).json(MODEL_CONFIG))
    except ExplorerError as error:
        return Model(not_read=f"The model's weights were not looked at. {error}")
    return Model(tables, limit if type(limit) is int else None, undertrained=undertrained)


def has_head(config: Json) -> bool:
    return bool(_WITH_A_HEAD.search(str(config.get("architectures"))))


def compare_lengths(tokenizer: Tokenizer, model: Model) -> Lengths:
    config = text_model_config(files_of(tokenizer).json(MODEL_CONFIG))
    positions = next((config[name] for name in _POSITION_SETTINGS if type(config.get(name)) is int), None)
    if "relative_attention_num_buckets" in config and "max_position_embeddings" not in config:  # T5 has no limit
        positions = None
    elif positions and counts_positions_from_padding(config) and not config.get("is_encoder_decoder"):
        positions -= (config.get("pad_token_id") or 1) + 1
    own = profile_of(tokenizer).settings.get("model_max_length")
    given = {TOKENIZER_LIMIT: own, POSITIONS: positions, SENTENCE_LIMIT: model.sentence_limit}
    limits = {
        whose: int(value) for whose, value in given.items() if isinstance(value, int | float) and 0 < value < _NO_LIMIT
    }
    if SENTENCE_LIMIT in limits:
        return Lengths(
            limits,
            f"In sentence-transformers, {limits[SENTENCE_LIMIT]:,} wins, and longer texts are cut without a word.",
        )
    if TOKENIZER_LIMIT in limits:
        return Lengths(limits, f"With `truncation=True`, the tokenizer's {limits[TOKENIZER_LIMIT]:,} wins.")
    return Lengths(limits, "The tokenizer has no limit, so `truncation=True` cuts nothing.")


def describe_lengths(lengths: Lengths) -> str:
    limits = listed(f"{value:,} by {whose}" for whose, value in lengths.limits.items())
    return f"The length limit is {limits}. {lengths.verdict}"


def describe_model(tokenizer: Tokenizer, model: Model) -> str:
    """Returns the facts in a few sentences, or nothing if there is no model."""
    if not (tables := model.tables):
        return model.not_read
    heads = {
        "own": "Its head is a table of its own, and not tied.",
        "copy": "Its head is a copy of that table, as a tied one is.",
        "absent": "Its head is tied to that table." if has_head(files_of(tokenizer).json(MODEL_CONFIG)) else "",
    }
    is_lost = tables.head == "absent" and files_of(tokenizer).json(MODEL_CONFIG).get("tie_word_embeddings") is False
    lengths = compare_lengths(tokenizer, model)
    sentences = [
        f"The model's weights have {tables.rows:,} rows for {tokenizer.vocab_size:,} tokens.",
        "" if is_lost else heads[tables.head],
        describe_lengths(lengths) if lengths.limits else "",
        "" if model.undertrained is None else f"{len(model.undertrained):,} of its rows look under-trained.",
    ]
    return " ".join(filter(None, sentences))
