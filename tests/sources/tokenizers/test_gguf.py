import random
import shutil

import pytest

import explorer
from explorer.formats.gguf_header import parse_header
from explorer.sources.tokenizers.gguf import read_gguf
from tests.adapting import ENGLISH, exported
from tests.ggufs import read_fields, write_gguf

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("style", "preset"), [("gpt2", "gpt-2"), ("llama3", "llama-bpe"), ("llama2", None), ("bert", None), ("t5", None)]
)
def test_a_gguf_gives_its_sources_ids_in_llama_cpp_and_in_transformers(runtimes, trained, tmp_path, style, preset):
    path = write_gguf(trained(style), tmp_path / "model.gguf", pre=preset)
    own = {key.rpartition(".")[2]: value for key, value in parse_header(path.read_bytes()).values.items()}
    assert own == read_fields(path)
    loaded, text = explorer.load(path), " ".join(ENGLISH[:5])
    assert loaded.encode(text, "llama.cpp").ids == loaded.encode(text).ids == exported(trained(style)).encode(text)
    assert loaded.with_token("<T>", special=True).encode("<T>", "llama.cpp", False).ids[-1] == 600


def test_the_part_with_the_tokenizer_is_taken_and_no_weights_are_read(trained, tmp_path):
    first = write_gguf(trained("gpt2"), tmp_path / "m-00001-of-00002.gguf", pre="gpt-2")
    shutil.copy(first, tmp_path / "sha256-0123")
    with first.open("ab") as file:
        file.truncate(2**34)
    for name in ("m-00002-of-00002.gguf", "a-mmproj.gguf"):
        (tmp_path / name).write_bytes(b"GGUF")
    for source in (tmp_path, tmp_path / "m-00002-of-00002.gguf", tmp_path / "sha256-0123"):
        assert explorer.load(source).vocab_size == 600


def test_a_preset_that_only_llama_cpp_has_runs_only_there(runtimes, trained, tmp_path):
    loaded = explorer.load(write_gguf(trained("gpt2"), tmp_path / "model.gguf", pre="deepseek-llm"))
    result = explorer.compare(loaded, "The ferry", ["llama.cpp", "fast"])
    assert list(result.encodings) == ["llama.cpp"] and "deepseek-llm" in str(result.failures["fast"])
    assert "were left out" in explorer.check(loaded).not_checked
    with pytest.raises(explorer.ExplorerError, match="deepseek-llm"):
        explorer.export(loaded, tmp_path / "out", engines=[])


def test_an_export_of_a_gguf_is_a_plain_tokenizer(trained, tmp_path):
    loaded = explorer.load(write_gguf(trained("gpt2"), tmp_path / "model.gguf", pre="gpt-2"))
    assert not list(explorer.export(loaded, tmp_path / "out", engines=[]).path.glob("*.gguf"))


@pytest.mark.parametrize("style", ["gpt2", "llama2", "bert"])
def test_a_damaged_header_is_read_or_refused(trained, tmp_path, style):
    whole, chance, refused = (
        write_gguf(trained(style), tmp_path / "model.gguf", pre="gpt-2").read_bytes(),
        random.Random(0),
        0,
    )
    for _ in range(300):
        data = bytearray(whole[: chance.choice([len(whole), chance.randrange(1, len(whole))])])
        for _ in range(chance.randint(1, 3)):
            at = chance.choice([chance.randrange(len(data)), chance.randrange(200), len(data) - chance.randrange(900)])
            data[at : at + 1] = bytes([chance.choice([0, 1, 6, 8, 9, 255, chance.randrange(256)])])
        try:
            read_gguf(lambda start, length, data=bytes(data): data[start : start + length], "model.gguf")
        except explorer.ExplorerError:
            refused += 1
    assert 100 < refused < 300
