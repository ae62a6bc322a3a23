"""Tables as CSV that a spreadsheet opens without running or converting any text."""

import csv
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.core.display import without_controls
from explorer.core.files import explain_write_errors, user_path

if TYPE_CHECKING:
    import pandas as pd

# A formula, a number, date or truth value, or text that starts with the guarding apostrophe itself.
_NOT_READ_AS_TEXT = re.compile(
    r"['\t\r\n]|\s*[=+\-@＝＋－＠]|\s*[$€£(.]?\d[\d\s.,:/%)e+-]*\Z|\s*(true|false)\s*\Z", re.IGNORECASE
)


def _guard(cell: object) -> object:
    r"""Puts an apostrophe before text that a spreadsheet would convert, and draws its control characters.

    >>> _guard("=1+1"), _guard("007"), _guard("seven"), _guard(7), _guard("\0")
    ("'=1+1", "'007", 'seven', 7, '⟨0000⟩')
    """
    if not isinstance(cell, str):
        return cell
    text = without_controls(cell, keep="\t\n\r")
    return f"'{text}" if _NOT_READ_AS_TEXT.match(text) else text


class Tabular:
    """A result that is a table."""

    def to_frame(self) -> "pd.DataFrame":
        raise NotImplementedError

    def to_csv(self, path: str | os.PathLike[str]) -> Path:
        """Writes `to_frame()` for a spreadsheet. Text such as =1+1 or 007 gets an apostrophe before it."""
        frame = self.to_frame()
        for name in frame.select_dtypes(exclude=["number", "bool"]):
            frame[name] = frame[name].map(_guard)
        target = user_path(path)
        with explain_write_errors(target, "Choose another path."):
            # Without the byte order mark, Excel reads UTF-8 as the system's code page.
            frame.to_csv(target, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)
        return target
