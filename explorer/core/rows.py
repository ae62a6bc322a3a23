"""A row of ids as people hold it: a list, an array, a tensor, a batch of one, or what Python prints for those."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.core.wording import quoted

Ids = Iterable[Any] | Mapping[str, Any] | str | int
IGNORED = -100  # the label that the loss leaves out
_KEY = re.compile(r"""(?:['"](\w+)['"]\s*:|\b(input_ids|labels|attention_mask)\s*[:=])""")
_SCALAR = re.compile(r"\b(?:np\.\w+|tensor)\((-?\d+)(?:,\s*\w+=[^()]*)?\)")
# What a print has beside the values, such as `Out[3]:`, `device='cuda:0'` or `shape=(3,)`.
_NO_VALUES = re.compile(r"Out ?\[\d+\]:|\b(?:shape|size)=\([^()]*\)|\b(?:device|dtype)=[^\s,()]+")
_INNERMOST = re.compile(r"\[([^\[\]]*)\]")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")


class Row(NamedTuple):
    ids: list[int]
    labels: list[int] | None = None
    attention_mask: list[int] | None = None


def checked_row(ids: Any, labels: Any = None) -> Row:
    """`ids` may be all that a collator gave, which can hold the labels too.

    >>> checked_row("{'input_ids': tensor([[5, 6]], device='cuda:0'), 'labels': tensor([[-100, 6]])}")
    Row(ids=[5, 6], labels=[-100, 6], attention_mask=None)
    """
    named = _named(ids, "input_ids")
    if labels is not None:
        named = named | {"labels": _named(labels, "labels")["labels"]}
    numbers = _numbers(named["input_ids"], "ids")
    others = {name: _numbers(named[name], name) for name in Row._fields[1:] if named.get(name) is not None}
    for name, values in others.items():
        if len(values) != len(numbers):
            raise ExplorerError(
                f"The row has {len(numbers):,} ids, but {len(values):,} values in {name}. There must be one for each. "
                "To read an encoder-decoder model's labels, give them alone, as the ids."
            )
    return Row(numbers, **others)


def checked_ids(ids: Any) -> list[int]:
    """Returns the ids of a list, a batch of one row, or the print of either.

    >>> checked_ids("[  5 600]"), checked_ids("5, 600"), checked_ids([[5, 600]])
    ([5, 600], [5, 600], [5, 600])
    """
    return _numbers(_named(ids, "input_ids")["input_ids"], "ids")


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


def _numbers(value: Any, name: str) -> list[int]:
    if isinstance(value, str):
        return _printed_numbers(value, name)
    value = _as_python(getattr(value, "ids", value))  # an encoding has its ids
    if isinstance(value, bytes | set | frozenset) or not isinstance(value, Iterable | Integral):
        raise ExplorerError(f"The {name} must be a list, an array or a tensor, not {type(value).__name__}.")
    items = [_as_python(each) for each in value] if isinstance(value, Iterable) else [value]
    if items and all(isinstance(each, list | tuple) for each in items):
        if len(items) > 1:
            raise _several_rows(len(items), name)
        return _numbers(items[0], name)
    for each in items:
        if not isinstance(each, Integral) or (isinstance(each, bool) and name != "attention_mask"):
            raise _not_a_number(repr(each), name)
        if abs(int(each)) >= 2**63:
            raise ExplorerError(f"The {name} hold a number that is too large for any tensor.")
    return list(map(int, items))


def _as_python(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return value.numpy().tolist() if hasattr(value, "numpy") else value  # TensorFlow


def _printed_numbers(typed: str, name: str) -> list[int]:
    bare = _SCALAR.sub(r"\1", _NO_VALUES.sub("", checked_text(typed).replace("−", "-")))
    if "..." in bare or "…" in bare:
        raise ExplorerError(f"The print leaves some of the {name} out (...). Print them whole, with .tolist().")
    if bare.count("[") > bare.count("]"):
        raise ExplorerError(f"The {name} lack a closing bracket, so their end may be missing. Paste them whole.")
    rows = _INNERMOST.findall(bare)
    if len(rows) > 1:
        raise _several_rows(len(rows), name)
    if rows and (stray := re.search(r"\b\d+", _INNERMOST.sub("", bare))):
        raise ExplorerError(f"The number {stray[0][:20]} stands outside the brackets of the {name}. Paste one list.")
    words = re.findall(r"[^\s,;]+", rows[0] if rows else bare.strip().strip("()"))
    if wrong := next((word for word in words if not _WHOLE_NUMBER.fullmatch(word)), None):
        raise _not_a_number(wrong, name)
    return list(map(int, words))


def _several_rows(count: int, name: str) -> ExplorerError:
    return ExplorerError(f"The {name} are a batch of {count:,} rows. Give one of them, as in batch['input_ids'][0].")


def _not_a_number(value: str, name: str) -> ExplorerError:
    return ExplorerError(f"The {name} must be whole numbers, and {quoted(value)} is not one.")
