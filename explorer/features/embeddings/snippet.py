"""The PyTorch that fits a model to new ids. It is text, since the user runs it and we do not depend on PyTorch."""

import zlib

from explorer.features.embeddings.rows import Rows

REBUILDING = '''\
import copy, re, zlib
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

def rebuilt(table, axis, rows):
    """Give each row the mean of its old ones, or of all. As in Gemma 3n, an id beyond a short table takes row 0."""
    old = table.data.movedim(axis, 0)
    mean = old.mean(0)
    new = [old[[each if each < len(old) else 0 for each in ids]].mean(0) if ids else mean for ids in rows]
    new = torch.stack(new, axis)
    return torch.nn.Parameter(new, table.requires_grad) if isinstance(table, torch.nn.Parameter) else new

def renumbered(holder, name, value, rows, new_id, size):
    """Return a setting with the new ids in it."""
    def moved(old):
        if isinstance(old, (list, tuple)):
            return [moved(each) for each in old]
        if old is None or not 0 <= old < size:
            return new_id.get(old, old)
        assert old in new_id, f"The new tokenizer lacks token {old}, which the model needs as {name}."
        return new_id[old]

    kind = str(getattr(getattr(holder, "config", holder), "model_type", ""))
    if name == "eos_token_id" and re.fullmatch("(clip|clipseg|groupvit|xclip)_text_model", kind):
        new = moved(size - 1 if value == 2 else value)  # 2 stands for the highest id
        assert new != 2, "CLIP cannot have its end token at id 2."
        return new
    if name == "vocab_size" and re.fullmatch("(owlvit|owlv2|sam3_lite_text)_text_model", kind):
        assert moved(size - 1) == len(rows) - 1, "This model takes the highest id for the end of the text."
    if name in ("no_timestamps_token_id", "vocab_offset"):  # Whisper's times, Gemma 3n's pictures and sounds
        is_still_last = rows[moved(value):] == [[each] for each in range(value, size)]
        assert is_still_last, f"This model counts from {name}, so the tokens from there on must stay the last."
    if name.endswith("suppress_tokens"):
        return [new_id[each] for each in value if each in new_id]
    if name == "bad_words_ids":
        return [moved(ids) for ids in value if set(ids) <= new_id.keys()] or None
    if name == "sequence_bias":
        pairs = value.items() if isinstance(value, dict) else value
        return [[moved(ids), bias] for ids, bias in pairs if set(ids) <= new_id.keys()] or None
    if name == "forced_decoder_ids":
        return [[position, moved(each)] for position, each in value]
    if name in ("lang_to_id", "task_to_id"):
        return {key: moved(each) for key, each in value.items()}
    if re.search("(token_ids?|(token|bos|eos|pad|unk|mask)_index|padding_idx|force_words_ids|vocab_offset)$", name):
        return moved(value)
    if name.endswith(("_id", "token_offset")) and isinstance(value, int) and not isinstance(holder, torch.nn.Module):
        assert new_id.get(value, value) == value, f"Cannot tell whether {name} is a token's id."
    return value

def fit(model, rows):
    """Work out every change before making any, so that a refusal leaves the model as it was.

    resize_token_embeddings is no help: it ties tables that only the config calls tied, as in Flan-T5.
    """
    model = next(each for each in model.modules() if isinstance(each, transformers.PreTrainedModel))
    size, checksum = model.config.get_text_config().vocab_size, zlib.crc32(repr(rows).encode())
    new_id = {ids[0]: new for new, ids in reversed(list(enumerate(rows))) if len(ids) == 1}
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
            if (new := renumbered(holder, name, old, rows, new_id, size)) is not old and new != old:
                assert name != "padding_idx" or "position" not in path, "Positions here count from the padding id."
                changes.append((holder, name, new))
    new_tables, with_rows = {}, [[each for each in ids if each < size] for ids in rows]
    for module, name, axis in sized_parts(model):
        if axis is None:
            changes.append((module, name, len(rows)))
            continue
        if (old := getattr(module, name)) not in new_tables:  # what was tied stays tied, and nothing else
            new_tables[old] = rebuilt(old, axis, with_rows)
        changes.append((module, name, new_tables[old]))
    assert new_tables, "This model has no table with a row for each id."

    for holder, name, new in [*changes, (model.config, "embedding_map_checksum", checksum)]:
        setattr(holder, name, new)

fit(model, rows)'''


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
