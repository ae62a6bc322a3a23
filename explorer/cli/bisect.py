"""Find the release of transformers at which an input's encoding changed."""

import argparse

from explorer.cli import inputs, output, shared
from explorer.core.aspects import ASPECTS
from explorer.engines.table import find_engine
from explorer.features.compare.bisect import bisect_input


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    inputs.add_input(parser)
    parser.add_argument("--good", default="4.44.2-fast", metavar="ENGINE", help="as you expect (default: %(default)s)")
    parser.add_argument("--bad", default="fast", metavar="ENGINE", help="one that differs (default: %(default)s)")
    parser.add_argument("--aspect", default="ids", choices=ASPECTS, help="what to compare (default: %(default)s)")
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    given, good, bad = inputs.input_from(arguments), find_engine(arguments.good), find_engine(arguments.bad)
    output.show(arguments, bisect_input(shared.tokenizer_from(arguments), given, good, bad, ASPECTS[arguments.aspect]))
    return 0
