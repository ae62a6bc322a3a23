"""Opening a stored visit in which each view had a text and data of its own. Nothing that was typed is dropped."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from explorer.session.documents import DATA, Documents
from explorer.session.form import Form, Kind
from explorer.session.inspecting import ON_THE_BENCH, WITHOUT_EDITS
from explorer.session.state import Choice, State, StateChange
from explorer.session.training import FROM_THE_BENCH

_DATA_GROUPS = ("train", "chats", "export", "hunt", "measure", "diff", "vocabulary")
# By choice: the kind of its text, and what its box held before anyone typed there.
_TEXTS: dict[str, tuple[Kind, str]] = {
    "spacing.text": ("Text", "I added a <NEW_TOKEN> in the vocabulary."),
    "trace.text": ("Text", "Tokenizers split unpredictably: a naïve café,  <mask> and 🙂."),
    "trace.pair": ("Text", "Why is that?"),
    "trace.messages": ("Conversation", "system: You answer briefly.\nuser: What is a token?"),
    "side_by_side.text": ("Text", "Unbelievably, the café in Zürich sold 12345 croissants. 東京 🙂"),
    "chat.messages": (
        "Conversation",
        "user: What is a token?\nassistant: A piece of text with an id.\nuser: Thanks!\nassistant: Gladly.",
    ),
    "row.ids": ("Text", ""),
}
_VALUES = {
    "Measure": "Side by side",
    "Is it healthy?": "Health",
    "The one on the bench": ON_THE_BENCH,
    "The one on the bench, without its edits": WITHOUT_EDITS,
}
_NOTICE = "The text and the data are now chosen once, for all views. Redo brings back what the other views held."


def migrate(state: State) -> tuple[State, list[str]]:
    """Returns the state with the first data that was given, and a notice if Redo holds other data or texts."""
    given = list(_find_data(state.choices))
    steps = [StateChange("bringing back your data", choices=each, holds_typing=True) for each in given[1:]]
    steps += [
        StateChange("bringing back your text", form=each, holds_typing=True)
        for each in _find_texts(state.choices, state.form)
    ]
    choices = {name: value for name, value in _rename(state.choices).items() if value is not None}
    undos, redos = (tuple(_migrate_step(step, state.form) for step in each) for each in (state.undos, state.redos))
    migrated = replace(state, choices=choices, undos=undos, redos=(*reversed(steps), *redos))
    return migrated.with_choices(given[0] if given else {}), [_NOTICE] if steps else []


def _migrate_step(step: StateChange, form: Form) -> StateChange:
    left = {name: digest for name, digest in step.left.items() if name not in _TEXTS}
    typed = next(_find_texts(step.choices, form), None)
    return replace(step, choices=_rename(step.choices), form=step.form or typed, left=left)


def _rename(choices: Mapping[str, Choice]) -> dict[str, Choice]:
    gone = {*_TEXTS, *(f"{group}.{each.name}" for group in _DATA_GROUPS for each in fields(Documents))}
    kept = {name: value for name, value in choices.items() if name not in gone}
    kept |= {
        name: _VALUES.get(str(kept[name]), kept[name])
        for name in kept.keys() & {"inspect.view", "diff.old", "diff.new"}
    }
    if kept.get("train.style") in FROM_THE_BENCH:
        kept["train.mode"] = kept.pop("train.style")
    return kept


def _find_data(choices: Mapping[str, Choice]) -> Iterator[dict[str, Choice]]:
    for group in _DATA_GROUPS:
        own: dict[str, Any] = {each.name: choices.get(f"{group}.{each.name}") for each in fields(Documents)}
        if any(own[source] for source in ("uploads", "pasted", "dataset", "path")):
            yield {f"{DATA}.{name}": value for name, value in own.items()}


def _find_texts(choices: Mapping[str, Choice], form: Form) -> Iterator[Form]:
    for name, (kind, untouched) in _TEXTS.items():
        if (typed := choices.get(name)) and typed not in (untouched, form.text):
            escapes = bool(choices.get(f"{name.partition('.')[0]}.escapes"))
            yield replace(form, text=str(typed), kind=kind, escapes=escapes)
