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


def causes(*aspects: str) -> str:
    affecting = (rule for rule in CAUSES if any(aspect.name in aspects for aspect in rule.affects))
    rules = sorted(affecting, key=lambda rule: rule.code)
    rows = []
    for rule in rules:
        engines = " or ".join(f"`{releases}`" for releases in rule.applies_to) or "any"
        rows.append((f"`{rule.code}`", rule.summary, engines, ", ".join(rule.changed_in)))
    return table(["Kind", "What happens", "Engines", "Changed in"], rows)


def checks(rules: Iterable[Any]) -> str:
    return table(
        ["Code", "At worst", "Fault"],
        ((f"`{rule.code}`", rule.at_worst or rule.severity, rule.summary) for rule in rules),
    )


def limits_table(hosted_only: bool) -> str:
    chosen = (limit for limit in limits.ALL if limit.hosted_only == hosted_only)
    return table(["Limit", "Value", "Past it"], ((each.name, each, each.advice) for each in chosen))


def pages() -> dict[str, str]:
    return {
        "catalogue.md": f"""{_GENERATED}
# Causes and checks

`compare` names a cause by its kind once an experiment has confirmed it: see [comparing](comparing.md).
`check` names a fault by its code: see [export](export.md). Neither changes between releases.

"Changed in" names each release of transformers in which the cause's own example gives another result than in the
release before. Those were found by [bisecting](runtimes.md#which-release-changed-this) between nine releases from
4.28.0 to 5.27.1. Another tokenizer class may have changed in another release.

## Causes of different ids

{causes("ids")}

## Causes of different decoded text

{causes("decoded")}

## Causes of different type ids, offsets or word ids

{causes("type_ids", "offsets", "word_ids")}

## Health checks

{checks(CHECKS)}

## Faults of a trainer's rows

`check` counts these in [batches](chats.md#check-the-trainers-own-batches), and `show` warns of them.

{checks(ROW_FAULTS)}
""",
        "limits.md": f"""{_GENERATED}
# Limits

A refusal is an `ExplorerError` that names its limit. Text length is that of one text to compare or trace;
a corpus has no limit of its own. Unpacked size counts a tokenizer's own files, in a zip or not. Engine
time and memory are for one request to one worker. Reader memory is for one corpus file, and
[grows with its size](corpora.md#memory) unless the page is hosted.

{limits_table(hosted_only=False)}

These apply only when the page is [hosted](deployment.md):

{limits_table(hosted_only=True)}
""",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, "utf-8")
