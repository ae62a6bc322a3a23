"""However a program is stopped, it ends at once and leaves nothing behind."""

import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from explorer.tokenizer.value import files_of
from tests.signals import restore_signals

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.slow
def test_ctrl_c_ends_a_comparison_while_a_stalled_mirror_holds_up_the_install(trained, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mirror:
        variables = {name: value for name, value in os.environ.items() if not name.startswith("UV_")} | {
            "TOKENIZER_EXPLORER_CACHE": str(tmp_path),
            "UV_CACHE_DIR": str(tmp_path / "uv"),
            "UV_NO_CONFIG": "1",
            "UV_HTTP_TIMEOUT": "600",
            "UV_DEFAULT_INDEX": f"http://127.0.0.1:{mirror.getsockname()[1]}/simple",
        }
        folder = files_of(trained("gpt2")).folder()
        command = [sys.executable, "-m", "explorer", "compare", folder, "a", "--engines", "4.57-slow,4.57-fast,file"]
        program = psutil.Popen(command, env=variables, stderr=subprocess.DEVNULL, preexec_fn=restore_signals)
        try:
            mirror.settimeout(120)
            with mirror.accept()[0]:  # and never answer
                children = program.children(recursive=True)
                program.send_signal(signal.SIGINT)
                assert program.wait(timeout=30) == 130
        finally:
            if program.poll() is None:
                program.kill()
    assert eventually(
        lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children)
    )
    assert [path.name for path in (tmp_path / "engines").iterdir() if path.is_dir()] == []


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGKILL", "SIGHUP"])
def test_a_signal_leaves_no_temporary_folder(tmp_path, ending):
    script = (
        "from explorer.core.files import Files; files = Files({'a': b''}); print(files.folder(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}, preexec_fn=restore_signals, **pipes
    ) as program:
        assert program.stdout.readline().startswith(str(tmp_path))
        os.killpg(program.pid, getattr(signal, ending))
        assert program.wait(timeout=30) == -getattr(signal, ending)
    assert eventually(lambda: not list(tmp_path.iterdir()))


@pytest.mark.slow
def test_a_forked_copy_leaves_its_parents_workers_and_files_alone(trained):
    script = f"""
import multiprocessing, explorer
tokenizer = explorer.load({str(files_of(trained("gpt2")).folder())!r})
def ids(text):
    return tokenizer.with_token("<T>").encode(text, "file").ids
before = ids("a <T>")
with multiprocessing.get_context("fork").Pool(2) as workers:
    print(workers.map(ids, ["a <T>"] * 4) == [before] * 4, ids("a <T>") == before)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120).stdout
        == "True True\n"
    )
