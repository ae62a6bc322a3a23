"""How well the embedding map's new rows start: python -m benchmarks.adapting CORPUS

It needs PyTorch, which `make test-pytorch` installs in .venv-pytorch. CORPUS is a text file in a language other than
English, with a sentence or a paragraph a line. Its last lines are held out.
"""

import copy
import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

import explorer
from benchmarks.table import Row, print_table
from explorer.features.embeddings.map_file import rebuilding_snippet

SMOLLM = "HuggingFaceTB/SmolLM2-135M"
HELD_OUT = 50  # lines


def fitted(model, new):
    """By the export's own snippet. Both the model and the tokenizer are saved, and loaded again."""
    model = copy.deepcopy(model)
    with TemporaryDirectory() as folder:
        written = explorer.export(new, folder, engines=[])
        exec(rebuilding_snippet(written.contents, folder), {"model": model})
        model.save_pretrained(folder)
        return type(model).from_pretrained(folder, dtype=torch.float32).eval(), AutoTokenizer.from_pretrained(folder)


def bits_per_byte(model, tokenizer, texts: list[str]) -> float:
    nats = 0.0
    for text in texts:
        ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(text)]])
        nats += float(model(input_ids=ids, labels=ids).loss) * (ids.shape[1] - 1)
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)


def extended(lines: list[str]) -> Row:
    corpus, held_out = lines[:-HELD_OUT], lines[-HELD_OUT:]
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32).eval()
    ours, tokenizer = fitted(model, explorer.extend(SMOLLM, corpus, new_tokens=2000, held_out=held_out))
    resized = copy.deepcopy(model)
    resized.resize_token_embeddings(len(tokenizer))
    mapped, plain = (bits_per_byte(each, tokenizer, held_out) for each in (ours, resized))
    original = bits_per_byte(model, AutoTokenizer.from_pretrained(SMOLLM), held_out)
    measured = f"{mapped:.2f} against {plain:.2f}; the original has {original:.2f}"
    return (
        f"{SMOLLM}, extended by 2,000 tokens",
        "fewer bits per byte than after a plain resize",
        measured,
        mapped < plain,
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    with torch.no_grad():
        print_table([extended(Path(sys.argv[1]).read_text("utf-8").splitlines())])
