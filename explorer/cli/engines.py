"""List the engines, install them ahead for offline use, or remove them."""

import argparse
import json

from explorer.cli import shared
from explorer.engines.cache import cache_folder
from explorer.engines.table import ENGINES, find_engine
from explorer.render.markup import text_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "install", "remove"), default="list")
    parser.add_argument("names", nargs="*", metavar="ENGINE", help="which engines (default: all)")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    chosen = [find_engine(name) for name in arguments.names or ENGINES]
    for environment in dict.fromkeys(engine.environment for engine in chosen if engine.environment):
        if arguments.action == "install":
            environment.install()
        elif arguments.action == "remove":
            environment.remove()
    if arguments.json:
        rows = [{"name": engine.name, "installed": engine.installed, "runs": engine.description} for engine in chosen]
        print(json.dumps(rows, indent=2))
    else:
        states = {True: "installed", False: "not installed"}
        print(text_table((engine.name, states[engine.installed], engine.description) for engine in chosen))
        print(f"\nOlder releases are kept in {cache_folder()}")
    return 0
