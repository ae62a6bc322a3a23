"""Compare, spacing and hunt against the libraries called directly: python -m benchmarks.engines

The peer is a plain script in each engine's own Python. Both sides are warm, and the median counts.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any
from unittest import mock

import explorer
from benchmarks.table import Row, print_table
from explorer.core import progress
from explorer.core.aspects import COMPARED, DECODED, Aspect
from explorer.core.files import SAMPLE_CORPUS
from explorer.core.inputs import Input
from explorer.engines.table import DEFAULT_PAIR, find_engine
from explorer.probing.differences import Comparer
from explorer.session.demos import NEW_TOKEN, OPENING_TEXT
from explorer.tokenizer.value import Tokenizer, files_of

ROBERTA = "FacebookAI/roberta-base"
HUNTED = (ROBERTA, "google-bert/bert-base-cased", "google-t5/t5-small")
RUNS = 5
PEER = """
import itertools, json, statistics, sys, time
from transformers import AddedToken, AutoTokenizer

folder, use_fast, token, work, cases = json.load(sys.stdin)

def load(**flags):
    tokenizer = AutoTokenizer.from_pretrained(folder, use_fast=use_fast)
    tokenizer.add_tokens([AddedToken(token, **flags) if flags else token])
    return tokenizer

def compare(text):
    ids = tokenizer(text)["input_ids"]
    tokenizer.convert_ids_to_tokens(ids), tokenizer.decode(ids)

def reload(text):
    for values in itertools.product((False, True), repeat=4):
        load(**dict(zip(("lstrip", "rstrip", "single_word", "normalized"), values)))(text)

def hunt(calls):
    for arguments, options, decodes in calls:
        answer = tokenizer(*arguments, return_attention_mask=False, **options)
        if decodes:
            tokenizer.batch_decode(answer["input_ids"])

tokenizer, seconds = load(), []
for case in cases:
    start = time.perf_counter()
    globals()[work](case)
    seconds.append(time.perf_counter() - start)
print(statistics.median(seconds))
"""


def directly(tokenizer: Tokenizer, work: str, cases: list[Any]) -> list[float]:
    """The seconds that the slow and the fast library each take for a case."""
    seconds = []
    for engine in map(find_engine, DEFAULT_PAIR):
        python = engine.environment.install() if engine.environment else sys.executable
        request = json.dumps([str(files_of(tokenizer).folder()), engine.flavour == "fast", NEW_TOKEN, work, cases])
        done = subprocess.run([python, "-c", PEER], input=request, capture_output=True, text=True, check=True)
        seconds.append(float(done.stdout))
    return seconds


def timed(work: Callable[[Any], object], cases: Iterable[Any]) -> float:
    seconds = []
    for case in cases:
        start = time.perf_counter()
        work(case)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def compare() -> Iterator[Row]:
    tokenizer = explorer.load(ROBERTA).with_token(NEW_TOKEN)
    prose = SAMPLE_CORPUS.read_text("utf-8")
    texts = [f"{OPENING_TEXT} {prose[at:]}"[:200] for at in range(0, 15_000, 50)]
    ours = timed(lambda text: explorer.compare(tokenizer, text), texts) * 1000
    theirs = sum(directly(tokenizer, "compare", texts)) * 1000
    measured = f"{ours - theirs:+.1f} ms ({ours:.1f} ms against {theirs:.1f} ms)"
    yield "Slow and fast on 200 characters, against the two libraries", measured


def spacing() -> Iterator[Row]:
    tokenizer = explorer.load(ROBERTA)
    tokens = [f"<NEW_{run}>" for run in range(RUNS)]  # so that no run finds the one before in a cache
    ours = timed(lambda token: explorer.spacing(tokenizer, token, f"I added a {token} here."), tokens)
    theirs = max(directly(tokenizer, "reload", [OPENING_TEXT] * 3))
    measured = f"{ours / theirs:.2f} times ({ours:.2f} s against {theirs:.2f} s)"
    yield "RoBERTa's spacing grid, against 16 reloads in the slower library", measured


def library_calls(inputs: list[Input], aspects: Sequence[Aspect] = COMPARED) -> Iterator[list[Any]]:
    """A batch for each run of inputs with the same options. The hunted tokenizers have no chat template."""

    def options_of(given: Input) -> dict[str, Any]:
        return {
            "add_special_tokens": given.add_special_tokens,
            "is_split_into_words": given.words is not None,
            "truncation": given.max_length is not None,
            "max_length": given.max_length,
        }

    for (options, is_pair), run in itertools.groupby(inputs, lambda each: (options_of(each), each.pair is not None)):
        batch = list(run)
        arguments = [[given.argument for given in batch], [given.pair for given in batch] if is_pair else None]
        yield [arguments, options, DECODED in aspects]


def hunt() -> Iterator[Row]:
    for name in HUNTED:
        tokenizer = explorer.load(name).with_token(NEW_TOKEN)
        with mock.patch.object(Comparer, "answers", autospec=True, side_effect=Comparer.answers) as asked:
            probes = explorer.hunt(tokenizer).probes
        calls = [each for call in asked.call_args_list for each in library_calls(*call.args[1:])]
        tried = sum(len(call.args[1]) for call in asked.call_args_list)
        ours = timed(explorer.hunt, [tokenizer] * RUNS)
        theirs = max(directly(tokenizer, "hunt", [calls] * RUNS))
        work = f"A hunt on {name}: {probes:,} probes, {tried:,} inputs"
        measured = f"{ours / theirs:.1f} times ({ours:.2f} s against {theirs:.2f} s)"
        yield work, measured


def long_text() -> Iterator[Row]:
    """The engines differ once in every 20,000 characters. The peer is the comparison without its causes."""
    tokenizer = explorer.load(ROBERTA).with_token(NEW_TOKEN)
    prose = SAMPLE_CORPUS.read_text("utf-8")
    stretch = f"{(prose * (20_000 // len(prose) + 1))[:20_000]} I added a {NEW_TOKEN} here. "
    engines = ["4.33-slow", "fast"]
    assert explorer.compare(tokenizer, stretch[-40:], engines).causes
    comparing, explaining = [], []
    for run in range(3):
        start = time.perf_counter()
        result = explorer.compare(tokenizer, (stretch * 51)[run : run + 1_000_000], engines)
        compared = time.perf_counter()
        assert result.causes and all(cause.kind != "unexplained" for cause in result.causes), result.causes
        comparing.append(compared - start)
        explaining.append(time.perf_counter() - compared)
    ours, theirs = statistics.median(explaining), statistics.median(comparing)
    measured = f"{ours / theirs:.1f} times ({ours:.2f} s against {theirs:.2f} s)"
    yield "Explaining a million characters, 4.33-slow and fast, against comparing them", measured


def added_tokens() -> Iterator[Row]:
    base = explorer.load(ROBERTA)
    runs = itertools.count()

    def first_comparison(size: int, special: bool, engines: list[str]) -> None:
        run = next(runs)  # new tokens each time, so that no worker has this tokenizer loaded
        tokens = [f"<run{run}_{number}>" for number in range(size)]
        result = explorer.compare(base.with_tokens(tokens, special), f"I added a {tokens[-1]} here.", engines)
        assert result.agree, result

    # The slow class of 4.57 itself takes quadratic time to add special tokens, so those go to its fast class.
    for kind, engines in (("ordinary", ["slow", "fast"]), ("special", ["4.57-fast", "fast"])):
        work = partial(first_comparison, special=kind == "special", engines=engines)
        one, many = timed(work, [1] * RUNS), timed(work, [10_000] * RUNS)
        title = f"The first comparison with 10,000 {kind} added tokens, {' and '.join(engines)}"
        measured = f"{many / one:.1f} times ({many:.2f} s against {one:.2f} s)"
        yield f"{title}, against one token", measured


if __name__ == "__main__":
    with progress.watched_by(lambda _: None):
        print_table(row for case in (compare, spacing, hunt, long_text, added_tokens) for row in case())
