"""The arguments and output that several verbs have in common."""

import argparse
import json
from typing import Any

import explorer
from explorer.core.encodings import FLAGS
from explorer.core.errors import ExplorerError
from explorer.core.escapes import unescape
from explorer.core.options import parse_option
from explorer.tokenizer.value import Tokenizer


class _AddToken(argparse.Action):
    """Keeps --add and --add-special in one list, since their order decides the ids."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.tokens = [*namespace.tokens, (values, {"special": option_string == "--add-special"})]


class _SetFlags(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if not namespace.tokens:
            parser.error("--flags goes after the --add that it is for")
        namespace.tokens[-1][1].setdefault("typed", []).extend(values.split(","))


def add_tokenizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", help="a Hub name, a folder, a zip or a tokenizer file")
    edits = parser.add_argument_group("edits to the tokenizer")
    edits.add_argument("--add", dest="tokens", action=_AddToken, default=[], metavar="TOKEN", help="add a token")
    edits.add_argument("--add-special", dest="tokens", action=_AddToken, metavar="TOKEN", help="add a special one")
    edits.add_argument("--flags", action=_SetFlags, help="for the token before it, such as lstrip,rstrip=false")
    edits.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="an option for from_pretrained"
    )


def tokenizer_from(arguments: argparse.Namespace) -> Tokenizer:
    options = {name: value for typed in arguments.option for name, value in parse_option(typed).items()}
    tokenizer = explorer.load(arguments.tokenizer, **options)
    for content, settings in arguments.tokens:
        flags: dict[str, bool] = {}
        for typed in settings.get("typed", []):
            flags |= parse_option(typed if "=" in typed else f"{typed}=True")
        if unknown := flags.keys() - set(FLAGS):
            raise ExplorerError(f"There is no flag {min(unknown)!r}. Choose from: {', '.join(FLAGS)}.")
        content = unescape(content) if getattr(arguments, "escapes", False) else content
        tokenizer = tokenizer.with_token(content, settings["special"], **flags)
    return tokenizer


def add_engines(parser: argparse.ArgumentParser, default: str = "slow,fast") -> None:
    def names(typed: str) -> list[str]:
        return [name.strip() for name in typed.split(",")]

    parser.add_argument("--engines", type=names, metavar="A,B", help=f"engines to run (default: {default})")


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--column", help="the corpus' text column, where it is not evident")
    parser.add_argument("--encoding", default="utf-8", help="the corpus' encoding (default: utf-8)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def show(result: Any, arguments: argparse.Namespace) -> None:
    """Print a result's text form, or with --json its `to_dict()`."""
    print(json.dumps(result.to_dict(), indent=2) if arguments.json else result)
