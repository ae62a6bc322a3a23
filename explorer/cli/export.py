"""Write a folder or a zip that every release loads, and prove it."""

import argparse
import sys
from pathlib import Path
from typing import Any

from explorer.cli import output, shared
from explorer.core.display import as_summary, as_text, without_controls
from explorer.features.export import Export, Proof, Pushed, export
from explorer.features.health import check
from explorer.probing.gate import source_to_write
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import Tokenizer


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    parser.add_argument("path", help="the folder to write, or a name that ends in .zip")
    add_export_options(parser)


def add_export_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status 1: the files were written, but the tokenizer has an error, or some engine does worse with them "
        "than with the source. Status 2: nothing was written, as when the files do not reproduce the tokenizer."
    )
    parser.add_argument("--overwrite", action="store_true", help="replace a tokenizer that is there")
    parser.add_argument(
        "--repair",
        nargs="*",
        metavar="CODE",
        help="first make the repairs that `check` offers: all but the optional ones, or those named",
    )
    shared.add_engines(parser, "the standard ones that are installed; all installs every one that can run here")
    parser.add_argument("--corpus", nargs="+", type=Path, metavar="PATH", help="prove it on your documents too")
    shared.add_reading(parser)
    output.add_output(parser)


def export_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        "overwrite": arguments.overwrite,
        "engines": arguments.engines,
        "corpus": shared.corpus_from(arguments.corpus, arguments),
    }


def checked_tokenizer(arguments: argparse.Namespace) -> tuple[Tokenizer, bool]:
    """Returns the tokenizer, repaired if asked, and whether its files will be free of errors. It prints any errors."""
    health = check(shared.tokenizer_from(arguments))
    if arguments.repair is not None:
        repaired = health.repaired(arguments.repair or None)
        for note in repaired.notes:
            if note not in health.tokenizer.notes:
                print(without_controls(note), file=sys.stderr)
        health = check(repaired)
    if arguments.details or not health.ok:
        print(without_controls((as_text if arguments.details else as_summary)(health)), end="\n\n", file=sys.stderr)
    is_mended = not health.ok and check(rebuild(source_to_write(health.tokenizer))).ok
    if is_mended:
        print("The files that are written have none of these errors.", end="\n\n", file=sys.stderr)
    return health.tokenizer, health.ok or is_mended


def exit_status(is_healthy: bool, proof: Proof) -> int:
    if not is_healthy:
        print("\n✗ The files have the errors that the check found above. `--repair` may mend them.", file=sys.stderr)
    return 0 if is_healthy and proof.ok else 1


def describe_loading(result: Export | Pushed) -> str:
    """Returns the next step after an export or a push."""
    if isinstance(result, Pushed):
        return next(f"load it with {line}" for line in result.snippet.splitlines() if "from_pretrained" in line)
    if result.path.is_dir():
        return f"load it with AutoTokenizer.from_pretrained({str(result.path)!r})"
    return "unzip it, and give that folder to AutoTokenizer.from_pretrained"


def run(arguments: argparse.Namespace) -> int:
    tokenizer, is_healthy = checked_tokenizer(arguments)
    result = export(tokenizer, arguments.path, **export_options(arguments))
    output.show(arguments, result, next_step=describe_loading(result))
    return exit_status(is_healthy, result.proof)
