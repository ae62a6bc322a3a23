"""What a click means, as data. A button holds one as JSON, and `perform` carries it out.

>>> action = StepFlag(shown="5f3a", token="<T>", flag="lstrip")
>>> print(action.to_json())
{"type":"StepFlag","shown":"5f3a","token":"<T>","flag":"lstrip"}
>>> from_json(action.to_json()) == action
True
"""

import json
from typing import Literal

import msgspec

from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text

Flag = Literal["lstrip", "rstrip", "single_word", "normalized", "special"]


class Action(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    shown: str  # the revision of the tokenizer that was on screen

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


class AddToken(Action, frozen=True):
    typed: str = ""  # taken as it is, backslashes too


class ReadEscapes(Action, frozen=True):
    """Replaces an added token such as backslash-n by the characters that it spells."""

    token: str


class RemoveToken(Action, frozen=True):
    token: str


class StepFlag(Action, frozen=True):
    token: str
    flag: Flag


class StepOption(Action, frozen=True):
    name: str


class SetOption(Action, frozen=True):
    typed: str  # name=value


class SetRole(Action, frozen=True):
    role: str  # such as "pad_token"
    typed: str = ""  # none gives it back to the token that the files name


class RenameToken(Action, frozen=True):
    token: str
    typed: str


class RemoveEdit(Action, frozen=True):
    section: str
    subject: str


class Take(Action, frozen=True):
    item: str  # a revision on the shelf


class Rename(Action, frozen=True):
    item: str
    typed: str = ""


class Discard(Action, frozen=True):
    item: str


class Undo(Action, frozen=True):
    steps: int  # how many could be undone. A step that changes only a text leaves `shown` as it was.


class Redo(Action, frozen=True):
    steps: int


class Cancel(Action, frozen=True):
    job: str


class OpenView(Action, frozen=True):
    tab: str
    view: str = ""  # within Inspect


class SetEngines(Action, frozen=True):
    preset: str


class StartHunt(Action, frozen=True):
    pass


class OpenDemo(Action, frozen=True):
    title: str


class Choose(Action, frozen=True):
    """Stands for a button that a feature's view drew inside a result, such as Apply."""

    result: str
    value: str


AnyAction = (
    AddToken | ReadEscapes | RemoveToken | StepFlag | StepOption | SetOption | SetRole | RenameToken
    | RemoveEdit | Take | Rename | Discard | Undo | Redo | Cancel | OpenView | SetEngines | StartHunt
    | OpenDemo | Choose
)  # fmt: skip


def from_json(sent: str) -> AnyAction:
    """Returns the action that a browser sent."""
    try:
        action = msgspec.convert(json.loads(sent), AnyAction)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise ExplorerError(f"That could not be read ({error}). Reload, and try again.") from None
    checked_text(getattr(action, "typed", ""))
    return action
