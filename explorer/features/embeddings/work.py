"""Map a new tokenizer's ids to the rows of a model that was trained with the old one."""

from __future__ import annotations  # so that help() shows the types by their short names

from itertools import islice

from explorer.core import progress
from explorer.core.encodings import Spelling, token_bytes
from explorer.features.embeddings.map_file import model_size_of
from explorer.features.embeddings.result import EmbeddingMap, SpelledToken
from explorer.features.embeddings.rows import map_rows, row_count
from explorer.formats.definition import Definition
from explorer.formats.pipeline import spelling_of, unknown_token, vocabulary
from explorer.sources.calls import recorded
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline, setup_of

_EXAMPLES = 5


@recorded()
def embedding_map(old: TokenizerSource, new: TokenizerSource) -> EmbeddingMap:
    """Maps each id of `new` to the ids of `old` that its row starts from: itself, or the pieces that spell it.

    `new` may come from `prune`, `extend`, `train(like=old)` or `with_token`, or be any other tokenizer.
    The result has those lists as `rows`, and the PyTorch that rebuilds a model from them as `snippet`.

    >>> import explorer
    >>> old = explorer.train(["low lower lowest"], vocab_size=260)
    >>> rows = explorer.embedding_map(old, old.with_token("lower")).rows
    >>> rows[7], rows[260] == old.encode("lower").ids
    ([7], True)
    """
    before, after = load(old), load(new)
    with progress.phase("Spelling the new tokens"):
        source, target = _as_it_runs(before), _as_it_runs(after)
        former_names = {name: former for former, name in setup_of(after).renamed.items()}
        rows = map_rows(source, target, former_names)

    old_ids, new_ids = vocabulary(source.pipeline), vocabulary(target.pipeline)
    old_tokens = {token_id: token for token, token_id in old_ids.items()}
    others = {
        token: rows[new_id]
        for token, new_id in new_ids.items()
        if rows[new_id] != [old_ids.get(token, old_ids.get(former_names.get(token, token)))]
    }
    unknown_id = old_ids.get(unknown_token(source.pipeline["model"]) or "")
    old_spelling, new_spelling = spelling_of(source.pipeline), spelling_of(target.pipeline)
    examples = [
        SpelledToken(_show_token(token, new_spelling), [_show_token(old_tokens[each], old_spelling) for each in row])
        for token, row in islice(others.items(), _EXAMPLES)
    ]
    unknown = sum(not row or unknown_id in row for row in others.values())
    kept, model_size = len(new_ids) - len(others), model_size_of(before)
    return EmbeddingMap(before.name, after.name, row_count(source), rows, kept, unknown, examples, model_size)


def _as_it_runs(tokenizer: Tokenizer) -> Definition:
    return Definition(running_pipeline(tokenizer), dict(profile_of(tokenizer).roles))


def _show_token(token: str, spelling: Spelling) -> str:
    has_spaces = spelling in ("bytes", "metaspace")
    return token_bytes(token, spelling).decode(errors="backslashreplace") if has_spaces else token
