"""What the checks found in a tokenizer."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.chat import Chat, Tally
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer, Given
from explorer.features.health.checks.model import describe_model
from explorer.features.health.running import accounts_for_symptoms, run_check
from explorer.features.ids import BatchTally, DecodedRow, plot_lengths
from explorer.probing.findings import Finding
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_COLUMNS = ["code", "severity", "message", "evidence", "fix", "share"]


@dataclass(frozen=True, repr=False)
class Health(Displayed, Tabular):
    tokenizer: Tokenizer
    findings: list[Finding]  # the gravest first
    checks_run: int
    not_checked: str | None = None  # which checks could not run, and why
    given: Given = field(default_factory=Given)

    @property
    def tally(self) -> Tally | None:
        return self.given.chats

    @property
    def batches(self) -> BatchTally | None:
        """Returns the `rows`, `learned_share`, `padding_share` and `lengths` of the batches, if any were given."""
        return self.given.batches

    @property
    def model(self) -> str:
        """Returns what the weights beside the tokenizer show: their rows, their head and the length limits."""
        return describe_model(self.tokenizer, self.given.model)

    def plot(self) -> "Figure":
        """Returns a figure of the lengths of the batches' rows against their limit."""
        if not self.batches:
            raise ExplorerError("The plot is of a trainer's rows. Give them as batches=.")
        return plot_lengths(self.batches)

    @property
    def conversations(self) -> int | None:
        """Returns how many were checked, or None if no chats were given."""
        return self.tally.total if self.tally else None

    @property
    def ok(self) -> bool:
        """There is no error."""
        return all(finding.severity != "error" for finding in self.findings)

    def repaired(self, codes: Iterable[str] | str | None = None) -> Tokenizer:
        """Returns the tokenizer with the repairs for these codes made, or else every repair that is not optional.

        Its notes list them. One that gives a model other input than the files state is optional, and must be named.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_options(pad_token="<|endoftext|>")
        >>> health = explorer.check(tok)
        >>> health.repaired() == tok
        True
        >>> health.repaired("padding-is-eos").encode("<pad>").ids
        [260]
        """
        named = None if codes is None else self._require_repairs(codes)
        checked = CheckedTokenizer(self.tokenizer, self.given)
        hidden: set[str] = set()  # the symptoms of faults that stay, whose repairs would only cover those up
        # One repair can mend a later fault or lay one bare, so each check runs on the result so far.
        for rule in CHECKS:
            is_wanted = rule.code in named if named is not None else rule.code not in hidden
            if not (is_wanted and rule.applies_to(checked)):
                continue
            finding = run_check(rule, checked)
            if finding and finding.fix and (named or not finding.fix.optional):
                checked = CheckedTokenizer(finding.fix.tokenizer, self.given)
            elif finding and accounts_for_symptoms(finding, rule):
                hidden.update(rule.hides)
        return checked.tokenizer

    def _require_repairs(self, codes: Iterable[str] | str) -> set[str]:
        """The codes as a set, once each is known to have a repair."""
        named = {codes} if isinstance(codes, str) else set(codes)
        offered = [finding.code for finding in self.findings if finding.fix]
        if lacking := sorted(named.difference(offered)):
            raise ExplorerError(
                f"There is no repair for {', '.join(lacking)}. This tokenizer has: {', '.join(offered) or 'none'}."
            )
        return named

    def to_dict(self) -> Json:
        rows = []
        for finding in self.findings:
            row = {name: getattr(finding, name) for name in (*_COLUMNS, "snippet", "count", "where")}
            row["fix"] = finding.fix.description if finding.fix else None
            row["weight"] = asdict(finding.weight) if finding.weight else None
            rows.append(
                row | {"example": finding.example.to_dict() if isinstance(finding.example, Chat | DecodedRow) else None}
            )
        summary = {name: getattr(self, name) for name in ("ok", "checks_run", "not_checked", "conversations", "model")}
        if self.batches:
            figures = ("rows", "tokens", "learned", "padding", "learned_share", "padding_share", "limit")
            summary["batches"] = {name: getattr(self.batches, name) for name in figures}
        return summary | {"findings": rows}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = [*_COLUMNS, "count", "where"] if self.tally or self.batches else _COLUMNS
        return pd.DataFrame(self.to_dict()["findings"], columns=columns)
