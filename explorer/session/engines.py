"""The engines that a page may run. Their names come from a browser, a link or an endpoint, and so from anyone."""

import os
from collections.abc import Iterable
from dataclasses import replace

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import listed
from explorer.engines.engine import Engine
from explorer.engines.table import DEFAULT_PAIR, ENGINES, STANDARD, distinct_engines, find_engine, names_an_interpreter
from explorer.session.form import Form

_OWNERS_LIST = "TOKENIZER_EXPLORER_ENGINES"
_MOST_AT_ONCE = 12


def listed_engines() -> list[Engine]:
    """Returns the engines of the picker. A hosted page runs no others."""
    if not hosting.is_hosted():
        return list(ENGINES.values())
    names = os.environ.get(_OWNERS_LIST, "").replace(",", " ").split()
    return distinct_engines(_refuse_interpreters(names)) or STANDARD


def check_offered(names: Iterable[str] | str | None) -> list[str]:
    """Returns the names as a list, and raises unless the page may run them all."""
    if names is None:
        names = DEFAULT_PAIR
    given = _refuse_interpreters([names] if isinstance(names, str) else names)
    if len(given) > _MOST_AT_ONCE:
        raise ExplorerError(f"Choose at most {_MOST_AT_ONCE} engines at a time.")
    if hosting.is_hosted():
        allowed = listed_engines()
        if refused := [name for name in given if find_engine(name) not in allowed]:
            choice = listed(engine.name for engine in allowed)
            raise ExplorerError(f"This server does not offer {listed(refused)}. It has {choice}.")
    return given


def _refuse_interpreters(names: Iterable[str]) -> list[str]:
    given = [str(name) for name in names]
    if any(map(names_an_interpreter, given)):
        raise ExplorerError("Your own Python is an engine only in Python and on the command line, and not in the page.")
    return given


def limit_to_offer(form: Form) -> Form:
    """Returns an example's form without the engines that a hosted page does not have."""
    allowed = listed_engines()
    kept = tuple(name for name in form.engines if find_engine(name) in allowed)
    return replace(form, engines=kept or tuple(engine.name for engine in allowed[:2]))


def engines_needing_consent(names: Iterable[str]) -> list[str]:
    """Returns the engines that a link must not install merely by being opened."""
    engines = {name: find_engine(name) for name in names}
    return [name for name, each in engines.items() if each.environment and not each.installed and each not in STANDARD]


def proof_engines(*, installs: bool = False, runtimes: bool = False) -> list[str]:
    """Returns the engines to prove an export in. `runtimes` adds Transformers.js and llama.cpp."""

    def takes_part(engine: Engine) -> bool:
        if engine.program:
            return runtimes
        return installs or engine.installed

    return [engine.name for engine in listed_engines() if takes_part(engine)]
