"""Look for faults in a tokenizer. Fails if one is an error."""

import argparse

import explorer
from explorer.cli import shared


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To make the repairs: tokenizer-explorer export TOKENIZER FOLDER --repair"
    shared.add_tokenizer(parser)
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    health = explorer.check(shared.tokenizer_from(arguments))
    shared.show(health, arguments)
    return 0 if health.ok else 1
