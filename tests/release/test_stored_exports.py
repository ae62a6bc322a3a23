"""Exports that the release wrote still load whole."""

import json
import shutil
from pathlib import Path

import pytest
from sentencepiece import SentencePieceProcessor

import explorer
from tests.release import real

SAMPLES = Path(__file__).parent / "samples"
BYTES, PIECES = SAMPLES / "byte-level.zip", SAMPLES / "sentencepiece.zip"
TEXTS = ["The ferry leaves at dawn.", "a <T> b", "a  <T>  b<turn>c", "a zork b azorkb", "café ☃\n", "</s> x <mask>", ""]
CHAT = [{"role": "user", "content": "Hi"}]


@pytest.fixture(scope="module")
def unzipped(tmp_path_factory):
    """Each sample as a folder, for the real libraries."""
    folders = {path: tmp_path_factory.mktemp(path.stem) for path in (BYTES, PIECES)}
    for path, folder in folders.items():
        shutil.unpack_archive(path, folder)
    return folders


@pytest.fixture(params=[BYTES, PIECES], ids=lambda path: path.stem)
def sample(request, unzipped):
    return explorer.load(request.param), unzipped[request.param]


def config(folder):
    return json.loads((folder / "tokenizer_config.json").read_bytes())


def test_the_samples_are_of_the_first_format(unzipped):
    assert (
        config(unzipped[BYTES])["explorer_format_version"] == config(unzipped[PIECES])["explorer_format_version"] == 1
    )
    assert config(unzipped[PIECES])["explorer_slow_class"] == "T5Tokenizer"
    assert real.auto(unzipped[BYTES]).chat_template
    assert any(
        token.content == "<T>" and token.lstrip for token in real.auto(unzipped[BYTES]).added_tokens_decoder.values()
    )


def test_ids(sample):
    loaded, folder = sample
    fast, file = real.auto(folder), real.plain(folder)
    assert loaded.vocab_size == len(fast) and loaded == explorer.load(folder)
    for text in TEXTS:
        encoding = loaded.encode(text)
        assert (encoding.ids, encoding.decoded) == (fast.encode(text), fast.decode(fast.encode(text)))
        assert loaded.encode(text, "file").ids == file.encode(text).ids


@pytest.mark.parametrize("engine", ["slow", "4.33-slow"])
def test_the_slow_engines(engine, sample):
    loaded, folder = sample
    for text in TEXTS[:2]:
        assert loaded.encode(text, engine).ids == real.auto(folder).encode(text)


def test_the_sentencepiece_model(unzipped):
    expected = SentencePieceProcessor(model_file=str(unzipped[PIECES] / "spiece.model")).encode(TEXTS[0])
    assert explorer.load(PIECES).encode(TEXTS[0], "sentencepiece").ids == expected


def test_the_chat_template(unzipped):
    expected = real.auto(unzipped[BYTES]).apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
    assert explorer.trace(BYTES, CHAT, add_generation_prompt=True).ids == expected


def test_tokens_flags_roles_and_settings_survive_another_export(sample, written):
    loaded, folder = sample
    before, after = real.auto(folder), real.auto(written(loaded))
    assert after.get_vocab() == before.get_vocab()
    assert repr(after.added_tokens_decoder) == repr(before.added_tokens_decoder)  # the repr has every flag
    assert after.special_tokens_map == before.special_tokens_map
    assert (after.chat_template, after.model_max_length) == (before.chat_template, before.model_max_length)
    assert explorer.load(written(loaded)).encode(TEXTS[1], "slow").ids == before.encode(TEXTS[1])
