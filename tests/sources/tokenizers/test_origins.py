"""Loose files: the name that they get, the Python that loads them again, and a missing half."""

from pathlib import Path

import pytest
import tokenizers

import explorer
from explorer.core.errors import MissingCompanion
from explorer.core.inputs import Input
from explorer.tokenizer.snippets import explorer_lines, transformers_code
from explorer.tokenizer.value import files_of

UPLOAD = "0f" * 32  # as Gradio names the folder of an upload
PAIR = ("vocab.json", "merges.txt")


@pytest.fixture
def write(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(name, path):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(files_of(trained("gpt2"))[name])
        return path

    return written


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("legal/tokenizer.json", "legal"),
        ("legal/contracts.json", "contracts"),
        (f"{UPLOAD}/tokenizer (1).json", "byte-level-BPE-600"),
    ],
)
def test_a_generic_file_name_gives_way_to_a_telling_one(write, path, name):
    assert explorer.load(write("tokenizer.json", path)).name == name


@pytest.mark.slow
@pytest.mark.parametrize(("given_in", "kept_in"), [("mine", "mine"), (UPLOAD, ".")])
def test_the_python_loads_the_files_that_were_given(write, given_in, kept_in):
    loaded = explorer.load([write(name, f"{given_in}/{name}") for name in PAIR], add_prefix_space=True)
    kept = [write(name, f"{kept_in}/{name}") for name in PAIR]
    lines, plain = explorer_lines(loaded), transformers_code(loaded, Input("the sea", add_special_tokens=False))
    assert UPLOAD not in str(lines) + plain
    exec("\n".join(lines), names := {"explorer": explorer})
    exec(plain, names)
    expected = tokenizers.ByteLevelBPETokenizer(*kept, add_prefix_space=True).encode("the sea").ids
    assert names["tok"].encode("the sea").ids == names["ids"] == expected


def test_the_python_for_an_unsaved_tokenizer_says_what_to_do_first(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    advice, loading = explorer_lines(trained("gpt2"))
    assert advice.startswith("# ") and "export it" in advice and "'./gpt2-600'" in advice
    explorer.export(trained("gpt2"), "gpt2-600", engines=[])
    exec(loading, names := {"explorer": explorer})
    assert names["tok"].vocab_size == 600


@pytest.mark.parametrize("saved_as", ["{}", "my-{}", "other{suffix}"])
@pytest.mark.parametrize(("given", "missing"), [PAIR, PAIR[::-1]])
def test_half_of_a_pair_names_the_other_half(write, given, missing, saved_as):
    with pytest.raises(MissingCompanion, match=missing) as raised:
        explorer.load([write(given, saved_as.format(given, suffix=Path(given).suffix))])
    assert raised.value.missing == missing
