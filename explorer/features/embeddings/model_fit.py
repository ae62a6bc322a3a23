"""Whether a tokenizer fits the model whose config.json lies beside it."""

import re

from explorer.core.encodings import Json
from explorer.core.wording import counted, quoted
from explorer.features.embeddings.map_file import model_size_of, stored_map
from explorer.features.embeddings.snippet import checksum_of
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG
from explorer.formats.pipeline import vocabulary
from explorer.tokenizer.value import Tokenizer, files_of, profile_of, running_pipeline

HOW_TO_FIT = "`fit` writes a model for it into a folder of its own, and `embedding_map` fits one that is in memory."
_COUNTING_FROM_PADDING = re.compile(
    r".*roberta.*|camembert|longformer|mpnet|data2vec-text|luke|ibert|xmod|markuplm|layoutlmv3|lilt|m2m_100|nllb-moe|fsmt"
)


def counts_positions_from_padding(config: Json) -> bool:
    """Tells whether the model's first position has the row after that of its padding id, as in RoBERTa."""
    return bool(_COUNTING_FROM_PADDING.fullmatch(str(config.get("model_type"))))


def why_unfit(tokenizer: Tokenizer, former: Tokenizer | None = None) -> str | None:
    """Returns the evidence that the model was made for other ids, or None. `former` is the tokenizer it has now."""
    if not profile_of(tokenizer).has_pipeline:
        return None
    ids, rows, stored = _ids(tokenizer), model_size_of(tokenizer), stored_map(files_of(tokenizer))

    def is_refitted(old_size: int) -> bool:
        if stored and files_of(tokenizer).json(MODEL_CONFIG).get("embedding_map_checksum") == checksum_of(stored.rows):
            return True
        if stored and rows == stored.model_size:
            return False
        # A model may have spare rows, so its size only shows which of two vocabularies it is nearer to.
        return rows is not None and abs(rows - len(ids)) < abs(rows - old_size)

    # Some published models lack the row of a token, as BART does for <mask>. That is as it was.
    as_before = {token["content"] for token in profile_of(tokenizer).added}
    if stored:
        kept = {at for at, row in enumerate(stored.rows[: stored.source_size]) if row == [at]}
        as_before = {token for token, token_id in ids.items() if token_id in kept}
        has_moved = len(kept) < min(len(stored.rows), stored.source_size)
        if has_moved and rows and len(ids) != stored.source_size and not is_refitted(stored.source_size):
            return (
                f"{EMBEDDING_MAP} says that its {len(ids):,} tokens were numbered anew from {stored.source_size:,}, "
                f"and config.json still has `vocab_size` {rows:,}."
            )
    if former and profile_of(former).has_pipeline:
        old = _ids(former)
        as_before = {token for token, token_id in ids.items() if token_id < len(old)}
        moved = [token for token, token_id in old.items() if ids.get(token, token_id) != token_id]
        if moved and not is_refitted(len(old)):
            token = moved[0]
            return (
                f"It gives {counted(len(moved), 'token')} other ids than the model's own tokenizer does: "
                f"{quoted(token)} has {ids[token]:,} in place of {old[token]:,}."
            )
    if rows and (beyond := [token for token, token_id in ids.items() if token_id >= rows and token not in as_before]):
        return (
            f"config.json has `vocab_size` {rows:,}, so the model has no row for {counted(len(beyond), 'token')}, "
            f"such as {quoted(beyond[0])}."
        )
    return None


def _ids(tokenizer: Tokenizer) -> dict[str, int]:
    return vocabulary(running_pipeline(tokenizer))
