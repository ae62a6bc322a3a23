"""Measure how well tokenizers suit some text."""

import argparse
from pathlib import Path

from explorer.cli import output, shared
from explorer.core.files import explain_write_errors
from explorer.core.wording import distinct
from explorer.features.measure import PLOTS, Measurement, measure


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
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    # The reference may be given by its path, as well as by its name.
    name_by_path = {path: name for name, path in distinct(map(shared.split_name, arguments.corpus or [])).items()}
    reference = name_by_path.get(arguments.reference, arguments.reference)
    result = measure(arguments.tokenizers, shared.corpora_from(arguments.corpus, arguments), reference=reference)
    output.show(arguments, result)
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
