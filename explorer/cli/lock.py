"""Write down the ids that a tokenizer gives today, for the verb verify."""

import argparse
from pathlib import Path
from typing import Any

from explorer.cli import output, shared
from explorer.features.lock import lock


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    parser.add_argument("path", nargs="?", default="tokenizer.lock", help="the lock file (default: tokenizer.lock)")
    parser.add_argument("--corpus", nargs="+", type=Path, metavar="PATH", help="your documents, kept only as hashes")
    parser.add_argument("--chats", nargs="+", type=Path, metavar="PATH", help="your conversations, likewise")
    parser.add_argument("--engine", default="fast", help="such as python:.venv, for your own environment")
    shared.add_reading(parser)
    output.add_output(parser)


def collect(arguments: argparse.Namespace) -> list[Any]:
    """Returns the arguments of `lock` and `verify`."""
    data = (shared.corpus_from(paths, arguments) for paths in (arguments.corpus, arguments.chats))
    return [shared.tokenizer_from(arguments), arguments.path, *data, arguments.engine]


def run(arguments: argparse.Namespace) -> int:
    step = "commit that file, and run the verb verify with the same arguments in CI"
    output.show(arguments, lock(*collect(arguments)), next_step=step)
    return 0
