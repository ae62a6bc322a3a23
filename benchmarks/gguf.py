"""Opening a large GGUF, against the folder of the same vocabulary: python -m benchmarks.gguf"""

import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import explorer
from benchmarks.table import print_table
from explorer.core.wording import GB
from explorer.formats.gguf_file import predict_header
from explorer.tokenizer.value import files_of

SIZE, FILE_SIZE, RUNS = 150_000, 5 * GB, 3
OPEN = "import explorer, sys; explorer.load(sys.argv[1]).encode('Hello')"


def time_opening(path: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", OPEN, path], check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(SIZE // 2)]
    files = files_of(explorer.train(words, style="llama3", vocab_size=SIZE))
    header = predict_header(files.json("tokenizer.json"), files.folder(), {})
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "model.gguf")
        with path.open("wb") as file:
            file.write(header.with_values({"tokenizer.ggml.pre": "llama-bpe"}).to_bytes())
            file.truncate(FILE_SIZE)
        runs = [(time_opening(path), time_opening(files.folder())) for _ in range(RUNS)]
    ours, folder = map(min, zip(*runs, strict=True))
    measured = f"{ours / folder:.2f} times its folder ({ours:.1f} s against {folder:.1f} s)"
    work = f"A GGUF of {len(header.get('tokens')):,} tokens and {FILE_SIZE // GB} GB"
    print_table([(work, measured)])
