"""A tokenizer's files from a folder, a zip or single paths, under their usual names."""

import lzma
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.sources.tokenizers.names import holds_vocabulary, tokenizer_names, usual_name

_PARTNERS = {"vocab.json": "merges.txt", "merges.txt": "vocab.json"}


def read_paths(paths: list[Path]) -> dict[str, bytes]:
    try:
        for path in paths:
            if not path.exists():
                raise ExplorerError(f"There is no file or folder {str(path)!r}. Check the path.")
        if len(paths) == 1 and paths[0].is_dir():
            return _read_folder(paths[0])
        if len(paths) == 1 and paths[0].suffix.lower() == ".zip":
            return _read_zip(paths[0])
        return _read_loose(paths if len(paths) > 1 else _with_partner(paths[0]))
    except (OSError, ValueError) as error:
        raise ExplorerError(f"Could not read {paths[0].name}: {error}. Check the path.") from error


def _read(paths: dict[str, Path], subject: str) -> dict[str, bytes]:
    limits.UNPACKED.enforce(sum(path.stat().st_size for path in paths.values()), subject)
    return {name: path.read_bytes() for name, path in paths.items()}


def _read_folder(folder: Path) -> dict[str, bytes]:
    inside = [*folder.iterdir(), *folder.glob("additional_chat_templates/*")]
    found = [path.relative_to(folder).as_posix() for path in inside if path.is_file()]
    names = tokenizer_names(found, folder.name)
    return _read({usual: folder / name for usual, name in names.items()}, folder.name)


def _with_partner(path: Path) -> list[Path]:
    """vocab.json and merges.txt are of use only together, so naming one names both."""
    usual = usual_name(path.name) or ""
    if usual not in _PARTNERS:
        return [path]
    for other in path.parent.iterdir():
        if usual_name(other.name) == _PARTNERS[usual] and _prefix(other, _PARTNERS[usual]) == _prefix(path, usual):
            return [path, other]
    return [path]


def _prefix(path: Path, usual: str) -> str:
    """
    >>> _prefix(Path("My-vocab.json"), "vocab.json")
    'my-'
    """
    prefix, _, _ = path.name.lower().rpartition(Path(usual).stem)
    return prefix


def _read_loose(paths: list[Path]) -> dict[str, bytes]:
    names = tokenizer_names([path.name for path in paths], "The selection")
    named = {usual: next(path for path in paths if path.name == name) for usual, name in names.items()}
    if not any(map(holds_vocabulary, named)):  # then go by the endings
        endings = {path.suffix.lower(): path for path in paths if not usual_name(path.name)}
        if ".json" in endings:
            has_merges = ".txt" in endings or "merges.txt" in named
            named["vocab.json" if has_merges else "tokenizer.json"] = endings[".json"]
        if ".txt" in endings:
            named["merges.txt" if ".json" in endings else "vocab.txt"] = endings[".txt"]
    return _read(named, paths[0].name)


def _read_zip(path: Path) -> dict[str, bytes]:
    """Nothing is unpacked to disk, and only the tokenizer's own files are read."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
            root = _root_of(list(members), path.name)
            inside = [name.removeprefix(root) for name in members if name.startswith(root)]
            wanted = {usual: members[root + name] for usual, name in tokenizer_names(inside, path.name).items()}
            limits.UNPACKED.enforce(sum(member.file_size for member in wanted.values()), path.name)
            # Reading no more than the stated size keeps a member that lies about it harmless.
            return {usual: archive.open(member).read(member.file_size + 1) for usual, member in wanted.items()}
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise ExplorerError(f"{path.name} is damaged, locked or no zip ({error}). Make it again.") from error


def _root_of(names: list[str], archive: str) -> str:
    """The folder inside the zip that holds the vocabulary, with its trailing slash."""
    paths = [PurePosixPath(name) for name in names]
    if outside := [path for path in paths if path.is_absolute() or ".." in path.parts]:
        raise ExplorerError(f"{archive} has a file outside its own folder ({outside[0]}). Make it again.")
    roots = {
        name[: name.rfind("/") + 1]
        for name, path in zip(names, paths, strict=True)
        if holds_vocabulary(usual_name(path.name) or "")
    }
    least_depth = min((root.count("/") for root in roots), default=0)
    shallowest = sorted(root for root in roots if root.count("/") == least_depth)
    if len(shallowest) > 1:
        raise ExplorerError(f"{archive} holds more than one tokenizer ({', '.join(shallowest)}). Zip just one.")
    return shallowest[0] if shallowest else ""
