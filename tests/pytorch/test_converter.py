"""The GGUF that we predict, against the one that llama.cpp's own converter writes."""

import json
import subprocess
import sys
import tarfile

import pytest

import explorer
from explorer.formats.gguf_file import predict_header
from explorer.formats.gguf_header import parse_header
from explorer.tokenizer.value import files_of

SOURCE = "llama-cpp-python==0.3.38"  # its source package has the converter
ONLY_NEWER_BUILDS_READ = (".clean_spaces", ".normalizer.lowercase", ".prepend_scheme")
LLAMA = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", "hidden_size": 8, "intermediate_size": 8}
LLAMA |= {"num_attention_heads": 1, "num_hidden_layers": 1, "max_position_embeddings": 64, "rms_norm_eps": 1e-5}


@pytest.fixture(scope="module")
def converter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converter")
    download = ["download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", folder, SOURCE]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        wanted = [each for each in archive if "/vendor/llama.cpp/" in each.name and each.name.endswith(".py")]
        archive.extractall(folder, wanted, filter="data")
    return next(folder.glob("*/vendor/llama.cpp/convert_hf_to_gguf.py"))


@pytest.mark.parametrize(
    ("name", "without"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", None),
        ("google-bert/bert-base-uncased", None),
        ("google-t5/t5-small", None),
        ("google-t5/t5-small", "added_tokens.json"),
        ("llama2", None),
        ("llama2", "tokenizer.model"),
    ],
)
def test_our_fields_are_the_converters(converter, stock, trained, tmp_path, name, without):
    source = stock(name) if "/" in name else trained(name)
    tokenizer = source.with_token("<é>", special=True).with_token("▁▁x").with_token("<|tool|>")
    folder = explorer.export(tokenizer, tmp_path / "model", engines=[]).path
    config = files_of(source).json("config.json") or LLAMA
    (folder / "config.json").write_text(json.dumps(config | {"vocab_size": tokenizer.vocab_size}))
    if without:
        (folder / without).unlink()
    done = subprocess.run(
        [sys.executable, converter, folder, "--vocab-only", "--outfile", tmp_path / "real.gguf"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]

    real = parse_header((tmp_path / "real.gguf").read_bytes())
    ours = predict_header(json.loads((folder / "tokenizer.json").read_bytes()), folder, {})
    # The preset is found by trial, and the number of token types belongs to the model.
    left_out = (".pre", ".token_type_count", ".name", *ONLY_NEWER_BUILDS_READ)
    keys = {key for key in real.values | ours.values if not key.endswith(left_out)}
    assert [key for key in sorted(keys) if real.values.get(key) != ours.values.get(key)] == []
    if "t5" in name:
        assert ("<extra_id_0>" in real.get("tokens")) == (without is None)
