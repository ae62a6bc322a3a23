"""Opening a stored visit in which each view had a text and data of its own. All of those are kept."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from itertools import chain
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
    "trace.messages": ("Conversation", "system: You answer briefly.\nuser: What is a token?"),
    "side_by_side.text": ("Text", "Unbelievably, the café in Zürich sold 12345 croissants. 東京 🙂"),
    "chat.messages": (
        "Conversation",
        "user: What is a token?\nassistant: A piece of text with an id.\nuser: Thanks!\nassistant: Gladly.",
    ),
    "row.ids": ("Text", ""),
}
_UNTOUCHED_PAIR = "Why is that?"
_VALUES = {
    "Measure": "Side by side",
    "Is it healthy?": "Health",
    "The one on the bench": ON_THE_BENCH,
    "The one on the bench, without its edits": WITHOUT_EDITS,
}
_NOTICE = "The text and the data are now chosen once, for all views. Redo brings back what the other views held."


def migrate(state: State) -> tuple[State, list[str]]:
    """Returns the state with the first data that was given, and a notice if Redo holds other data or texts."""
    # What was in use goes before what was left in the field of another source.
    given = sorted(
        _find_data(state.choices), key=lambda each: not Documents.chosen(state.with_choices(each)).own.is_given
    )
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
    gone = {
        *_TEXTS,
        "trace.pair",
        "measure.picked",
        *(f"{group}.{each.name}" for group in _DATA_GROUPS for each in fields(Documents)),
    }
    kept = {name: value for name, value in choices.items() if name not in gone}
    kept |= {
        name: _VALUES.get(str(kept[name]), kept[name])
        for name in kept.keys() & {"inspect.view", "diff.old", "diff.new"}
    }
    picked = [each for name in ("side_by_side.picked", "measure.picked") if isinstance(each := choices.get(name), list)]
    if picked:
        kept["side_by_side.picked"] = list(dict.fromkeys(chain.from_iterable(picked)))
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
        view = name.partition(".")[0]
        pair = str(choices.get("trace.pair", _UNTOUCHED_PAIR)) if name == "trace.text" else _UNTOUCHED_PAIR
        typed = replace(form, text=str(choices.get(name, "")), kind=kind, escapes=bool(choices.get(f"{view}.escapes")))
        if pair != _UNTOUCHED_PAIR:
            yield replace(typed, kind="Pair", pair=pair)
        elif typed.text not in ("", untouched, form.text):
            yield typed
