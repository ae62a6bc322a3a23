"""The command line. A verb is a module here with `configure(parser)` and `run(arguments)`."""

import argparse
import errno
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from explorer.cli import workers
from explorer.core.display import without_controls
from explorer.core.errors import ExplorerError
from explorer.core.wording import labelled, truncated
from explorer.engines.start import collection_slowed

VERBS = (
    *("app", "train", "compare", "check", "export", "push", "hunt", "bisect", "diff", "lock", "verify"),
    *("chat", "decode", "measure", "prune", "extend", "fit", "engines"),
)
_DEBUG = "TOKENIZER_EXPLORER_DEBUG"
_GROUPS = ("positional arguments", "options", "output")  # these come first in a verb's help


def _make_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tokenizer-explorer",
        description="Train, compare, explain and export Hugging Face tokenizers.",
        epilog="Exit status: 0 all is well, 1 a disagreement or a fault was found, 2 the job could not be done.",
    )
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for name in names:
        verb = import_module(f"explorer.cli.{name}")
        own = verbs.add_parser(name, help=verb.__doc__, description=verb.__doc__)
        verb.configure(own)
        own.set_defaults(run=verb.run)
        _put_common_first(own)
    return parser


def _put_common_first(parser: argparse.ArgumentParser) -> None:
    """Leaves the flags out of the usage line, and moves the groups of rare ones to the end of the help."""
    positionals = argparse.HelpFormatter(parser.prog, width=200)
    positionals.add_usage(None, [action for action in parser._actions if not action.option_strings], [], "")
    parser.usage = f"{positionals.format_help().strip()} [options]"
    parser._action_groups.sort(key=lambda group: _GROUPS.index(group.title) if group.title in _GROUPS else len(_GROUPS))


@collection_slowed()
def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if verb := [word for word in words[:1] if word in VERBS]:
        workers.start_for(words[0], words[1:])
    parser = _make_parser(verb or VERBS)  # only that verb's modules are imported, while the workers start
    from explorer.cli import output, shared

    if isinstance(sys.stdout, io.TextIOWrapper):  # a console's encoding may lack ␣ and the text's own letters
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.parse_args(words)
    try:
        with labelled(shared.LABELS):
            output.check_report_path(arguments)
            status = arguments.run(arguments)
        sys.stdout.flush()  # here, or a closed pipe would be found only at exit
        return status
    except KeyboardInterrupt as stop:
        print(str(stop) or "Cancelled.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        _drop_output()
    except Exception as error:
        if os.environ.get(_DEBUG):
            raise
        _report(_message(error), as_json=getattr(arguments, "json", False))
    return 2


def _message(error: Exception) -> str:
    if isinstance(error, ExplorerError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = " Free some space, or name another temporary folder in TMPDIR." if is_full else ""
        return f"The system refused: {error.strerror.partition(' found in ')[0]}.{advice}"
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Close other programs, or give less at once."
    said = truncated(" ".join(str(error).split()), 300)
    return f"This is a fault of Tokenizer Explorer ({type(error).__name__}: {said}). Set {_DEBUG}=1 to see where."


def _report(message: str, as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps({"error": message}))
        sys.stdout.flush()
    except OSError:
        _drop_output()
    with suppress(OSError):
        print(f"error: {without_controls(message)}", file=sys.stderr)


def _drop_output() -> None:
    """Drops what is left to print, since Python would try once more at exit to write it, and fail."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
