"""An engine is the version that its name says, whatever the user has told uv."""

import zipfile
from dataclasses import replace

import pytest
from packaging.version import Version

import explorer
from explorer.engines import programs
from explorer.engines.environments import TransformersRelease
from explorer.engines.pool import Connection
from explorer.engines.programs import ProgramFailed, run_uv
from explorer.engines.table import FILE

CHOICES = {
    "override": 'override-dependencies = ["transformers==4.57.1"]',
    "constraint": 'constraint-dependencies = ["transformers>4.50"]',
    "exclusion": 'exclude-dependencies = ["transformers"]',
}
MIRROR = 'index = [{url = "../mirror", format = "flat", default = true}]'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """It has a mirror with two empty releases, and a project that this package is installed in."""
    for folder in ("mirror", "uv", "project"):
        (tmp_path / folder).mkdir()
    for name, version in (("transformers", "4.44.2"), ("transformers", "4.57.1"), ("jinja2", "3.0")):
        with zipfile.ZipFile(tmp_path / "mirror" / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            folder = f"{name}-{version}.dist-info"
            wheel.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{folder}/RECORD", "")
    monkeypatch.setattr(programs, "__file__", str(tmp_path / "project/.venv/explorer/engines/programs.py"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "wheels"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path / "cache"))
    return tmp_path


def resolved():
    return run_uv("pip", "compile", "--no-header", "--no-annotate", "-", given="transformers==4.44.2").strip()


@pytest.mark.parametrize("choice", CHOICES)
@pytest.mark.parametrize("file", ["project/pyproject.toml", "project/uv.toml", "uv/uv.toml", "uv/named.toml"])
def test_a_file_gives_its_mirror_and_not_its_versions(home, monkeypatch, file, choice):
    (home / file).write_text(("[tool.uv]\n" if "pyproject" in file else "") + f"{CHOICES[choice]}\n{MIRROR}\n")
    if "named" in file:
        monkeypatch.setenv("UV_CONFIG_FILE", str(home / file))
    assert resolved() == "transformers==4.44.2"


@pytest.mark.parametrize("variable", ["UV_OVERRIDE", "UV_CONSTRAINT", "UV_EXCLUDE"])
def test_variables_give_their_mirror_and_not_their_versions(home, monkeypatch, variable):
    (home / "pins.txt").write_text("transformers" if variable == "UV_EXCLUDE" else "transformers==4.57.1")
    monkeypatch.setenv(variable, str(home / "pins.txt"))
    monkeypatch.setenv("UV_FIND_LINKS", str(home / "mirror"))
    assert resolved() == "transformers==4.44.2"


def test_malformed_settings_are_named(home):
    (home / "uv/uv.toml").write_text("index = [")
    with pytest.raises(ProgramFailed, match=r"uv\.toml"):
        resolved()


@pytest.mark.slow
def test_a_cached_environment_with_another_version_is_built_anew(home):
    (home / "uv/uv.toml").write_text(MIRROR)
    release = TransformersRelease.of(Version("4.44.2"))
    run_uv("pip", "install", "--python", release.install(), "transformers==4.57.1")
    assert not release.ready
    release.install()
    assert [each.name for each in release.folder.rglob("transformers-*")] == ["transformers-4.44.2.dist-info"]


def test_a_worker_with_another_version_does_not_answer():
    with pytest.raises(explorer.ExplorerError, match=f"0.1.0, but {FILE.version} started"):
        Connection(replace(FILE, version="0.1.0"))
