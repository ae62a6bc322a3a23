"""Tokenizers on disk, by content: each file, and each shelf item, is stored once under its SHA-256."""

import hashlib
import os
import tempfile
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from explorer.core.files import Files
from explorer.session.shelf import Item
from explorer.session.stored import StoredItem, decoded, encoded, restored_item, stored_item
from explorer.tokenizer.value import source_files_of


def write_atomically(path: Path, data: bytes) -> None:
    """A crash leaves the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Objects:
    """The caller holds the store's lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # So that nothing is hashed twice, and visitors with equal files share them in memory.
        self._item_names: WeakKeyDictionary[Item, str] = WeakKeyDictionary()
        self._file_names: WeakKeyDictionary[Files, dict[str, str]] = WeakKeyDictionary()
        self._files: WeakValueDictionary[frozenset[tuple[str, str]], Files] = WeakValueDictionary()

    def put(self, item: Item) -> str:
        """Writes whatever is missing, which may have been written before and cleared away since."""
        files = source_files_of(item.tokenizer)
        names = self._file_names.get(files) or {path: _name(data) for path, data in files.items()}
        self._remember(files, names)
        for path, name in names.items():
            self._write(name, files[path])
        known = self._item_names.get(item)
        if known and (self.folder / known).exists():
            return known
        data = encoded(stored_item(item, names))
        name = self._item_names[item] = _name(data)
        self._write(name, data)
        return name

    def get(self, name: str) -> Item:
        """Raises OSError or ValueError if it is missing or damaged."""
        stored = self.describe(name)
        files = self._files.get(frozenset(stored.files.items()))
        if files is None:
            files = Files({path: self._read(each) for path, each in stored.files.items()})
            self._remember(files, stored.files)
        return restored_item(stored, files)

    def describe(self, name: str) -> StoredItem:
        return decoded(self._read(name), StoredItem)

    def _remember(self, files: Files, names: dict[str, str]) -> None:
        self._file_names[files] = names
        self._files[frozenset(names.items())] = files

    def _write(self, name: str, data: bytes) -> None:
        if not (self.folder / name).exists():
            write_atomically(self.folder / name, data)

    def _read(self, name: str) -> bytes:
        path = self.folder / Path(name).name
        data = path.read_bytes()
        if _name(data) != name:
            path.unlink()  # or it would stand in for the same content when that is next saved
            raise ValueError(f"{path} is damaged")
        return data
