"""The changes between two tokenizers, and the inputs on which they show."""

from dataclasses import dataclass

from explorer.core.display import Displayed
from explorer.core.encodings import Encoding, Json
from explorer.core.inputs import Input
from explorer.tokenizer.value import Tokenizer


@dataclass(frozen=True)
class DiffExample:
    input: Input
    aspect: str
    old: Encoding | None  # None where the library raises
    new: Encoding | None

    @property
    def text(self) -> str:
        return " ".join(self.input.parts)

    def to_dict(self) -> Json:
        values = {name: side and getattr(side, self.aspect) for name, side in (("old", self.old), ("new", self.new))}
        return {"input": {"text": self.input.argument, **self.input.options}, "aspect": self.aspect, **values}


@dataclass(frozen=True, repr=False)
class Diff(Displayed):
    old: Tokenizer
    new: Tokenizer
    changes: list[str]
    examples: list[DiffExample]  # those of the ids first
    probes: int
    affected_probes: int  # by their ids, as are the documents
    documents: int
    affected_documents: int
    notes: list[str]  # on how the corpus was read, and on files that were not compared

    @property
    def same(self) -> bool:
        return not self.changes and not self.examples

    @property
    def affected_share(self) -> float | None:
        return self.affected_documents / self.documents if self.documents else None

    def to_dict(self) -> Json:
        own = {
            name: getattr(self, name) for name in ("same", "changes", "probes", "documents", "affected_share", "notes")
        }
        return own | {"examples": [example.to_dict() for example in self.examples]}
