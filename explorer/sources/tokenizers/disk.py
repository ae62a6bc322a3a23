"""A tokenizer's files from a folder, a zip or single paths, and what to call the tokenizer then."""

import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.files import read_part
from explorer.formats.gguf_header import MAGIC
from explorer.sources.tokenizers.gguf import is_gguf, name_first_part
from explorer.sources.tokenizers.names import COPY_NUMBER, SENTENCEPIECE, holds_vocabulary, name_by_content, usual_name
from explorer.sources.tokenizers.selection import Listing, Selection, select, select_gguf

_CONFIGS = {"tokenizer_config.json", "config.json"}
_BY_SUFFIX = {".json": "tokenizer.json", ".txt": "vocab.txt", ".model": SENTENCEPIECE, ".spm": SENTENCEPIECE}
_HALF_OF_A_PAIR = re.compile(r"(?P<prefix>.*)(vocab|merges|encoder)(?P<copy> ?\(\d+\))?\.(json|txt|bpe)", re.IGNORECASE)
_GENERIC = re.compile(
    r"(tokenizer(_config)?|vocab|merges|encoder|spiece|sentencepiece(\.bpe)?|config|special_tokens_map|added_tokens"
    r"|downloads|desktop|documents|\.*)( \(\d+\))?",
    re.IGNORECASE,
)
# Gradio and the Hub's cache name a folder by a hash, and Python's tempfile by eight random characters.
_MADE_UP = re.compile(r"[0-9a-f]{32,}|tmp[a-z0-9_]{8}")


def meant_path(path: Path) -> Path:
    """Returns the folder for any file of a tokenizer's folder, unless it is another that only lies there."""
    try:
        if not path.is_file() or _is_gguf(path) or _is_zip(path):
            return path
        beside = {usual_name(other.name) for other in path.parent.iterdir() if other != path}
        own, is_saved = usual_name(path.name), bool(beside & _CONFIGS)
        has_others = any(map(holds_vocabulary, beside))
        if holds_vocabulary(own) or own == "merges.txt":
            if own in beside and own != path.name:  # such as another version of tokenizer.model
                return path
            # With no config to tie them together, the other vocabularies there may be other tokenizers.
            return path.parent if is_saved or (beside - {None} and not has_others) else path
        if own:
            return path.parent
        held = name_by_content(path.read_bytes()) if path.stat().st_size <= limits.UNPACKED.value else None
        if held == "vocab.json" and len(_with_partner(path)) == 1:  # then it is rather a table of labels
            held = None
        may_be_damaged = path.suffix.lower() in _BY_SUFFIX and not is_saved
        return path.parent if has_others and not (held or may_be_damaged) else path
    except (OSError, ValueError):
        return path


def read_paths(paths: list[Path]) -> Selection:
    try:
        for path in paths:
            if not path.exists():
                raise ExplorerError(f"There is no file or folder {str(path)[:300]!r}. Check the path.")
        if len(paths) > 1:
            return _read_loose(paths, "The selection")
        [path] = paths
        if path.is_dir():
            return _read_folder(path)
        if _is_gguf(path):
            first = path.with_name(name_first_part(path.name))
            if not first.exists():
                raise ExplorerError(f"The tokenizer of a split model is in its first part, {first.name}. Give that.")
            return select_gguf(_listing(first.name, {first.name: first}), first.name)
        return _read_zip(path) if _is_zip(path) else _read_loose(_with_partner(path), path.name)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ExplorerError(f"Could not read {paths[0].name[:300]} ({reason}). Check the path.") from error


def _listing(where: str, paths: Mapping[str, Path]) -> Listing:
    sizes = {name: path.stat().st_size for name, path in paths.items()}
    return Listing(
        where, sizes, lambda name: paths[name].read_bytes(), lambda name, *part: read_part(paths[name], *part)
    )


def _read_folder(folder: Path) -> Selection:
    inside = [*folder.iterdir(), *folder.glob("additional_chat_templates/*"), *folder.glob("*/tokenizer.json")]
    inside += folder.glob("*/vocab.*")  # with the line above, for a refusal to point to
    paths = {path.relative_to(folder).as_posix(): path for path in inside}
    if lost := [name for name, path in paths.items() if usual_name(name) and not path.exists()]:
        raise ExplorerError(f"{lost[0]} is a link to a file that is gone. Download {folder.absolute().name} again.")
    return select(_listing(folder.absolute().name, {name: path for name, path in paths.items() if path.is_file()}))


def _with_partner(path: Path) -> list[Path]:
    """Returns the path with its other half, since vocab.json and merges.txt are of use only together."""

    def pair_of(file: Path) -> tuple[str, ...] | None:
        half = _HALF_OF_A_PAIR.fullmatch(file.name.lower())
        return half.group("prefix", "copy") if half and not file.name.lower().endswith("vocab.txt") else None

    pair = pair_of(path)
    return [other for other in path.parent.iterdir() if pair_of(other) == pair] if pair else [path]


def _read_loose(paths: list[Path], where: str) -> Selection:
    named: dict[str, Path] = {}
    for path in paths:
        name = COPY_NUMBER.sub("", path.name)
        if path.is_file() and named.setdefault(name, path) != path and usual_name(name):
            raise ExplorerError(f"{where} holds {name} twice. Give the files of one tokenizer.")
    selection = select(_listing(where, named))
    others = {path.suffix.lower(): path for name, path in named.items() if not usual_name(name)}
    if "vocab.json" in selection.files and "merges.txt" not in selection.files and ".txt" in others:
        guessed = {"merges.txt": others[".txt"]}
    elif selection.has_vocabulary or "merges.txt" in selection.files or selection.base_model:
        return selection
    else:  # the reader that a suffix suggests can say what is wrong with the file
        guessed = {_BY_SUFFIX[suffix]: path for suffix, path in others.items() if suffix in _BY_SUFFIX}
    limits.UNPACKED.enforce(sum(path.stat().st_size for path in guessed.values()), where)
    return replace(selection, files=selection.files | {name: path.read_bytes() for name, path in guessed.items()})


def _is_gguf(path: Path) -> bool:
    """Tells it by its start too, since Ollama names a model's file by a hash."""
    return is_gguf(path.name) or (path.is_file() and read_part(path, 0, len(MAGIC)) == MAGIC)


def _is_zip(path: Path) -> bool:
    """Tells whether to read it as a zip. PyTorch's checkpoints are zips too, with no vocabulary in them."""
    if path.suffix.lower() == ".zip":
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return any(holds_vocabulary(usual_name(PurePosixPath(name).name)) for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError):
        return False


def _read_zip(path: Path) -> Selection:
    """Reads a tokenizer's files from a zip, and unpacks nothing to disk."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {each.filename.replace("\\", "/"): each for each in archive.infolist() if not each.is_dir()}
            members = {name: each for name, each in members.items() if not name.startswith("__MACOSX/")}
            root = _root_of(list(members), path.name)
            inside = {name.removeprefix(root): each for name, each in members.items() if name.startswith(root)}

            def read(name: str) -> bytes:
                """Reads no more than the stated size, which keeps a member that lies about it harmless."""
                return archive.open(inside[name]).read(inside[name].file_size + 1)

            return select(Listing(path.name, {name: each.file_size for name, each in inside.items()}, read))
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError) as error:
        raise ExplorerError(f"{path.name} is damaged, locked or no zip ({error}). Make it again.") from error


def _root_of(names: list[str], archive: str) -> str:
    """Returns the folder inside the zip that holds the vocabulary, with its trailing slash."""
    paths = [PurePosixPath(name) for name in names]
    if outside := [path for path in paths if path.is_absolute() or ".." in path.parts]:
        raise ExplorerError(f"{archive} has a file outside its own folder ({outside[0]}). Make it again.")
    folders = {name: name[: name.rfind("/") + 1] for name in names}
    roots = {folder for name, folder in folders.items() if holds_vocabulary(usual_name(name.removeprefix(folder)))}
    candidates = roots or set(folders.values())
    least_depth = min((root.count("/") for root in candidates), default=0)
    shallowest = sorted(root for root in candidates if root.count("/") == least_depth)
    if len(shallowest) > 1 and roots:
        raise ExplorerError(f"{archive} holds more than one tokenizer ({', '.join(shallowest)}). Zip just one.")
    return shallowest[0] if len(shallowest) == 1 else ""


def telling_name(path: Path) -> str | None:
    """Returns the name of the file or, if that says nothing, of its folder, or None if neither does.

    >>> [telling_name(Path(path)) for path in ("/a/legal.json", "/a/legal/vocab.json", "/a/Downloads/vocab (1).json")]
    ['legal', 'legal', None]
    """
    if path.is_dir():
        return path.absolute().name
    if not _GENERIC.fullmatch(path.stem.removesuffix(".model")):  # as in tokenizer.model.v3
        return path.stem
    folder = path.parent  # as it was written: the working folder need have nothing to do with the tokenizer
    if _GENERIC.fullmatch(folder.name) or _MADE_UP.fullmatch(folder.name):
        return None
    return None if folder in (Path.home(), Path(tempfile.gettempdir())) else folder.name


def as_the_user_knows_it(path: Path) -> str:
    """Returns the path as the user knows it. They never saw an upload's folder, so that gives only its name."""
    is_upload = path.is_file() and _MADE_UP.fullmatch(path.parent.name) and "snapshots" not in path.parts
    return path.name if is_upload else str(path)
