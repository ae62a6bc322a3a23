"""Encode a text with several engines, and explain where they differ."""

import argparse
import sys

from rich.console import Console
from rich.style import Style

from explorer.cli import shared
from explorer.core.chips import Chip
from explorer.core.escapes import unescape
from explorer.features.compare.view import comparison_text
from explorer.features.compare.work import compare
from explorer.render.encodings import Look

_STYLES = {
    "plain": "reverse dim",
    "special": "reverse blue",
    "added": "reverse bold green",
    "unknown": "reverse red",
    "partial": "reverse magenta",
    "swallowed": "strike red",
}


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    parser.add_argument("text", help="the text, or - to read it from standard input")
    shared.add_engines(parser)
    parser.add_argument("--no-special-tokens", action="store_true", help="as add_special_tokens=False")
    parser.add_argument("--escapes", action="store_true", help=r"read \n, \r or \u200b in the text and tokens")
    parser.add_argument("--raw", action="store_true", help="show tokens as the vocabulary spells them")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    text = sys.stdin.buffer.read().decode(errors="surrogateescape") if arguments.text == "-" else arguments.text
    result = compare(
        shared.tokenizer_from(arguments),
        unescape(text) if arguments.escapes else text,
        arguments.engines,
        add_special_tokens=not arguments.no_special_tokens,
    )
    if arguments.json:
        shared.show(result, arguments)
    else:
        console = Console()

        def paint(label: str, chip: Chip) -> str:
            coloured = console.is_terminal and not console.no_color
            return Style.parse(_STYLES[chip.kind]).render(label) if coloured else label

        print(comparison_text(result, Look(raw=arguments.raw, width=console.width), paint))
    if result.agree:
        return 0
    return 1 if result.ids_differ else 2
