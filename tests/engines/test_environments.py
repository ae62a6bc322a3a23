import subprocess
import sys
from types import SimpleNamespace

import pytest

import explorer
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.engines import pool
from explorer.engines.table import TOKENIZERS_1

pytestmark = pytest.mark.slow
INSTALL = [sys.executable, "-m", "explorer", "engines", "install", "tokenizers-1"]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    pool.stop_workers()
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    yield tmp_path / "engines"
    pool.stop_workers()


def folders(cache):
    return [path.name for path in cache.iterdir() if path.is_dir()]


def test_two_builds_at_once_leave_one_environment_that_works_offline(empty_cache, trained, monkeypatch):
    builders = [subprocess.Popen(INSTALL, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [builder.wait() for builder in builders] == [0, 0]
    assert folders(empty_cache) == [TOKENIZERS_1.folder.name]
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert explorer.compare(trained("gpt2"), "a b", ["tokenizers-1", "file"]).agree
    TOKENIZERS_1.remove()
    assert folders(empty_cache) == []


def test_an_interrupted_build_leaves_nothing_broken(empty_cache):
    once_building = SimpleNamespace(is_set=lambda: any(empty_cache.glob(".*/environment/pyvenv.cfg")))
    with progress.interrupted_by(once_building), pytest.raises(Cancelled):
        TOKENIZERS_1.install()
    assert not TOKENIZERS_1.ready
    (empty_cache / ".tokenizers-1-left-by-a-killed-build").mkdir()
    subprocess.run([TOKENIZERS_1.install(), "-c", "import tokenizers"], check=True)
    assert folders(empty_cache) == [TOKENIZERS_1.folder.name]


def test_an_engine_that_cannot_be_installed_says_why_while_others_answer(trained, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    result = explorer.compare(trained("gpt2"), "a b", ["tokenizers-1", "file", "fast"])
    assert list(result.encodings) == ["file", "fast"]
    assert "Could not install tokenizers-1" in str(result.failures["tokenizers-1"])
    assert not result.agree
