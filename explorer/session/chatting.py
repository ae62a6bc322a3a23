"""A conversation under the bench's chat template or a draft of it, the token roles, and a pasted row of ids."""

import json
from dataclasses import dataclass, replace

from markupsafe import Markup

from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.features.chat.samples import CHATML, WITH_TOOLS
from explorer.features.chat.template import Source, Template, template_of
from explorer.features.chat.view import chat_html
from explorer.features.chat.work import read_chat
from explorer.features.ids.view import row_html
from explorer.features.ids.work import show
from explorer.render.layout import Look
from explorer.render.markup import action, banner, empty_html, muted, tag, view
from explorer.session.actions import SetRole
from explorer.session.conversation import typed_conversation
from explorer.session.history import Change
from explorer.session.session import Session, Stale
from explorer.session.shelf import Item
from explorer.session.state import State, editing
from explorer.session.views.parts import drawn, failure_html, line, python_html
from explorer.tokenizer.value import Tokenizer, profile_of

MESSAGES = "chat.messages"  # the choices that hold what is typed
DRAFT = "chat.draft"  # None while the template is the tokenizer's own
OPENING_MESSAGES = "user: What is a token?\nassistant: A piece of text with an id.\nuser: Thanks!\nassistant: Gladly."
_ROLES = {"bos_token": "Start (BOS)", "eos_token": "End (EOS)", "pad_token": "Padding", "unk_token": "Unknown"}


@dataclass(frozen=True)
class ShownTemplate:
    """What the buttons round a conversation act on."""

    draft: Source | None

    def change(self, item: Item, button: str) -> Change:
        match button:
            case "use" if self.draft:
                edited = item.tokenizer.with_options(chat_template=self.draft)
                return replace(editing(item, edited, "setting the chat template"), choices={DRAFT: None})
            case "discard":
                return Change("discarding the typed template", choices={DRAFT: None})
            case "chatml":
                return Change("starting from ChatML", choices={DRAFT: CHATML})
            case "tools":
                messages = ",\n  ".join(json.dumps(each, ensure_ascii=False) for each in WITH_TOOLS.messages)
                row = f'{{"messages": [\n  {messages}],\n "tools": {json.dumps(WITH_TOOLS.tools)}}}'
                return Change("the example with tools", choices={MESSAGES: row})
        raise Stale


def own_template(tokenizer: Tokenizer) -> str:
    """Of several, the default. Its line ends are those of a browser's text box."""
    source = template_of(tokenizer) or ""
    return (source if isinstance(source, str) else source.get("default", "")).replace("\r\n", "\n")


def typed_template(state: State) -> str:
    return str(state.choices.get(DRAFT, own_template(state.current.tokenizer)))


def type_template(session: Session, typed: str) -> None:
    session.choose({DRAFT: None if checked_text(typed) == own_template(session.tokenizer) else typed})


def conversation_html(
    session: Session, typed: str, *, prompted: bool = False, look: Look = Look(), has_boxes: bool = False
) -> Markup:
    """`has_boxes` says that there are text boxes for the messages and the template, which a button can fill."""
    state = session.state
    item, source = state.current, typed_template(state)
    own = template_of(item.tokenizer)
    is_draft = source != own_template(item.tokenizer)
    draft: Source | None = None
    if is_draft and source:
        draft = own | {"default": source} if isinstance(own, dict) else source
    result = session.answered("chat", item, draft, lambda: ShownTemplate(draft))
    try:
        if not source and (is_draft or not own):
            raise ExplorerError("There is no chat template. Set one, or load an instruction-tuned model's tokenizer.")
        chat = read_chat(Template(item.tokenizer, draft), typed_conversation(typed, prompted))
    except ExplorerError as error:
        body = [failure_html(error)]
        can_be_used = False
    else:
        body = [chat_html(chat, look), python_html(chat.snippet)]
        can_be_used = True
    if is_draft:
        use = action("Use this template", "use", primary=True) if can_be_used else ""
        remark = "This follows the template as it is typed. The tokenizer does not have it yet. "
        body.insert(0, view(banner("neutral", remark, use, " ", action("Discard it", "discard"))))
    if has_boxes:
        offer = action("Try a conversation with tools", "tools") if source else action("Start from ChatML", "chatml")
        body.append(view(line(offer)))
    return drawn(result, *body)


def roles_html(item: Item) -> Markup:
    roles = profile_of(item.tokenizer).roles

    def field(role: str, label: str) -> Markup:
        setting = SetRole(item.revision, role).to_json()
        box = tag("input", value=roles.get(role), placeholder="none", spellcheck="false", data_action=setting)
        return tag("label", label, " ", box, title=role, class_="role")

    about = muted("To give a role to another token, type it and press Enter. A text that is no token gets a new id.")
    return tag("div", view(line(*(field(*each) for each in _ROLES.items())), about), data_for=item.revision)


def pasted_row_html(session: Session, ids: str, labels: str, look: Look) -> Markup:
    if not ids.strip():
        return empty_html("Paste a row of a training batch, as Python prints it: a list, an array, a tensor or a dict.")
    item = session.state.current
    result = session.answered("ids", item, (ids, labels), lambda: show(item.tokenizer, ids, labels.strip() or None))
    return drawn(result, row_html(result.value, look), python_html(result.value.snippet))
