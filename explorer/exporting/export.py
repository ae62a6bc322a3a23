"""Write a tokenizer as a folder or a zip."""

import os
from pathlib import Path
from typing import Any

from explorer.exporting.writing import write
from explorer.formats.folder import folder_files
from explorer.loading import load


def export(tokenizer: Any, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    destination = Path(path).expanduser()
    write(folder_files(load(tokenizer).blueprint), destination, overwrite=overwrite)
    return destination
