"""Undo and Redo lose no typing."""

import random
from dataclasses import replace

import pytest

from explorer.session.chatting import DRAFT
from explorer.session.form import Form
from explorer.session.shelf import Item
from explorer.session.state import State, StateChange, make_edit


@pytest.fixture(scope="module")
def start(trained):
    return State.opening(Item.of(trained("gpt2")), Form("first"))


def typed(state, text, box="form"):
    return replace(state, form=replace(state.form, text=text)) if box == "form" else state.with_choices({box: text})


def text_in(state, box):
    return state.form.text if box == "form" else state.choices.get(box)


def filling(state, text, box):
    return {"form": replace(state.form, text=text)} if box == "form" else {"choices": {box: text}}


def fixed(state, text, box="form"):
    edit = make_edit(state.current, state.current.tokenizer.with_token("<t>"), "the fix")
    return state.apply(replace(edit, **filling(state, text, box)))


def reachable(state, box):
    """The texts that clicks on Undo, or on Redo, bring into the box."""
    found = {text_in(state, box)}
    for step, steps in ((State.undo, "undos"), (State.redo, "redos")):
        walked = state
        while getattr(walked, steps):
            walked = step(walked)
            found.add(text_in(walked, box))
    return found


@pytest.mark.parametrize("box", ["form", DRAFT])
def test_undo_takes_back_the_fix_and_leaves_what_was_typed_since(start, box):
    state = typed(fixed(typed(start, "mine", box), "fixed", box), "a paragraph", box).undo()
    assert (state.current, text_in(state, box)) == (start.current, "a paragraph")
    assert text_in(state.undo(), box) == "mine"
    assert text_in(state.apply(StateChange("a switch of tabs", choices={"tab": "Train"})), box) == "a paragraph"


def test_redo_leaves_what_was_typed_since(start):
    state = typed(fixed(start, "fixed").undo(), "a paragraph").redo()
    assert (state.current, state.form.text) == (fixed(start, "fixed").current, "a paragraph")


def test_a_step_that_changed_only_the_engines_does_not_bring_back_an_older_text(start):
    state = typed(
        start.apply(StateChange("engines", form=replace(start.form, engines=("file",)))), "a paragraph"
    ).undo()
    assert state.form == replace(start.form, text="a paragraph") and not state.undos


def test_with_no_typing_an_action_ends_redo_and_adds_one_step(start):
    state = fixed(start, "fixed").undo().redo().undo()
    assert state.form == start.form
    assert len(fixed(state, "again").undos) == 1


@pytest.mark.slow
@pytest.mark.parametrize("box", ["form", DRAFT])
def test_whatever_is_clicked_each_typed_text_can_be_brought_back(start, box):
    for seed in range(300):
        rng, state, texts = random.Random(seed), start, set()
        for number in range(14):
            match rng.choice(["type", "type", "fill", "fill and more", "other", "undo", "undo", "undo", "redo"]):
                case "type":
                    texts.discard(text_in(state, box))  # typing over a text is the person's own doing
                    texts.add(f"typed {number}")
                    state = typed(state, f"typed {number}", box)
                case "fill":
                    state = state.apply(StateChange("filling", **filling(state, f"made {number}", box)))
                case "fill and more":
                    change = StateChange("filling", **filling(state, f"made {number}", box))
                    state = state.apply(replace(change, choices={**change.choices, "tab": str(number)}))
                case "other":
                    state = state.apply(StateChange("another", choices={"tab": str(number)}))
                case "undo":
                    state = state.undo()
                case "redo":
                    state = state.redo()
            assert texts <= reachable(state, box), (seed, number)
