"""Prove an export and push it to the Hugging Face Hub, with your login or HF_TOKEN."""

import argparse

import explorer
from explorer.cli import shared
from explorer.cli.export import add_export_options, checked_tokenizer, export_options


def configure(parser: argparse.ArgumentParser) -> None:
    # No --token: it would stay in the shell's history and show in the list of processes.
    shared.add_tokenizer(parser)
    parser.add_argument("repo", help="such as me/my-tokenizer")
    parser.add_argument("--public", action="store_true", help="make it public, or push to one that is")
    add_export_options(parser)


def run(arguments: argparse.Namespace) -> int:
    tokenizer, is_healthy = checked_tokenizer(arguments)
    result = explorer.push(tokenizer, arguments.repo, private=not arguments.public, **export_options(arguments))
    shared.show(result, arguments)
    return 0 if is_healthy and not result.proof.engines("fails") else 1
