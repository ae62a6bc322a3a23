"""The one way in which a fault is reported: by `check`, `chat`, `show`, `trace` and `compare` alike."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from explorer.core.display import Displayed
from explorer.core.inputs import Input, quoted_input
from explorer.core.wording import counted
from explorer.tokenizer.value import Tokenizer

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")  # the gravest first
ERROR_SHARE = 0.1

Samples = Mapping[str, Sequence[Input]]  # by a noun for one of them, such as "ordinary text"


def gravest(*severities: Severity) -> Severity:
    return min(severities, key=SEVERITIES.index)


def mildest(*severities: Severity) -> Severity:
    return max(severities, key=SEVERITIES.index)


@dataclass(frozen=True)
class Weight:
    """How much of ordinary text, or of the user's data, a fault harms.

    >>> print(Weight(1, 400, "conversation", "row 7"))
    1% of 400 conversations, such as row 7
    """

    harmed: int
    total: int
    noun: str
    example: str = ""

    @property
    def share(self) -> float:
        return self.harmed / self.total if self.total else 0.0

    @property
    def severity(self) -> Severity:
        if not self.harmed:
            return "note"
        return "error" if self.share >= ERROR_SHARE else "warning"

    def __str__(self) -> str:
        # Rounding must not make some into none or all.
        share = self.share if self.harmed in (0, self.total) else min(max(self.share, 0.01), 0.99)
        extent = f"{share:.0%} of {counted(self.total, self.noun)}"
        return f"{extent}, such as {self.example}" if self.example else extent


def list_inputs(samples: Samples) -> list[Input]:
    return [given for inputs in samples.values() for given in inputs]


def weigh(samples: Samples, harmed: Container[Input]) -> Weight:
    """Returns the weight in that kind of sample of which the largest share is harmed.

    >>> print(weigh({"text": [Input("a"), Input("b")], "pair": [Input("a", "b")]}, {Input("b")}))
    50% of 2 texts, such as `b`
    """
    weights = []
    for noun, inputs in samples.items():
        found = [given for given in inputs if given in harmed]
        example = quoted_input(replace(plainest(found), add_special_tokens=True)) if found else ""
        weights.append(Weight(len(found), len(inputs), noun, example))
    return max(weights, key=lambda weight: weight.share)


def plainest(inputs: Iterable[Input]) -> Input:
    """Returns the input that makes the best example: a short plain text with a letter in it, if there is one."""

    def oddness(given: Input) -> tuple[object, ...]:
        text = "".join(given.parts)
        return len(given.features), not any(map(str.isalpha, text)), not text.isascii(), len(text)

    return min(inputs, key=oddness)


@dataclass(frozen=True)
class Remedy:
    """A change of a tokenizer that may mend a fault. It is offered only after it has been tried."""

    description: str
    make: Callable[[], Tokenizer | None]  # None: it did not do what the description says
    optional: bool = False  # for a reason of its own. The gate makes any that changes a model's input optional.


@dataclass(frozen=True)
class Repair:
    """A remedy that was made, after which the fault was gone."""

    description: str  # what it changes, and what that costs a model that is already trained
    tokenizer: Tokenizer
    optional: bool  # it does more than restore what the files state, so `repaired` makes it only if it is named

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Finding:
    """One fault. A rule gives what it saw, and its catalogue adds the code and the severity."""

    message: str
    evidence: str = ""
    remedies: Iterable[Remedy] = ()  # the first that works becomes the `fix`
    code: str = ""
    severity: Severity = "error"  # a rule sets it where this case is milder than its usual one
    weight: Weight | None = None  # None for a fault that lies in no text, such as a setting for training
    fix: Repair | None = None
    snippet: str | None = None  # Python that mends what is not the tokenizer's to mend
    count: int | None = None  # of the user's conversations or rows that have this fault, if they were checked for it
    where: str | None = None  # the first of those conversations, or the worst of those rows
    example: Displayed | None = None  # that one as the model sees it, unless the template refuses it

    @property
    def share(self) -> float | None:
        return self.weight.share if self.weight else None

    def __str__(self) -> str:
        return f"{self.message} {self.evidence}".strip()


def warn(code: str, message: str, evidence: str = "") -> Finding:
    """Returns a warning about one input, which needs no catalogue."""
    return Finding(message, evidence, code=code, severity="warning")


def sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the gravest first, and of equally grave ones those in the user's data, then the most harmful."""
    return sorted(findings, key=lambda each: (SEVERITIES.index(each.severity), not each.count, -(each.share or 0)))
