"""What causes and health checks have in common: each is one function, registered with its code and an example."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from inspect import getdoc
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from explorer.core.edits import Edit
from explorer.core.encodings import Json


@dataclass(frozen=True)
class Example:
    """A tokenizer on which a rule must fire. The tests run every rule's."""

    tokenizer: str  # a Hub name, a style that is trained on the built-in sample, or one of the tests' shapes
    edits: Sequence[Edit] = ()
    text: str = ""  # this and `engines` are for a cause
    engines: Sequence[str] = ("slow", "fast")
    patches: dict[str, Json] = field(default_factory=dict)  # for its files, by name, as JSON merge patches (RFC 7396)
    tables: dict[str, int] = field(default_factory=dict)  # the rows of each random tensor beside it; row 0 is zero
    has_fix: bool = True
    call: Json = field(default_factory=dict)  # other arguments of `check` or `compare`, or `words` in place of `text`


Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule(Generic[Function]):
    function: Function  # runs the experiment and offers the fix
    summary: str  # for the manual
    code: str  # never changes once released
    order: int  # rules are tried from the lowest
    example: Example


Fields = ParamSpec("Fields")
SomeRule = TypeVar("SomeRule", bound=Rule[Any])


class Catalogue(Generic[Fields, SomeRule]):
    """The rules of one kind, in their order."""

    def __init__(self, kind: Callable[Concatenate[Any, str, Fields], SomeRule]) -> None:
        self._kind = kind
        self.by_code: dict[str, SomeRule] = {}

    def add(self, function: Callable[..., Any], summary: str, *fields: Fields.args, **named: Fields.kwargs) -> None:
        """Takes the rule's fields in their order."""
        rule = self._kind(function, summary, *fields, **named)
        if any(rule.code == other.code or rule.order == other.order for other in self):
            raise ValueError(f"{rule.code} needs a code and an order of its own.")
        self.by_code[rule.code] = rule

    def register(self, *fields: Fields.args, **named: Fields.kwargs) -> Callable[[Function], Function]:
        """Returns a decorator for a rule's function, whose docstring becomes the summary."""

        def decorate(function: Function) -> Function:
            first_paragraph, _, _ = (getdoc(function) or "").partition("\n\n")
            self.add(function, " ".join(first_paragraph.split()), *fields, **named)
            return function

        return decorate

    def __iter__(self) -> Iterator[SomeRule]:
        return iter(sorted(self.by_code.values(), key=lambda rule: rule.order))

    def __len__(self) -> int:
        return len(self.by_code)
