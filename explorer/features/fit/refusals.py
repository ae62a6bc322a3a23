"""The models and tokenizers that cannot be fitted to each other, each with its reason."""

import os
import re
from itertools import pairwise
from pathlib import Path

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.core.wording import quoted
from explorer.features.embeddings import stored_map, why_unfit
from explorer.formats.definition import MODEL_CONFIG
from explorer.formats.pipeline import vocabulary
from explorer.sources.models import LocalFolder, ModelFolder, Shard, find_model_folder, read_shards
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, files_of, running_pipeline, without_edits

_ADAPTER = "adapter_config.json"
_QUANTIZED = re.compile(r"\.(qweight|qzeros|absmax|quant_state.*|weight_scale(_inv)?|weight_packed|SCB)$")
_AN_ADAPTER = "is an adapter, which has no whole model in it. Merge it into its base model, save that, and fit it."


def open_model(model: TokenizerSource) -> tuple[Tokenizer, ModelFolder, list[Shard]]:
    """Returns the model's own tokenizer, its folder, and the headers of its weights."""
    if isinstance(model, str | os.PathLike) and os.path.isfile(user_path(model) / _ADAPTER):  # noqa: PTH113 (this never raises)
        raise ExplorerError(f"{model} {_AN_ADAPTER}")
    if hasattr(model, "state_dict"):
        raise ExplorerError(
            "Give the model's folder or Hub name. For one in memory, use the snippet of `embedding_map`."
        )
    old = without_edits(load(model))
    if any("is an adapter" in note for note in old.notes):
        raise ExplorerError(f"{model} {_AN_ADAPTER}")
    folder = find_model_folder(old)
    if not folder or MODEL_CONFIG not in files_of(old):
        raise ExplorerError(f"There is no model beside {old.name}. Give a folder or Hub name that has {MODEL_CONFIG}.")
    if not (shards := read_shards(folder)):
        raise _explain_no_weights(folder)
    config = files_of(old).json(MODEL_CONFIG)
    is_packed = any(_QUANTIZED.search(tensor.name) for shard in shards for tensor in shard.tensors)
    if config.get("quantization_config") or config.get("quantization") or is_packed:
        raise ExplorerError(f"{folder.name} is quantized. Fit the model that it was made from, and quantize that.")
    if evidence := why_unfit(old):
        raise ExplorerError(f"The tokenizer in {folder.name} does not fit that model itself. {evidence}")
    return old, folder, shards


def _explain_no_weights(folder: ModelFolder) -> ExplorerError:
    if pickled := [name for name in sorted(folder.files) if name.endswith((".bin", ".pt", ".pth", ".ckpt"))]:
        return ExplorerError(
            f"The weights of {folder.name} are pickled ({pickled[0]}), and reading those would run their code. Load "
            "the model in transformers, and write it with save_pretrained, which gives safetensors."
        )
    return ExplorerError(f"{folder.name} has no model.safetensors, and no index of such files. Give the whole model.")


def refuse_source_as_target(folder: ModelFolder, target: Path) -> None:
    source = folder.path if isinstance(folder, LocalFolder) else folder.fetch(MODEL_CONFIG).parent
    if target.resolve().is_relative_to(source.resolve()):
        raise ExplorerError(f"{target} is the source model's own folder, which is never changed. Choose another.")


def refuse_stranger(old: Tokenizer, new: Tokenizer) -> None:
    """Raises unless `new` is `old` with tokens added, renamed or removed, or carries a map from it."""
    old_ids, ids = (vocabulary(running_pipeline(each)) for each in (old, new))
    shared = sorted((old_id, ids[token]) for token, old_id in old_ids.items() if token in ids)
    if (stored := stored_map(files_of(new))) and stored.source_size == max(old_ids.values()) + 1:
        agreeing = sum(stored.rows[new_id : new_id + 1] == [[old_id]] for old_id, new_id in shared)
        if 2 * agreeing > len(shared):  # a token that was removed and learned again starts from its pieces there
            return
    keeps_ids = all(old_id == new_id for old_id, new_id in shared) and len(shared) >= 0.9 * len(old_ids)
    is_subset = len(shared) >= 0.9 * len(ids) and all(first[1] < second[1] for first, second in pairwise(shared))
    if not (keeps_ids or is_subset):
        raise ExplorerError(
            f"{new.name} was not made from the tokenizer of {old.name}: they share {len(shared):,} of its "
            f"{len(ids):,} tokens, under other ids. Make it with `prune`, `extend`, `with_token` or `train(like=)` "
            "from this model's own. For any other, use the snippet of `embedding_map`."
        )


def refuse_second_vocabulary(config: Json, size: int) -> None:
    for name, value in config.items():
        if isinstance(value, dict) and "vocab_offset" not in value:
            refuse_second_vocabulary(value, size)
        elif re.fullmatch("(decoder_|src_|tgt_|target_|entity_)?vocab_size", name) and value not in (None, size):
            raise ExplorerError(f"This model has a second vocabulary, of {value}: see {quoted(name)} in its config.")
