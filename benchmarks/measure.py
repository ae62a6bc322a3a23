"""`measure` against `encode_batch` alone: python -m benchmarks.measure FOLDER [TOKENIZER ...]

FOLDER holds corpus.txt, as training_corpus.py writes it; it is repeated if it is too short. The peer is
handed all lines in memory and only encodes them, while `measure` also reads the file and decodes. Both
have loaded the tokenizer before the clock starts, and take turns; the best of three runs counts. Memory
is the peak of the resident sizes of a new process and its worker, added up.
"""

import sys
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import tokenizers

import explorer
from benchmarks.memory import peak_memory
from benchmarks.table import Row, print_table
from explorer.core import progress
from explorer.core.wording import MB
from explorer.engines.protocol import GetPipeline
from explorer.tokenizer.value import client

TOKENIZERS = ("openai-community/gpt2", "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base")
SIZE = 10 * MB
RUNS = 3


def write_corpus(source: Path, target: Path, size: int) -> Path:
    with source.open("rb") as lines, target.open("wb") as output:
        for line in cycle(lines):
            output.write(line)
            if output.tell() >= size:
                break
    return target


def seconds(name: str, corpus: Path) -> tuple[float, float]:
    """Of `measure`, and of the peer."""
    tokenizer = explorer.load(name)
    peer = tokenizers.Tokenizer.from_str(client(tokenizer).ask(GetPipeline()))
    lines = list(filter(None, corpus.read_text("utf-8").split("\n")))
    explorer.measure(tokenizer, lines[:100]).to_frame()
    ours, theirs = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        tokens = explorer.measure(tokenizer, corpus).to_frame()["tokens"].sum()
        middle = time.perf_counter()
        encodings = peer.encode_batch(lines, add_special_tokens=False)
        ours.append(middle - start)
        theirs.append(time.perf_counter() - middle)
        assert tokens == sum(map(len, encodings)), "the two did not count the same tokens"
        del encodings
    return min(ours), min(theirs)


def measuring(folder: str, *names: str) -> Iterator[Row]:
    with TemporaryDirectory() as scratch, progress.watched_by(lambda _: None):
        source = Path(folder, "corpus.txt")
        small = write_corpus(source, Path(scratch, "small.txt"), SIZE)
        large = write_corpus(source, Path(scratch, "large.txt"), 10 * SIZE)
        for name in names or TOKENIZERS:
            ours, theirs = seconds(name, small)
            little, much = (peak_memory("measure", name, corpus) for corpus in (small, large))
            speed = f"{ours / theirs:.2f} times ({ours:.1f} s against {theirs:.1f} s)"
            yield name, f"{speed}; {little:.0f} MB, and {much:.0f} MB on ten times the text"


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    print_table(measuring(*sys.argv[1:]))
