"""What a hunt found."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.compare.result import Comparison
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Hunt(Displayed):
    tokenizer: Tokenizer
    engines: list[str]
    seed: int
    examples: list[Comparison]  # each as short as it can be, and with a pattern of characters of its own
    probes: int
    differing_probes: int
    documents: int
    affected_documents: int
    failures: dict[str, ExplorerError]  # the engines that could not take part

    @property
    def agree(self) -> bool:
        return not self.examples

    @property
    def affected_share(self) -> float | None:
        """Of the corpus' documents; None without a corpus."""
        return self.affected_documents / self.documents if self.documents else None

    @cached_property
    def by_cause(self) -> dict[str, list[Comparison]]:
        """Worked out on first use. An example on which an engine raises is under 'engine-error'."""
        groups: dict[str, list[Comparison]] = {}
        with progress.phase("Explaining", total=len(self.examples)) as advance:
            for done, example in enumerate(self.examples):
                advance(done)
                kinds = [cause.kind for cause in example.causes if cause.affects == IDS.name]
                for kind in dict.fromkeys(kinds or ["engine-error"]):
                    groups.setdefault(kind, []).append(example)
        return groups

    @property
    def snippet(self) -> str:
        return explorer_code(self.tokenizer, "hunt", engines=self.engines, seed=self.seed)

    def to_dict(self) -> Json:
        counts = ("probes", "differing_probes", "documents", "affected_documents", "affected_share")
        return {
            "engines": self.engines,
            "agree": self.agree,
            **{name: getattr(self, name) for name in counts},
            "failures": {name: str(error) for name, error in self.failures.items()},
            "by_cause": {kind: [example.text for example in found] for kind, found in self.by_cause.items()},
            "examples": [example.to_dict() for example in self.examples],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for kind, examples in self.by_cause.items():
            for example in examples:
                ids = {name: encoding.ids for name, encoding in example.encodings.items()}
                rows.append({"cause": kind, "text": example.text} | ids)
        return pd.DataFrame(rows, columns=["cause", "text", *self.engines])
