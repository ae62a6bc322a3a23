"""Encode an input with several engines, and explain where they differ."""

import argparse
import json
import sys

from rich.console import Console
from rich.style import Style

from explorer.cli import shared
from explorer.core.chips import Chip
from explorer.core.errors import ExplorerError
from explorer.core.escapes import unescape
from explorer.core.inputs import Input
from explorer.core.validation import checked_input, checked_messages, checked_text
from explorer.features.compare.view import comparison_text
from explorer.features.compare.work import compare_input
from explorer.render.encodings import Look

_STYLES = {
    "plain": "reverse dim",
    "special": "reverse blue",
    "added": "reverse bold green",
    "unknown": "reverse red",
    "partial": "reverse magenta",
    "swallowed": "strike red",
    "cut": "dim",
}


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    parser.add_argument("text", help="the text, or - to read it from standard input")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--pair", metavar="TEXT", help="a second text")
    kinds.add_argument("--words", action="store_true", help="split the text at whitespace, and give a list of words")
    kinds.add_argument("--chat", action="store_true", help="read the text as a list of messages in JSON")
    parser.add_argument("--max-length", type=int, metavar="TOKENS", help="truncate to this many tokens")
    shared.add_engines(parser)
    parser.add_argument("--no-special-tokens", action="store_true", help="as add_special_tokens=False")
    parser.add_argument("--escapes", action="store_true", help=r"read \n, \r or \u200b in the text and tokens")
    parser.add_argument("--raw", action="store_true", help="show tokens as the vocabulary spells them")
    parser.add_argument("--offsets", action="store_true", help="show each token's offsets, word and type id")
    shared.add_strict(parser)
    shared.add_json(parser)


def _input_from(arguments: argparse.Namespace) -> Input:
    typed = sys.stdin.buffer.read().decode(errors="surrogateescape") if arguments.text == "-" else arguments.text
    text = typed
    if arguments.words:
        text = typed.split()
    elif arguments.chat:
        try:
            text = checked_messages(json.loads(typed))
        except (ValueError, RecursionError) as error:
            example = '[{"role": "user", "content": "Hello"}]'
            raise ExplorerError(f"With --chat, the text is JSON such as {example} ({error}).") from None
    given = checked_input(text, not arguments.no_special_tokens, arguments.pair, arguments.max_length)
    return given.changed(lambda part: checked_text(unescape(part))) if arguments.escapes else given


def run(arguments: argparse.Namespace) -> int:
    given = _input_from(arguments)
    result = compare_input(shared.tokenizer_from(arguments), given, arguments.engines)
    if arguments.json:
        shared.show(result, arguments)
    else:
        console = Console()

        def paint(label: str, chip: Chip) -> str:
            coloured = console.is_terminal and not console.no_color
            return Style.parse(_STYLES[chip.kind]).render(label) if coloured else label

        print(comparison_text(result, Look(raw=arguments.raw, width=console.width), paint, grids=arguments.offsets))
    if result.ids_differ or (arguments.strict and result.differences):
        return 1
    return 0 if result.agree else 2
