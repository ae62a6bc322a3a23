"""Read a row or a batch of ids, with its padding and labels."""

import argparse
import json
import sys

from explorer.cli import output, shared
from explorer.core.display import without_controls
from explorer.core.errors import ExplorerError
from explorer.features.ids import show


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    parser.add_argument(
        "ids", nargs="+", help="numbers, or a list, tensor or dict as Python prints it; a file; or - for standard input"
    )
    parser.add_argument("--labels", help="one for each id, written in the same ways, as in '[-100, 28]'")
    parser.add_argument("--strict", action="store_true", help="exit with 1 on any warning")
    alone = parser.add_argument_group("to print the decoded text alone, any of")
    alone.add_argument("--text", action="store_true", help="as tok.decode(ids)")
    alone.add_argument("--engine", help="the engine that decodes (default: fast)")
    alone.add_argument("--skip-special-tokens", action="store_true", help="as skip_special_tokens=True")
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    ids = shared.typed_or_read(" ".join(arguments.ids))
    if arguments.text or arguments.engine or arguments.skip_special_tokens:
        if arguments.labels or arguments.report:
            flag = "--labels" if arguments.labels else "--report"
            raise ExplorerError(f"The decoded text alone shows no labels. Leave out {flag}, or the other flags.")
        text = shared.tokenizer_from(arguments).decode(ids, arguments.engine or "fast", arguments.skip_special_tokens)
        shown = without_controls(text) if sys.stdout.isatty() else text  # a file or a pipe gets the very text
        print(json.dumps({"text": text}) if arguments.json else shown)
        return 0
    labels = shared.typed_or_read(arguments.labels) if arguments.labels else None
    row = show(shared.tokenizer_from(arguments), ids, labels)
    output.show(arguments, row)
    return 1 if arguments.strict and row.warnings else 0
