"""What an engine is: one release of one library, run in a process of its own."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from packaging.specifiers import SpecifierSet

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import NotApplicable
from explorer.core.files import Files
from explorer.engines.environments import Environment
from explorer.engines.programs import Program
from explorer.engines.protocol import Capability

Library = Literal["transformers", "tokenizers", "sentencepiece", "tiktoken", "transformers.js", "llama.cpp"]
Flavour = Literal["slow", "fast"]


@dataclass(frozen=True)
class Engine:
    """One release of one library. Two are equal if they run the same thing, whatever they are called."""

    name: str = field(compare=False)
    description: str = field(compare=False)
    library: Library
    version: str  # empty if only its worker can tell
    flavour: Flavour | None  # only transformers has two
    capabilities: Capability
    adapter: str  # names the class that calls the library, in `worker.serving.ADAPTERS`
    environment: Environment | None = None  # what has to be installed for it
    python: str | None = None  # an interpreter of the user's, for its worker
    program: Program | None = None  # what its worker hands the work to
    preset: str | None = None  # llama.cpp's pre-tokenizer; None has the worker find one
    time_limit: limits.Limit | None = None  # in place of the usual one
    convert: Callable[[Files], Files] | None = None  # for a library that reads other files than a tokenizer has
    caveat: str = field(default="", compare=False)

    @property
    def installed(self) -> bool:
        has_program = self.program is None or self.program.path is not None
        return has_program and (self.environment is None or self.environment.ready)

    def install(self) -> tuple[list[str], Json]:
        """Installs it unless that is done. Returns the command that starts its Python, and its adapter's settings."""
        program = self.program and self.program.require()
        entry = self.environment and str(self.environment.install())
        if program:
            return [sys.executable], {"program": program, "module": entry, "preset": self.preset}
        if self.python:
            return [self.python, "-B"], {}  # which leaves no bytecode there
        if entry:
            return [entry, "-I"], {}
        return [sys.executable], {}

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities

    def require(self, needed: Capability) -> None:
        if not self.can(needed):
            raise NotApplicable(f"The {self.name} engine takes no {needed.noun}. Choose another, such as 'fast'.")


@dataclass(frozen=True)
class Releases:
    """Some engines, by library, version range and flavour. Ask with `engine in releases`."""

    library: Library
    versions: str = ""  # as in a requirement, such as ">=4.34,<5"
    flavour: Flavour | None = None

    def __contains__(self, engine: Engine) -> bool:
        return (
            engine.library == self.library
            and self.flavour in (None, engine.flavour)
            and _is_within(engine.version, self.versions)
        )

    def __str__(self) -> str:
        """Returns the releases as a requirement would name them.

        >>> print(Releases("transformers", "<4.34", "slow"))
        transformers<4.34, slow
        """
        return f"{self.library}{self.versions}, {self.flavour}" if self.flavour else self.library + self.versions


@cache
def _is_within(version: str, versions: str) -> bool:
    return not versions or SpecifierSet(versions).contains(version, prereleases=True)
