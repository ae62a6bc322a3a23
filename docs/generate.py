"""Write the pages that come from the code's own tables: make docs"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from explorer.core import limits
from explorer.features.compare.causes.catalogue import CAUSES
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.ids import ROW_FAULTS

_GENERATED = "<!-- Written by docs/generate.py from the code's own tables. Change those, then run `make docs`. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def causes() -> str:
    rows = []
    for rule in sorted(CAUSES, key=lambda rule: rule.code):
        releases = f" ({', '.join(rule.changed_in)})" if rule.changed_in else ""
        rows.append((f"`{rule.code}`", rule.summary + releases))
    return table(["Kind", "What happens"], rows)


def checks(rules: Iterable[Any]) -> str:
    rows = ((f"`{rule.code}` ({rule.at_worst or rule.severity})", rule.summary) for rule in rules)
    return table(["Code (at worst)", "Fault"], rows)


def limits_table(hosted_only: bool) -> str:
    chosen = (limit for limit in limits.ALL if limit.hosted_only == hosted_only)
    return table(["Limit", "Value", "Past it"], ((each.name, each, each.advice) for each in chosen))


def pages() -> dict[str, str]:
    return {
        "catalogue.md": f"""{_GENERATED}
# Causes and checks

[`compare`](api.md#compare) names a cause by its kind, and [`check`](api.md#check) names a fault by its code. Neither
changes between releases.

## Causes

In brackets are the releases of transformers, from 4.28.0 to 5.27.1, in which the cause's own example changed. Another
tokenizer class may have changed in another release.

{causes()}

## Health checks

{checks(CHECKS)}

## Faults of a trainer's rows

`check` counts these in [batches](inputs.md#batches), and `show` warns of them.

{checks(ROW_FAULTS)}
""",
        "limits.md": f"""{_GENERATED}
# Limits

A refusal is an `ExplorerError` that names its limit. Text length is that of one text to compare or trace;
a corpus has no limit of its own. Unpacked size counts a tokenizer's own files, in a zip or not. Engine
time and memory are for one request to one worker. Reader memory is for one corpus file, and
[grows with its size](inputs.md#memory) unless the page is hosted.

{limits_table(hosted_only=False)}

These apply only when the page is [hosted](deployment.md):

{limits_table(hosted_only=True)}
""",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, "utf-8")
