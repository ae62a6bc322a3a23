"""Which load options a class of transformers reads. It takes any other without a word."""

from collections.abc import Iterator
from inspect import isfunction, signature, unwrap
from types import CodeType

from explorer.engines.protocol import ListOptions
from explorer.engines.worker.adapter import Adapter

_LOADING = ("__init__", "from_pretrained", "_from_pretrained", "convert_to_native_format")


def list_options(adapter: Adapter, request: ListOptions) -> list[str]:
    """Returns the parameters of `__init__`, and the names that loading looks up, as in `kwargs.get("legacy")`."""
    names: set[str] = set()
    for owner in type(adapter.native).__mro__:
        for name, member in vars(owner).items():
            function = getattr(member, "__func__", member)
            if isfunction(function) and name in _LOADING:
                names.update(_find_quoted_names(unwrap(function).__code__))
                names.update(signature(function).parameters if name == "__init__" else ())
    return sorted(names)


def _find_quoted_names(code: CodeType) -> Iterator[str]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _find_quoted_names(constant)
        elif isinstance(constant, str) and constant.isidentifier():
            yield constant
