"""`check` against `apply_chat_template`, and against iterating over rows: python -m benchmarks.chats [TOKENIZER ...]"""

import json
import random
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import Dataset, concatenate_datasets, load_from_disk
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
    measured = f"{ours / batch:.1f} times one batch ({ours:.1f} s against {batch:.1f} s)"
    measured += f", and {ours / loop:.1f} times a loop"
    return f"{COUNT:,} conversations, {name}", measured


def prepare_rows(name: str, chats: Path, folder: Path, copies: int) -> Path:
    """Saves the conversations as a trainer prepares them, with the second half of each learned."""
    rows = AutoTokenizer.from_pretrained(name).apply_chat_template(
        [json.loads(line)["messages"] for line in chats.read_text("utf-8").splitlines()]
    )["input_ids"]
    labels = [[-100] * (len(ids) // 2) + ids[len(ids) // 2 :] for ids in rows]
    concatenate_datasets([Dataset.from_dict({"input_ids": rows, "labels": labels})] * copies).save_to_disk(folder)
    return folder


def speed_of_rows(name: str, folder: Path) -> Row:
    tokenizer, data = explorer.load(name), load_from_disk(folder)
    start = time.perf_counter()
    explorer.check(tokenizer, batches=data, max_length=512)
    ours, start = time.perf_counter() - start, time.perf_counter()
    for _ in data:
        pass
    peer = time.perf_counter() - start
    measured = f"{ours / peer:.2f} times iterating ({ours:.1f} s against {peer:.1f} s)"
    return f"{len(data):,} prepared rows", measured


def compare_memory(subject: str, name: str, small: Path, large: Path) -> Row:
    little, much = peak_memory("check", name, small), peak_memory("check", name, large)
    measured = f"{much / little:.2f} times the memory ({much:.0f} MB against {little:.0f} MB)"
    return f"Ten times as many {subject}", measured


def main(*names: str) -> None:
    rows = []
    with TemporaryDirectory() as scratch, progress.watched_by(lambda _: None):
        small, large = (write_chats(Path(scratch, f"{count}.jsonl"), count) for count in (COUNT, 10 * COUNT))
        for name in names or [SMOLLM]:
            rows.append(speed(name, small))
            few, many = (prepare_rows(name, small, Path(scratch, f"rows-{each}"), each) for each in (1, 10))
            rows.append(speed_of_rows(name, many))
            rows += [compare_memory("conversations", name, small, large), compare_memory("rows", name, few, many)]
    print_table(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
