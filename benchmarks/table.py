"""The table that every benchmark prints, as Markdown for docs/benchmarks.md."""

from collections.abc import Iterable

Row = tuple[str, str, str, bool]  # the work, the target, what was measured, and whether that meets it


def print_table(rows: Iterable[Row]) -> None:
    print("| Work | Target | Measured | Met |\n|---|---|---|---|")
    for *cells, met in rows:
        print("|", " | ".join([*cells, "yes" if met else "**no**"]), "|", flush=True)
