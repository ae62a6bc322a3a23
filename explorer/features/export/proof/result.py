"""What each engine made of the written files."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal

from explorer.core.aspects import IDS
from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.tables import Tabular
from explorer.engines.engine import Engine
from explorer.probing.findings import Weight

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["identical", "differs", "fails", "not applicable", "not run"]
FILES_DIFFER = "files-differ"  # the kind of a difference that the reference engine shows too


@dataclass(frozen=True)
class ExplainedText:
    text: str  # minimal
    expected: list[int] | None  # None: the library raises
    got: list[int] | None
    kind: str  # a cause's kind, as in `compare`
    cause: str
    fix: str = ""
    first_in: str = ""  # the earlier engine that gave the same ids, and that `cause` speaks of
    cost: str = ""  # of the fix


@dataclass(frozen=True)
class Mismatch:
    """The probes on which one aspect is not as expected, with one of them in words."""

    aspect: str
    probes: int
    example: str
    expected: str
    got: str
    feature: str = ""  # of the inputs, such as "list of words", where only such inputs give other ids
    is_mended: bool = False  # of a change: on the example, the engine now does as the reference engine does


@dataclass(frozen=True)
class ProofRow:
    engine: str
    status: Status
    probes: int = 0
    differing: int = 0
    differences: list[ExplainedText] = field(default_factory=list)  # one for each cause
    remark: str = ""  # why it did not run, or what was left out
    ran: str = ""  # the class and the versions
    release: str = ""
    compared: list[str] = field(default_factory=list)  # the aspects that both it and the reference engine give
    mismatches: list[Mismatch] = field(default_factory=list)  # with the reference engine, beyond what `status` says
    changes: list[Mismatch] = field(default_factory=list)  # from what the source gave in this same engine
    weight: Weight | None = None  # of the texts whose ids differ
    spoiled: int = 0  # probes that the source got right in this engine, and the export does not
    source_ran: bool = False
    source_failed: bool = False  # it had files for this engine, which did not load either
    as_in_source: bool = False  # the ids that differ were the same in the source
    class_to_name: str = ""  # the slow class that ran, if AutoTokenizer would not find it
    preset: str | None = None  # llama.cpp's, if one splits text as the tokenizer does
    stopped: bool = False  # it failed for a reason such as a time limit, which says nothing of the files

    @property
    def is_lost(self) -> bool:
        """Tells whether the source ran in this engine, and the export does not."""
        return self.source_ran and self.status in ("fails", "not applicable")

    @property
    def is_worse(self) -> bool:
        """Tells whether the export does worse here than the source. A new engine must get ordinary text right."""
        is_new_and_wrong = not self.source_ran and self.weight is not None and self.weight.severity == "error"
        return (
            (self.status == "fails" and not self.source_failed and not self.stopped)
            or self.spoiled > 0
            or is_new_and_wrong
        )


@dataclass(frozen=True, repr=False)
class Proof(Displayed, Tabular):
    rows: dict[str, ProofRow]  # by engine
    reference_engine: Engine  # its ids for the tokenizer itself are the expected ones
    not_chosen: list[Engine]  # those that are installed, and that the caller left out
    corpus_notes: list[str] = field(default_factory=list)  # they may quote the corpus, so no card has them

    @property
    def reference(self) -> str:
        return self.reference_engine.name

    def engines(self, *statuses: Status) -> list[str]:
        return [name for name, row in self.rows.items() if row.status in statuses]

    @property
    def ok(self) -> bool:
        """Tells whether the files are proven to reproduce the tokenizer, and no engine does worse than before."""
        has_run = bool(self.engines("identical", "differs"))
        return has_run and not self.broken and not any(row.is_worse or row.stopped for row in self.rows.values())

    @property
    def broken(self) -> bool:
        """Tells whether the files fail to give the tokenizer back, which is worse than releases that disagree."""
        kinds = [difference.kind for row in self.rows.values() for difference in row.differences]
        own = self.rows[self.reference]
        return (own.status in ("differs", "fails") and not own.stopped) or FILES_DIFFER in kinds

    @property
    def differences(self) -> set[str]:
        """Returns the aspects in which some engine differs from the tokenizer itself."""
        aspects = {mismatch.aspect for row in self.rows.values() for mismatch in row.mismatches}
        return aspects | {IDS.name} if self.engines("differs") else aspects

    @property
    def changed(self) -> list[str]:
        """Returns the engines in which the export does not behave as the source did."""
        return [name for name, row in self.rows.items() if row.changes or row.is_lost]

    def to_dict(self) -> Json:
        return {
            "ok": self.ok,
            "reference": self.reference,
            "differences": sorted(self.differences),
            "changed": self.changed,
            "rows": [asdict(row) for row in self.rows.values()],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dict()["rows"])
