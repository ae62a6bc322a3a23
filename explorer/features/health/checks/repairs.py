"""The changes to a definition that several repairs make."""

import json
from collections.abc import Iterable, Iterator
from functools import partial

from explorer.core.encodings import Json
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.formats.definition import ROLE_SPELLINGS, Definition
from explorer.formats.pipeline import added_token, model_vocabulary, steps, vocabulary, with_added_tokens, with_entries
from explorer.formats.renumbering import renumbered_post_processor
from explorer.probing.findings import Remedy
from explorer.tokenizer.stated import FORMS


def list_stated_forms(checked: CheckedTokenizer) -> list[Remedy]:
    """Returns the remedies that `compare` also falls back on, where releases read the same files differently."""
    forms = FORMS.items() if checked.has_pipeline else ()
    return [Remedy(f"Write {description}.", partial(rewrite, checked.tokenizer)) for description, rewrite in forms]


def no_change(draft: Definition) -> None:
    """Changes nothing, for a fault that writing the files anew mends."""


def append_entries(draft: Definition, tokens: Iterable[str]) -> None:
    """Give each new token the next id in the model's own vocabulary. No other id moves."""
    model = with_added_tokens(draft.pipeline)
    known = model_vocabulary(model)
    draft.pipeline["model"] |= with_entries(model, [token for token in tokens if token not in known])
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


def usual_token(role: str, among: dict[str, int]) -> str | None:
    """Returns the entry that is spelled as this role's token usually is."""
    spellings = ROLE_SPELLINGS.get(role, ())
    found = {token.lower(): token for token in among if token[:1] in "<[" and token.lower() in spellings}
    return next((found[spelling] for spelling in spellings if spelling in found), None)


def emitted_tokens(post_processor: Json | None) -> Iterator[tuple[str, int]]:
    """Yields each token that it puts around a text, with the id that it gives it."""
    for step in steps(post_processor):
        for end in ("cls", "sep"):
            if end in step:
                yield tuple(step[end])
        for entry in step.get("special_tokens", {}).values():
            yield from zip(entry["tokens"], entry["ids"], strict=False)


def renumber_post_processor(draft: Definition) -> None:
    for token, _ in emitted_tokens(draft.pipeline["post_processor"]):
        register_special(draft, token)
    pipeline = draft.pipeline
    pipeline["post_processor"] = renumbered_post_processor(pipeline["post_processor"], vocabulary(pipeline))


def rename_in_post_processor(draft: Definition, old: str, new: str) -> None:
    spelled = json.dumps(draft.pipeline["post_processor"])
    draft.pipeline["post_processor"] = json.loads(spelled.replace(json.dumps(old), json.dumps(new)))
