"""Look for faults in a tokenizer. Fails if one is an error."""

import argparse

from explorer.cli import shared
from explorer.features.health.work import check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To make the repairs: tokenizer-explorer export TOKENIZER FOLDER --repair"
    shared.add_tokenizer(parser)
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    health = check(shared.tokenizer_from(arguments))
    shared.show(health, arguments)
    return 0 if health.ok else 1
