"""The changes between two tokenizers, and the inputs on which they show."""

from dataclasses import dataclass, field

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
    engine: str  # in which both were run
    examples: list[DiffExample] = field(default_factory=list)  # those of the ids first
    probes: int = 0
    affected_probes: int = 0  # by their ids, as are the documents
    documents: int = 0
    affected_documents: int = 0
    notes: list[str] = field(default_factory=list)  # on how the corpus was read, and on what was not compared
    is_conversion: bool = False  # just one of them is a GGUF
    remedy: str | None = None  # flags of llama-server with which that GGUF gives the right ids

    @property
    def same(self) -> bool:
        return not self.changes and not self.examples

    @property
    def affected_share(self) -> float | None:
        return self.affected_documents / self.documents if self.documents else None

    def to_dict(self) -> Json:
        own = {
            name: getattr(self, name)
            for name in ("same", "changes", "probes", "documents", "affected_share", "notes", "remedy")
        }
        return own | {"examples": [example.to_dict() for example in self.examples]}
