"""Encode an input with several engines, and explain where they differ."""

import argparse

from rich.console import Console
from rich.style import Style

from explorer.cli import inputs, output, shared
from explorer.core.chips import Chip
from explorer.core.display import without_controls
from explorer.features.compare import Comparison, compare_input, comparison_summary, comparison_text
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
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    given = inputs.input_from(arguments)
    result = compare_input(shared.tokenizer_from(arguments), given, arguments.engines)
    if arguments.json:
        output.show(arguments, result)
    else:
        console = Console()

        def paint(label: str, chip: Chip) -> str:
            coloured = console.is_terminal and not console.no_color
            return Style.parse(_STYLES[chip.kind]).render(label).replace("\x1b", _OUR_ESCAPE) if coloured else label

        look = Look(raw=arguments.raw, width=console.width)
        whole = comparison_text(result, look, paint, grids=arguments.offsets)
        arguments.details |= arguments.offsets
        text = output.choose_text(
            arguments, whole, comparison_summary(result, look, paint), _next_step(result, arguments)
        )
        print(without_controls(text).replace(_OUR_ESCAPE, "\x1b"))
        output.report_if_asked(arguments, result)
    if result.harms_model or (arguments.strict and result.differences):
        return 1
    return 0 if result.ok else 2


def _next_step(result: Comparison, arguments: argparse.Namespace) -> str:
    if not result.agree or len(result.encodings) < 2:  # then the fix that was tried is the next step
        return ""
    engines = [f"--engines={','.join(arguments.engines)}"] if arguments.engines else []
    return f"try thousands of texts, with {output.command('hunt', *shared.name_tokenizer(arguments), *engines)}"
