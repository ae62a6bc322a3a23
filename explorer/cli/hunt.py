"""Look for texts on which engines give different ids."""

import argparse
from pathlib import Path

import explorer
from explorer.cli import shared
from explorer.core.errors import NotApplicable


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    shared.add_engines(parser)
    parser.add_argument("--corpus", nargs="+", type=Path, metavar="PATH", help="try your own documents too")
    shared.add_reading(parser)
    parser.add_argument("--seed", type=int, default=0)
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    result = explorer.hunt(
        shared.tokenizer_from(arguments),
        arguments.engines,
        arguments.corpus,
        arguments.seed,
        column=arguments.column,
        encoding=arguments.encoding,
    )
    shared.show(result, arguments)
    broken = any(not isinstance(error, NotApplicable) for error in result.failures.values())
    return 1 if result.examples else 2 if broken else 0
