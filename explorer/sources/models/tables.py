"""Which tensors of a checkpoint have a row for each id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.formats.definition import text_model_config
from explorer.sources.models.folder import ModelFolder
from explorer.sources.models.weights import Tensor, read_shards

Head = Literal["absent", "copy", "own"]  # of the input table
_INPUT = re.compile(
    r"(^|\.)(embed_tokens|wte|word_embeddings?|embed_in|shared|tok_embeddings|tokens?_embed(ding)?|embed"
    r"|backbone\.embeddings?)\.weight$"
)
_OUTPUT = re.compile(
    r"(^|\.)(lm_head(\.decoder|\.linear)?|embed_out|proj_out|predictions(\.decoder)?|vocab_projector|output_layer)"
    r"\.(weight|bias)$|^(output|head)\.weight$"
)
_FOR_EACH_LAYER = re.compile(r"embed_tokens_per_layer\.weight$")
_POSITIONS = re.compile(r"(^|\.)(wpe|position_embeddings?|embed_positions)\.weight$")
_ANY = re.compile("|".join(each.pattern for each in (_INPUT, _OUTPUT, _POSITIONS)))
_NO_TABLE = re.compile(
    r"\.\d+\.|norm|ln_f|position|wpe|token_type|classifier|score|pooler|dense|transform\b|vision|audio", re.IGNORECASE
)
_SAMPLED_BYTES = 4096


@dataclass(frozen=True)
class Tables:
    """What the headers say about a model's embeddings."""

    input: Tensor
    output: Tensor | None  # a tied one is seldom stored
    head: Head
    has_position_table: bool  # so that a longer text fails

    @property
    def rows(self) -> int:
        return self.input.shape[0]


def find_tables(folder: ModelFolder, config: Json) -> Tables | None:
    """Returns None if there are no safetensors, or none with the name of an input table."""
    tensors = [tensor for shard in read_shards(folder, _ANY) for tensor in shard.tensors]
    size = text_model_config(config).get("vocab_size")
    matrices = sorted(
        (each for each in tensors if len(each.shape) == 2), key=lambda each: (each.shape[0] != size, len(each.name))
    )
    if not (table := next((each for each in matrices if _INPUT.search(each.name)), None)):
        return None
    output = next((each for each in matrices if _OUTPUT.search(each.name) and each.shape[0] == table.shape[0]), None)
    head: Head = "absent" if output is None else "copy" if _sample(folder, table) == _sample(folder, output) else "own"
    return Tables(table, output, head, any(_POSITIONS.search(each.name) for each in matrices))


def _sample(folder: ModelFolder, tensor: Tensor) -> bytes:
    return folder.read(tensor.file, tensor.start + tensor.size // 2, min(_SAMPLED_BYTES, tensor.size // 2))


def is_output(tensor: Tensor) -> bool:
    return bool(_OUTPUT.search(tensor.name)) or tensor.name.endswith("final_logits_bias")


def find_id_axis(tensor: Tensor, config: Json) -> int | None:
    """Returns the axis on which the tensor has a row for each id, or None. It raises if that cannot be told."""
    text = text_model_config(config)
    size = text.get("vocab_size_per_layer_input" if _FOR_EACH_LAYER.search(tensor.name) else "vocab_size")
    axes = [axis for axis, length in enumerate(tensor.shape) if length == size]
    is_embedding = (
        _INPUT.search(tensor.name) or _FOR_EACH_LAYER.search(tensor.name) or tensor.name.endswith("lm_head.weight")
    )
    if is_embedding or (axes and is_output(tensor)):
        if axes:
            return axes[-1] if tensor.name.endswith("logits_bias") else axes[0]
        if not _NO_TABLE.search(tensor.name):
            raise _refuse(tensor, f"config.json has `vocab_size` {size}")
    if not axes:
        return None
    # A small vocabulary may be as large as a layer, or as a few of its parts side by side.
    may_be_chance = any(
        size in (other, other + 2, 2 * other, 3 * other, 4 * other) for other in _list_other_sizes(config)
    )
    if may_be_chance and _NO_TABLE.search(tensor.name):
        return None
    if may_be_chance or len(axes) > 1:
        raise _refuse(tensor, "neither its name nor its shape says whether it has a row for each id")
    return axes[0]


def _list_other_sizes(config: Json) -> Iterator[int]:
    for name, value in config.items():
        if isinstance(value, dict):
            yield from _list_other_sizes(value)
            yield len(value)  # as of the labels
        elif type(value) is int and not re.search("vocab|_id$|_index$", name):
            yield value


def _refuse(tensor: Tensor, reason: str) -> ExplorerError:
    return ExplorerError(
        f"The table {tensor.name} cannot be placed: it has the shape {list(tensor.shape)}, and {reason}. "
        "Fit the model in memory, with the snippet of `embedding_map`."
    )
