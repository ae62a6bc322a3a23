"""GGUFs for the tests, written by the `gguf` package from the fields that we predict."""

import gguf
import numpy as np

from explorer.formats.gguf_file import gguf_bytes
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import files_of

TYPES = {bool: gguf.GGUFValueType.BOOL, int: gguf.GGUFValueType.UINT32, str: gguf.GGUFValueType.STRING}


def read_fields(path):
    """The tokenizer's fields, as the `gguf` package reads them."""
    fields = gguf.GGUFReader(path).fields
    return {key.rpartition(".")[2]: field.contents() for key, field in fields.items() if key.startswith("tokenizer.")}


def write_gguf(tokenizer, path, change=lambda fields: None, **more):
    files = files_of(rebuild(tokenizer))
    path.write_bytes(gguf_bytes(files.json("tokenizer.json"), files.folder(), {}))
    fields = read_fields(path) | more
    change(fields)
    writer = gguf.GGUFWriter(path, "llama")
    for name, value in fields.items():
        key = f"tokenizer.{name}" if name == "chat_template" else f"tokenizer.ggml.{name}"
        if isinstance(value, list):
            writer.add_array(key, bytes(value) if name == "precompiled_charsmap" else value)
        elif value is not None:
            writer.add_key_value(key, value, TYPES[type(value)])
    writer.add_tensor("token_embd.weight", np.zeros((8, 8), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
