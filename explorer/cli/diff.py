"""Say what changed between two tokenizers. Fails if anything did."""

import argparse
from pathlib import Path

from explorer.cli import output, shared
from explorer.features.diff import diff


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", help="a Hub name or a path")
    parser.add_argument("new", help="likewise")
    parser.add_argument("--corpus", nargs="+", type=Path, metavar="PATH", help="count your documents that change")
    shared.add_reading(parser)
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    result = diff(arguments.old, arguments.new, shared.corpus_from(arguments.corpus, arguments))
    output.show(arguments, result)
    return 0 if result.same else 1
