"""Write a model anew, with a row for each id of a tokenizer that was made from its own."""

import argparse

from explorer.cli import output, shared
from explorer.features.fit import fit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a Hub name or a folder, with safetensors")
    shared.add_tokenizer(parser)
    parser.add_argument("folder", help="where to write the model")
    parser.add_argument("--corpus", nargs="+", action="extend", metavar="[NAME=]PATH", help="measure on each of these")
    parser.add_argument("--engine", help="one with PyTorch, such as python:.venv, to run both models in")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is there")
    shared.add_reading(parser)
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    tokenizer, corpora = shared.tokenizer_from(arguments), shared.corpora_from(arguments.corpus, arguments)
    fitted = fit(arguments.model, tokenizer, arguments.folder, corpora, arguments.engine, arguments.overwrite)
    output.show(arguments, fitted)
    return 0 if fitted.ok else 1
