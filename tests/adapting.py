"""For the tests of training options, `prune`, `extend` and `embedding_map`."""

import random
import tempfile

from transformers import AutoTokenizer

import explorer
from explorer.core.files import SAMPLE_CORPUS

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
ENGLISH = SAMPLE_CORPUS.read_text("utf-8").splitlines()
SCRIPTS = {"Greek": "αβγδεζηθικλμνξοπρστυφχψω", "Devanagari": "कखगचजटडतदनपबमयरलवसह", "Georgian": "აბგდევზთიკლმნოპრსტუ"}


def exported(tokenizer):
    """As plain transformers loads its export."""
    with tempfile.TemporaryDirectory() as folder:
        return AutoTokenizer.from_pretrained(explorer.export(tokenizer, folder, engines=[]).path)


def ids(real, text):
    return real.encode(text, add_special_tokens=False)


def pieces(real, text):
    return real.convert_ids_to_tokens(ids(real, text))


def made_up_language(letters, seed, lines=120):
    """A few words are frequent, as in a real one."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(letters, k=chance.randint(2, 7))) for _ in range(150)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(chance.choices(words, weights, k=chance.randint(3, 12))) for _ in range(lines)]
