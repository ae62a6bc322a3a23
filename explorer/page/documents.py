"""The data, which is chosen once for all views, with its options for reading and its first documents."""

import secrets
from dataclasses import fields as fields_of
from typing import Any

import gradio as gr

from explorer.core import hosting
from explorer.core.wording import truncated
from explorer.page.controls import changes, commits, hidden, panel, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Updates
from explorer.panels.train import preview
from explorer.session.documents import BUILT_IN, DATA, FILES, HUB, PASTED, PATH, SOURCES, Documents
from explorer.session.session import Session
from explorer.sources.corpora.options import DOCUMENTS

_NARROW: dict[str, Any] = {"min_width": 120}
_QUOTES = [("As is evident", ""), ("Hold a cell together (csv)", "csv"), ("Are text", "text")]
_SEPARATORS = [("As is evident", ""), ("Comma", ","), ("Semicolon", ";"), ("Tab", "\t"), ("None", "none")]
_ERRORS = [("Stop there", "strict"), ("Replace them", "replace")]


def build(page: Page, fields: Fields) -> None:
    sources = [source for source in SOURCES if source != PATH or not hosting.is_hosted()]
    own: dict[str, Any] = {
        "kind": gr.Radio(
            [(each.split()[0], each) for each in sources],
            value=sources[0],
            label="Data, for all views",
            elem_id="data-source",
        )
    }
    own["uploads"] = gr.File(
        label="Text, tables, JSON, Parquet or archives",
        file_count="multiple",
        height=110,
        visible=False,
        elem_id="data-files",
    )
    own["pasted"] = text_box(label="Your text, a document a line", lines=4, max_lines=4, visible=False)
    with gr.Row(visible=False) as hub:
        own["dataset"] = text_box(label="Data set", placeholder="owner/name", max_lines=1, scale=2, min_width=260)
        own["subset"] = text_box(label="Subset", max_lines=1, min_width=90)
        own["split"] = text_box("train", label="Split", max_lines=1, min_width=90)
    own["path"] = text_box(label="A file, a folder or a pattern on this machine", max_lines=1, visible=False)
    column = gr.Dropdown([], value=[], label="Text column", multiselect=True, allow_custom_value=True, visible=False)
    status, first_documents = panel(), panel(elem_id="data-preview")
    with gr.Accordion("How to read it", open=False, visible=False) as fold, gr.Row():
        reading = _build_reading_fields()
    own |= {"column": column} | reading
    read_from = f"{DATA}.read_from"  # the choice that names the sources which the options for reading were used on
    was_reset = hidden()
    controls = {field.name: own[field.name] for field in fields_of(Documents)}
    by_source = {FILES: own["uploads"], PASTED: own["pasted"], HUB: hub, PATH: own["path"]}

    def show_fields(session: Session, chosen: str) -> Updates:
        visible = {control: source == chosen for source, control in by_source.items()} | {fold: chosen != BUILT_IN}
        return {control: gr.update(visible=shows) for control, shows in visible.items()}

    def show_preview(session: Session, *values: Any) -> tuple[str, dict[str, Any]]:
        given = Documents(*values)
        if not session.state.choices.get(read_from):
            session.choose({read_from: given.sources or None})
        picture, columns = preview(given)
        choices = [(f"{name}: {truncated(sample, 40)}" if sample else name, name) for name, sample in columns.items()]
        return picture, gr.update(choices=choices, visible=len(columns) > 1 or bool(given.own.column))

    def start_anew(session: Session, *values: Any) -> Updates:
        """Resets the options for reading, since those that were right for one source would garble the next."""
        before, given = session.state.choices.get(read_from), Documents(*values)
        now = given.sources
        if given.kind == BUILT_IN or (now and now == before):
            return {}
        if not isinstance(before, list) or (now and set(now) <= set(before)):
            return {column: []}
        session.choose({read_from: None})
        return {column: [], was_reset: secrets.token_hex(4)} | {control: control.value for control in reading.values()}

    typed = [own[each] for each in ("dataset", "subset", "split", "path", "encoding", "header", "sheet")]
    changed = [
        *changes(*(control for control in own.values() if control not in typed)),
        *commits(*typed),
        was_reset.change,
    ]
    # Only what the person does: a restored form keeps its column.
    files = own["uploads"]
    anew = [own["kind"].input, files.upload, files.delete, files.clear, own["dataset"].input, own["path"].input]
    page.draw(anew, start_anew, list(controls.values()), [column, was_reset, *reading.values()])
    page.draw([own["kind"].change], show_fields, [own["kind"]], [*by_source.values(), fold])
    page.draw_slowly(
        changed,
        show_preview,
        list(controls.values()),
        [first_documents, column],
        status=status,
        label="Reading",
    )
    fields.remember(DATA, changed, **controls)


def _build_reading_fields() -> dict[str, Any]:
    choice: dict[str, Any] = {"filterable": False, **_NARROW}
    return {
        "document": gr.Dropdown([("As is evident", ""), *DOCUMENTS], label="A document is a", **choice),
        "encoding": gr.Textbox("utf-8", label="Encoding", max_lines=1, **_NARROW),
        "errors": gr.Dropdown(_ERRORS, label="Damaged bytes", **choice),
        "header": gr.Textbox("", label="Header row", placeholder="0 for none", max_lines=1, **_NARROW),
        "quotes": gr.Dropdown(_QUOTES, label="Quotes", **choice),
        "separator": gr.Dropdown(_SEPARATORS, label="Separator", allow_custom_value=True, **_NARROW),
        "sheet": gr.Textbox("", label="Sheet", placeholder="all that show", max_lines=1, **_NARROW),
    }
