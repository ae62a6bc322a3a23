"""The flags that say what to encode."""

import argparse
import json
import sys

from explorer.cli import shared
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input, checked_input, checked_messages, checked_text
from explorer.core.typed import unescape


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", help="the text, or - to read it from standard input")
    group = parser.add_argument_group("the input")
    kinds = group.add_mutually_exclusive_group()
    kinds.add_argument("--pair", metavar="TEXT", help="a second text")
    kinds.add_argument("--words", action="store_true", help="split the text at whitespace, and give a list of words")
    kinds.add_argument("--chat", action="store_true", help="read the text as a list of messages in JSON")
    group.add_argument("--max-length", type=int, metavar="TOKENS", help="truncate to this many tokens")
    group.add_argument("--no-special-tokens", action="store_true", help="as add_special_tokens=False")
    group.add_argument("--escapes", action="store_true", help=r"read \n, \r or \u200b in the text and tokens")
    shared.add_template_arguments(group)


def input_from(arguments: argparse.Namespace) -> Input:
    typed = sys.stdin.buffer.read().decode(errors="surrogateescape") if arguments.text == "-" else arguments.text
    text, pair = typed, arguments.pair
    if arguments.words:
        text, pair = typed.split(), pair and pair.split()
    elif arguments.chat:
        try:
            text = checked_messages(json.loads(typed))
        except (ValueError, RecursionError) as error:
            example = '[{"role": "user", "content": "Hello"}]'
            raise ExplorerError(f"With --chat, the text is JSON such as {example} ({error}).") from None
    given = checked_input(
        text, not arguments.no_special_tokens, pair, arguments.max_length, **shared.template_arguments_from(arguments)
    )
    return given.changed(lambda part: checked_text(unescape(part))) if arguments.escapes else given
