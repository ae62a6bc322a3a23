"""Train a tokenizer on a corpus, extend or prune one, or compare vocabulary sizes."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from explorer.cli import shared
from explorer.core.errors import ExplorerError
from explorer.core.files import user_path
from explorer.core.wording import listed
from explorer.features.export import Destination, export
from explorer.features.prune import prune
from explorer.features.train import NORMALIZERS, extend, preview_split, train
from explorer.features.train.sweep import sweep
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.sources.corpora import hub

# These arguments are passed on under their own names, where they were given.
_SPLITTING = ("style", "like", "digits", "lowercase", "normalizer", "split_regex")
_LEARNING = ("min_frequency", "max_token_length", "max_memory", "weights")
_PASSED_ON = (*_SPLITTING, *_LEARNING, "vocab_size", "new_tokens")


def configure(parser: argparse.ArgumentParser) -> None:
    def sizes(typed: str) -> list[int]:
        return [int(size) for size in typed.split(",")]

    def weights(typed: str) -> list[float]:
        return [float(weight) for weight in typed.split(",")]

    corpus = parser.add_argument_group("the corpus")
    corpus.add_argument("corpus", nargs="*", type=Path, help="files or folders: text, tables, JSON, Parquet, Arrow")
    corpus.add_argument("--dataset", metavar="NAME", help="a Hub data set, streamed, in place of files")
    corpus.add_argument("--subset", help="the data set's subset")
    corpus.add_argument("--split", default="train", help="the data set's split (default: train)")
    corpus.add_argument("--held-out", nargs="+", type=Path, metavar="PATH", help="measure on this text")
    corpus.add_argument("--weights", type=weights, metavar="A,B", help="each path's share, whatever its size")
    corpus.add_argument("--old-text", nargs="+", type=Path, metavar="PATH", help="for --extend: the old language")
    shared.add_reading(parser)

    settings = parser.add_argument_group("the tokenizer")
    kind = settings.add_mutually_exclusive_group()
    kind.add_argument("--style", help=f"{', '.join([*STYLES, *STYLE_ALIASES])} (default: gpt2)")
    kind.add_argument("--like", metavar="TOKENIZER", help="keep all of this one but its vocabulary")
    kind.add_argument("--extend", metavar="TOKENIZER", help="learn more tokens for this one; its ids stay")
    kind.add_argument("--prune", metavar="TOKENIZER", help="remove the tokens of this one that the corpus needs least")
    size = settings.add_mutually_exclusive_group()
    size.add_argument(
        "--vocab-size", type=int, metavar="N", help="default: 32000, the size of --like, or all that --prune uses"
    )
    size.add_argument("--new-tokens", type=int, metavar="N", help="for --extend (default: 1000)")
    size.add_argument("--sweep", type=sizes, metavar="A,B", help="print the compression at these sizes")
    settings.add_argument("--special", action="append", metavar="TOKEN", help="one more special token")
    settings.add_argument("--min-frequency", type=int, metavar="N")
    settings.add_argument("--max-token-length", type=int, metavar="N")
    settings.add_argument("--max-memory", metavar="SIZE", help="such as 2GB (default: half of the machine's)")

    splitting = parser.add_argument_group("how text is split (default: as in the style)")
    splitting.add_argument("--digits", type=int, metavar="N", help="the most digits in a token")
    splitting.add_argument("--lowercase", action=argparse.BooleanOptionalAction)
    splitting.add_argument("--normalizer", metavar="NAME", help=", ".join(NORMALIZERS))
    splitting.add_argument("--split-regex", metavar="REGEX", help="each match is a word; or a name, such as o200k")
    splitting.add_argument("--preview", metavar="TEXT", help="only show how this text would be split")

    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="the folder or .zip to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a tokenizer that is there")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    _refuse_contradictions(arguments)
    if arguments.preview is not None:
        shared.show(preview_split(arguments.preview, **_collect_given(arguments, _SPLITTING)), arguments)
        return 0
    source = arguments.corpus or hub.rows(arguments.dataset, subset=arguments.subset, split=arguments.split)
    corpus = shared.as_read(source, arguments)
    options = _collect_given(arguments, _PASSED_ON)
    options["held_out"] = shared.corpus_from(arguments.held_out, arguments)
    if arguments.special:
        options["special_tokens"] = arguments.special
    if arguments.sweep:
        shared.show(sweep(corpus, sizes=arguments.sweep, **options), arguments)
        return 0

    Destination(user_path(arguments.output), arguments.overwrite).refuse_if_taken()  # before the long part
    if arguments.extend:
        tokenizer = extend(
            arguments.extend, corpus, old_text=shared.corpus_from(arguments.old_text, arguments), **options
        )
    elif arguments.prune:
        tokenizer = prune(arguments.prune, corpus, **options)
    else:
        tokenizer = train(corpus, **options)
    written = export(tokenizer, arguments.output, overwrite=arguments.overwrite)
    if arguments.json:
        outcome = {
            "vocab_size": tokenizer.vocab_size,
            "notes": list(tokenizer.notes),
            "report": tokenizer.report and tokenizer.report.to_dict(),
            "export": written.to_dict(),
        }
        print(json.dumps(outcome, indent=2))
    else:
        print(f"{tokenizer}\n\n{written}")
    return 0 if written.ok else 1


def _collect_given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _refuse_contradictions(arguments: argparse.Namespace) -> None:
    for_new_ones = (*_SPLITTING, "sweep", "special", "preview")
    for mode, others in (("extend", (*for_new_ones, "vocab_size")), ("prune", (*for_new_ones, *_LEARNING))):
        if getattr(arguments, mode) and (unfit := _collect_given(arguments, others)):
            size = "--new-tokens" if mode == "extend" else "--vocab-size"
            flags = listed(f"--{name.replace('_', '-')}" for name in unfit)
            raise ExplorerError(f"--{mode} cannot be used with {flags}. For its size, it takes {size}.")
    if arguments.preview is not None:
        return
    if bool(arguments.corpus) == bool(arguments.dataset):
        raise ExplorerError("Give files to train on, or --dataset NAME, and not both.")
    if arguments.old_text and not arguments.extend:
        raise ExplorerError("--old-text goes with --extend.")
    if arguments.new_tokens is not None and not arguments.extend:
        raise ExplorerError("--new-tokens goes with --extend. Otherwise use --vocab-size.")
    if arguments.sweep and arguments.output:
        raise ExplorerError("--sweep only prints. Choose a size from it, then train with --vocab-size and -o.")
    if not arguments.sweep and not arguments.output:
        raise ExplorerError("Say where to write the tokenizer, as in -o my-tokenizer.")
