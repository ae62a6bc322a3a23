"""Measure how well tokenizers suit some text."""

import argparse
from pathlib import Path

from explorer.cli import shared
from explorer.core.files import explain_write_errors
from explorer.features.measure import PLOTS, Measurement, measure
from explorer.sources.naming import distinct


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizers", nargs="+", metavar="tokenizer", help="a Hub name, folder, zip or file")
    parser.add_argument(
        "--corpus",
        nargs="+",
        action="extend",
        metavar="[NAME=]PATH",
        help="each is measured apart (default: a built-in sample in eleven languages)",
    )
    parser.add_argument("--reference", metavar="NAME", help="the corpus that the others are translations of")
    shared.add_reading(parser)
    parser.add_argument("--csv", type=Path, metavar="PATH", help="write the table")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="write the three plots as PNG")
    parser.add_argument("--limit", type=int, default=512, help="the length limit to plot (default: 512)")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    corpora = distinct(map(_split_name, arguments.corpus)) if arguments.corpus else None
    # The reference may be given by its path, as well as by its name.
    name_by_path = {path: name for name, path in (corpora or {}).items()}
    result = measure(
        arguments.tokenizers,
        corpora and {name: shared.as_read(path, arguments) for name, path in corpora.items()},
        reference=name_by_path.get(arguments.reference, arguments.reference),
    )
    shared.show(result, arguments)
    if arguments.csv:
        result.to_csv(arguments.csv)
    if arguments.plots:
        _write_plots(result, arguments.plots, arguments.limit)
    return 2 if result.failures else 0


def _write_plots(result: Measurement, folder: Path, limit: int) -> None:
    with explain_write_errors("the plots", "Choose another folder."):
        folder.mkdir(parents=True, exist_ok=True)
        for kind in PLOTS:
            result.plot(kind, limit=limit).savefig(folder / f"{kind}.png", dpi=150)


def _split_name(typed: str) -> tuple[str, str]:
    """Returns a corpus's name and path. The name is that of its file, unless one is given.

    >>> _split_name("en=data/a.txt"), _split_name("data/a.txt")
    (('en', 'data/a.txt'), ('a.txt', 'data/a.txt'))
    """
    name, _, path = typed.partition("=")
    is_named = name and path and "/" not in name and not Path(typed).exists()
    return (name, path) if is_named else (Path(typed).name or typed, typed)
