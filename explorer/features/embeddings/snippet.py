"""The PyTorch that fits a model to new ids. It is text, since the user runs it and we do not depend on PyTorch."""

import zlib
from pathlib import Path

from explorer.features.embeddings.rows import Rows

_RULES = Path(__file__).with_name("rules.py").read_text("utf-8").partition("\n\n")[2]
REBUILDING = (
    _RULES
    + '''
import copy, zlib
import torch, transformers

def settings(holder):
    """Yield the attributes of a module or a config, and those of the configs in it."""
    for name, value in vars(holder).items():
        if isinstance(value, (transformers.PretrainedConfig, transformers.GenerationConfig)):
            yield from settings(value)
        elif value is not None:
            yield holder, name, value

def size_settings(config):
    """Yield the settings that say how many rows there are."""
    text = config.get_text_config()
    for holder, name, value in settings(config):
        if name in ("vocab_size", "decoder_vocab_size") and (holder is text or hasattr(holder, "text_config")):
            yield holder, name
        elif name == "vocab_size_per_layer_input":
            yield holder, name
        elif value and re.search("(?<!type_)vocab", name) and hasattr(type(holder), name):
            assert hasattr(holder, "vocab_offset"), f"Cannot fit a model with a second vocabulary: see its {name}."

def sized_parts(model):
    """Yield each size, and each table with its axis of ids. An empty model with an odd size shows which they are."""
    config, odd = copy.deepcopy(model.config), 10_000_019
    for holder, name in list(size_settings(config)):
        setattr(holder, name, odd)
    with torch.device("meta"):
        empty = type(model)(config)
    for path, part in empty.named_modules():
        for name, value in (vars(part) | part._parameters | part._buffers).items():
            if isinstance(value, int) and value == odd:
                yield model.get_submodule(path), name, None
            elif isinstance(value, torch.Tensor) and max(value.shape, default=0) >= odd:
                module = model.get_submodule(path)
                table = getattr(module, name)
                is_plain = type(module) is type(part) and type(table.data) is torch.Tensor and not table.is_meta
                assert is_plain and table.is_floating_point(), (
                    f"{path} is no plain table of floats. Is it quantized, offloaded or in an adapter?"
                )
                assert odd in value.shape, f"{path} has more rows than the config says."
                yield module, name, value.shape.index(odd)

def rebuilt(table, axis, rows, side):
    """Make each row of its old ones, or the mean of all. As in Gemma 3n, an id beyond a short table takes row 0."""
    old = table.data.movedim(axis, 0)
    mean = old.float().mean(0).to(old.dtype)
    def mixed(ids):
        own = old[[each if each < len(old) else 0 for each in ids]]
        weights = torch.tensor(weigh_pieces(ids, side), device=old.device)
        return own[0] if len(ids) == 1 else torch.tensordot(weights, own.float(), 1).to(old.dtype)
    new = torch.stack([mixed(ids) if ids else mean for ids in rows], axis)
    return torch.nn.Parameter(new, table.requires_grad) if isinstance(table, torch.nn.Parameter) else new

def fit(model, rows):
    """Work out every change before making any, so that a refusal leaves the model as it was.

    resize_token_embeddings is no help: it ties tables that only the config calls tied, as in Flan-T5.
    """
    model = next(each for each in model.modules() if isinstance(each, transformers.PreTrainedModel))
    size, checksum = model.config.get_text_config().vocab_size, zlib.crc32(repr(rows).encode())
    new_id = find_new_ids(rows)
    if rows == [[each] for each in range(size)]:
        return
    assert getattr(model.config, "embedding_map_checksum", None) != checksum, "This model was fitted already."
    assert max(new_id) < 1.01 * size, "This model is too small for the old tokenizer."

    changes = [(holder, name, len(rows)) for holder, name in size_settings(model.config)]
    if model.config.is_encoder_decoder and model.main_input_name == "input_ids":
        sides = [side.get_input_embeddings().weight for side in (model.get_encoder(), model.get_decoder())]
        assert torch.equal(*sides), "Cannot fit a model whose encoder and decoder have their own vocabularies."
    for path, module in model.named_modules():
        for holder, name, old in settings(module):
            kind = str(getattr(getattr(holder, "config", holder), "model_type", ""))
            new = renumber_setting(kind, name, old, rows, new_id, size, isinstance(holder, torch.nn.Module))
            if new is not old and new != old:
                assert name != "padding_idx" or "position" not in path, "Positions here count from the padding id."
                changes.append((holder, name, new))
    new_tables, with_rows = {}, [[each for each in ids if each < size] for ids in rows]
    parts, head = list(sized_parts(model)), model.get_output_embeddings()
    is_decoder = model.can_generate() and not model.config.is_encoder_decoder
    has_sides = is_decoder and head is not None and not torch.equal(head.weight, model.get_input_embeddings().weight)
    for module, name, axis in parts:
        if axis is None:
            changes.append((module, name, len(rows)))
            continue
        if (old := getattr(module, name)) not in new_tables:  # what was tied stays tied, and nothing else
            side = ("output" if module is head else "input") if has_sides else "both"
            new_tables[old] = rebuilt(old, axis, with_rows, side)
        changes.append((module, name, new_tables[old]))
    assert new_tables, "This model has no table with a row for each id."

    for holder, name, new in [*changes, (model.config, "embedding_map_checksum", checksum)]:
        setattr(holder, name, new)

fit(model, rows)'''
)


def checksum_of(rows: Rows) -> int:
    """Returns what the snippet leaves in the config of a model that it fitted to these rows."""
    return zlib.crc32(repr(rows).encode())


def size_check(old_size: int, model_size: int | None, new_size: int) -> str:
    """Returns the lines that refuse another tokenizer's model, which `rows` alone cannot tell.

    A model may have spare rows until it is fitted. With no config to say how many, a few are allowed, but not
    just as many as resizing it for the new tokenizer would leave.
    """
    spare = f"size == {model_size}" if model_size else f"{new_size} != size <= {old_size + old_size // 32 + 128}"
    is_unfitted = 'not hasattr(model.config, "embedding_map_checksum")'
    otherwise = "" if model_size == old_size else f" or ({spare} and {is_unfitted})"
    return (
        "size = model.config.get_text_config().vocab_size\n"
        f"assert size == {old_size}{otherwise}, (\n"
        '    f"This model has {size:,} rows, so it was fitted already or has another tokenizer. "\n'
        '    "If neither is true, load the old tokenizer from the folder of this model, and adapt that."\n'
        ")"
    )
