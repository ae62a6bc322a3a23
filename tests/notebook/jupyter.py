"""JupyterLab, for the tests and the benchmarks."""

from contextlib import contextmanager

import nbformat

from tests.page.serving import serving

_LAB = """
import os
from jupyterlab.labapp import main

options = ["--no-browser", "--allow-root", "--IdentityProvider.token=", "--ServerApp.log_level=ERROR"]
options += ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
main([*options, "--ip=127.0.0.1", f"--port={os.environ['GRADIO_SERVER_PORT']}"])
"""


@contextmanager
def jupyterlab(folder, *cells):
    """The address of a notebook with these cells, which is saved as test.ipynb in the folder."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, folder / "test.ipynb")
    (folder / "lab.py").write_text(_LAB)
    own = {f"JUPYTER{name}_DIR": str(folder / name) for name in ("_CONFIG", "_DATA", "LAB_SETTINGS", "LAB_WORKSPACES")}
    with serving(folder / "lab.py", **own) as served:
        yield f"{served.url}doc/tree/test.ipynb"


def command(page, name):
    page.evaluate("name => jupyterapp.commands.execute(name)", name)


def run_cell(page, number):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'")
    page.evaluate("number => jupyterapp.shell.currentWidget.content.activeCellIndex = number", number)
    command(page, "notebook:run-cell")
