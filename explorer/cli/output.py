"""How a verb gives its result: a screenful with the next step, every detail, JSON, or a report to send."""

import argparse
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from explorer.core.display import as_summary, as_text, without_controls
from explorer.core.encodings import Json
from explorer.core.files import user_path
from explorer.features.report import refuse_other_file, report

_SCREENFUL = 20  # lines of a terminal of 24, which leaves room for the next step and the prompt
_WIDTH = 110


def add_json(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_output(parser: argparse.ArgumentParser) -> None:
    output = parser.add_argument_group("output")
    output.add_argument("--details", action="store_true", help="print all, and not only a screenful")
    output.add_argument("--report", type=user_path, metavar="PATH", help="save it as one HTML file too")
    add_json(output)


def check_report_path(arguments: argparse.Namespace) -> None:
    """Raises before the long part if the report would replace another file."""
    if path := getattr(arguments, "report", None):
        refuse_other_file(path)


def show(arguments: argparse.Namespace, *results: Any, next_step: str = "", data: Json | None = None) -> None:
    """Prints the results and saves their report. `data` is what --json prints, by default the last one's."""
    if arguments.json:
        print(json.dumps(data or results[-1].to_dict(), indent=2))
    else:
        whole, summary = ("\n\n".join(map(form, results)) for form in (as_text, as_summary))
        print(without_controls(choose_text(arguments, whole, summary, next_step)))
    report_if_asked(arguments, *results)


def choose_text(arguments: argparse.Namespace, whole: str, summary: str, next_step: str = "") -> str:
    shown = whole if arguments.details else _fit_on_screen(summary)
    ending = [f"Next: {next_step}" if next_step else "", "" if shown == whole else "Add --details for the rest."]
    return "\n\n".join(filter(None, [shown, "\n".join(filter(None, ending))]))


def _fit_on_screen(text: str) -> str:
    """Returns the first lines that fill a screen, and at least one.

    >>> _fit_on_screen("\\n".join(map(str, range(99)))).split()[-3:]
    ['18', '19', '…']
    """
    lines, rows = text.split("\n"), 0
    for number, line in enumerate(lines):
        rows += len(line) // (_WIDTH + 1) + 1
        if rows > _SCREENFUL and number:
            return "\n".join(lines[:number]).rstrip() + "\n…"
    return text


def report_if_asked(arguments: argparse.Namespace, *results: Any) -> None:
    if arguments.report:
        print(without_controls(f"Saved the report as {report(results, arguments.report)}."), file=sys.stderr)


def command(*words: str | Path) -> str:
    """Returns a command of ours, quoted for a shell."""
    return shlex.join(["tokenizer-explorer", *map(str, words)])
