"""Save results as one HTML file."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from explorer.core.display import Displayed
from explorer.core.errors import ExplorerError
from explorer.core.files import explain_write_errors, read_part, user_path, write_atomically
from explorer.core.wording import for_python
from explorer.features.report.view import OPENING, report_html
from explorer.sources.calls import python_for


def report(results: Any, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Saves a result, or a list of results and plots, as one HTML file that needs no network, and returns its path.

    The file has the versions, and the Python that repeats each result. It shows the same samples of your text as the
    results do. It replaces an earlier report, and any other file only with `overwrite`.

    >>> import explorer, tempfile
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     html = explorer.report([tok, explorer.trace(tok, "<b>low")], f"{folder}/report.html").read_text("utf-8")
    >>> "explorer.trace(tok, &#39;&lt;b&gt;low&#39;)" in html
    True
    """
    given = list(results) if isinstance(results, list | tuple) else [results]
    if not given:
        raise ExplorerError("Give at least one result, as in explorer.report([explorer.check(tok)], 'report.html').")
    for each in given:
        if not (isinstance(each, Displayed) or hasattr(each, "savefig")):
            raise ExplorerError(f"A report takes results, tokenizers and plots, and not a {type(each).__name__}.")
    if not isinstance(path, str | os.PathLike) or not os.fspath(path).strip():
        raise ExplorerError("Give the path of the file to write, such as 'report.html'.")
    if not overwrite:
        refuse_other_file(user_path(path))
    return save_report([(each, python_for(each)) for each in given], user_path(path))


def refuse_other_file(path: Path) -> None:
    """Raises if something is at the path that is not a report."""
    opening = OPENING.encode()
    if os.path.lexists(path) and not (path.is_file() and read_part(path, 0, len(opening)) == opening):
        replacing = for_python(", or pass overwrite=True") if path.is_file() else ""
        raise ExplorerError(f"{path} is there already, and is no report. Choose another name{replacing}.")


def save_report(results: Sequence[tuple[Any, str]], path: Path) -> Path:
    """Writes the results, each with its Python, and returns the path."""
    document = report_html(results).encode(errors="replace")
    with explain_write_errors(path, "Choose another path."):
        write_atomically(path, document)
    return path
