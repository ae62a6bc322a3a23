"""What an engine is: one release of one library, run in a process of its own."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from packaging.specifiers import SpecifierSet

from explorer.core.errors import NotApplicable
from explorer.core.files import Files
from explorer.engines.environments import Environment
from explorer.engines.protocol import Capability

Library = Literal["transformers", "tokenizers", "sentencepiece", "tiktoken"]
Flavour = Literal["slow", "fast"]


@dataclass(frozen=True)
class Engine:
    """Two are equal if they run the same thing, whatever they are called."""

    name: str = field(compare=False)
    description: str = field(compare=False)
    library: Library
    version: str
    flavour: Flavour | None  # only transformers has two
    capabilities: Capability
    adapter: str  # the class in `worker.adapters` that calls the library
    environment: Environment | None = None  # None: the Python that runs this package
    convert: Callable[[Files], Files] | None = None  # for a library that reads other files than a tokenizer has
    caveat: str = field(default="", compare=False)

    @property
    def installed(self) -> bool:
        return self.environment is None or self.environment.ready

    def install(self) -> list[str]:
        """Install it unless that is done, and return the command that starts its Python."""
        if self.environment is None:
            return [sys.executable]
        return [str(self.environment.install()), "-I"]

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
        """
        >>> print(Releases("transformers", "<4.34", "slow"))
        transformers<4.34, slow
        """
        return f"{self.library}{self.versions}, {self.flavour}" if self.flavour else self.library + self.versions


@cache
def _is_within(version: str, versions: str) -> bool:
    return SpecifierSet(versions).contains(version, prereleases=True)
