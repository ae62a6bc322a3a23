"""A tokenizer's files: immutable, identified by content, and on disk only while something holds them."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from explorer.core.encodings import Json
from explorer.core.temporary import temporary_folder

_writing = threading.Lock()


class Files(Mapping[str, bytes]):
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = dict(sorted(contents.items()))
        self._folder: Path | None = None
        hashes = [(name, hashlib.sha256(data).hexdigest()) for name, data in self._contents.items()]
        self.digest = hashlib.sha256(repr(hashes).encode()).hexdigest()

    def __getitem__(self, name: str) -> bytes:
        return self._contents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents)

    def __len__(self) -> int:
        return len(self._contents)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[type["Files"], tuple[dict[str, bytes]]]:
        return Files, (self._contents,)

    @property
    def size(self) -> int:
        return sum(map(len, self._contents.values()))

    def json(self, name: str) -> Json:
        """A fresh copy of that file's content; empty if there is no such file."""
        return json.loads(self._contents.get(name, b"{}"))

    def folder(self) -> Path:
        """Where the engines read these files."""
        with _writing:
            if self._folder is None or not self._are_all_in(self._folder):
                self._folder = temporary_folder(owner=self)
                for name, data in self._contents.items():
                    (self._folder / name).parent.mkdir(exist_ok=True)
                    (self._folder / name).write_bytes(data)
            return self._folder

    def _are_all_in(self, folder: Path) -> bool:
        """Systems clear out temporary files under a long-running program. This runs for every request."""
        try:
            listed = os.listdir(folder)  # noqa: PTH208 - a Path for each file costs more than the listing
        except OSError:
            return False
        return all(name in listed or (folder / name).exists() for name in self)
