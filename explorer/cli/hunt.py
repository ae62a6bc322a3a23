"""Look for inputs on which engines differ."""

import argparse
from pathlib import Path

from explorer.cli import output, shared
from explorer.features.compare.hunt import hunt


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    shared.add_engines(parser)
    parser.add_argument("--corpus", nargs="+", type=Path, metavar="PATH", help="try your own documents too")
    shared.add_reading(parser)
    parser.add_argument("--seed", type=int, default=0)
    shared.add_strict(parser)
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    corpus = shared.corpus_from(arguments.corpus, arguments)
    result = hunt(shared.tokenizer_from(arguments), arguments.engines, corpus, arguments.seed)
    output.show(arguments, result)
    if result.harms_model or (arguments.strict and result.differences):
        return 1
    return 0 if result.ok else 2
