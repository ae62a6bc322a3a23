"""The texts on which an export is proven."""

import random
from itertools import islice

from explorer.core.batches import cut_text
from explorer.core.encodings import token_bytes
from explorer.core.files import SAMPLE_CORPUS
from explorer.features.compare.probes import build_probes
from explorer.formats.pipeline import model_vocabulary
from explorer.sources.corpora import Corpus
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline

_DOCUMENTS = 500
_LONGEST_PART = 1000
_PARTS_OF_A_DOCUMENT = 20
_PARTS = 1000
_VOCABULARY_ENTRIES = 5000
_ENTRIES_PER_TEXT = 10


def corpus_to_prove_on(corpus: CorpusSource | None = None, column: Columns = None) -> Corpus:
    """The built-in sample if none is given."""
    return Corpus(SAMPLE_CORPUS) if corpus is None else Corpus(corpus, column=column, with_passages=True)


def probe_texts(tokenizer: Tokenizer, corpus: Corpus | None = None) -> list[str]:
    """The hunt's probes, the start of the corpus, and vocabulary entries."""
    documents = (corpus or corpus_to_prove_on()).first(_DOCUMENTS)
    pieces = (part for text in documents for part in islice(cut_text(text, _LONGEST_PART), _PARTS_OF_A_DOCUMENT))
    added = [token["content"] for token in profile_of(tokenizer).added]
    return list(dict.fromkeys([*build_probes(tokenizer), *islice(pieces, _PARTS), *_entry_texts(tokenizer), *added]))


def _entry_texts(tokenizer: Tokenizer) -> list[str]:
    """Ordinary text never reaches most of a vocabulary, where a damaged file would go unseen."""
    profile = profile_of(tokenizer)
    if not profile.has_pipeline:
        return []
    entries = sorted(model_vocabulary(running_pipeline(tokenizer)["model"]))
    chosen = random.Random(0).sample(entries, min(len(entries), _VOCABULARY_ENTRIES))
    words = [token_bytes(entry, profile.spelling).decode(errors="ignore") for entry in chosen]
    separator = "\n" if profile.spelling in ("bytes", "metaspace") else " "  # such an entry brings its own space
    starts = range(0, len(words), _ENTRIES_PER_TEXT)
    return [separator.join(words[start : start + _ENTRIES_PER_TEXT]) for start in starts]
