"""What the package, its lock and its manual promise about each other."""

import os
import re
import runpy
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import grimp
import pytest
import uv
from huggingface_hub import metadata_load

ROOT = Path(__file__).parents[1]


def lines_of(name):
    return (ROOT / name).read_text("utf-8").splitlines()


def names(requirements):
    return {re.match(r"[\w-]+", line)[0] for line in requirements}


def test_import_loads_no_heavy_library():
    script = "import sys, explorer; explorer.load, explorer.compare, explorer.train; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"gradio", "transformers", "matplotlib"} & set(loaded.stdout.split())


def test_a_feature_is_used_only_through_its_init():
    graph = grimp.build_graph("explorer", cache_dir=None)
    for feature in graph.find_children("explorer.features"):
        inside = graph.find_descendants(feature)
        for module in [module for module in inside if not graph.find_children(module)]:
            assert graph.find_modules_that_directly_import(module) <= {feature, *inside}, module


def test_requirements_are_the_locked_direct_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert names(lines_of("requirements.txt")) == names(project["dependencies"]) - {"pydantic", "starlette", "uvicorn"}
    assert set(lines_of("requirements.txt")) <= set(lines_of("requirements.lock"))


def test_the_front_matter_fits_a_space():
    card = metadata_load(ROOT / "README.md")
    assert f"gradio=={card['sdk_version']}" in lines_of("requirements.txt")
    assert len(card["short_description"]) <= 60
    assert card["python_version"] == "3.11"  # the last on which transformers 4.33 installs


@pytest.mark.slow
def test_a_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run([uv.find_uv_bin(), "--quiet", "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = """
import explorer
from explorer.page.layout import build_page
from explorer.core.files import SAMPLE_CORPUS
tok = explorer.train(SAMPLE_CORPUS, style="bart", vocab_size=300)
from explorer.session.form import Form
build_page(None, Form())
explorer.widget(tok, engines=['fast'])
print(explorer.__file__, explorer.compare(tok, "a b").agree, len(explorer.measure(tok).corpora), sep="|")
"""
    settings = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=settings, capture_output=True)
    assert done.stdout.decode().strip() == f"{tmp_path}/site/explorer/__init__.py|True|11", done.stderr.decode()


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run `make docs`"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_readmes_python_runs(tmp_path, sample_path):
    (tmp_path / "corpus.txt").write_bytes(sample_path.read_bytes())
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert "old-slow-always-strips" in done.stdout.decode()
    assert (tmp_path / "my-tokenizer" / "merges.txt").exists()
