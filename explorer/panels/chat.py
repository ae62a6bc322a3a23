"""The panels of the Chat tab: a conversation under its template, the token roles, and a pasted row of ids."""

from markupsafe import Markup

from explorer.core.errors import ExplorerError
from explorer.features.chat import chat_html, find_variables
from explorer.features.ids import ids_html, show
from explorer.panels.parts import failure_html, line, python_html, result_html
from explorer.render.layout import Look
from explorer.render.markup import action, banner, code, empty_html, join, muted, tag, view
from explorer.session.actions import SetRole
from explorer.session.chatting import read_conversation, show_template, typed_template
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.tokenizer.value import profile_of

_MOST_VARIABLES = 12
_ROLES = {"bos_token": "Start (BOS)", "eos_token": "End (EOS)", "pad_token": "Padding", "unk_token": "Unknown"}


def conversation_html(
    session: Session,
    typed: str,
    *,
    variables: str = "",
    prompted: bool = False,
    look: Look = Look(),
    has_boxes: bool = False,
) -> Markup:
    """Returns the conversation as the model sees it. With `has_boxes`, a button offers to fill the text boxes."""
    state, template = session.state, show_template(session, variables)
    try:
        chat = read_conversation(state.current.tokenizer, template.value, typed, prompted)
    except ExplorerError as error:
        body, use = [failure_html(error)], Markup()
    else:
        body, use = [chat_html(chat, look), python_html(chat.snippet)], action("Use this template", "use", primary=True)
    if has_boxes:
        body.insert(0, _variables_html(typed_template(state)))
    if template.value.is_edited:
        remark = "This follows the template as it is typed. The tokenizer does not have it yet. "
        body.insert(0, view(banner("neutral", remark, use, " ", action("Discard it", "discard"))))
    if has_boxes and typed_template(state):
        body.append(view(line(action("Try a conversation with tools", "tools"))))
    elif has_boxes:
        body.append(view(line(action("Start from ChatML", "chatml"))))
    return result_html(template, *body)


def _variables_html(source: str) -> Markup:
    """Returns the variables that the template reads, with a button for each value that it tells apart."""
    offers = []
    for name, (_, values) in list(find_variables(source).items())[:_MOST_VARIABLES]:
        buttons = [action(str(each), f"{name}={each!r}", description=f"Set {name} to {each}") for each in values[:5]]
        offers.append(tag("span", join([code(name), *buttons], " "), style="margin-right:12px"))
    return view(line("The template reads ", *offers)) if offers else Markup()


def roles_html(item: Item) -> Markup:
    roles = profile_of(item.tokenizer).roles

    def field_html(role: str, label: str) -> Markup:
        setting = SetRole(item.revision, role).to_json()
        box = tag("input", value=roles.get(role), placeholder="none", spellcheck="false", data_action=setting)
        return tag("label", label, " ", box, title=role, class_="role")

    about = muted("To give a role to another token, type it and press Enter. A text that is no token gets a new id.")
    return tag("div", view(line(*(field_html(*each) for each in _ROLES.items())), about), data_for=item.revision)


def pasted_row_html(session: Session, ids: str, labels: str, look: Look) -> Markup:
    if not ids.strip():
        return empty_html(
            "Paste a training batch or one row, as Python prints it: a list, an array, a tensor or a dict."
        )
    state = session.state
    tokenizer = state.current.tokenizer
    result = session.get_or_make("ids", state, (ids, labels), lambda: show(tokenizer, ids, labels.strip() or None))
    return result_html(result, ids_html(result.value, look), python_html(result.value.snippet))
