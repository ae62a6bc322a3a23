"""The texts on which an export is proven."""

import random
from importlib.resources import files as package_files
from itertools import islice

from explorer.core.encodings import token_bytes
from explorer.features.compare.probes import build_probes
from explorer.formats.pipeline import model_vocabulary
from explorer.sources.corpora import documents
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline

_DOCUMENTS = 500
_LONGEST_DOCUMENT = 1000
_VOCABULARY_ENTRIES = 5000
_ENTRIES_PER_TEXT = 10


def probe_texts(tokenizer: Tokenizer, corpus: CorpusSource | None = None, column: str | None = None) -> list[str]:
    """The hunt's probes, the start of the corpus (the built-in sample if none), and vocabulary entries."""
    source = package_files("explorer") / "samples" / "corpus.txt" if corpus is None else corpus
    parts = [text[:_LONGEST_DOCUMENT] for text in islice(documents(source, column=column), _DOCUMENTS)]
    added = [token["content"] for token in profile_of(tokenizer).added]
    return list(dict.fromkeys([*build_probes(tokenizer), *parts, *_entry_texts(tokenizer), *added]))


def _entry_texts(tokenizer: Tokenizer) -> list[str]:
    """Ordinary text never reaches most of a vocabulary, where a damaged file would go unseen."""
    profile = profile_of(tokenizer)
    if profile.model == "Python":
        return []
    entries = sorted(model_vocabulary(running_pipeline(tokenizer)["model"]))
    chosen = random.Random(0).sample(entries, min(len(entries), _VOCABULARY_ENTRIES))
    words = [token_bytes(entry, profile.spelling).decode(errors="ignore") for entry in chosen]
    separator = "\n" if profile.spelling in ("bytes", "metaspace") else " "  # such an entry brings its own space
    starts = range(0, len(words), _ENTRIES_PER_TEXT)
    return [separator.join(words[start : start + _ENTRIES_PER_TEXT]) for start in starts]
