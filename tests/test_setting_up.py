"""The README's commands, for someone with the wrong Python or behind a mirror."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from explorer import ExplorerError
from explorer.engines import environments, mirrors
from explorer.engines.programs import ProgramFailed

ROOT = Path(__file__).parents[1]
# It answers as Python 3.10 would to what the Makefile asks.
OLD_PYTHON = '#!/bin/sh\n[ "$1" = -V ] && echo Python 3.10.13 || exit 1\n'


def executable(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)
    return path


@pytest.mark.slow
def test_a_first_try_with_an_old_python_is_refused_and_can_be_mended(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    old = executable(tmp_path / "python3.10", OLD_PYTHON)
    executable(tmp_path / ".venv" / "bin" / "python", OLD_PYTHON)

    def make(python):
        offline = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "PIP_CONFIG_FILE": os.devnull}
        command = ["make", ".venv/installed", f"PYTHON={python}"]
        return subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)

    assert "needs Python 3.11 or later" in make(old).stderr
    make(sys.executable)  # which stops where it would download
    made = subprocess.run([tmp_path / ".venv/bin/python", "-c", "import sys; print(sys.version)"], capture_output=True)
    assert made.stdout.decode().strip() == sys.version


@pytest.mark.slow
def test_uv_is_told_pips_mirror_unless_it_has_its_own(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = http://127.0.0.1:9/simple\n")
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    settings["PIP_CONFIG_FILE"] = str(tmp_path / "pip.conf")
    command = [sys.executable, "-I", mirrors.__file__, "printenv", "UV_DEFAULT_INDEX"]
    assert subprocess.check_output(command, env=settings) == b"http://127.0.0.1:9/simple\n"
    assert subprocess.check_output(command, env=settings | {"UV_DEFAULT_INDEX": "mine"}) == b"mine\n"


def test_an_engine_that_needs_another_python_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with pytest.raises(ExplorerError, match=r"`python3\.5` is on the PATH") as refused:
        environments.LockedPackages("transformers-4.33", newest_python="3.5").install()
    assert "mirror" not in str(refused.value)


def test_an_untrusted_certificate_names_a_variable_and_no_flag(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise ProgramFailed("invalid peer certificate: UnknownIssuer. Consider the `--system-certs` flag")

    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    monkeypatch.setattr(environments, "run_uv", fail)
    with pytest.raises(ExplorerError, match="SSL_CERT_FILE") as refused:
        environments.LockedPackages("tokenizers-1").install()
    assert "--" not in str(refused.value)
