"""Training against its peers: python -m benchmarks.training FOLDER [CASE ...]

FOLDER holds corpus.txt and heldout.txt, as training_corpus.py writes them. Every run is a new process,
timed from start to exit. Its memory is the peak of the resident sizes of it and its children, added up.
"""

import json
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import tokenizers

from benchmarks.table import Row, print_table
from explorer.core.wording import MB

PRELUDE = """
import json, sys
corpus, style, output, options = *sys.argv[1:4], json.loads(sys.argv[4])
size = options.pop("size", 32000)
if options.get("document") == "file":
    from pathlib import Path
    documents = (file.read_text("utf-8") for file in sorted(Path(corpus).iterdir()))
else:
    documents = (line.rstrip("\\n") for line in open(corpus, encoding="utf-8"))
"""
UNTRAINED = """
import tokenizers
from explorer.formats.styles import STYLES
specials = list(STYLES[style].special_tokens)
pipeline = STYLES[style].definition({"vocab": {}, "merges": []}).pipeline | {"added_tokens": []}
tokenizer = tokenizers.Tokenizer.from_str(json.dumps(pipeline))
"""
TRAINERS = {
    "ours": """
import explorer
from explorer.tokenizer.value import files_of
tokenizer = explorer.train(corpus, style=style, vocab_size=size, **options)
open(output, "wb").write(files_of(tokenizer)["tokenizer.json"])
print(tokenizer.report.share_kept)
""",
    "tokenizers": UNTRAINED
    + """
alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
settings = dict(vocab_size=32000, special_tokens=specials, initial_alphabet=alphabet, show_progress=False)
tokenizer.train_from_iterator(documents, tokenizers.trainers.BpeTrainer(**settings))
tokenizer.save(output)
""",
    "tokenizers' WordPiece": UNTRAINED
    + """
trainer = tokenizers.trainers.WordPieceTrainer(vocab_size=size, special_tokens=specials, show_progress=False)
tokenizer.train([corpus], trainer)
tokenizer.save(output)
""",
    "SentencePiece": """
import sentencepiece
kind = "bpe" if style == "llama2" else "unigram"
settings = dict(model_type=kind, vocab_size=size, minloglevel=2)
sentencepiece.SentencePieceTrainer.train(input=corpus, model_prefix=output, **settings)
""",
    "gigabpe": """
import gigabpe
gigabpe.train_tokenizer([corpus], size, output=output, pretokenizer="bytelevel", special_tokens=["<|endoftext|>"])
""",
    "rustbpe": """
import rustbpe
from explorer.formats.styles import GPT2_PATTERN
rustbpe.Tokenizer().train_from_iterator(documents, 32000, pattern=GPT2_PATTERN)
""",
    "train_new_from_iterator": UNTRAINED
    + """
import time, transformers
wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer)
started = time.monotonic()
wrapped.train_new_from_iterator(documents, 32000, show_progress=False)
print(time.monotonic() - started)
""",
}


@dataclass(frozen=True)
class TimedRun:
    seconds: float
    memory: int
    output: Path
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.memory / MB:.0f} MB"

    @property
    def model(self) -> tuple:
        model = json.loads(tokenizers.Tokenizer.from_file(str(self.output)).to_str())["model"]
        return model["vocab"], model["merges"]

    def bytes_per_token(self, held_out: Path) -> float:
        texts = held_out.read_text("utf-8").split("\n")
        encodings = tokenizers.Tokenizer.from_file(str(self.output)).encode_batch_fast(texts)
        return sum(len(text.encode()) for text in texts) / sum(map(len, encodings))


def run(trainer: str, corpus: Path, style: str = "gpt2", **options: object) -> TimedRun:
    output = SCRATCH / f"{time.monotonic_ns()}.json"
    command = [sys.executable, "-c", PRELUDE + TRAINERS[trainer], corpus, style, output, json.dumps(options)]
    started, peak, polls = time.monotonic(), 0, 0
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        with suppress(psutil.Error):
            if polls % 20 == 0:  # listing the children is slow
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        polls += 1
        time.sleep(0.01)
    seconds = time.monotonic() - started
    printed, errors = process.communicate()
    if process.returncode:
        sys.exit(f"{trainer} failed on {corpus.name}:\n{errors}")
    return TimedRun(seconds, peak, output, printed)


def median_runs(
    trainers: tuple[str, ...], corpus: Path, style: str = "gpt2", rounds: int = 3, **options: object
) -> list[TimedRun]:
    """Each one's median run. They take turns, since a shared machine's speed drifts."""
    runs: dict[str, list[TimedRun]] = {trainer: [] for trainer in trainers}
    for _ in range(rounds):
        for trainer in trainers:
            runs[trainer].append(run(trainer, corpus, style, **options))
    return [sorted(runs[trainer], key=lambda each: each.seconds)[rounds // 2] for trainer in trainers]


def head(corpus: Path, size: int) -> Path:
    path = SCRATCH / f"first-{size}.txt"
    with corpus.open("rb") as whole:
        path.write_bytes(b"".join(whole.readlines(size)))
    return path


def compare_runs(ours: TimedRun, theirs: TimedRun) -> str:
    return f"{theirs.seconds / ours.seconds:.2f} times as fast ({ours} against {theirs})"


def against_tokenizers(work: str, ours: TimedRun, theirs: TimedRun) -> Row:
    merges = "equal" if ours.model == theirs.model else "different"
    return f"{work}, against `tokenizers`", f"{compare_runs(ours, theirs)}, with {merges} merges and ids"


def gpt2(corpus: Path) -> Iterator[Row]:
    ours, theirs, rust = median_runs(("ours", "tokenizers", "rustbpe"), corpus)
    work = f"`gpt2`, {corpus.stat().st_size / MB:.0f} MB"
    yield against_tokenizers(work, ours, theirs)
    yield f"{work}, against rustbpe", compare_runs(ours, rust)


def fastest(corpus: Path) -> Iterator[Row]:
    """Against the fastest peer in each style. These run at their defaults, so they do not do quite the same work."""
    start = head(corpus, 10 * MB)
    for style, text, size, peer, rounds in (
        ("gpt2", corpus, 32000, "gigabpe", 7),
        ("bert", start, 16000, "tokenizers' WordPiece", 5),
        ("llama2", start, 16000, "SentencePiece", 5),
        ("t5", start, 16000, "SentencePiece", 3),
    ):
        ours, theirs = median_runs(("ours", peer), text, style, rounds, size=size)
        yield f"`{style}`, {text.stat().st_size / MB:.0f} MB, against {peer}", compare_runs(ours, theirs)


def llama3(corpus: Path) -> Iterator[Row]:
    ours, theirs = median_runs(("ours", "tokenizers"), corpus, "llama3")
    yield against_tokenizers(f"`llama3`, {corpus.stat().st_size / MB:.0f} MB", ours, theirs)


def o200k(corpus: Path) -> Iterator[Row]:
    ours, theirs = median_runs(("ours", "tokenizers"), corpus, "o200k")
    yield against_tokenizers(f"`o200k`, {corpus.stat().st_size / MB:.0f} MB", ours, theirs)


def source(corpus: Path) -> Iterator[Row]:
    folder, size = SCRATCH / "source", 0
    folder.mkdir()
    for number, file in enumerate(sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))):
        size += (folder / f"{number:06}.py").write_text(file.read_text("utf-8", errors="ignore"), "utf-8")
        if size >= 30 * MB:
            break
    ours, theirs = median_runs(("ours", "tokenizers"), folder, "llama3", document="file")
    yield against_tokenizers(f"`llama3`, {size / MB:.0f} MB of Python", ours, theirs)


def small(corpus: Path) -> Iterator[Row]:
    ours, theirs = median_runs(("ours", "train_new_from_iterator"), head(corpus, MB))
    measured = f"{compare_runs(ours, theirs)}; the peer's call alone takes {float(theirs.printed):.1f} s"
    yield "`gpt2`, 1 MB, against `train_new_from_iterator`", measured


def within_a_gigabyte(work: str, corpus: Path) -> Row:
    ours = run("ours", corpus, max_memory="1GB")
    corpus.unlink()
    return f"{work}, in a budget of 1 GB", f"{ours}, {float(ours.printed):.0%} kept"


def many_words(corpus: Path) -> Iterator[Row]:
    path, random = SCRATCH / "words.txt", np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, 24_000_000, 1_000_000):
            words = random.integers(ord("a"), ord("z") + 1, (1_000_000, 13), np.uint8)
            for place in range(6):  # each word ends in its own number, so no two are equal
                words[:, 6 + place] = np.arange(first, first + 1_000_000) // 26**place % 26 + ord("a")
            words[:, -1] = ord(" ")
            words[9::10, -1] = ord("\n")
            file.write(words.tobytes())
    yield within_a_gigabyte("24 million distinct words", path)


def long_line(corpus: Path) -> Iterator[Row]:
    path = SCRATCH / "line.txt"
    prose = corpus.read_bytes().replace(b"\n", b" ")
    path.write_text((prose * (150 * MB // len(prose) + 1))[: 150 * MB].decode(errors="ignore"), "utf-8")
    yield within_a_gigabyte("One line of 150 MB", path)
    path = SCRATCH / "dna.txt"
    np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(0).integers(4, size=150 * MB, dtype=np.uint8)].tofile(path)
    yield within_a_gigabyte("One line of 150 MB, with no space", path)


def one_letter(corpus: Path) -> Iterator[Row]:
    """Here a single merge touches every position."""
    path = SCRATCH / "letter.txt"
    path.write_bytes(b"".join(b"a" * length + b"\n" for length in range(1, 12_000)))
    yield within_a_gigabyte("72 MB of one letter", path)


def sampled(corpus: Path) -> Iterator[Row]:
    budget = 232 * MB
    exact, ours = run("ours", corpus), run("ours", corpus, max_memory=str(budget))
    held_out = corpus.with_name("heldout.txt")
    loss = 1 - ours.bytes_per_token(held_out) / exact.bytes_per_token(held_out)
    work = f"A budget of {budget // MB} MB, which keeps {float(ours.printed):.0%} of the words"
    yield work, f"{loss:.2%} fewer held-out bytes per token ({ours})"


def scaling(corpus: Path) -> Iterator[Row]:
    ratio = run("ours", corpus).seconds / run("ours", head(corpus, corpus.stat().st_size // 10)).seconds
    yield "Ten times the text", f"{ratio:.1f} times the time"


CASES = {
    case.__name__: case
    for case in (fastest, gpt2, llama3, o200k, source, small, many_words, long_line, one_letter, sampled, scaling)
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= CASES.keys():
        sys.exit(f"{__doc__}\nCases: {', '.join(CASES)}")
    with TemporaryDirectory() as scratch:
        SCRATCH = Path(scratch)
        print_table(row for name in sys.argv[2:] or CASES for row in CASES[name](Path(sys.argv[1], "corpus.txt")))
