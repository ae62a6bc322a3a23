"""A row or a batch of ids as people hold it: a list, an array, a tensor, or what Python prints for those."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.core.typed import parsed_literal
from explorer.core.wording import quoted

Ids = Iterable[Any] | Mapping[str, Any] | str | int
IGNORED = -100  # the label that the loss leaves out
_KEY = re.compile(r"""(?:['"](\w+)['"]\s*:|\b(input_ids|labels|\w+_masks?)\s*[:=])""")
_SCALAR = re.compile(r"\b(?:np\.\w+|tensor)\((-?\d+)(?:,\s*\w+=[^()]*)?\)")
# What a print has beside the values, such as `Out[3]:`, `device='cuda:0'` or `shape=(3,)`.
_NO_VALUES = re.compile(r"Out ?\[\d+\]:|\b(?:shape|size)=\([^()]*\)|\b(?:device|dtype)=[^\s,()]+")
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")
_FOR_EACH_TOKEN = re.compile(r"input_ids|labels|\w+_masks?|position_ids|seq_idx|seq_lengths")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")


def read_columns(ids: Any, labels: Any = None) -> Any:
    """Returns a collator's dict with lists for its prints and tensors. A list of such dicts stays a list.

    >>> read_columns("{'input_ids': tensor([[5, 6]], device='cuda:0'), 'labels': tensor([[-100, 6]])}")
    {'input_ids': [5, 6], 'labels': [-100, 6]}
    """
    if isinstance(ids, str) and re.match(r"\s*\[\s*\{", ids):
        return [read_columns(each) for each in re.findall(r"\{[^{}]*\}", ids)]
    if isinstance(ids, list) and ids and isinstance(ids[0], Mapping) and labels is None:
        return [read_columns(each) for each in ids]
    named = _named(ids, "input_ids")
    if labels is not None:
        named["labels"] = _named(labels, "labels")["labels"]
    columns = {name: value for name, value in named.items() if value is not None and not isinstance(value, str)}
    if isinstance(named.get("word_ids"), str):
        columns["word_ids"] = parsed_literal(named["word_ids"].rstrip(" ,}\n"), "The word ids")
    for name in filter(_FOR_EACH_TOKEN.fullmatch, map(str, named)):
        if name == "input_ids" or named[name] is not None:
            rows = _read_rows(named[name], name.replace("input_", ""))
            columns[name] = rows if len(rows) > 1 else rows[0]
    return columns


def checked_ids(ids: Any) -> list[int]:
    """Returns the ids of a list, a batch of one row, or the print of either.

    >>> checked_ids("[  5 600]"), checked_ids("5, 600"), checked_ids([[5, 600]])
    ([5, 600], [5, 600], [5, 600])
    """
    rows = _read_rows(_named(ids, "input_ids")["input_ids"], "ids")
    if len(rows) > 1:
        raise _several_rows(len(rows), "ids")
    return rows[0]


def _named(value: Any, name: str) -> dict[str, Any]:
    """Anything but a dict, or the print of one, is taken to be what has this name."""
    if isinstance(value, str) and _KEY.search(checked_text(value)):
        _, *parts = _KEY.split(value)
        keys = [in_quotes or bare for in_quotes, bare in zip(parts[::3], parts[1::3], strict=True)]
        if keys.count(name) > 1:
            raise _several_rows(keys.count(name), name)
        value = dict(zip(keys, parts[2::3], strict=True))
        if len(value) == 1 and "labels" in value:
            return {name: value["labels"]}
    if not isinstance(value, Mapping):
        return {name: value}
    if name not in value:
        raise ExplorerError(f"There is no {name!r} among {list(value)[:10]}. Give the list of numbers itself.")
    return dict(value)


def _read_rows(value: Any, name: str) -> list[list[int]]:
    if isinstance(value, str):
        return _read_printed_rows(value, name)
    value = _as_python(getattr(value, "ids", value))  # an encoding has its ids
    if isinstance(value, bytes | set | frozenset) or not isinstance(value, Iterable | Integral):
        raise ExplorerError(f"The {name} must be a list, an array or a tensor, not {type(value).__name__}.")
    items = [_as_python(each) for each in value] if isinstance(value, Iterable) else [value]
    if items and all(isinstance(each, list | tuple) for each in items):
        return [row for each in items for row in _read_rows(each, name)]
    for each in items:
        if not isinstance(each, Integral) or (isinstance(each, bool) and "mask" not in name):
            raise _not_a_number(repr(each), name)
        if abs(int(each)) >= 2**63:
            raise ExplorerError(f"The {name} hold a number that is too large for any tensor.")
    return [list(map(int, items))]


def _as_python(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.numpy().tolist() if hasattr(value, "numpy") else value  # TensorFlow


def _read_printed_rows(typed: str, name: str) -> list[list[int]]:
    bare = _SCALAR.sub(r"\1", _NO_VALUES.sub("", checked_text(typed).replace("−", "-")))
    if "..." in bare or "…" in bare:
        raise ExplorerError(f"The print leaves some of the {name} out (...). Print them whole, with .tolist().")
    if bare.count("[") > bare.count("]"):
        raise ExplorerError(f"The {name} lack a closing bracket, so their end may be missing. Paste them whole.")
    rows = _INNERMOST.findall(bare)
    if rows and (stray := re.search(r"\b\d+", _INNERMOST.sub("", bare))):
        raise ExplorerError(f"The number {stray[0][:20]} stands outside the brackets of the {name}. Paste one list.")
    words = [re.findall(r"[^\s,;]+", row) for row in rows or [bare.strip().strip("()")]]
    if wrong := next((word for row in words for word in row if not _WHOLE_NUMBER.fullmatch(word)), None):
        raise _not_a_number(wrong, name)
    return [list(map(int, row)) for row in words]


def _several_rows(count: int, name: str) -> ExplorerError:
    return ExplorerError(f"The {name} are a batch of {count:,} rows. Give one of them, as in batch['input_ids'][0].")


def _not_a_number(value: str, name: str) -> ExplorerError:
    return ExplorerError(f"The {name} must be whole numbers, and {quoted(value)} is not one.")
