"""The Chat tab: a conversation as the model sees it, the checks before a training, and a row of ids."""

import hashlib
from functools import partial
from typing import Any

import gradio as gr
from markupsafe import Markup

from explorer.core.wording import argument
from explorer.page.controls import changes, commits, hidden, panel, switch, text_box
from explorer.page.documents import build_document_fields
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.panels.chat import conversation_html, pasted_row_html, roles_html
from explorer.panels.inspect import findings_html
from explorer.render.layout import Look
from explorer.session import chatting
from explorer.session.actions import RenameToken
from explorer.session.documents import Documents
from explorer.session.fields import read_number
from explorer.session.form import TEXT_LABELS
from explorer.session.perform import perform
from explorer.session.session import Session


def build(page: Page, tab: Tab, fields: Fields) -> None:
    views = {"Conversation": _build_conversation, "Before training": _build_checks, "Read ids": _build_ids}
    fields.build_sub_tabs("chat", views, tab)


def _build_conversation(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(equal_height=True):
        box: dict[str, Any] = {"lines": 6, "max_lines": 6, "min_width": 300, "scale": 2, "autoscroll": False}
        messages = text_box(
            chatting.OPENING_MESSAGES, label=TEXT_LABELS["Conversation"], elem_id="chat-messages", **box
        )
        template = text_box(label="Chat template", elem_id="chat-template", **box)
        variables = _build_variables_box(lines=6, max_lines=6, elem_id="chat-variables")
    with gr.Row(elem_classes="switches"):
        prompt, ids = switch("Add the generation prompt"), switch("Show ids")
    roles = panel(elem_id="roles")
    turns = panel(elem_id="turns")
    seen = hidden()  # the session's `changed_at` and a hash of its template, when this view was last drawn
    fields.remember("chat", messages=messages, variables=variables, prompt=prompt, ids=ids)

    def draw(
        session: Session, last: str, source: str, typed: str, values: str, prompted: bool, with_ids: bool
    ) -> Updates:
        changed_at, _, last_hash = last.partition(" ")
        has_changed, known = changed_at != str(session.changed_at), chatting.typed_template(session.state)
        updates: Updates = {roles: roles_html(session.state.current)} if has_changed else {}
        if has_changed and last_hash != _hash(known):  # any other change leaves alone what is being typed
            updates[template] = source = known
        chatting.type_template(session, source)
        drawn = conversation_html(
            session, typed, variables=values, prompted=prompted, look=Look(ids=with_ids), has_boxes=True
        )
        return updates | {turns: drawn, seen: f"{session.changed_at} {_hash(source)}"}

    controls = [template, messages, variables, prompt, ids]
    outputs = [template, seen, roles, turns]
    page.draw([tab.refresh, *changes(*controls)], draw, [seen, *controls], outputs, errors=turns)
    _build_renaming(page)


def _build_variables_box(**options: Any) -> gr.Textbox:
    about = "one on each line, such as enable_thinking=false"
    return text_box(label="Template variables", placeholder=about, min_width=200, **options)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _build_renaming(page: Page) -> None:
    with gr.Accordion("Rename a spare token, and keep its id", open=False), gr.Row():
        token = text_box(label="Spare token", placeholder="such as <|reserved_special_token_3|>", max_lines=1)
        text = text_box(label="New text", placeholder="such as <|tool|>", max_lines=1, submit_btn="Rename")

    def rename(session: Session, shown: str, old: str, new: str) -> tuple[str, str]:
        perform(session, RenameToken(shown, old, new))
        return "", ""

    page.act([text.submit], rename, [token, text], [token, text])


def _build_checks(page: Page, tab: Tab, fields: Fields) -> None:
    documents = build_document_fields(page, tab.refresh, "Conversations", name="chat", previews=False)
    with gr.Row():
        length = gr.Textbox("", label="Max. length", placeholder="no limit", max_lines=1)
        variables = _build_variables_box(max_lines=4)
    status = panel()
    page.build_job_panel("repair")
    findings = panel(elem_id="chat-health")
    fields.remember("chats", **documents.controls, length=length, variables=variables)

    def draw(session: Session, longest: str, values: str, *reading: Any) -> Markup:
        limit = read_number(longest, argument("max_length"))
        return findings_html(session, Documents(*reading), limit, chatting.read_variables(values))

    triggers = [tab.refresh, *documents.changed, *commits(length, variables)]
    page.draw_slowly(
        triggers, draw, [length, variables, *documents.inputs], [findings], status=status, label="Checking"
    )


def _build_ids(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(equal_height=True):
        box: dict[str, Any] = {"lines": 3, "max_lines": 6, "min_width": 300}
        ids = text_box(label="Ids", placeholder="tensor([ 1, 4093, 198, 2])", elem_id="row-ids", **box)
        labels = text_box(label="Labels, if any", placeholder="[-100, -100, 198, 2]", elem_id="row-labels", **box)
    row = panel(elem_id="row")
    fields.remember("row", ids=ids, labels=labels)
    draw = partial(pasted_row_html, look=Look(ids=True))
    page.draw([tab.refresh, *changes(ids, labels)], draw, [ids, labels], [row], errors=row)
