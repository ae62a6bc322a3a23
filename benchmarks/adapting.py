"""How well new rows start, and what `fit` takes: python -m benchmarks.adapting CORPUS

It needs PyTorch, which `make test-pytorch` installs in .venv-pytorch. CORPUS is a text file in a language other than
English, with a sentence or a paragraph a line. Its last lines are held out.
"""

import math
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

import explorer
from benchmarks.table import Row, print_table
from explorer.core.wording import MB
from explorer.features.embeddings import weigh_pieces

TIED, UNTIED = "HuggingFaceTB/SmolLM2-135M", "EleutherAI/pythia-70m"
HELD_OUT = 50  # lines
# Each gives the pieces' weights for the input table, the output table, or one that is both.
WAYS = {
    "mean": lambda ids, side: [1.0] * len(ids),
    "mean with matched norms": lambda ids, side: [1.0] * len(ids),
    "last piece in, first piece out": lambda ids, side: [
        float(at == 0 and side != "input") + (at == len(ids) - 1 and side != "output") for at in range(len(ids))
    ],
    "weighted pieces, as `fit` has it": weigh_pieces,
}
OURS = """
import sys, time, psutil, explorer
from explorer.core import progress
from explorer.features.fit import work
prove, proving, memory = work.draft_for_fitted_model, [], []
def timed(*arguments):
    start = time.perf_counter()
    draft = prove(*arguments)
    proving.append(time.perf_counter() - start)
    return draft
work.draft_for_fitted_model = timed
watch = lambda step: step.label == "Writing the weights" and memory.append(psutil.Process().memory_info().rss)
with progress.watched_by(watch):
    explorer.fit(*sys.argv[1:])
print(proving[0], max(memory))
"""
PEER = """
import sys, transformers
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1])
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[2])
model.resize_token_embeddings(len(tokenizer))
model.save_pretrained(sys.argv[3])
tokenizer.save_pretrained(sys.argv[3])
"""


def measure_bits(model, inputs, outputs, rows: list[list[int]], size: int) -> float:
    """Returns the bits per byte of these rows of ids, with these tables in the place of the model's."""
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor([0, *row]) for row in rows], batch_first=True)
    states = model.base_model(inputs_embeds=inputs[ids]).last_hidden_state
    predicting = torch.cat([states[at, : len(row)] for at, row in enumerate(rows)])
    nats = torch.nn.functional.cross_entropy(
        predicting @ outputs.T, torch.tensor([each for row in rows for each in row]), reduction="sum"
    )
    return float(nats) / math.log(2) / size


def start_rows(table, rows: list[list[int]], way: str, side: str):
    started = []
    for ids in rows:
        weights = torch.tensor(WAYS[way](ids, side))
        row = weights @ table[ids] / weights.sum()
        started.append(row * table[ids].norm(dim=1).mean() / row.norm() if "norms" in way else row)
    return torch.stack(started)


def compare_ways(name: str, lines: list[str]) -> Row:
    corpus, held_out = lines[:-HELD_OUT], lines[-HELD_OUT:]
    model, old = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    new = explorer.extend(name, corpus, new_tokens=2000, held_out=held_out)
    rows, ids = explorer.embedding_map(name, new).rows[len(old) :], [new.encode(text).ids for text in held_out]
    tables = [each.weight[: len(old)] for each in (model.get_input_embeddings(), model.get_output_embeddings())]
    sides, size = ("both", "both") if name == TIED else ("input", "output"), len("".join(held_out).encode())
    bits = {}
    for way in WAYS:
        longer = [
            torch.cat([table, start_rows(table, rows, way, side)]) for table, side in zip(tables, sides, strict=True)
        ]
        bits[way] = measure_bits(model, *longer, ids, size)
    bits["the original"] = measure_bits(model, *tables, old(held_out)["input_ids"], size)
    measured = "; ".join(f"{way} {value:.3f}" for way, value in bits.items())
    return f"Bits per byte of {name}, extended by 2,000 tokens", measured


def run_script(script: str, *arguments: Path) -> tuple[float, str]:
    with TemporaryDirectory() as out:
        start = time.perf_counter()
        command = [sys.executable, "-c", script, *arguments, Path(out, "model")]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return time.perf_counter() - start, printed


def time_fitting(lines: list[str]) -> list[Row]:
    """The checkpoint has SmolLM2's vocabulary, and 2.3 GB of weights whose values do not matter."""
    config = transformers.AutoConfig.from_pretrained(
        TIED, hidden_size=2048, intermediate_size=8192, num_hidden_layers=17
    )
    config.update({"num_attention_heads": 32, "num_key_value_heads": 8})
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    with TemporaryDirectory() as scratch:
        source, extended = Path(scratch, "source"), Path(scratch, "extended")
        model.to_empty(device="cpu").tie_weights()
        for parameter in model.parameters():
            parameter.copy_(torch.randn(parameter.shape) / 50 if parameter is model.lm_head.weight else 0.01)
        model.save_pretrained(source)
        table = model.lm_head.weight.nbytes
        del model
        AutoTokenizer.from_pretrained(TIED).save_pretrained(source)
        explorer.export(explorer.extend(source, lines, new_tokens=2000, held_out=lines[:1]), extended, engines=[])
        size = (source / "model.safetensors").stat().st_size
        ours, peer = math.inf, math.inf
        for _ in range(2):
            seconds, printed = run_script(OURS, source, extended)
            proving, memory = map(float, printed.split())
            ours, peer = min(ours, seconds - proving), min(peer, run_script(PEER, source, extended)[0])
    speed = f"{peer / ours:.1f} times as fast ({ours:.1f} s against {peer:.1f} s, and {proving:.1f} s for the proof)"
    return [
        (f"`fit`, {size / 1e9:.1f} GB", speed),
        ("Writing its weights", f"{memory / MB:.0f} MB, where the largest table has {table / MB:.0f} MB"),
    ]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    texts = Path(sys.argv[1]).read_text("utf-8").splitlines()
    with torch.no_grad():
        print_table([*time_fitting(texts), *(compare_ways(name, texts) for name in (TIED, UNTIED))])
