"""`check` on a data set against `apply_chat_template`: python -m benchmarks.chats [TOKENIZER ...]"""

import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import AutoTokenizer

import explorer
from benchmarks.memory import peak_memory
from benchmarks.table import Row, print_table
from explorer.core import progress
from explorer.core.files import SAMPLE_CORPUS

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
COUNT = 10_000
RUNS = 3


def write_chats(path: Path, count: int) -> Path:
    """One to three exchanges, each message a random run of 5 to 120 words of the sample corpus."""
    words, chance = SAMPLE_CORPUS.read_text("utf-8").split(), random.Random(0)
    with path.open("w", encoding="utf-8") as output:
        for _ in range(count):
            messages = []
            for role in ["user", "assistant"] * chance.randint(1, 3):
                start = chance.randrange(len(words) - 120)
                messages.append({"role": role, "content": " ".join(words[start : start + chance.randint(5, 120)])})
            print(json.dumps({"messages": messages}), file=output)
    return path


def speed(name: str, path: Path) -> Row:
    tokenizer, peer = explorer.load(name), AutoTokenizer.from_pretrained(name)
    chats = [json.loads(line)["messages"] for line in path.read_text("utf-8").splitlines()]
    explorer.check(tokenizer, chats[:10])

    def in_a_loop() -> None:
        for messages in chats:
            peer.apply_chat_template(messages)

    works = [lambda: explorer.check(tokenizer, path, 512), in_a_loop, lambda: peer.apply_chat_template(chats)]
    best = [float("inf")] * len(works)
    for _ in range(RUNS):
        for number, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[number] = min(best[number], time.perf_counter() - start)
    ours, loop, batch = best
    measured = f"{ours / batch:.1f} times ({ours:.1f} s against {batch:.1f} s), and {ours / loop:.1f} times a loop"
    return f"{COUNT:,} conversations, {name}", "5 times one batch", measured, ours <= 5 * batch


def main(*names: str) -> None:
    rows = []
    with TemporaryDirectory() as scratch, progress.watched_by(lambda _: None):
        small, large = (write_chats(Path(scratch, f"{count}.jsonl"), count) for count in (COUNT, 10 * COUNT))
        for name in names or [SMOLLM]:
            rows.append(speed(name, small))
            little, much = peak_memory("check", name, small), peak_memory("check", name, large)
            measured = f"{much / little:.2f} times ({much:.0f} MB against {little:.0f} MB)"
            rows.append(("Ten times as many", "flat memory", measured, much <= 1.1 * little))
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
