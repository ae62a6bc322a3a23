"""Prove an export and push it to the Hugging Face Hub, with your login or HF_TOKEN."""

import argparse

from explorer.cli import output, shared
from explorer.cli.export import add_export_options, checked_tokenizer, describe_loading, exit_status, export_options
from explorer.features.export import push


def configure(parser: argparse.ArgumentParser) -> None:
    # No --token: it would stay in the shell's history and show in the list of processes.
    shared.add_tokenizer(parser)
    parser.add_argument("repo", help="such as me/my-tokenizer, or me/my-tokenizer/tree/BRANCH")
    parser.add_argument("--public", action="store_true", help="make a new repository public, or push to a public one")
    add_export_options(parser)


def run(arguments: argparse.Namespace) -> int:
    tokenizer, is_healthy = checked_tokenizer(arguments)
    result = push(tokenizer, arguments.repo, private=not arguments.public, **export_options(arguments))
    output.show(arguments, result, next_step=describe_loading(result))
    return exit_status(is_healthy, result.proof)
