"""Train a tokenizer on a corpus, or compare vocabulary sizes."""

import argparse

from explorer.cli import extend, learning, output, prune
from explorer.core.errors import ExplorerError
from explorer.core.wording import listed
from explorer.features.train import NORMALIZERS, preview_split, train
from explorer.features.train.sweep import sweep
from explorer.formats.styles import STYLE_ALIASES, STYLES

_SPLITTING = ("style", "like", "digits", "lowercase", "normalizer", "split_regex")


def configure(parser: argparse.ArgumentParser) -> None:
    def sizes(typed: str) -> list[int]:
        return [int(size) for size in typed.split(",")]

    learning.add_destination(parser)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--style", help=f"{', '.join([*STYLES, *STYLE_ALIASES])} (default: gpt2)")
    kind.add_argument("--like", metavar="TOKENIZER", help="keep all of this one but its vocabulary")
    kind.add_argument("--extend", metavar="TOKENIZER", help="the same as the verb extend")
    kind.add_argument("--prune", metavar="TOKENIZER", help="the same as the verb prune")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--vocab-size", type=int, metavar="N", help="default: 32000, or the size of --like")
    size.add_argument("--sweep", type=sizes, metavar="A,B", help="measure these sizes, and recommend one")
    parser.add_argument("--baseline", action="append", metavar="TOKENIZER", help="for --sweep: one to compare with")
    parser.add_argument("--special", action="append", metavar="TOKEN", help="one more special token")
    learning.add_corpus(parser)
    learning.add_settings(parser)
    extend.add_own_arguments(parser.add_argument_group("for --extend"))

    splitting = parser.add_argument_group("how text is split (default: as in the style)")
    splitting.add_argument("--digits", type=int, metavar="N", help="the most digits in a token")
    splitting.add_argument("--lowercase", action=argparse.BooleanOptionalAction)
    splitting.add_argument("--normalizer", metavar="NAME", help=", ".join(NORMALIZERS))
    splitting.add_argument("--split-regex", metavar="REGEX", help="each match is a word; or a name, such as o200k")
    splitting.add_argument("--preview", metavar="TEXT", help="only show how this text would be split")


def run(arguments: argparse.Namespace) -> int:
    _refuse_contradictions(arguments)
    if arguments.extend or arguments.prune:
        return (extend if arguments.extend else prune).run(arguments)
    if arguments.preview is not None:
        splitting = learning.collect_given(arguments, (*_SPLITTING, "join_marks"))
        output.show(arguments, preview_split(arguments.preview, **splitting))
        return 0
    corpus = learning.corpus_from(arguments)
    options = learning.options_from(arguments, *_SPLITTING, *learning.SETTINGS, "vocab_size")
    options["special_tokens"] = arguments.special
    if arguments.sweep:
        output.show(arguments, sweep(corpus, sizes=arguments.sweep, baselines=arguments.baseline, **options))
        return 0
    return learning.make_and_export(lambda: train(corpus, **options), arguments)


def _refuse_contradictions(arguments: argparse.Namespace) -> None:
    for_new_ones = (*_SPLITTING, "sweep", "special", "preview")
    for mode, others in (("extend", (*for_new_ones, "vocab_size")), ("prune", (*for_new_ones, *learning.SETTINGS))):
        if getattr(arguments, mode) and (unfit := learning.collect_given(arguments, others)):
            size = "--new-tokens" if mode == "extend" else "--vocab-size"
            flags = listed(f"--{name.replace('_', '-')}" for name in unfit)
            raise ExplorerError(f"--{mode} cannot be used with {flags}. For its size, it takes {size}.")
    if arguments.old_text and not arguments.extend:
        raise ExplorerError("--old-text goes with --extend.")
    if arguments.new_tokens is not None and not arguments.extend:
        raise ExplorerError("--new-tokens goes with --extend. Otherwise use --vocab-size.")
    if arguments.baseline and not arguments.sweep:
        raise ExplorerError("--baseline goes with --sweep.")
    if arguments.sweep and arguments.output:
        raise ExplorerError("--sweep only prints. Choose a size from it, then train with --vocab-size and -o.")
