import json
import subprocess
import sys
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.cli import main
from explorer.core import progress
from explorer.engines import pool
from explorer.engines.table import find_engine
from explorer.features.compare.bisect.search import find_boundary
from explorer.tokenizer.value import files_of
from tests.installing import require_too

_SAVE = """
import sys
from tokenizers import Tokenizer, pre_tokenizers
from transformers import PreTrainedTokenizerFast
backend = Tokenizer.from_file(sys.argv[1])
if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel):
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
PreTrainedTokenizerFast(tokenizer_object=backend).save_pretrained(sys.argv[2])
"""


@given(st.lists(st.sampled_from([True, False, None]), max_size=40))
def test_the_search_ends_between_a_good_and_a_bad_one_with_only_unjudged_ones_between(inner):
    verdicts, asked = [True, *inner, False], []
    good, bad = find_boundary(range(len(verdicts)), lambda at: asked.append(at) or verdicts[at])
    assert (verdicts[good], verdicts[bad]) == (True, False)
    assert set(verdicts[good + 1 : bad]) <= {None} and len(set(asked)) == len(asked)
    if None not in inner:
        assert len(asked) <= len(inner).bit_length()


@pytest.fixture(scope="module")
def saved_by_4_44(stock, tmp_path_factory):
    def save(name):
        source, folder = files_of(stock(name)).folder() / "tokenizer.json", tmp_path_factory.mktemp("saved")
        subprocess.run([find_engine("4.44.2").environment.install(), "-c", _SAVE, source, folder], check=True)
        return folder

    return save


@pytest.mark.slow
def test_the_prefix_space_was_lost_in_4_48(saved_by_4_44):
    folder, steps = saved_by_4_44("openai-community/gpt2"), []
    before = set(pool.worker_pids())
    with progress.watched_by(steps.append):
        found = explorer.bisect(folder, "Hello world", good="4.44.2-fast", bad="4.57-fast")
    assert (found.last_good, found.first_bad) == ("4.47.1", "4.48.0")
    assert [each.ids for each in found.comparison.encodings.values()] == [[18435, 995], [15496, 995]]
    assert [cause.kind for cause in found.comparison.causes] == ["prefix-space-overwritten"]
    assert "one boundary" in str(found) and any("step 2 of about 6" in str(step) for step in steps)
    started = {name for name, _ in pool.worker_pids().keys() - before}
    assert started <= {"4.44.2-fast", "4.47.1-fast", "4.48.0-fast", "4.57-fast", "5-fast", "file"}

    backwards = explorer.bisect(folder, "Hello world", good="4.48.1", bad="4.47.0")
    assert (backwards.last_good, backwards.first_bad) == ("4.48.0", "4.47.1")
    with pytest.raises(explorer.ExplorerError, match="change back"):
        explorer.bisect(folder, "Hello world")


@pytest.mark.slow
def test_the_type_ids_were_lost_in_5(saved_by_4_44, capsys):
    command = ["bisect", str(saved_by_4_44("google-bert/bert-base-cased")), "a", "--pair", "b", "--json"]
    assert main(command) == 2 and "set --aspect" in capsys.readouterr().out
    assert main([*command, "--aspect", "type_ids"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["last_good"], found["first_bad"]) == ("4.57.6", "5.0.0")
    assert [cause["affects"] for cause in found["comparison"]["causes"]] == ["type_ids"]


@pytest.mark.slow
def test_releases_that_cannot_be_installed_are_stepped_over(saved_by_4_44, tmp_path, monkeypatch):
    folder = saved_by_4_44("openai-community/gpt2")
    require_too(monkeypatch, "transformers!=4.48.0")
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    pool.stop_workers()
    found = explorer.bisect(folder, "Hello world", good="4.47.1", bad="4.48.1")
    pool.stop_workers()
    assert (found.last_good, list(found.skipped), found.first_bad) == ("4.47.1", ["4.48.0"], "4.48.1")
    assert "could not run: 4.48.0" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"good": "file"}, "releases of transformers"),
        ({"good": "4.57-slow", "bad": "4.57-fast"}, "both run"),
        ({"good": "4.33-slow", "bad": "4.57-fast"}, "same kind"),
        ({"aspect": "tokens"}, "type_ids"),
    ],
)
def test_what_cannot_be_bisected_is_refused_before_any_install(trained, options, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        explorer.bisect(trained("gpt2"), "a", **options)


def test_a_kill_in_mid_bisect_leaves_no_process_and_no_broken_environment(
    runtimes, saved_by_4_44, tmp_path, monkeypatch
):
    folder = saved_by_4_44("openai-community/gpt2")
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    script = """
import sys, explorer
explorer.load(sys.argv[1]).encode("a", "llama.cpp:gpt-2")
explorer.bisect(sys.argv[1], "Hello world", "4.47.1", "4.48.1")"""
    process = psutil.Popen([sys.executable, "-c", script, folder])
    while not list(tmp_path.glob("engines/.transformers-4.48.0-*/environment/pyvenv.cfg")):
        assert process.poll() is None
        time.sleep(0.005)
    children = process.children(recursive=True)
    assert "llama-server" in [child.name() for child in children]
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(children, timeout=30)
    assert [child.name() for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []

    pool.stop_workers()
    assert explorer.bisect(folder, "Hello world", "4.47.1", "4.48.1").first_bad == "4.48.0"
    pool.stop_workers()
    assert not list(tmp_path.glob("engines/.*/"))
