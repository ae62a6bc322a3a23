"""A lock that was written, and what a verification found."""

from dataclasses import asdict, dataclass
from pathlib import Path

from explorer.core.display import Displayed
from explorer.core.encodings import Json


@dataclass(frozen=True, repr=False)
class Locked(Displayed):
    path: Path
    engine: str
    probes: int
    documents: int
    conversations: int
    notes: list[str]

    def to_dict(self) -> Json:
        return asdict(self) | {"path": str(self.path)}


@dataclass(frozen=True)
class Tally:
    """The inputs of one kind that both the lock and this run have."""

    noun: str
    compared: int
    changed: int
    first: str = ""  # where the first that changed is, and what became of it


@dataclass(frozen=True, repr=False)
class Verification(Displayed):
    path: Path
    tallies: list[Tally]  # the user's own data first
    other_changes: list[str]  # in versions, files and edits
    notes: list[str]

    @property
    def ok(self) -> bool:
        return not any(tally.changed for tally in self.tallies)

    @property
    def changed(self) -> dict[str, int]:
        """Returns how many changed of each kind, such as "document" and "probe"."""
        return {tally.noun: tally.changed for tally in self.tallies}

    def to_dict(self) -> Json:
        return {"ok": self.ok} | asdict(self) | {"path": str(self.path)}
