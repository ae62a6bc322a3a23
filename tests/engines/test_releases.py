"""Any release of transformers, the cache that holds them, and an interpreter of the user's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version

import explorer
from explorer.cli import main
from explorer.engines import cache, pool, releases
from explorer.engines.environments import TransformersRelease
from explorer.engines.programs import run_uv
from explorer.engines.table import find_engine
from tests.chat_models import FAMILIES, in_transformers, turns
from tests.installing import require_too


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("4.44-slow", "4.44.2-slow"),
        (" 5.3-FAST", "5.3.0-fast"),
        ("4.57.6-slow", "4.57-slow"),
        ("4.33.3", "4.33-fast"),
        ("4.46.0-fast", "4.46.0-fast"),
    ],
)
def test_names(typed, name):
    assert find_engine(typed).name == name


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("4.44.9-fast", "4.44.2 and 4.45.0"),
        ("4.20-slow", "4.28.0"),
        ("5.3-slow", "4.57-slow"),
        ("4.44.2 --index x", "no engine"),
    ],
)
def test_what_is_no_release_names_the_nearest(typed, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        find_engine(typed)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    pool.stop_workers()
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    yield tmp_path / "engines"
    pool.stop_workers()


@pytest.mark.slow
def test_a_release_after_the_list_is_found_in_the_index_and_then_offline(empty_cache, monkeypatch):
    earlier = {version: yanked for version, yanked in releases._read_list().items() if version < Version("5.25")}
    monkeypatch.setattr(releases, "_read_list", lambda: earlier)
    assert find_engine("5.25-fast").version == "5.25.1"
    monkeypatch.setattr(releases, "_ask_the_index", lambda _: iter([]))
    assert find_engine("5.25-fast").version == "5.25.1"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["4.28-slow", "4.28-fast", "4.36-fast", "4.44.2-slow", "5.3-fast"])
def test_a_release_runs_as_itself(stock, name):
    encoding = stock("google-t5/t5-small").encode("Hello world", name)
    assert encoding.ids == [8774, 296, 1]
    assert encoding.versions["transformers"].startswith(name.split("-")[0])


@pytest.mark.slow
def test_the_first_releases_with_chat_templates_take_a_conversation(trained):
    library = in_transformers(FAMILIES["mistral"], trained, without=["[INST]", "[/INST]", "<|pad|>", "<|reserved_0|>"])
    tokenizer = trained("llama2").with_options(chat_template=FAMILIES["mistral"].unmarked)
    assert tokenizer.encode(turns("a", "b"), "4.36-fast").text == library.apply_chat_template(
        turns("a", "b"), tokenize=False
    )


@pytest.mark.slow
def test_a_release_without_wheels_here_names_the_nearest_that_has_them(empty_cache, monkeypatch):
    require_too(monkeypatch, "tokenizers>=0.20")  # 4.45 is the first to take that
    with pytest.raises(explorer.ExplorerError, match=r"cannot be installed.*nearest release that can is 4\.45\.0"):
        find_engine("4.44.2-fast").install()
    assert cache.installed_folders() == []


@pytest.mark.slow
def test_the_least_used_makes_way_unless_it_runs_and_the_rest_work_offline(empty_cache, trained, monkeypatch):
    running, unused, used, new = map(find_engine, ("4.44.0", "4.44.1", "4.44.2", "4.43.4"))
    trained("gpt2").encode("a", running.name)
    for age, engine in enumerate([running, used, unused]):
        os.utime(engine.environment.install().parents[1], (age, age))
    used.install()
    size = sum(map(cache.size_of, cache.installed_folders()))
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE_SIZE", str(size + 20_000_000))
    new.install()
    assert [engine.installed for engine in (running, unused, used, new)] == [True, False, True, True]
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert explorer.compare(trained("gpt2"), "a", ["4.44-slow", "4.43-fast"]).agree
    assert main(["engines", "remove"]) == 0 and TransformersRelease.installed() == []


@pytest.mark.slow
def test_the_users_python_is_asked_and_left_as_it_is(trained, tmp_path):
    encoding = trained("gpt2").encode("the river", f"python:{sys.prefix}")
    assert (encoding.ids, encoding.engine) == (
        trained("gpt2").encode("the river").ids,
        f"python:{sys.prefix}/bin/python",
    )
    failures = explorer.compare(trained("gpt2"), "a", [f"python-slow:{sys.executable}"]).failures
    assert "no slow class" in str(failures)
    exported = explorer.export(trained("gpt2"), tmp_path, engines=[encoding.engine])
    assert exported.proof.ok and sys.prefix not in (tmp_path / "README.md").read_text("utf-8").replace("\\", "")


@pytest.mark.slow
def test_an_environment_is_followed_as_it_changes(trained, tmp_path):
    folder = tmp_path / "My Env"
    run_uv("venv", "--no-project", "--python", sys.executable, folder)
    with pytest.raises(explorer.ExplorerError, match="has no transformers"):
        find_engine(f"python:{folder}")
    for release in ("4.44.2", "4.51.3"):
        run_uv("pip", "install", "--python", folder, f"transformers=={release}")
        before = sorted(folder.rglob("*"))
        encodings = explorer.compare(trained("gpt2"), "a", [f"python:{folder}", f"python-slow:{folder}"]).encodings
        assert [each.implementation for each in encodings.values()] == ["GPT2TokenizerFast", "GPT2Tokenizer"]
        assert {each.versions["transformers"] for each in encodings.values()} == {release}
        assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("path", ["", "/nowhere/python", "/bin/true"])
def test_what_is_no_python_says_so(path):
    with pytest.raises(explorer.ExplorerError, match="Python"):
        find_engine(f"python:{path}")


def test_a_worker_imports_only_the_standard_library():
    script = "import explorer.engines.worker.serving, explorer.engines.worker.adapters"
    subprocess.run([sys.executable, "-S", "-c", script], cwd=Path(explorer.__file__).parents[1], check=True)
