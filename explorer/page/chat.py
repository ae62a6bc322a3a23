"""The Chat tab: the text as a model is fed it, as a conversation or as a row of ids."""

import hashlib

import gradio as gr

from explorer.core.errors import ExplorerError
from explorer.page.controls import changes, hidden, panel, switch, text_box
from explorer.page.fields import Fields
from explorer.page.page import Page, Tab, Updates
from explorer.panels.chat import chat_view_html, roles_html
from explorer.panels.parts import failure_html
from explorer.session import chatting
from explorer.session.actions import RenameToken
from explorer.session.conversation import is_typed_ids
from explorer.session.perform import perform
from explorer.session.session import Session


def build(page: Page, tab: Tab, fields: Fields) -> None:
    with gr.Row(elem_classes="switches"):
        prompt = switch("Add the generation prompt")
    labels = text_box(
        label="Labels, if any", placeholder="[-100, -100, 198, 2]", max_lines=3, visible=False, elem_id="row-labels"
    )
    with gr.Accordion("Edit the chat template", open=False):
        template = text_box(
            label="Chat template", show_label=False, lines=10, max_lines=22, autoscroll=False, elem_id="chat-template"
        )
    turns = panel(elem_id="turns")
    with gr.Accordion("Give a token a role, or rename a spare one", open=False):
        roles = panel(elem_id="roles")
        _build_renaming(page)
    seen = hidden()  # the session's `changed_at` and a hash of its template, when this view was last drawn
    fields.remember("chat", prompt=prompt)
    fields.remember("row", labels=labels)

    def draw(session: Session, last: str, source: str, prompted: bool, typed_labels: str) -> Updates:
        changed_at, _, last_hash = last.partition(" ")
        has_changed, known = changed_at != str(session.changed_at), chatting.typed_template(session.state)
        has_ids = is_typed_ids(session.state.form.text)
        updates: Updates = {labels: gr.update(visible=has_ids), prompt: gr.update(visible=not has_ids)}
        if has_changed:
            updates[roles] = roles_html(session.state.current)
        if has_changed and last_hash != _hash(known):  # any other change leaves alone what is being typed
            updates[template] = source = known
        chatting.type_template(session, source)
        try:
            drawn = chat_view_html(session, prompted=prompted, labels=typed_labels, has_boxes=True)
        except ExplorerError as error:
            drawn = failure_html(error)
        return updates | {turns: drawn, seen: f"{session.changed_at} {_hash(source)}"}

    controls = [template, prompt, labels]
    page.draw(
        [tab.refresh, *changes(*controls)], draw, [seen, *controls], [*controls, seen, roles, turns], errors=turns
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _build_renaming(page: Page) -> None:
    with gr.Row():
        token = text_box(label="Spare token", placeholder="such as <|reserved_special_token_3|>", max_lines=1)
        text = text_box(
            label="New text, with the same id", placeholder="such as <|tool|>", max_lines=1, submit_btn="Rename"
        )

    def rename(session: Session, shown: str, old: str, new: str) -> tuple[str, str]:
        perform(session, RenameToken(shown, old, new))
        return "", ""

    page.act([text.submit], rename, [token, text], [token, text])
