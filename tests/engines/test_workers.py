import json
import subprocess
import sys
import threading
import time
from dataclasses import replace

import psutil
import pytest

import explorer
from explorer.core import limits
from explorer.core.wording import MB
from explorer.engines import pool
from explorer.engines.parallel import on_each
from explorer.tokenizer.value import client, files_of

# Each "a" doubles the ways to fail, and Oniguruma gives up on one match only to start on the next.
ENDLESS = {"type": "Split", "pattern": {"Regex": "(a|aa){1,18}b|."}, "behavior": "Isolated", "invert": False}


def pid_of(engine):
    return pool.worker_pids()[engine, "main"]


def test_a_worker_is_reused_and_a_dead_one_replaced(trained):
    tokenizer = trained("gpt2")
    expected = tokenizer.encode("a b", "file").ids
    first = pid_of("file")
    tokenizer.encode("c", "file")
    assert pid_of("file") == first
    psutil.Process(first).kill()
    time.sleep(0.2)
    assert tokenizer.encode("a b", "file").ids == expected
    assert pid_of("file") != first


def test_a_worker_killed_in_mid_request_costs_that_request(trained):
    slow = trained("gpt2").with_stage("pre_tokenizer", ENDLESS)
    slow.encode("a", "file")
    threading.Timer(0.5, psutil.Process(pid_of("file")).kill).start()
    with pytest.raises(explorer.ExplorerError, match="stopped in mid-request"):
        slow.encode("a" * 500_000, "file")
    assert slow.encode("a", "file").ids


@pytest.mark.slow
@pytest.mark.parametrize("once", [False, True])
def test_an_endless_regex_meets_the_time_limit(trained, monkeypatch, once):
    tokenizer = trained("gpt2")
    tokenizer.encode("a", "file")
    with monkeypatch.context() as patch, pytest.raises(explorer.ExplorerError, match="engine time limit of 1 s"):
        patch.setattr(limits, "ENGINE_TIME", replace(limits.ENGINE_TIME, value=1))
        client(tokenizer.with_stage("pre_tokenizer", ENDLESS), "file", is_trial=once).encode_texts(
            ["a" * 500_000], True
        )
    assert tokenizer.encode("a", "file").ids


@pytest.mark.slow
def test_a_greedy_pipeline_meets_the_memory_limit(trained, monkeypatch):
    grow = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 1000}
    greedy = trained("gpt2").with_stage("normalizer", {"type": "Sequence", "normalizers": [grow] * 3})
    with monkeypatch.context() as patch, pytest.raises(explorer.ExplorerError, match="engine memory limit"):
        patch.setattr(limits, "ENGINE_MEMORY", replace(limits.ENGINE_MEMORY, value=300 * MB))
        greedy.encode("aaaa", "file")
    assert trained("gpt2").encode("a", "file").ids


@pytest.mark.slow
@pytest.mark.parametrize("busy", [False, True])
def test_workers_end_with_their_parent(trained, busy):
    script = f"""
import explorer, time
from explorer.engines import pool
tokenizer = explorer.load({str(files_of(trained("gpt2")).folder())!r}).with_stage("pre_tokenizer", {ENDLESS})
tokenizer.encode("a", "file")
print(*pool.worker_pids().values(), flush=True)
tokenizer.encode("a" * 500_000, "file") if {busy} else time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        time.sleep(0.3)
        parent.kill()
    _, alive = psutil.wait_procs(workers, timeout=3 if sys.platform == "linux" else 40)
    assert len(workers) == 2
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_no_code_from_a_folder_runs(trained, tmp_path):
    folder, witness = tmp_path / "stranger", tmp_path / "ran"
    folder.mkdir()
    (folder / "tokenizer.json").write_bytes(files_of(trained("gpt2"))["tokenizer.json"])
    (folder / "custom.py").write_text(f"open({str(witness)!r}, 'w')")
    config = {"tokenizer_class": "Custom", "auto_map": {"AutoTokenizer": ["custom.Custom", "custom.Custom"]}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    result = explorer.compare(folder, "y\ny\n", ["4.33-slow", "slow", "4.57-fast", "fast", "file"])
    assert "file" in result.encodings
    assert not witness.exists()
    with pytest.raises(explorer.ExplorerError, match="never run"):
        explorer.load(folder, trust_remote_code=True)


def test_threads_get_answers_from_their_own_tokenizers(trained):
    base = trained("gpt2")
    answers, failures = on_each(
        [f"<t{n}>" for n in range(30)], lambda token: base.with_token(token).encode(token, "file").tokens
    )
    assert not failures
    assert all(tokens == [token] for token, tokens in answers.items())
