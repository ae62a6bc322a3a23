"""List a tokenizer's vocabulary, and count its entries in a corpus."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.features.vocabulary.entries import entries
from explorer.features.vocabulary.result import Vocabulary, whole_vocabulary
from explorer.probing.counting import count_tokens
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.naming import named_corpora
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource


@recorded()
def vocabulary(
    tokenizer: TokenizerSource,
    corpus: CorpusSource | None = None,
    *,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
) -> Vocabulary:
    """Returns every entry of a tokenizer's vocabulary and, given a corpus, how often each is used there.

    Narrow the result with `search`, `partial`, `unreachable` or `unused`, or `compare` it with another.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> explorer.vocabulary(tok, ["low low low"]).search("low").to_frame()[["raw", "count"]]
        raw  count
    0   low      1
    1  Ġlow      2
    """
    loaded = load(tokenizer)
    if corpus is None:
        return whole_vocabulary(loaded)
    table = entries(loaded)
    if hasattr(corpus, "keys"):  # a table, whose keys name columns and not corpora
        name = "corpus"
    else:
        [name] = named_corpora(corpus)
    reader = Corpus(corpus, column=column, encoding=encoding, document=document)
    counted = count_tokens({loaded.name: loaded}, {name: reader})
    counts = counted.usage[loaded.name, name].counts
    table = table.assign(count=[counts[token_id] for token_id in table["id"].tolist()])
    note = f"Counted in {name}: {counts.total():,} tokens, without automatically added special tokens."
    return Vocabulary(loaded, table, len(table), (note, *counted.notes))
