"""Look for faults in a tokenizer. Fails if one is an error."""

import argparse
from pathlib import Path

from explorer.cli import output, shared
from explorer.core.options import parse_variables
from explorer.features.health import Health, check


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To make the repairs: tokenizer-explorer export TOKENIZER FOLDER --repair"
    shared.add_tokenizer(parser)
    parser.add_argument(
        "--chats", nargs="+", type=Path, metavar="PATH", help="conversations to check, such as JSON Lines"
    )
    parser.add_argument(
        "--batches", nargs="+", type=Path, metavar="PATH", help="tokenized rows to check, such as a saved data set"
    )
    shared.add_variables(parser)
    parser.add_argument("--max-length", type=int, metavar="TOKENS", help="where the training would cut them")
    parser.add_argument("--weights", action="store_true", help="read the embedding rows, to find untrained tokens")
    shared.add_reading(parser)
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    tokenizer = shared.tokenizer_from(arguments)
    chats, batches = (shared.corpus_from(paths, arguments) for paths in (arguments.chats, arguments.batches))
    variables = parse_variables(arguments.variable)
    health = check(
        tokenizer, chats, arguments.max_length, batches=batches, variables=variables, weights=arguments.weights
    )
    output.show(arguments, health, next_step=_next_step(health, arguments))
    return 0 if health.ok else 1


def _next_step(health: Health, arguments: argparse.Namespace) -> str:
    """Returns what to do about the gravest finding, whose repair is printed with its cost."""
    gravest = next((each for each in health.findings if each.severity != "note"), None)
    if not (gravest and gravest.fix):
        return f"look at {gravest.where}" if gravest and gravest.where else ""
    tokenizer, *edits = shared.name_tokenizer(arguments)
    repairing = ["--repair", gravest.code] if gravest.fix.optional else ["--repair"]
    return f"write a repaired copy, with {output.command('export', tokenizer, 'repaired', *edits, *repairing)}"
