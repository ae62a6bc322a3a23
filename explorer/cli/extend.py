"""Learn more tokens for a tokenizer, and keep its ids."""

import argparse
from pathlib import Path

from explorer.cli import learning, shared
from explorer.features.train import extend


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To write the model that goes with it: tokenizer-explorer fit MODEL PATH FOLDER"
    parser.add_argument("extend", metavar="tokenizer", help="a Hub name, a folder, a zip or a tokenizer file")
    add_own_arguments(parser)
    learning.add_destination(parser)
    learning.add_corpus(parser)
    learning.add_settings(parser)


def add_own_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--new-tokens", type=int, metavar="N", help="how many to learn in an extension (default: 1000)")
    parser.add_argument("--old-text", nargs="+", type=Path, metavar="PATH", help="text in the language that it knows")


def run(arguments: argparse.Namespace) -> int:
    corpus, options = (
        learning.corpus_from(arguments),
        learning.options_from(arguments, "new_tokens", *learning.SETTINGS),
    )
    old_text = shared.corpus_from(arguments.old_text, arguments)
    return learning.make_and_export(lambda: extend(arguments.extend, corpus, old_text=old_text, **options), arguments)
