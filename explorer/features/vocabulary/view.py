"""A vocabulary a page at a time, and the overlap of two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from explorer.core.visible import visible
from explorer.core.wording import counted
from explorer.render.chips import chip
from explorer.render.markup import Tone, action, banner, code, heading, join, muted, table, tag, text_table, tint, view

if TYPE_CHECKING:
    import pandas as pd

_ROWS = 20
_EXAMPLES = 30
_HEADERS = {
    "id": "Id",
    "text": "Token",
    "raw": "Raw form",
    "kind": "Kind",
    "script": "Script",
    "length": "Length",
    "count": "Count",
    "reason": "Unreachable because",
}


@dataclass(frozen=True)
class Listing:
    name: str
    table: "pd.DataFrame"
    whole: int  # entries before any filter
    notes: Sequence[str]

    @property
    def title(self) -> str:
        some = f"{len(self.table):,} of " if len(self.table) < self.whole else ""
        return f"{some}{counted(self.whole, 'token')} in {self.name}"

    @property
    def makeup(self) -> str:
        """'Kinds: 49,912 plain, 216 partial. Scripts: 48,000 Latin, …'"""

        def commonest(column: str) -> str:
            counts = self.table[column].value_counts()
            return ", ".join(f"{n:,} {name}" for name, n in counts.head(6).items()) + ", …" * (len(counts) > 6)

        return f"Kinds: {commonest('kind')} · Scripts: {commonest('script')}"


def _spelled(entry: dict[Any, Any], raw: object) -> str:
    return "##" + entry["text"] if raw == "##" + entry["text"] else entry["text"]


def _chip(entry: dict[Any, Any], raw: object) -> Markup:
    kind = "partial" if entry["kind"] == "byte" else entry["kind"]
    return chip(_spelled(entry, raw), kind, title=visible(str(raw)))


def vocabulary_html(listing: Listing, page: int, *, buttons: bool) -> Markup:
    title = tag("div", tag("b", listing.title))
    if listing.table.empty:
        return view(title, muted("No token matches."), *map(muted, listing.notes))
    pages = math.ceil(len(listing.table) / _ROWS)
    page = min(max(page, 1), pages)
    shown = listing.table.iloc[(page - 1) * _ROWS : page * _ROWS].to_dict("records")
    drawn = (
        entry | {"id": str(entry["id"]), "text": _chip(entry, entry["raw"]), "raw": code(visible(entry["raw"]))}
        for entry in shown
    )
    return view(
        title,
        muted(listing.makeup),
        table([_HEADERS[name] for name in listing.table.columns], (list(entry.values()) for entry in drawn)),
        _pager(page, pages, buttons) if pages > 1 else "",
        *map(muted, listing.notes),
    )


def _pager(page: int, pages: int, buttons: bool) -> Markup:
    """A button's value is the page that it leads to."""
    targets = {"First": 1, "Previous": page - 1, "Next": page + 1, "Last": pages} if buttons else {}
    moves = (action(name, str(to)) for name, to in targets.items() if to != page and 1 <= to <= pages)
    return tag("div", muted(f"Page {page:,} of {pages:,}"), *moves, class_="line")


def vocabulary_text(listing: Listing) -> str:
    if listing.table.empty:
        return listing.title
    drawn = (
        entry | {"id": str(entry["id"]), "text": visible(entry["text"]), "raw": visible(entry["raw"])}
        for entry in listing.table.head(_ROWS).to_dict("records")
    )
    rows = text_table([[_HEADERS[name] for name in listing.table.columns], *(list(e.values()) for e in drawn)])
    more = len(listing.table) - _ROWS
    rest = [f"… and {more:,} more, in to_frame()"] if more > 0 else []
    return "\n".join([listing.title, listing.makeup, rows, *rest, *listing.notes])


def _groups(names: tuple[str, str], tokens: "pd.DataFrame") -> list[tuple[str, str, "pd.DataFrame"]]:
    """The title, colour and rows of each status."""
    titles = {
        "only_first": (f"Only in {names[0]}", "blue"),
        "same_id": ("Shared, with the same id", "good"),
        "moved": ("Shared, but the id moved", "warning"),
        "only_second": (f"Only in {names[1]}", "pink"),
    }
    return [(*look, tokens[tokens["status"] == status]) for status, look in titles.items()]


def _verdict(names: tuple[str, str], tokens: "pd.DataFrame") -> tuple[Tone, str]:
    counts = tokens["status"].value_counts()
    same, moved = int(counts.get("same_id", 0)), int(counts.get("moved", 0))
    if same == len(tokens):
        return "good", f"{names[0]} and {names[1]} have the same {counted(same, 'token')}, with the same ids."
    shared = f"{names[0]} and {names[1]} share {counted(same + moved, 'token')}"
    if moved:
        some = f"{moved:,}" if same else "all"
        return "warning", f"{shared}, {some} of them under another id: a model for one misreads the other."
    return "neutral", f"{shared}, and no id moved." if same else f"{shared}."


_BY_TEXT = "They spell tokens differently, so tokens were matched by their text: Ġthe, ▁the and the."


def overlap_html(names: tuple[str, str], tokens: "pd.DataFrame", by_text: bool) -> Markup:
    groups = [group for group in _groups(names, tokens) if len(group[2])]
    bar = (
        tag("span", title=title, style=f"{_swatch(paint)};width:{100 * len(rows) / len(tokens):.2f}%")
        for title, paint, rows in groups
    )
    parts = [banner(*_verdict(names, tokens)), tag("div", *bar, style="white-space:nowrap")]
    for title, paint, rows in groups:
        key = tag("span", style=f"{_swatch(paint)};width:14px;margin-right:6px")
        examples = [_example(entry) for entry in rows.head(_EXAMPLES).to_dict("records")]
        more = f" … and {len(rows) - _EXAMPLES:,} more" if len(rows) > _EXAMPLES else ""
        parts += [heading(join([key, f"{title}: {len(rows):,}"])), tag("div", join(examples, " "), more)]
    return view(*parts, muted(_BY_TEXT) if by_text else "")


def _swatch(paint: str) -> str:
    return f"display:inline-block;height:14px;vertical-align:-2px;background:{tint(paint, 0.8)}"


def _example(entry: dict[Any, Any]) -> Markup:
    token = _chip(entry, entry["raw_other" if entry["status"] == "only_second" else "raw"])
    if entry["status"] != "moved":
        return token
    ids = tag("small", f"{entry['id']}→{entry['id_other']}", style="opacity:.75")
    return tag("span", token, ids, style="display:inline-block;margin-right:6px")


def overlap_text(names: tuple[str, str], tokens: "pd.DataFrame", by_text: bool) -> str:
    rows = (
        [title, len(group), " ".join(map(visible, group["text"].head(8))) + " …" * (len(group) > 8)]
        for title, _, group in _groups(names, tokens)
    )
    return "\n".join([_verdict(names, tokens)[1], text_table(rows), *[_BY_TEXT] * by_text])
