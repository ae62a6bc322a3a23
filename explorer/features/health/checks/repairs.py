"""A repair that a check proposes, and the changes to a definition that several repairs make."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from explorer.formats.definition import Definition
from explorer.formats.pipeline import added_token, model_type, model_vocabulary, vocabulary
from explorer.tokenizer.value import Tokenizer

RESIZE = "A model that is already trained needs `resize_token_embeddings`."


@dataclass(frozen=True)
class ProposedRepair:
    description: str
    make: Callable[[], Tokenizer]
    optional: bool = False  # it has a price that the fault may not be worth, so it is never applied unasked


def no_change(draft: Definition) -> None:
    """For a fault that writing the files anew mends."""


def append_entries(draft: Definition, tokens: Iterable[str]) -> None:
    """Give each new token the next id in the model's own vocabulary. No other id moves."""
    model = draft.pipeline["model"]
    known = model_vocabulary(model)
    # Added tokens take the ids after the model's on loading, so they must join it to stay where they are.
    added = {t["content"]: t["id"] for t in draft.pipeline["added_tokens"] if t["content"] not in known}
    new = [token for token in tokens if token not in known and token not in added]
    if model_type(model) == "Unigram":
        rarest = min((score for _, score in model["vocab"]), default=0.0)
        model["vocab"] += [[token, rarest] for token in (*added, *new)]
    else:
        next_id = max([*known.values(), *added.values()], default=-1) + 1
        model["vocab"] |= added
        model["vocab"] |= {token: token_id for token_id, token in enumerate(new, next_id)}
    drop_sentencepiece_model(draft)


def drop_sentencepiece_model(draft: Definition) -> None:
    for name in draft.sentencepiece_models:
        del draft.kept_files[name]


def register_special(draft: Definition, token: str) -> None:
    """It keeps its id if the vocabulary has it, and else takes the next."""
    added = draft.pipeline["added_tokens"]
    if any(known["content"] == token for known in added):
        return
    ids = vocabulary(draft.pipeline)
    next_id = max(ids.values(), default=-1) + 1
    added.append(added_token(token, ids.get(token, next_id)))
    added.sort(key=lambda known: known["id"])
