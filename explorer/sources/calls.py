"""The call that made a result, as Python that repeats it. It holds no reference to the user's data."""

import inspect
import os
import weakref
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from functools import wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar

from explorer.core.wording import call
from explorer.sources.corpora.options import Reading, WithReading
from explorer.tokenizer.snippets import Variable, explorer_lines, script
from explorer.tokenizer.value import Tokenizer

P = ParamSpec("P")
T = TypeVar("T")
# A longer list is the user's data, and stands in the script as a variable.
_MOST_ITEMS, _MOST_CHARACTERS = 50, 2000


@dataclass
class _Script:
    imports: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    expression: str = ""
    names: set[str] = field(default_factory=set)
    has_stand_ins: bool = False  # variables for data that the script does not hold

    def write(self, value: object, name: str) -> object:
        """Returns a value whose repr is the Python for that argument, and adds the lines that this needs."""
        match value:
            case None | bool() | range():
                return value
            case str():
                return str(value)
            case Real():  # NumPy's would be written with its own names
                return int(value) if isinstance(value, Integral) else float(value)
            case os.PathLike():
                return os.fspath(value)
            case _ if id(value) in _scripts and not _scripts[id(value)].has_stand_ins:
                return self._include(_scripts[id(value)], name)
            case Tokenizer():
                variable = self._choose_name(name)
                self.lines += explorer_lines(value, variable)
                return variable
            case WithReading():
                return self._write_corpus(value, name)
            case dict() if _is_short(value):
                return {key: self.write(each, name) for key, each in value.items()}
            case list() | tuple() if _is_short(value):
                return [self.write(each, name) for each in value]
        variable, self.has_stand_ins = self._choose_name(name), True
        self.lines.append(f"# `{variable}` stands for your {type(value).__name__}.")
        return variable

    def _include(self, other: "_Script", name: str) -> Variable:
        self.names |= other.names
        variable = self._choose_name(name)
        self.imports += other.imports
        # These go first, since they may use the names of variables that are set here.
        self.lines[:0] = [*other.lines, f"{variable} = {other.expression}"]
        return variable

    def _write_corpus(self, corpus: WithReading, name: str) -> object:
        self.imports += corpus.imports
        source = Variable(corpus.code) if corpus.code else self.write(corpus.source, name)
        options = {key: value for key, value in asdict(corpus.reading).items() if value != getattr(Reading, key)}
        return Variable(call("explorer.corpus", source, **options)) if options else source

    def _choose_name(self, parameter: str) -> Variable:
        name = "tok" if parameter.startswith("tokenizer") else parameter
        numbered = (f"{name}{number}" if number > 1 else name for number in range(1, len(self.names) + 2))
        chosen = next(each for each in numbered if each not in self.names)
        self.names.add(chosen)
        return Variable(chosen)


def _is_short(value: object) -> bool:
    """Tells whether a list or a dict is an option, and not the user's data. It stops counting at the limit."""
    room, waiting = _MOST_CHARACTERS, [value]
    while waiting and room >= 0:
        match each := waiting.pop():
            case list() | tuple() | dict() if len(each) > _MOST_ITEMS:
                return False
            case list() | tuple() | dict():
                waiting += each.values() if isinstance(each, dict) else each
        room -= 1 + (len(each) if isinstance(each, str) else 0)
    return room >= 0


_scripts: dict[int, _Script] = {}  # by the result's id, for as long as that lives


def recorded(*secrets: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes a public function, or a method of a result, record its call. The `secrets` are left out of that."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call_and_record(*arguments: P.args, **options: P.kwargs) -> T:
            result = function(*arguments, **options)
            given = inspect.signature(function).bind(*arguments, **options)
            if written := _write_call(function.__name__, given, secrets):
                _scripts[id(result)] = written
                weakref.finalize(result, _scripts.pop, id(result), None)
            return result

        return call_and_record

    return decorate


def _write_call(function: str, given: inspect.BoundArguments, secrets: tuple[str, ...]) -> _Script | None:
    written, owner = _Script(), "explorer"
    if "self" in given.arguments:
        if not (first := _scripts.get(id(given.arguments.pop("self")))):
            return None
        written, owner = deepcopy(first), first.expression
    arguments: list[object] = []
    options: dict[str, object] = {}
    for name, value in given.arguments.items():
        parameter = given.signature.parameters[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            options |= {key: written.write(each, key) for key, each in value.items() if each is not None}
        elif parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY:
            arguments.append(written.write(value, name))
        elif name not in secrets and not (type(value) is type(parameter.default) and value == parameter.default):
            options[name] = written.write(value, name)
    written.expression = call(f"{owner}.{function}", *arguments, **options)
    return written


def python_for(result: Any) -> str:
    """Returns a script that makes the result again and prints it, or nothing if its call is not known.

    >>> import explorer
    >>> print(python_for(explorer.train(["low lower"], vocab_size=258)))
    import explorer
    <BLANKLINE>
    result = explorer.train(['low lower'], vocab_size=258)
    print(result)
    """
    if found := _scripts.get(id(result)):
        lines = [*found.lines, f"result = {found.expression}", "print(result)"]
        return script(*lines, imports=sorted(set(found.imports)))
    if isinstance(result, Tokenizer):
        return script(*explorer_lines(result), "print(tok)")
    return getattr(result, "snippet", "")
