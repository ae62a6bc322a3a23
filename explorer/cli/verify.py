"""Compare a tokenizer's ids with those of a lock file. Fails if they changed."""

import argparse

from explorer.cli import lock, output
from explorer.features.lock import verify

configure = lock.configure


def run(arguments: argparse.Namespace) -> int:
    result = verify(*lock.collect(arguments))
    output.show(arguments, result)
    return 0 if result.ok else 1
