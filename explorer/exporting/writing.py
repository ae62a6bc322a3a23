"""Put files in a folder or a zip: all of them or none, and over nothing unasked."""

import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from explorer.errors import ExplorerError
from explorer.loading.names import usual_name

CARD = "README.md"


def refuse_to_overwrite(path: Path) -> None:
    if _is_zip(path) and path.exists():
        raise ExplorerError(f"{path} exists already. Choose another name, or allow it with overwrite.")
    if taken := [*_tokenizer_files(path), *([CARD] if (path / CARD).exists() else [])]:
        raise ExplorerError(
            f"{path} already holds {', '.join(taken)}. Choose another folder, or allow it with overwrite."
        )


def write(files: Mapping[str, bytes], path: Path, *, overwrite: bool) -> None:
    missing = [folder for folder in path.parents if not folder.exists()]
    try:
        if not overwrite:
            refuse_to_overwrite(path)
        if path.exists() and path.is_dir() == _is_zip(path):
            kind = "a folder, so no zip" if path.is_dir() else "a file, so no folder"
            raise ExplorerError(f"{path} is {kind} can take its name. Choose another.")
        path.parent.mkdir(parents=True, exist_ok=True)
        # On the destination's own disk, where a rename is atomic.
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path if path.is_dir() else path.parent) as at:
            draft = Path(at, "new")
            (_write_zip if _is_zip(path) else _write_folder)(files, draft)
            if path.is_dir():
                _swap_in(list(files), draft, path, Path(at, "old"))
            else:
                draft.replace(path)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ExplorerError(
            f"Could not write {path} ({reason}). Nothing was changed: choose a place that you can write."
        ) from error
    finally:
        for folder in missing:
            with suppress(OSError, ValueError):  # it goes only if it stayed empty
                folder.rmdir()


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _write_folder(files: Mapping[str, bytes], folder: Path) -> None:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _write_zip(files: Mapping[str, bytes], path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980, so that the bytes do not depend on the clock
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def is_tokenizer_file(name: str) -> bool:
    """Whether a library would read it in place of ours, or with ours. config.json is the model's."""
    return usual_name(name) == name and name != "config.json"


def _tokenizer_files(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("additional_chat_templates/*")]
    names = (path.relative_to(folder).as_posix() for path in paths if not path.is_dir())
    return sorted(filter(is_tokenizer_file, names))


def _swap_in(names: list[str], draft: Path, folder: Path, retired: Path) -> None:
    """Replace the folder's tokenizer and leave the rest. A failure puts every file back."""
    old = {*_tokenizer_files(folder), *(name for name in names if (folder / name).is_file())}
    retired.mkdir()
    moves = [(folder / name, retired / str(number)) for number, name in enumerate(sorted(old))]
    moves += [(draft / name, folder / name) for name in names]
    done = 0
    try:
        for source, target in moves:
            source.replace(target)
            done += 1
    except BaseException:
        for source, target in reversed(moves[:done]):
            target.replace(source)
        raise
