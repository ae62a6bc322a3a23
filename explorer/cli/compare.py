"""Encode an input with several engines, and explain where they differ."""

import argparse

from rich.console import Console
from rich.style import Style

from explorer.cli import inputs, shared
from explorer.core.chips import Chip
from explorer.core.display import without_controls
from explorer.features.compare import compare_input, comparison_text
from explorer.render.layout import Look

_STYLES = {
    "plain": "reverse dim",
    "special": "reverse blue",
    "added": "reverse bold green",
    "unknown": "reverse red",
    "partial": "reverse magenta",
    "swallowed": "strike red",
    "cut": "dim",
}
_OUR_ESCAPE = "\udbff"  # half a character, which no text holds, tells our colours from an ESC in a token


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_tokenizer(parser)
    inputs.add_input(parser)
    shared.add_engines(parser)
    parser.add_argument("--raw", action="store_true", help="show tokens as the vocabulary spells them")
    parser.add_argument("--offsets", action="store_true", help="show each token's offsets, word and type id")
    shared.add_strict(parser)
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    given = inputs.input_from(arguments)
    result = compare_input(shared.tokenizer_from(arguments), given, arguments.engines)
    if arguments.json:
        shared.show(result, arguments)
    else:
        console = Console()

        def paint(label: str, chip: Chip) -> str:
            coloured = console.is_terminal and not console.no_color
            return Style.parse(_STYLES[chip.kind]).render(label).replace("\x1b", _OUR_ESCAPE) if coloured else label

        text = comparison_text(result, Look(raw=arguments.raw, width=console.width), paint, grids=arguments.offsets)
        print(without_controls(text).replace(_OUR_ESCAPE, "\x1b"))
    if result.harms_model or (arguments.strict and result.differences):
        return 1
    return 0 if result.ok else 2
