"""The command line. A verb is a module here with `configure(parser)` and `run(arguments)`."""

import argparse
import io
import json
import sys
from collections.abc import Sequence

from explorer.cli import (
    app,
    bisect,
    chat,
    check,
    compare,
    decode,
    diff,
    engines,
    export,
    hunt,
    measure,
    push,
    shared,
    train,
)
from explorer.core.arguments import labelled
from explorer.core.errors import ExplorerError

VERBS = (app, compare, hunt, bisect, diff, chat, decode, train, check, measure, export, push, engines)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tokenizer-explorer",
        description="Train, compare, explain and export Hugging Face tokenizers.",
        epilog="Exit status: 0 all is well, 1 a disagreement or a fault was found, 2 the job could not be done.",
    )
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for verb in VERBS:
        name = verb.__name__.rpartition(".")[2]
        verb_parser = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        verb.configure(verb_parser)
        verb_parser.set_defaults(run=verb.run)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console's encoding may lack ␣ and the text's own letters
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.parse_args(argv)
    try:
        with labelled(shared.LABELS):
            return arguments.run(arguments)
    except ExplorerError as error:
        if getattr(arguments, "json", False):
            print(json.dumps({"error": str(error)}))
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print(str(stop) or "Cancelled.", file=sys.stderr)
        return 130
