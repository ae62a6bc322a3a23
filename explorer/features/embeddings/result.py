"""Which rows of a model's embeddings each new row starts from, and the PyTorch that rebuilds them."""

from dataclasses import dataclass, field

from explorer.core.arguments import for_python
from explorer.core.display import Displayed
from explorer.core.encodings import Json

REBUILDING = """\
import torch

def tables():  # the input rows, the output rows and the biases, each with a row for each id
    head = model.get_output_embeddings()
    found = [model.get_input_embeddings().weight, getattr(head, "weight", None), getattr(head, "bias", None)]
    found.append(getattr(model, "final_logits_bias", None))
    return [each.data.view(len(each.squeeze()), -1) for each in found if each is not None]

def first_row(table, ids):  # with no old row to go by, it is the mean of all
    ids = [each for each in ids if each < len(table)]
    return (table[ids] if ids else table).float().mean(0).to(table.dtype)

new_id = {}
for new, ids in enumerate(rows):
    if len(ids) == 1:
        new_id.setdefault(ids[0], new)
assert max(new_id) < 1.01 * len(tables()[0]), "This model is too small for the old tokenizer. Was it fitted already?"

padding = model.get_input_embeddings().padding_idx
new_tables = [torch.stack([first_row(table, ids) for ids in rows]) for table in tables()]
model.resize_token_embeddings(len(rows), mean_resizing=False)
for table, new_table in zip(tables(), new_tables):
    table.copy_(new_table)
model.get_input_embeddings().padding_idx = new_id.get(padding)

configs = [model.config, model.config.get_text_config(), getattr(model, "generation_config", None)]
settings = [(config, name, old) for config in configs if config is not None for name, old in vars(config).items()]
for config, name, old in settings:
    if name.endswith(("_token_id", "_token_ids", "_token_index", "suppress_tokens")) and old is not None:
        new = [new_id[each] for each in old if each in new_id] if isinstance(old, list) else new_id.get(old)
        setattr(config, name, new)"""


@dataclass(frozen=True)
class Example:
    token: str
    pieces: list[str]


@dataclass(frozen=True, repr=False)
class EmbeddingMap(Displayed):
    old_name: str
    new_name: str
    old_size: int  # rows
    rows: list[list[int]]  # for each new id, the old ids whose mean it starts from; none if nothing spells it
    kept: int  # tokens that are their old selves
    unknown: int  # new tokens that the old tokenizer could not spell in full
    examples: list[Example] = field(default_factory=list)

    @property
    def snippet(self) -> str:
        """It needs the variables `model` and `rows`."""
        return f"# `model` is the old tokenizer's model, and `rows` is the map's .rows.\n{REBUILDING}"

    def to_dict(self) -> Json:
        return {"source": self.old_name, "source_size": self.old_size, "rows": self.rows}


def advice_on_rows() -> str:
    where = for_python("explorer.embedding_map(old, new).snippet", "The PyTorch that comes with the export")
    return f"{where} starts each row from the old ones."
