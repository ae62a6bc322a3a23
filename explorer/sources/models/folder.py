"""The folder or repository from which a tokenizer was loaded, and in which its model lies."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from explorer.core import hosting, limits
from explorer.core.decoding import decoded
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import read_part
from explorer.formats.definition import MODEL_CONFIG
from explorer.sources.hub_address import Address
from explorer.tokenizer.value import Tokenizer, origin_of, source_files_of


class ModelFolder(Protocol):
    name: str
    files: Collection[str]  # by their paths inside

    def size_of(self, name: str) -> int: ...

    def read(self, name: str, start: int, length: int) -> bytes:
        """Returns that part of a file, or less at its end."""

    def find_local(self, name: str) -> Path | None:
        """Returns the file's path if it is on this machine."""

    def fetch(self, name: str) -> Path:
        """Returns the file's path, and downloads it first if need be."""


class LocalFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.absolute().name
        files = (file for file in (*path.glob("*"), *path.glob("[0-9]*_*/*")) if file.is_file())
        self.files: Collection[str] = {file.relative_to(path).as_posix() for file in files}

    def size_of(self, name: str) -> int:
        return (self.path / name).stat().st_size

    def read(self, name: str, start: int, length: int) -> bytes:
        return read_part(self.path / name, start, length)

    def find_local(self, name: str) -> Path:
        return self.path / name

    fetch = find_local


def find_model_folder(tokenizer: Tokenizer) -> ModelFolder | None:
    """Returns None for a tokenizer that was made here, or that came from a single file, a zip or an upload."""
    origin = origin_of(tokenizer)
    if origin.on_hub and origin.name == origin.location:
        from explorer.sources.hub_files import HubFolder  # huggingface_hub is slow to import

        return HubFolder(Address(origin.location, **origin.hub_arguments))
    if origin.on_hub or not origin.location or hosting.is_hosted() or not Path(origin.location).is_dir():
        return None
    folder = LocalFolder(Path(origin.location))
    # The path may lead elsewhere by now, as after a change of the working folder.
    return folder if read_json(folder, MODEL_CONFIG) == source_files_of(tokenizer).json(MODEL_CONFIG) else None


def read_json(folder: ModelFolder, name: str) -> Json:
    """Returns that file's content, which is empty if there is no such file."""
    if name not in folder.files:
        return {}
    limits.UNPACKED.enforce(size := folder.size_of(name), name)
    try:
        return dict(json.loads(decoded(folder.read(name, 0, size))))
    except (ValueError, TypeError, RecursionError) as error:
        raise ExplorerError(f"{name} of {folder.name} is not a JSON object ({error}). Mend it.") from None
