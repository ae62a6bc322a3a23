"""pytest runs the notebooks themselves through nbmake. These are about what is committed in them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from tests.features.export.hub_mock import WRITER, running_hub

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_committed_with_clean_outputs(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert any("text/html" in output.get("data", {}) for output in outputs)
    assert not [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]
    assert not re.search(
        r"site-packages|/(home|root|tmp|Users)/", str([o.get("text") or o.data["text/plain"] for o in outputs])
    )


@pytest.mark.slow
def test_the_hub_notebook_pushes_once_a_repository_is_named(tmp_path):
    notebook = shutil.copy(next(path for path in NOTEBOOKS if "hub" in path.name), tmp_path)
    with running_hub() as hub:
        login = {"HF_ENDPOINT": hub.url, "HF_TOKEN": WRITER, "HF_HUB_DISABLE_XET": "1", "PUSH_TO": "me/my-bart"}
        subprocess.run([sys.executable, "-m", "jupyter", "execute", notebook], env=os.environ | login, check=True)
    assert hub.repos["me/my-bart"].private
    assert {"vocab.json", "merges.txt", "tokenizer.json"} <= hub.repos["me/my-bart"].files.keys()
