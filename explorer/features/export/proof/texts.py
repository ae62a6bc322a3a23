"""The texts on which an export is proven."""

import random
from itertools import islice
from typing import NamedTuple

from explorer.core.batches import cut_text
from explorer.core.encodings import token_bytes
from explorer.core.files import SAMPLE_CORPUS
from explorer.formats.pipeline import model_vocabulary
from explorer.probing.probes import build_probes
from explorer.probing.samples import ORDINARY, ordinary_texts
from explorer.sources.corpora import Corpus
from explorer.tokenizer.value import Tokenizer, profile_of, running_pipeline

_DOCUMENTS = 500
_LONGEST_PART = 1000
_PARTS_OF_A_DOCUMENT = 20
_PARTS = 1000
_VOCABULARY_ENTRIES = 5000
_ENTRIES_PER_TEXT = 10


class ProofTexts(NamedTuple):
    all: list[str]
    samples: dict[str, set[str]]  # those of them on which a difference is weighed, by a noun for one


def choose_texts(tokenizer: Tokenizer, corpus: Corpus | None = None) -> ProofTexts:
    """Returns the hunt's probes, ordinary texts, the start of the corpus, and vocabulary entries."""
    documents = (corpus or Corpus(SAMPLE_CORPUS)).first(_DOCUMENTS)
    cut = (part for text in documents for part in islice(cut_text(text, _LONGEST_PART), _PARTS_OF_A_DOCUMENT))
    parts = list(islice(cut, _PARTS))
    added = [token["content"] for token in profile_of(tokenizer).added]
    texts = [*build_probes(tokenizer), *ordinary_texts(), *parts, *_entry_texts(tokenizer), *added]
    samples = {ORDINARY: set(ordinary_texts())} | ({"corpus text": set(parts)} if corpus else {})
    return ProofTexts(list(dict.fromkeys(texts)), samples)


def _entry_texts(tokenizer: Tokenizer) -> list[str]:
    """Returns texts made of entries, since ordinary text never reaches most of them and would hide their damage."""
    profile = profile_of(tokenizer)
    if not profile.has_pipeline:
        return []
    entries = sorted(model_vocabulary(running_pipeline(tokenizer)["model"]))
    chosen = random.Random(0).sample(entries, min(len(entries), _VOCABULARY_ENTRIES))
    words = [token_bytes(entry, profile.spelling).decode(errors="ignore") for entry in chosen]
    separator = "\n" if profile.spelling in ("bytes", "metaspace") else " "  # such an entry brings its own space
    starts = range(0, len(words), _ENTRIES_PER_TEXT)
    return [separator.join(words[start : start + _ENTRIES_PER_TEXT]) for start in starts]
