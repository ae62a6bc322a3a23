"""Remove the tokens that a corpus does not need, or needs least."""

import argparse

from explorer.cli import learning
from explorer.features.prune import prune


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To write the model that goes with it: tokenizer-explorer fit MODEL PATH FOLDER"
    parser.add_argument("prune", metavar="tokenizer", help="a Hub name, a folder, a zip or a tokenizer file")
    parser.add_argument("--vocab-size", type=int, metavar="N", help="default: all that the corpus uses")
    learning.add_destination(parser)
    learning.add_corpus(parser)


def run(arguments: argparse.Namespace) -> int:
    corpus, options = learning.corpus_from(arguments), learning.options_from(arguments, "vocab_size")
    return learning.make_and_export(lambda: prune(arguments.prune, corpus, **options), arguments)
