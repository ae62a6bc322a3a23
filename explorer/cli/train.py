"""Train a tokenizer on a corpus, extend one, or compare vocabulary sizes."""

import argparse
import json
from pathlib import Path

from explorer.cli import shared
from explorer.core.errors import ExplorerError
from explorer.core.paths import user_path
from explorer.features.export.export import export
from explorer.features.export.writing import Destination
from explorer.features.train.extend import extend
from explorer.features.train.sweep.work import sweep
from explorer.features.train.train import train
from explorer.formats.styles import STYLE_ALIASES, STYLES
from explorer.sources.corpora import hub
from explorer.sources.corpora.options import DOCUMENTS

# These arguments go to `train`, `extend` or `sweep` under their own names, where they were given.
_PASSED_ON = (
    *("style", "like", "vocab_size", "new_tokens", "min_frequency", "max_token_length", "max_memory"),
    "document",
)


def configure(parser: argparse.ArgumentParser) -> None:
    def sizes(typed: str) -> list[int]:
        return [int(size) for size in typed.split(",")]

    corpus = parser.add_argument_group("the corpus")
    corpus.add_argument("corpus", nargs="*", type=Path, help="files or folders: text, tables, JSON, Parquet, Arrow")
    corpus.add_argument("--dataset", metavar="NAME", help="a Hub data set, streamed, in place of files")
    corpus.add_argument("--subset", help="the data set's subset")
    corpus.add_argument("--split", default="train", help="the data set's split (default: train)")
    corpus.add_argument("--document", choices=DOCUMENTS, default="line", help="in a text file (default: line)")
    corpus.add_argument("--held-out", nargs="+", type=Path, metavar="PATH", help="measure on this text")
    shared.add_reading(parser)

    settings = parser.add_argument_group("the tokenizer")
    kind = settings.add_mutually_exclusive_group()
    kind.add_argument("--style", help=f"{', '.join([*STYLES, *STYLE_ALIASES])} (default: gpt2)")
    kind.add_argument("--like", metavar="TOKENIZER", help="keep all of this one but its vocabulary")
    kind.add_argument("--extend", metavar="TOKENIZER", help="continue this BPE's merges; its ids stay")
    size = settings.add_mutually_exclusive_group()
    size.add_argument("--vocab-size", type=int, metavar="N", help="default: 32000, or the size of --like")
    size.add_argument("--new-tokens", type=int, metavar="N", help="for --extend (default: 1000)")
    size.add_argument("--sweep", type=sizes, metavar="A,B", help="print the compression at these sizes")
    settings.add_argument("--special", action="append", metavar="TOKEN", help="one more special token")
    settings.add_argument("--min-frequency", type=int, metavar="N")
    settings.add_argument("--max-token-length", type=int, metavar="N")
    settings.add_argument("--max-memory", metavar="SIZE", help="such as 2GB (default: half of the machine's)")

    parser.add_argument("-o", "--output", type=Path, metavar="PATH", help="the folder or .zip to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a tokenizer that is there")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    _refuse_contradictions(arguments)
    source = arguments.corpus or hub.rows(arguments.dataset, subset=arguments.subset, split=arguments.split)
    corpus = shared.as_read(source, arguments)
    options = {name: value for name, value in vars(arguments).items() if name in _PASSED_ON and value is not None}
    options["held_out"] = shared.corpus_from(arguments.held_out, arguments)
    if arguments.special:
        options["special_tokens"] = arguments.special
    if arguments.sweep:
        shared.show(sweep(corpus, sizes=arguments.sweep, **options), arguments)
        return 0

    Destination(user_path(arguments.output), arguments.overwrite).refuse_if_taken()  # before the long part
    tokenizer = extend(arguments.extend, corpus, **options) if arguments.extend else train(corpus, **options)
    written = export(tokenizer, arguments.output, overwrite=arguments.overwrite)
    if arguments.json:
        outcome = {
            "vocab_size": tokenizer.vocab_size,
            "notes": list(tokenizer.notes),
            "report": tokenizer.report.to_dict(),
            "export": written.to_dict(),
        }
        print(json.dumps(outcome, indent=2))
    else:
        print(f"{tokenizer}\n\n{written}")
    return 1 if written.proof.broken else 0


def _refuse_contradictions(arguments: argparse.Namespace) -> None:
    if bool(arguments.corpus) == bool(arguments.dataset):
        raise ExplorerError("Give files to train on, or --dataset NAME, and not both.")
    if arguments.extend and (arguments.vocab_size is not None or arguments.sweep or arguments.special):
        raise ExplorerError("--extend takes --new-tokens, and not --vocab-size, --sweep or --special.")
    if arguments.new_tokens is not None and not arguments.extend:
        raise ExplorerError("--new-tokens goes with --extend. For a new tokenizer, use --vocab-size.")
    if arguments.sweep and arguments.output:
        raise ExplorerError("--sweep only prints. Choose a size from it, then train with --vocab-size and -o.")
    if not arguments.sweep and not arguments.output:
        raise ExplorerError("Say where to write the tokenizer, as in -o my-tokenizer.")
