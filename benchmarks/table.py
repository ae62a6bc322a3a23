"""The table that every benchmark prints, as Markdown for docs/benchmarks.md."""

from collections.abc import Iterable

Row = tuple[str, str]  # the work, and what was measured


def print_table(rows: Iterable[Row]) -> None:
    print("| Work | Measured |\n|---|---|")
    for work, measured in rows:
        print(f"| {work} | {measured} |", flush=True)
