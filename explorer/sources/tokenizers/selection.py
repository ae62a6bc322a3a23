"""The one rule for a folder, a zip or a repository: find its vocabulary, and take the files that go with it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from explorer.core import limits
from explorer.core.decoding import decoded
from explorer.core.errors import ExplorerError
from explorer.core.wording import MB, counted, first_few
from explorer.sources.tokenizers.gguf import is_gguf, list_ggufs, name_first_part, read_gguf
from explorer.sources.tokenizers.names import (
    SENTENCEPIECE,
    holds_vocabulary,
    is_sentencepiece,
    name_by_content,
    usual_name,
)

_ADAPTER_CONFIG = "adapter_config.json"
_MOST_SEARCHED = 24  # files, of those with no usual name
_LARGEST_SEARCHED = 40 * MB
_NEVER_SEARCHED = (".safetensors", ".gguf", ".onnx", ".pt", ".pth", ".h5", ".md", ".py", ".png", ".jpg", ".pdf")
_PROMISING = re.compile(r"token|vocab|merges|piece|spm|bpe|\.model", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """What a source holds, before any of it is read."""

    where: str
    sizes: Mapping[str, int]  # by path, with a slash after each subfolder
    read: Callable[[str], bytes]
    read_part: Callable[[str, int, int], bytes] | None = None  # from a start, and of a length


@dataclass(frozen=True)
class Selection:
    listing: Listing
    files: dict[str, bytes]  # under their usual names
    notes: list[str] = field(default_factory=list)
    base_model: str | None = None  # that of an adapter which has no vocabulary of its own
    file: str | None = None  # the one that was taken alone, and not with its folder

    @classmethod
    def of(cls, where: str, files: dict[str, bytes], notes: Iterable[str] = ()) -> "Selection":
        """Returns a selection of files that are in memory already, and so have no listing."""
        return cls(Listing(where, {}, files.__getitem__), files, list(notes))

    @property
    def has_vocabulary(self) -> bool:
        return any(map(holds_vocabulary, self.files))

    def refusal(self) -> ExplorerError:
        """Returns the error for when no vocabulary could be found or used."""
        names = sorted(name for name in self.listing.sizes if not name.startswith("."))
        held = f"It holds {first_few(names, 10)}." if names else "It is empty."
        inner = {str(path.parent) for path in map(PurePosixPath, names) if holds_vocabulary(usual_name(path.name))}
        if inner := inner - {"."}:
            advice = f"There is one in the subfolder {first_few(map(repr, sorted(inner)), 5)}: load that."
        elif list_ggufs(names):
            advice = "Unpack the GGUF, and load that."
        else:
            advice = (
                "Give a tokenizer.json, a vocab.json with its merges.txt, a vocab.txt, a SentencePiece model, "
                "a tekken.json or tiktoken ranks, a GGUF, or a folder or zip that holds one."
            )
        return ExplorerError(f"{self.listing.where} has no vocabulary that can be loaded. {held} {advice}")


def select(listing: Listing) -> Selection:
    """Reads the files with the usual names, and looks into the others only if those are not enough."""
    names = usual_names(listing.sizes, listing.where)
    if listing.read_part and not any(map(holds_vocabulary, names)) and (models := list_ggufs(listing.sizes)):
        return select_gguf(listing, models[0], len(models) - 1)
    limits.UNPACKED.enforce(sum(listing.sizes[name] for name in names.values()), listing.where)
    files = _under_true_names({usual: listing.read(name) for usual, name in names.items()})
    if not _is_enough(files):
        files = _found_by_content(listing, files) | files
    if any(map(holds_vocabulary, files)) or _ADAPTER_CONFIG not in listing.sizes:
        return Selection(listing, files)
    return Selection(listing, files, base_model=_base_model(listing))


def select_gguf(listing: Listing, name: str, others: int = 0) -> Selection:
    assert listing.read_part
    files, notes = read_gguf(partial(listing.read_part, name), PurePosixPath(name).name)
    if others:
        notes.append(f"This is {name}. To load one of the {counted(others, 'other GGUF')} there, name its file.")
    return Selection(listing, files, notes, file=name)


def select_alone(listing: Listing, name: str | None) -> Selection | None:
    """Reads a file that was named, if it is a whole vocabulary that `select` would pass over."""
    if name and is_gguf(name):
        if name_first_part(name) not in listing.sizes:
            raise ExplorerError(f"{listing.where} has no file {name_first_part(name)[:200]}. Check its list of files.")
        return select_gguf(listing, name_first_part(name))
    if name not in listing.sizes or name is None or listing.sizes[name] > _LARGEST_SEARCHED:
        return None
    usual = usual_name(name)
    if name.lower().endswith(_NEVER_SEARCHED) or (usual and (usual == name or usual not in listing.sizes)):
        return None
    alone = select(replace(listing, sizes={name: listing.sizes[name]}))
    return replace(alone, file=name) if _is_enough(alone.files) else None


def usual_names(names: Iterable[str], where: str) -> dict[str, str]:
    """Returns the name that each file was found under, by its usual name. The usual spelling wins."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(names):
        if usual := usual_name(name):
            spellings.setdefault(usual, []).append(name)
    if "tokenizer.json" in spellings:  # then none of several versions of a model is needed
        spellings = {usual: found for usual, found in spellings.items() if usual in found or len(found) == 1}
    return {usual: usual if usual in found else _only(found, where) for usual, found in spellings.items()}


def _only(names: list[str], where: str) -> str:
    if len(names) > 1:
        raise ExplorerError(f"{where} holds more than one tokenizer ({', '.join(names)}). Name the file that you mean.")
    return names[0]


def _under_true_names(files: dict[str, bytes]) -> dict[str, bytes]:
    """Returns the files named for what they hold. Meta's tokenizer.model holds tiktoken ranks, for one."""
    true_names = {}
    for name, data in files.items():
        is_told_apart = name in ("tokenizer.json", "vocab.json", "vocab.txt") or is_sentencepiece(name)
        held = name_by_content(data) if is_told_apart else None
        if held is None or held in files or (held == SENTENCEPIECE and is_sentencepiece(name)):
            true_names[name] = data
        else:
            true_names[held] = data
    return true_names


def _is_enough(files: Mapping[str, bytes]) -> bool:
    vocabularies = set(filter(holds_vocabulary, files))
    return bool(vocabularies - {"vocab.json"}) or {"vocab.json", "merges.txt"} <= files.keys()


def _found_by_content(listing: Listing, files: Mapping[str, bytes]) -> dict[str, bytes]:
    found: dict[str, dict[str, bytes]] = {}  # by usual name, and then by name
    for name in _worth_searching(listing.sizes):
        data = listing.read(name)
        if (usual := name_by_content(data)) and usual not in files:
            found.setdefault(usual, {})[name] = data
    # A table of labels looks like a vocab.json, so that is taken only with its merges or for want of anything else.
    has_pair = {"vocab.json", "merges.txt"} <= {*files, *found}
    whole = [usual for usual in found if usual not in ("vocab.json", "merges.txt")]
    if "tokenizer.json" in found:
        wanted = ["tokenizer.json"]
    elif has_pair or not whole:
        wanted = [usual for usual in found if usual not in whole]
    else:
        _only([_likeliest(found[usual], listing.where) for usual in whole], listing.where)
        wanted = whole
    if not (has_pair or whole or len(listing.sizes) == 1):
        wanted = [usual for usual in wanted if any(map(_PROMISING.search, found[usual]))]
    return {usual: found[usual][_likeliest(found[usual], listing.where)] for usual in wanted}


def _likeliest(names: Iterable[str], where: str) -> str:
    return _only(list(filter(_PROMISING.search, names)) or list(names), where)


def _worth_searching(sizes: Mapping[str, int]) -> list[str]:
    names = [name for name in sizes if "/" not in name and not name.startswith(".") and not usual_name(name)]
    if len(sizes) == 1:
        return [name for name in names if sizes[name] <= limits.UNPACKED.value]
    names = [name for name in names if sizes[name] <= _LARGEST_SEARCHED and not name.lower().endswith(_NEVER_SEARCHED)]
    names.sort(key=lambda name: (not _PROMISING.search(name), sizes[name], name))
    chosen, size = [], 0
    for name in names[:_MOST_SEARCHED]:
        size += sizes[name]
        if size <= limits.UNPACKED.value:
            chosen.append(name)
    return chosen


def _base_model(listing: Listing) -> str | None:
    limits.UNPACKED.enforce(listing.sizes[_ADAPTER_CONFIG], listing.where)
    try:
        name = json.loads(decoded(listing.read(_ADAPTER_CONFIG)))["base_model_name_or_path"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return name if isinstance(name, str) and name.strip() else None
