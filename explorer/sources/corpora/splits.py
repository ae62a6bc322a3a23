"""Which files of a data set, or which sheets, are its test and validation splits."""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from explorer.sources.corpora.source_code import is_named_as_source

_SPLIT = re.compile(
    r"(?<![a-z])(?:(?P<train>train(?:ing|val)?)|test(?:ing)?|val(?:id|idation)?|dev(?:test|elopment)?|eval(?:uation)?"
    r"|h[eo]ld[-_]?out)(?:set|data)?(?![a-z])",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"\d+-of-\d+(-[0-9a-f]{8,})?|\d+|[\W_]")
_TABLE = re.compile(r"\.(csv|tsv|jsonl?|ndjson|parquet|arrow|feather|xlsx?|ods)\b", re.IGNORECASE)
_MANUALS = (".md", ".rst")


class _Mention(NamedTuple):
    """What stands around the name of a split in a path, without numbers and suffixes."""

    before: str
    after: str


def other_splits(names: Collection[str]) -> set[str]:
    """Returns those of a test or validation split. Such a word in a name counts only beside a like one for training.

    >>> sorted(other_splits(["en/train-0.csv", "en/test-0.csv", "en/dev/a.txt", "en/test_drive.txt", "en/test.py"]))
    ['en/dev/a.txt', 'en/test-0.csv']
    """
    paths = _telling_paths(names)
    training = {mention for path in paths.values() for mention in _mentions(path, of_training=True)}
    has_plain_training = any(not mention.after for mention in training)

    def has_counterpart(mention: _Mention, name: str) -> bool:
        if mention in training:
            return True
        if not _TABLE.search(name) or _mentions(paths[name], of_training=True):
            return False
        # Tables are seldom anything but data, so train.csv also stands for test_matched.csv and for other/test.csv.
        is_plain = not mention.after and mention.before[-1:] in ("", "/")
        return mention._replace(after="") in training or (is_plain and has_plain_training)

    return {
        name
        for name, path in paths.items()
        if any(has_counterpart(mention, name) for mention in _mentions(path, of_training=False))
    }


def _telling_paths(names: Collection[str]) -> dict[str, str]:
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


def may_be_of_another_split(name: str) -> bool:
    return bool(_mentions(name, of_training=False))


def _mentions(path: str, *, of_training: bool) -> list[_Mention]:
    """
    >>> _mentions("v1/wiki.test_sft-00.txt", of_training=False)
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
