"""The arguments and output of the verbs that make a vocabulary from a corpus."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from explorer.cli import output, shared
from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.features.export import Destination, export
from explorer.sources.corpora import hub
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer

SETTINGS = ("min_frequency", "max_token_length", "max_memory", "weights", "join_marks")


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="*", type=Path, help="files or folders: text, tables, JSON, Parquet, Arrow")
    corpus = parser.add_argument_group("the corpus")
    corpus.add_argument("--dataset", metavar="NAME", help="a Hub data set, streamed, in place of files")
    corpus.add_argument("--subset", help="the data set's subset")
    corpus.add_argument("--split", default="train", help="the data set's split (default: train)")
    corpus.add_argument(
        "--held-out", nargs="+", action="extend", metavar="[NAME=]PATH", help="measure on each of these"
    )
    shared.add_reading(parser)


def add_settings(parser: argparse.ArgumentParser) -> None:
    def weights(typed: str) -> list[float]:
        return [float(weight) for weight in typed.split(",")]

    settings = parser.add_argument_group("the learning")
    settings.add_argument("--weights", type=weights, metavar="A,B", help="each path's share, whatever its size")
    settings.add_argument("--min-frequency", type=int, metavar="N")
    settings.add_argument("--max-token-length", type=int, metavar="N")
    settings.add_argument("--max-memory", metavar="SIZE", help="such as 2GB (default: half of the machine's)")
    settings.add_argument("--join-marks", action="store_const", const=True, help="count combining marks as letters")


def add_destination(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="the folder or .zip to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a tokenizer that is there")
    output.add_output(parser)


def corpus_from(arguments: argparse.Namespace) -> CorpusSource:
    if bool(arguments.corpus) == bool(arguments.dataset):
        raise ExplorerError("Give files to train on, or --dataset NAME, and not both.")
    source = arguments.corpus or hub.rows(arguments.dataset, subset=arguments.subset, split=arguments.split)
    return shared.as_read(source, arguments)


def options_from(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Returns the held-out corpora, and those of these arguments that were given."""
    return {"held_out": shared.corpora_from(arguments.held_out, arguments), **collect_given(arguments, names)}


def collect_given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def make_and_export(make: Callable[[], Tokenizer], arguments: argparse.Namespace) -> int:
    if not arguments.output:
        raise ExplorerError("Say where to write the tokenizer, as in -o my-tokenizer.")
    Destination(user_path(arguments.output), arguments.overwrite).refuse_if_taken()  # before the long part
    tokenizer = make()
    written = export(tokenizer, arguments.output, overwrite=arguments.overwrite)
    data = {
        "vocab_size": tokenizer.vocab_size,
        "notes": list(tokenizer.notes),
        "report": tokenizer.report and tokenizer.report.to_dict(),
        "export": written.to_dict(),
    }
    if model := getattr(arguments, "extend", None) or getattr(arguments, "prune", None):
        step = f"write its model, with {output.command('fit', model, arguments.output, 'my-model')}"
    else:
        step = f"compare slow and fast, with {output.command('compare', arguments.output, 'Hello, world!')}"
    output.show(arguments, tokenizer, written, next_step=step, data=data)
    return 0 if written.ok else 1
