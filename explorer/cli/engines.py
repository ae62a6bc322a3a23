"""List the engines, install them ahead for offline use, or remove them."""

import argparse
import json

from explorer.cli import output
from explorer.core.wording import format_bytes
from explorer.engines import cache
from explorer.engines.engine import Engine
from explorer.engines.environments import TransformersRelease
from explorer.engines.table import ENGINES, find_engine, release_engine
from explorer.render.markup import text_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "install", "remove"), default="list")
    parser.add_argument("names", nargs="*", metavar="ENGINE", help="which engines (default: all)")
    output.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    chosen = [find_engine(name) for name in arguments.names] or _list_engines()
    for engine in chosen:
        lacks_its_program = engine.program and not engine.program.path
        if arguments.action == "install" and (arguments.names or not lacks_its_program):
            engine.install()
        elif arguments.action == "remove" and engine.environment:
            engine.environment.remove()
    if arguments.json:
        rows = [{"name": engine.name, "installed": engine.installed, "runs": engine.description} for engine in chosen]
        print(json.dumps(rows, indent=2))
        return 0
    states = {True: "installed", False: "not installed"}
    print(text_table((engine.name, states[engine.installed], engine.description) for engine in chosen))
    print("\nAny other release of transformers from 4.28 on is an engine too, such as 4.44.2-fast.")
    for engine in chosen:
        if engine.program and not engine.program.path:
            print(f"{engine.name}: {engine.program.why_missing}")
    used = format_bytes(sum(map(cache.size_of, cache.installed_folders())))
    print(f"They are kept in {cache.cache_folder()}, and take {used} of {cache.size_limit()}.")
    return 0


def _list_engines() -> list[Engine]:
    """Returns the standard ones, and the other releases that are installed."""
    others = (release_engine(release.version, "fast") for release in TransformersRelease.installed())
    return list(dict.fromkeys([*ENGINES.values(), *others]))
