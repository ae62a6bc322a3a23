"""Which rows of a model's embeddings each new row starts from, and the PyTorch that rebuilds them."""

from dataclasses import dataclass, field

from explorer.core.arguments import for_python
from explorer.core.display import Displayed
from explorer.core.encodings import Json

REBUILDING = """\
import torch

def by_id():  # the input rows, the output rows and the biases, each as a table with a row for each id
    head = model.get_output_embeddings()
    found = [model.get_input_embeddings().weight, getattr(head, "weight", None), getattr(head, "bias", None)]
    found.append(getattr(model, "final_logits_bias", None))
    return [each.data.view(each.squeeze().size(0), -1) for each in found if each is not None]

def start(table, ids):  # one id keeps its row exactly, and a token that nothing spells gets the mean of all
    return table[ids[0]] if len(ids) == 1 else table[ids or slice(None)].float().mean(0).to(table.dtype)

new_id = {ids[0]: new for new, ids in reversed(list(enumerate(rows))) if len(ids) == 1}
padding = model.get_input_embeddings().padding_idx
tables = [torch.stack([start(table, ids) for ids in rows]) for table in by_id()]
model.resize_token_embeddings(len(rows), mean_resizing=False)
for table, new in zip(by_id(), tables):
    table.copy_(new)
model.get_input_embeddings().padding_idx = new_id.get(padding)
configs = [model.config, model.config.get_text_config(), getattr(model, "generation_config", None)]
for config, settings in [(config, dict(vars(config))) for config in configs if config is not None]:
    for name, old in settings.items():
        if name.endswith(("_token_id", "_token_index", "suppress_tokens")) and old is not None:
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
