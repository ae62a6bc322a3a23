"""The embedding_map.json that the release wrote still opens whole."""

import json
import shutil
from pathlib import Path

import pytest

import explorer

SAMPLE = Path(__file__).parent / "samples" / "adapted.zip"


def map_in(folder):
    return json.loads((folder / "embedding_map.json").read_bytes())


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(SAMPLE, tmp_path / "stored")
    return tmp_path / "stored"


def test_another_export_keeps_the_map_and_says_how_to_fit_the_model(stored, written):
    again = written(explorer.load(stored))
    assert map_in(again) == map_in(stored)
    assert map_in(stored)["source_size"] == 400 and len(map_in(stored)["rows"][-1]) > 1
    assert f"trained with {map_in(stored)['source']!r}, of 400 tokens" in (again / "README.md").read_text("utf-8")


def test_it_is_known_as_ours_and_leaves_with_its_tokenizer(stored, trained):
    explorer.export(trained("gpt2"), stored, engines=[], overwrite=True)
    assert not (stored / "embedding_map.json").exists()
