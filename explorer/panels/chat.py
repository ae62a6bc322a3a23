"""The panels of the Chat tab: a conversation under its template or a row of ids, and the token roles."""

from markupsafe import Markup

from explorer.core.errors import ExplorerError
from explorer.features.chat import chat_html, find_variables
from explorer.features.ids import ids_html, show
from explorer.panels.parts import answer_html, failure_html, line, look_of, result_html
from explorer.render.markup import action, banner, code, join, muted, tag, view
from explorer.session.actions import SetRole
from explorer.session.chatting import ShownTemplate, read_conversation, show_template, typed_template
from explorer.session.conversation import is_typed_conversation, is_typed_ids
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.tokenizer.value import profile_of

_MOST_VARIABLES = 12
_STAND_IN = "Your text is taken as the user's message, and “I see.” stands in for an answer."
_ROLES = {"bos_token": "Start (BOS)", "eos_token": "End (EOS)", "pad_token": "Padding", "unk_token": "Unknown"}


def chat_view_html(session: Session, *, prompted: bool = False, labels: str = "", has_boxes: bool = False) -> Markup:
    """Returns the form's text as a model is fed it: as a row of ids if it is one, and else as a conversation.

    With `has_boxes`, there are boxes for the template and its variables, which buttons offer to fill.
    """
    state = session.state
    typed, tokenizer, look = state.form.read(state.form.text), state.current.tokenizer, look_of(state)
    if is_typed_ids(typed):
        row = session.get_or_make("ids", state, (typed, labels), lambda: show(tokenizer, typed, labels.strip() or None))
        return answer_html(row, ids_html(row.value, look))
    template, offers = show_template(session), []
    if not template.value.exists:
        start = action("Start from ChatML", "chatml", primary=True) if has_boxes else ""
        body = view(banner("neutral", "This tokenizer has no chat template. Load a chat model's, or set one. ", start))
    else:
        try:
            chat = session.keep("conversation", read_conversation(tokenizer, template.value, typed, prompted), state)
            stand_in = "" if is_typed_conversation(typed) else _STAND_IN
            body = answer_html(chat, view(muted(stand_in)) if stand_in else "", chat_html(chat.value, look))
        except ExplorerError as error:
            body = failure_html(error)
        offers = [action("Try a conversation", "messages"), action("Try one with tools", "tools")] if has_boxes else []
    hint = "Type lines that start with user: and assistant:, or paste JSON, or a row or a batch of ids."
    return result_html(
        template,
        _draft_html(template.value) if template.value.is_edited else "",
        body,
        _variables_html(typed_template(state)) if has_boxes else "",
        view(line(muted(hint), *offers)),
    )


def _draft_html(template: ShownTemplate) -> Markup:
    remark = "This follows the template as it is typed. The tokenizer does not have it yet. "
    use = action("Use this template", "use", primary=True) if template.draft else ""
    return view(banner("neutral", remark, use, " ", action("Discard it", "discard")))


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
