"""Which files of a folder or an archive are its data, and which of them are a test or validation split."""

import glob
import posixpath
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.wording import for_python
from explorer.sources.corpora.context import Context
from explorer.sources.corpora.text import is_named_as_source

_DATA = re.compile(
    r".+\.(txt|csv|tsv|jsonl?|ndjson|parquet|arrow|feather|xlsx?|ods|gz|bz2|xz|zst|zip|tar)", re.IGNORECASE
)
_ABOUT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog)(([._-][\w-]+)?\.md|\.(txt|rst|cff|bib)|-\w+)?", re.IGNORECASE
)
_SHARD = re.compile(r"(?P<start>.+)-\d{4,6}-of-(?P<total>\d{4,6})\b.*")
_OF_DATASETS = re.compile(r"dataset_(infos?|dict)\.json|cache-[0-9a-f]{16}.*\.arrow")  # the library's own files
_OTHER_SPLIT = "of a data set's splits, only that for training is read. To read another, give its own path."
_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing|val)?)|test(?:ing)?|val(?:id|idation)?|dev(?:test|elopment)?|eval(?:uation)?"
    r"|h[eo]ld[-_]?out)(?:set|data)?(?![a-z])",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"\d+-of-\d+(-[0-9a-f]{8,})?|\d+|[\W_]")
_TABLE = re.compile(r"\.(csv|tsv|jsonl?|ndjson|parquet|arrow|feather|xlsx?|ods)\b", re.IGNORECASE)
_MANUALS = (".md", ".rst")


def find_files(path: Path, context: Context) -> list[Path]:
    """Returns the file at the path, or the data files of a folder, or those that a pattern matches."""
    try:
        if path.is_dir():
            inside = {file.relative_to(path).as_posix(): file for file in sorted(path.rglob("*")) if file.is_file()}
            data = DataFiles(inside, path.absolute().name)
            note_missing_shards(inside, context)
            return [file for name, file in inside.items() if data.takes(name, context)]
        if path.exists():
            return [path]
        if matched := sorted(map(Path, glob.glob(str(path), recursive=True))):  # noqa: PTH207
            found = {file.as_posix(): file for file in matched if file.is_file()}
            left_out = find_other_splits(found)
            for name in sorted(left_out):
                context.leave_out_file(found[name].name, _OTHER_SPLIT)
            return [file for name, file in found.items() if name not in left_out]
    except (OSError, ValueError):
        pass
    advice = for_python(
        "Check the path. A bare string is always one: to use a text itself, put it in a list.", "Check the path."
    )
    raise ExplorerError(f"There is no file or folder {str(path)[:200]!r}. {advice}")


def note_missing_shards(names: Collection[str], context: Context) -> None:
    sets = Counter(shard.group("start", "total") for name in names if (shard := _SHARD.fullmatch(name)))
    for (start, total), count in sets.items():
        if count < int(total):
            context.note(f"Only {count:,} of the {int(total):,} files {start}-*-of-{total} are there. Copy the others.")


class DataFiles:
    """Decides which files of a folder or an archive to read, given the names of all.

    A tar gives no names in advance, and is then taken for a data set.

    >>> data = DataFiles(["README.md", "reviews.py", "data/train.csv"], "reviews")
    >>> [data.takes(name, Context()) for name in ("README.md", "reviews.py", "data/train.csv")]
    [False, False, True]
    """

    def __init__(self, names: Collection[str], own_name: str) -> None:
        paths = [path for path in map(PurePosixPath, names) if not _is_hidden(path)]
        self._paths, self._own_name = set(paths), own_name
        self._is_data_set = not paths or any(
            _DATA.fullmatch(p.name) and not _ABOUT_DATA.fullmatch(p.name) for p in paths
        )
        folders = {path.parent for path in paths}
        saved = [path.parent for path in paths if path.name == "dataset_dict.json"]
        with_training_split = {folder for folder in saved if folder / "train" in folders}
        self._other_splits = set(map(PurePosixPath, find_other_splits(list(map(str, paths))))) | {
            path for path in paths if path.parent.parent in with_training_split and path.parent.name != "train"
        }

    def takes(self, name: str, context: Context) -> bool:
        path = PurePosixPath(name)
        is_state = path.name == "state.json" and path.with_name("dataset_info.json") in self._paths
        if _is_hidden(path) or _OF_DATASETS.fullmatch(path.name) or is_state:
            return False
        if path in self._other_splits:
            context.leave_out_file(name, _OTHER_SPLIT)
            return False
        is_loading_script = (
            path.name == f"{path.parent.name or self._own_name}.py" and path.with_name("README.md") in self._paths
        )
        may_be_state = path.name == "state.json" and not self._paths
        if self._is_data_set and (is_loading_script or may_be_state or _ABOUT_DATA.fullmatch(path.name)):
            context.leave_out_file(name, "such a file describes the data. To read it, give its own path.")
            return False
        return True


def depends_on_later_names(name: str, earlier: Collection[str]) -> bool:
    """Says whether a member of a tar may belong to a split that is left out, which only the tar's end will show."""
    path = PurePosixPath(name)
    is_in_saved_splits = str(path.parent.parent / "dataset_dict.json") in earlier
    return bool(_find_mentions(name, of_training=False)) or (is_in_saved_splits and path.parent.name != "train")


def _is_hidden(path: PurePath) -> bool:
    """Says whether a program keeps the file for itself, as Excel does a ~$ file beside a workbook that is open."""
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "__pycache__") for part in path.parts)


class _Mention(NamedTuple):
    """What stands around the name of a split in a path, without numbers and suffixes."""

    before: str
    after: str


def find_other_splits(names: Collection[str]) -> set[str]:
    """Returns those of a test or validation split. Such a word in a name counts only beside a like one for training.

    >>> sorted(find_other_splits(["en/train-0.csv", "en/test-0.csv", "en/dev/a.txt", "en/test_drive.txt", "en/dev.py"]))
    ['en/dev/a.txt', 'en/test-0.csv']
    """
    paths = _trim_paths(names)
    training = {mention for path in paths.values() for mention in _find_mentions(path, of_training=True)}
    has_plain_training = any(not mention.after for mention in training)

    def has_counterpart(mention: _Mention, name: str) -> bool:
        if mention in training:
            return True
        if not _TABLE.search(name) or _find_mentions(paths[name], of_training=True):
            return False
        # Tables are seldom anything but data, so train.csv also stands for test_matched.csv and for other/test.csv.
        is_plain = not mention.after and mention.before[-1:] in ("", "/")
        return mention._replace(after="") in training or (is_plain and has_plain_training)

    return {
        name
        for name, path in paths.items()
        if any(has_counterpart(mention, name) for mention in _find_mentions(path, of_training=False))
    }


def _trim_paths(names: Collection[str]) -> dict[str, str]:
    """Returns for each name the part that may name a split. The folder that holds them all is no such part.

    Nor is the name of a source file or a manual. Its folder is, if the splits' folders hold all the source code.
    """
    shared = posixpath.commonprefix(list(names)).rfind("/") + 1
    folders = {name: posixpath.dirname(name[shared:]) for name in names}
    is_code_split = all(_SPLIT.search(folders[name]) for name in filter(is_named_as_source, names))
    paths = {name: name[shared:] for name in names}
    for name in names:
        if is_named_as_source(name) or name.endswith(_MANUALS):
            paths[name] = folders[name] if is_code_split else ""
    return paths


def _find_mentions(path: str, *, of_training: bool) -> list[_Mention]:
    """Returns each place in the path that names the training split, or else another split.

    >>> _find_mentions("v1/wiki.test_sft-00.txt", of_training=False)
    [_Mention(before='v1/wiki', after='sft')]
    """
    found, parts = [], path.split("/")
    for depth, part in enumerate(parts):
        words = list(_SPLIT.finditer(part))
        word = next((each for each in words if each["train"]), words[0] if words else None)
        if word and bool(word["train"]) == of_training:
            before, after = (
                _NUMBERING.sub("", each) for each in (part[: word.start()], part[word.end() :].split(".")[0])
            )
            found.append(_Mention("/".join([*parts[:depth], before.lower()]), after.lower()))
    return found
