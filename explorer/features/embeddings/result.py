"""Which rows of a model's embeddings each new row starts from."""

from dataclasses import dataclass, field

from explorer.core import hosting
from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.core.wording import argument, for_python
from explorer.features.embeddings.snippet import REBUILDING, size_check


@dataclass(frozen=True)
class SpelledToken:
    token: str
    pieces: list[str]


@dataclass(frozen=True, repr=False)
class EmbeddingMap(Displayed):
    old_name: str
    new_name: str
    old_size: int  # rows
    rows: list[list[int]]  # for each new id, the old ids that its row starts from; none if nothing spells it
    kept: int  # tokens that are their old selves
    unknown: int  # new tokens that the old tokenizer could not spell in full
    examples: list[SpelledToken] = field(default_factory=list)
    model_size: int | None = None  # the rows of the old tokenizer's model, if its config is there

    @property
    def snippet(self) -> str:
        """Returns the PyTorch that fits a model to the map. It needs the variables `model` and `rows`."""
        check = size_check(self.old_size, self.model_size, len(self.rows))
        return f"# `model` is the old tokenizer's model, and `rows` is the map's .rows.\n{check}\n\n{REBUILDING}"

    def to_dict(self) -> Json:
        return {"source": self.old_name, "source_size": self.old_size, "rows": self.rows}


def advice_on_rows() -> str:
    elsewhere = "`fit` on your own machine" if hosting.is_hosted() else argument("fit")
    return f"{for_python('explorer.fit(model, tokenizer, folder)', elsewhere)} writes the model that goes with it."
