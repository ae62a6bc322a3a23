"""The arguments and output that several verbs have in common."""

import argparse
import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.core.decoding import decoded
from explorer.core.display import without_controls
from explorer.core.encodings import FLAGS, Json
from explorer.core.errors import ExplorerError
from explorer.core.options import parse_option, parse_variables
from explorer.core.typed import parsed_literal, unescape
from explorer.core.wording import distinct
from explorer.sources.corpora import corpus
from explorer.sources.corpora.options import DOCUMENTS, ERRORS, QUOTES
from explorer.sources.tokenizers import load
from explorer.sources.tokenizers.ranks import PATTERNS, typed_special_tokens
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer

_FILE_NAME = re.compile(r"[^\s\[{]+\.(jsonl?|txt)", re.IGNORECASE)  # so that a mistyped name is not read as the text
_NAMED_AS_IN_PYTHON = (
    *("column", "encoding", "document", "style", "like", "vocab_size", "new_tokens", "min_frequency"),
    *("max_token_length", "max_memory", "held_out", "reference", "limit", "overwrite", "chats", "max_length"),
    *("aspect", "bad", "header", "quotes", "separator", "sheet", "errors", "subset", "split", "pattern", "port"),
    *(
        "seed",
        "digits",
        "lowercase",
        "normalizer",
        "split_regex",
        "weights",
        "batches",
        "tools",
        "engine",
        "join_marks",
    ),
)
_READING = ("column", "document", "encoding", "errors", "header", "quotes", "separator", "sheet")
# What messages call each argument.
LABELS = {name: "--" + name.replace("_", "-") for name in _NAMED_AS_IN_PYTHON} | {
    "sizes": "--sweep",
    "special_tokens": "--special",
    "with_token": "--add",
    "variables": "--variable",
    "baselines": "--baseline",
    "fit": "The verb `fit`",
    "add_generation_prompt": "--generation-prompt",
}


@dataclass
class _TypedToken:
    content: str
    special: bool
    flags: list[str] = field(default_factory=list)  # such as "lstrip" and "rstrip=false"


class _AddToken(argparse.Action):
    """Keeps --add and --add-special in one list, since their order decides the ids."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        namespace.tokens = [*namespace.tokens, _TypedToken(values, special=option_string == "--add-special")]


class _SetFlags(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if not namespace.tokens:
            parser.error("--flags goes after the --add that it is for")
        namespace.tokens[-1].flags.extend(values.split(","))


def add_tokenizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", help="a Hub name, a folder, a zip or a tokenizer file")
    edits = parser.add_argument_group("edits to the tokenizer")
    edits.add_argument("--add", dest="tokens", action=_AddToken, default=[], metavar="TOKEN", help="add a token")
    edits.add_argument("--add-special", dest="tokens", action=_AddToken, metavar="TOKEN", help="add a special one")
    edits.add_argument("--flags", action=_SetFlags, help="for the token before it, such as lstrip,rstrip=false")
    edits.add_argument(
        "--option", action="append", default=[], metavar="NAME=VALUE", help="an option for from_pretrained"
    )
    edits.add_argument(
        "--rename", nargs=2, action="append", default=[], metavar=("TOKEN", "TEXT"), help="rename a spare token"
    )
    edits.add_argument("--chat-template", metavar="PATH", help="a file with the chat template to use")
    edits.add_argument("--pattern", metavar="REGEX", help=f"for tiktoken ranks: a regex, or {', '.join(PATTERNS)}")
    edits.add_argument("--special", action="append", metavar="TOKEN[=ID]", help="for those: one more special token")


def tokenizer_from(arguments: argparse.Namespace) -> Tokenizer:
    options: Json = {}
    for typed in arguments.option:
        options |= parse_option(typed)
    if arguments.chat_template:
        options["chat_template"] = _read(arguments.chat_template)
    if "source" in options:
        raise ExplorerError("The option source is not taken. The tokenizer is the first argument.")
    ranks: Json = {"pattern": arguments.pattern, "special_tokens": typed_special_tokens(arguments.special or [])}
    tokenizer = load(arguments.tokenizer, **ranks | options)
    for note in tokenizer.notes:
        print(without_controls(note), file=sys.stderr)
    for old, new in arguments.rename:
        tokenizer = tokenizer.with_renamed(old, new)
    for token in arguments.tokens:
        flags = _parse_flags(token.flags)
        content = unescape(token.content) if getattr(arguments, "escapes", False) else token.content
        tokenizer = tokenizer.with_token(content, token.special, **flags)
    return tokenizer


def name_tokenizer(arguments: argparse.Namespace) -> list[str]:
    """Returns the words that give the same tokenizer, with its edits, to another verb."""
    words = [arguments.tokenizer]
    for token in arguments.tokens:
        content = unescape(token.content) if getattr(arguments, "escapes", False) else token.content
        words.append(f"--add{'-special' if token.special else ''}={content}")
        words += [f"--flags={','.join(token.flags)}"] if token.flags else []
    words += [word for pair in arguments.rename for word in ("--rename", *pair)]
    words += [f"--{name}={value}" for name in ("option", "special") for value in getattr(arguments, name) or []]
    single = {"pattern": arguments.pattern, "chat-template": arguments.chat_template}
    return words + [f"--{name}={value}" for name, value in single.items() if value]


def typed_or_read(typed: str) -> str:
    """The argument itself, unless it is - or names a file."""
    is_file = os.path.isfile(typed) or _FILE_NAME.fullmatch(typed)  # noqa: PTH113 (this never raises)
    return _read(typed) if typed == "-" or is_file else typed


def _read(path: str) -> str:
    try:
        return decoded(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise ExplorerError(f"Could not read {path} ({error.strerror}). Check the path.") from None
    except UnicodeError:
        raise ExplorerError(f"{'The input' if path == '-' else path} is not UTF-8 text. Save it as UTF-8.") from None


def _parse_flags(typed_flags: list[str]) -> dict[str, bool]:
    """Returns the flags by name.

    >>> _parse_flags(["lstrip", "rstrip=false"])
    {'lstrip': True, 'rstrip': False}
    """
    flags: dict[str, bool] = {}
    for typed in typed_flags:
        flags |= parse_option(typed if "=" in typed else f"{typed}=True")
    if unknown := flags.keys() - set(FLAGS):
        raise ExplorerError(f"There is no flag {min(unknown)!r}. Choose from: {', '.join(FLAGS)}.")
    return flags


def add_engines(parser: argparse.ArgumentParser, default: str = "slow,fast") -> None:
    def names(typed: str) -> list[str]:
        return [name.strip() for name in typed.split(",")]

    parser.add_argument("--engines", type=names, metavar="A,B", help=f"engines to run (default: {default})")


def add_reading(parser: argparse.ArgumentParser) -> None:
    reading = parser.add_argument_group("how to read the corpus")
    reading.add_argument("--column", action="append", help="the text column, where it is not evident; repeat for more")
    reading.add_argument("--document", choices=DOCUMENTS, help="in a text file (default: line; file for source code)")
    reading.add_argument("--encoding", default="utf-8", help="where no byte order mark says it (default: utf-8)")
    reading.add_argument("--errors", choices=ERRORS, default="strict", help="replace: read past damaged bytes")
    reading.add_argument("--header", type=int, metavar="ROW", help="the header's row, counted from 1; 0 for none")
    reading.add_argument("--quotes", choices=QUOTES, help="whether they hold a cell together, or are text")
    reading.add_argument("--separator", metavar="CHARACTER", help="between cells; or tab, or none")
    reading.add_argument("--sheet", metavar="NAME", help="of a workbook (default: all that show)")


def as_read(source: CorpusSource, arguments: argparse.Namespace) -> CorpusSource:
    """Returns the corpus with the options of `add_reading`."""
    return corpus(source, **{name: getattr(arguments, name) for name in _READING})


def corpus_from(paths: list[Path] | None, arguments: argparse.Namespace) -> CorpusSource | None:
    return as_read(paths, arguments) if paths else None


def corpora_from(typed: list[str] | None, arguments: argparse.Namespace) -> dict[str, CorpusSource] | None:
    """Returns a corpus for each [NAME=]PATH."""
    return (
        {name: as_read(path, arguments) for name, path in distinct(map(split_name, typed)).items()} if typed else None
    )


def split_name(typed: str) -> tuple[str, str]:
    """Returns a corpus's name and path. The name is that of its file, unless one is given.

    >>> split_name("en=data/a.txt"), split_name("data/a.txt")
    (('en', 'data/a.txt'), ('a.txt', 'data/a.txt'))
    """
    name, _, path = typed.partition("=")
    is_named = name and path and "/" not in name and not Path(typed).exists()
    return (name, path) if is_named else (Path(typed).name or typed, typed)


def add_variables(parser: argparse._ActionsContainer) -> None:
    about = "for the chat template, such as enable_thinking=false; repeat for more"
    parser.add_argument("--variable", action="append", default=[], metavar="NAME=VALUE", help=about)


def add_template_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--tools", metavar="JSON", help="a list of JSON schemas, or a file that holds one")
    parser.add_argument("--generation-prompt", action="store_true", help="as add_generation_prompt=True")
    add_variables(parser)


def template_arguments_from(arguments: argparse.Namespace) -> Json:
    """Returns those that were given of `tools`, `add_generation_prompt` and `variables`."""
    given = {
        "tools": arguments.tools and parsed_literal(typed_or_read(arguments.tools), "--tools"),
        "add_generation_prompt": arguments.generation_prompt,
        "variables": parse_variables(arguments.variable),
    }
    return {name: value for name, value in given.items() if value}


def add_strict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--strict", action="store_true", help="exit with 1 if any aspect differs, also one that no model is fed"
    )
