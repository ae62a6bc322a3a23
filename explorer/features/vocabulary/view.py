"""A vocabulary a page at a time, and the overlap of two."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from explorer.core.display import as_html, as_text, visible
from explorer.core.wording import counted, first_few
from explorer.features.vocabulary.result import Overlap, Vocabulary
from explorer.render.chips import chip
from explorer.render.markup import Tone, action, banner, code, heading, join, muted, table, tag, text_table, tint, view
from explorer.render.plots import figure_html

if TYPE_CHECKING:
    import pandas as pd

Record = dict[Hashable, Any]  # a row of a table, by column

_PAGE_ROWS = 20
_EXAMPLES = 30
_HEADERS = {
    "id": "Id",
    "text": "Token",
    "raw": "Raw form",
    "kind": "Kind",
    "script": "Script",
    "length": "Length",
    "count": "Count",
    "indicator": "Indicator",
    "reason": "Unreachable because",
}
_BY_TEXT = "They spell tokens differently, so tokens were matched by their text: Ġthe, ▁the and the."


class _StatusGroup(NamedTuple):
    title: str
    colour: str
    rows: "pd.DataFrame"


@as_html.register
def vocabulary_html(result: Vocabulary, page: int = 1, *, buttons: bool = False) -> Markup:
    title = banner("neutral", f"{_title(result)}.")
    notes = join(map(muted, result._notes))
    if result._indicators is not None:
        title += figure_html(result.plot(), "The indicator of every row, from the least trained")
    if len(result) == 0:
        return view(title, muted("No token matches."), notes)
    pages = math.ceil(len(result) / _PAGE_ROWS)
    page = min(max(page, 1), pages)
    rows = []
    for entry in _page(result, page):
        cells = entry | {"id": str(entry["id"]), "text": _chip(entry, entry["raw"]), "raw": code(visible(entry["raw"]))}
        rows.append(list(cells.values()))
    return view(
        title,
        muted(_composition(result)),
        table(_header(result), rows),
        _pager(page, pages, buttons) if pages > 1 else "",
        notes,
    )


@as_text.register
def vocabulary_text(result: Vocabulary) -> str:
    if len(result) == 0:
        return "\n".join([_title(result), *result._notes])
    rows = [_header(result)]
    for entry in _page(result, 1):
        cells = entry | {"id": str(entry["id"]), "text": visible(entry["text"]), "raw": visible(entry["raw"])}
        rows.append(list(cells.values()))
    lines = [_title(result), _composition(result), text_table(rows)]
    if len(result) > _PAGE_ROWS:
        lines.append(f"… and {len(result) - _PAGE_ROWS:,} more, in to_frame()")
    return "\n".join([*lines, *result._notes])


def _title(result: Vocabulary) -> str:
    whole = f"{counted(result._total, 'token')} in {result._tokenizer.name}"
    return f"{len(result):,} of {whole}" if len(result) < result._total else whole


def _composition(result: Vocabulary) -> str:
    """Returns a line such as 'Kinds: 49,912 plain, 216 partial · Scripts: 48,000 Latin, …'."""

    def commonest(column: str) -> str:
        counts = result._table[column].value_counts()
        return first_few((f"{count:,} {name}" for name, count in counts.items()), 6, ", ")

    return f"Kinds: {commonest('kind')} · Scripts: {commonest('script')}"


def _header(result: Vocabulary) -> list[str]:
    return [_HEADERS[column] for column in result._table.columns]


def _page(result: Vocabulary, page: int) -> list[Record]:
    return result._table.iloc[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS].to_dict("records")


def _chip(entry: Record, raw: str) -> Markup:
    """Draws an entry. WordPiece's ## stays, or a piece from inside a word would look like the whole word."""
    text = raw if raw == f"##{entry['text']}" else entry["text"]
    kind = "partial" if entry["kind"] == "byte" else entry["kind"]
    return chip(text, kind, title=visible(raw))


def _pager(page: int, pages: int, buttons: bool) -> Markup:
    """Draws the page's number, and buttons whose values are the pages that they lead to."""
    parts = [muted(f"Page {page:,} of {pages:,}")]
    if buttons and page > 1:
        parts += [action("First", "1"), action("Previous", str(page - 1))]
    if buttons and page < pages:
        parts += [action("Next", str(page + 1)), action("Last", str(pages))]
    return tag("div", *parts, class_="line")


@as_html.register
def overlap_html(result: Overlap) -> Markup:
    bar = []
    sections = []
    for group in _status_groups(result):
        count = len(group.rows)
        if count == 0:
            continue
        swatch = f"display:inline-block;height:14px;vertical-align:-2px;background:{tint(group.colour, 0.8)}"
        bar.append(tag("span", title=group.title, style=f"{swatch};width:{100 * count / len(result._table):.2f}%"))
        key = tag("span", style=f"{swatch};width:14px;margin-right:6px")
        examples = [_example(entry) for entry in group.rows.head(_EXAMPLES).to_dict("records")]
        more = f" … and {count - _EXAMPLES:,} more" if count > _EXAMPLES else ""
        sections += [heading(join([key, f"{group.title}: {count:,}"])), tag("div", join(examples, " "), more)]
    return view(
        banner(*_verdict(result)),
        tag("div", *bar, style="white-space:nowrap"),
        *sections,
        muted(_BY_TEXT) if result._by_text else "",
    )


@as_text.register
def overlap_text(result: Overlap) -> str:
    _, verdict = _verdict(result)
    rows = [
        [group.title, len(group.rows), first_few(map(visible, group.rows["text"]), 8)]
        for group in _status_groups(result)
    ]
    lines = [verdict, text_table(rows)]
    if result._by_text:
        lines.append(_BY_TEXT)
    return "\n".join(lines)


def _status_groups(result: Overlap) -> list[_StatusGroup]:
    def rows(status: str) -> "pd.DataFrame":
        return result._table[result._table["status"] == status]

    first, second = result.names
    return [
        _StatusGroup(f"Only in {first}", "blue", rows("only_first")),
        _StatusGroup("Shared, with the same id", "good", rows("same_id")),
        _StatusGroup("Shared, but the id moved", "warning", rows("moved")),
        _StatusGroup(f"Only in {second}", "pink", rows("only_second")),
    ]


def _verdict(result: Overlap) -> tuple[Tone, str]:
    both = " and ".join(result.names)
    counts = result._table["status"].value_counts()
    same, moved = int(counts.get("same_id", 0)), int(counts.get("moved", 0))
    if same == len(result._table):
        others = "Their roles, stages and chat templates may still differ, which a diff shows."
        return "neutral", f"{both} have the same {counted(same, 'token')}, with the same ids. {others}"
    shared = f"{both} share {counted(same + moved, 'token')}"
    if moved:
        how_many = f"{moved:,}" if same else "all"
        return "warning", f"{shared}, {how_many} of them under another id: a model for one misreads the other."
    if same:
        return "neutral", f"{shared}, and no id moved."
    return "neutral", f"{shared}."


def _example(entry: Record) -> Markup:
    raw = entry["raw_other"] if entry["status"] == "only_second" else entry["raw"]
    token = _chip(entry, raw)
    if entry["status"] != "moved":
        return token
    ids = tag("small", f"{entry['id']}→{entry['id_other']}", style="opacity:.75")
    return tag("span", token, ids, style="display:inline-block;margin-right:6px")
