"""A conversation under the bench's chat template, or under a draft of it."""

import json
from dataclasses import dataclass, replace

from explorer.core.encodings import Json
from explorer.core.inputs import checked_text, checked_variables
from explorer.core.options import parse_variables
from explorer.features.chat import Chat, Source, Templates, read_chat, template_of
from explorer.probing.conversations import CHATML, WITH_TOOLS
from explorer.session.conversation import is_typed_conversation, typed_conversation
from explorer.session.fingerprints import VARIABLES
from explorer.session.session import Result, Session, Stale
from explorer.session.state import DRAFT, State, StateChange, make_edit
from explorer.tokenizer.value import Tokenizer

OPENING_MESSAGES = "user: What is a token?\nassistant: A piece of text with an id.\nuser: Thanks!\nassistant: Gladly."


@dataclass(frozen=True)
class ShownTemplate:
    """The template that the buttons round a conversation act on."""

    draft: Source | None
    is_edited: bool  # an emptied box is edited, and has no draft
    variables: str = ""  # as they are typed
    exists: bool = True

    def make_change(self, state: State, button: str) -> StateChange:
        item = state.current
        match button:
            case _ if "=" in button:
                name = button.partition("=")[0]
                others = [line for line in self.variables.splitlines() if line.partition("=")[0].strip() != name]
                return StateChange(
                    f"setting {name}", choices={VARIABLES: "\n".join([*filter(str.strip, others), button])}
                )
            case "use" if self.draft:
                edited = item.tokenizer.with_options(chat_template=self.draft)
                return replace(make_edit(item, edited, "setting the chat template"), choices={DRAFT: None})
            case "discard":
                return StateChange("discarding the typed template", choices={DRAFT: None})
            case "chatml":
                return StateChange("starting from ChatML", choices={DRAFT: CHATML})
            case "tools":
                messages = ",\n  ".join(json.dumps(each, ensure_ascii=False) for each in WITH_TOOLS.messages)
                row = f'{{"messages": [\n  {messages}],\n "tools": {json.dumps(WITH_TOOLS.tools)}}}'
                return _type_example(state, row)
            case "messages":
                return _type_example(state, OPENING_MESSAGES)
        raise Stale


def _type_example(state: State, typed: str) -> StateChange:
    return StateChange("the example", form=replace(state.form, text=typed, kind="Conversation", escapes=False))


def own_template(tokenizer: Tokenizer) -> str:
    """Returns the tokenizer's default template, with the line ends of a browser's text box."""
    source = template_of(tokenizer) or ""
    return (source if isinstance(source, str) else source.get("default", "")).replace("\r\n", "\n")


def typed_template(state: State) -> str:
    return str(state.choices.get(DRAFT, own_template(state.current.tokenizer)))


def type_template(session: Session, typed: str) -> None:
    session.choose({DRAFT: None if checked_text(typed) == own_template(session.tokenizer) else typed})


def read_variables(typed: str) -> Json:
    """Returns the variables that were typed, one on each line."""
    return checked_variables(parse_variables(typed.splitlines()))


def show_template(session: Session) -> Result[ShownTemplate]:
    """Returns the template in the box, as the result that the buttons round a conversation act on."""
    state = session.state
    tokenizer, typed = state.current.tokenizer, typed_template(state)
    is_edited = typed != own_template(tokenizer)
    draft: Source | None = None
    if is_edited and typed:
        own = template_of(tokenizer)
        draft = own | {"default": typed} if isinstance(own, dict) else typed
    exists = bool(draft or (template_of(tokenizer) and not is_edited))
    shown = ShownTemplate(draft, is_edited, str(state.choices.get(VARIABLES, "")), exists)
    return session.get_or_make("chat", state, shown, lambda: shown)


def read_conversation(tokenizer: Tokenizer, template: ShownTemplate, typed: str, prompted: bool) -> Chat:
    """Returns the typed conversation under that template. Any other text is taken as the user's message."""
    if not is_typed_conversation(typed):
        typed = json.dumps([{"role": "user", "content": typed}, {"role": "assistant", "content": "I see."}])
    conversation = typed_conversation(typed, prompted).with_defaults(read_variables(template.variables))
    return read_chat(Templates(tokenizer, template.draft), conversation)
