"""Carrying out an action."""

import json
from dataclasses import replace

from explorer.core.display import visible
from explorer.core.edits import RenamedToken
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input, checked_text
from explorer.core.options import parse_option
from explorer.core.typed import unescape
from explorer.core.wording import keywords, truncated
from explorer.engines.table import find_engine
from explorer.features.compare import Comparison
from explorer.features.compare.hunt import PRESETS, Hunt
from explorer.features.health import ALL, Health
from explorer.features.spacing import Spacing
from explorer.features.trace import Trace
from explorer.features.train.sweep import Sweep
from explorer.session.actions import (
    Action,
    AddToken,
    AnyAction,
    Cancel,
    Choose,
    Discard,
    OpenDemo,
    OpenView,
    ReadEscapes,
    Redo,
    RemoveEdit,
    RemoveToken,
    Rename,
    RenameToken,
    SetEngines,
    SetOption,
    SetRole,
    StartHunt,
    StepFlag,
    StepOption,
    Take,
    Undo,
)
from explorer.session.chatting import ShownTemplate
from explorer.session.comparing import BISECT, is_asked, start_bisect, start_hunt
from explorer.session.engines import check_offered
from explorer.session.form import Form, form_for
from explorer.session.inspecting import WORD
from explorer.session.loading import PendingInstall, start_demo
from explorer.session.session import Result, Session, Stale
from explorer.session.shelf import Item
from explorer.session.state import State, StateChange, make_edit, make_switch
from explorer.session.training import JoiningMarks
from explorer.tokenizer.value import setup_of, with_origin, without_edit

_NEXT_VALUE = {None: True, True: False, False: None}  # what a click on a switch does
_LONGEST_NAME = 100


def perform(session: Session, action: AnyAction) -> None:
    """Carries out the action. It raises Stale, and changes nothing, if that was drawn for another tokenizer."""
    match action:
        case Cancel():
            session.cancel(action.job)
        case OpenDemo():
            start_demo(session, action.title)
        case Undo() | Redo():
            session.update(action.shown, lambda state: _undo_or_redo(state, action))
        case OpenView():
            session.open_view({"tab": action.tab} | ({"inspect.view": action.view} if action.view else {}))
        case SetEngines(preset=preset) if preset in PRESETS:
            engines = tuple(find_engine(name).name for name in check_offered(PRESETS[preset]))
            form = replace(session.state.form, engines=engines, has_example_engines=False)
            session.change(session.state.current.revision, StateChange("choosing the engines", form=form))
        case StartHunt():
            start_hunt(session, action.shown)
        case Choose() if isinstance(found := session.any_result(action.result).value, Hunt):
            # Its inputs are worth trying on any tokenizer, and most of all after a fix.
            form = _form_with(session.state, found.all_examples[int(action.value)].input, found.engines)
            session.change(session.state.current.revision, StateChange("opening the example", form=form))
        case Choose():
            _choose(session, session.result(action.result), action.value)
        case Take() | Rename() | Discard():
            session.change(action.shown, _change_shelf(session.require_shown(action.shown), action))
        case _:
            session.change(action.shown, _edit(session.require_shown(action.shown).current, action))


def _undo_or_redo(state: State, action: Undo | Redo) -> State:
    steps, stepped = (state.undos, state.undo()) if isinstance(action, Undo) else (state.redos, state.redo())
    if action.steps != len(steps):
        raise Stale
    return stepped


def _edit(item: Item, action: Action) -> StateChange:
    tokenizer = item.tokenizer
    tokens = setup_of(tokenizer).tokens
    match action:
        case AddToken(typed=""):
            raise ExplorerError("Type a token first, such as <sep>.")
        case AddToken(typed=token) if token in tokens:
            raise ExplorerError(f"{_shorten(token)} has been added already. Its flags are beside it.")
        case AddToken(typed=token):
            return make_edit(item, tokenizer.with_token(token), f"adding {_shorten(token)}")
        case ReadEscapes(token=token) if token in tokens:
            edited = tokenizer.without_token(token)
            edited = edited.with_token(unescape(token), tokens[token].special, **tokens[token].flags)
            return make_edit(item, edited, f"reading the escapes of {_shorten(token)}")
        case RemoveToken(token=token):
            return make_edit(item, tokenizer.without_token(token), f"removing {_shorten(token)}")
        case StepFlag(token=token, flag="special") if token in tokens:
            edited = tokenizer.with_token(token, not tokens[token].special, **tokens[token].flags)
            return make_edit(item, edited, f"special on {_shorten(token)}")
        case StepFlag(token=token, flag=flag) if token in tokens:
            flags = tokens[token].flags | {flag: _NEXT_VALUE[tokens[token].flags.get(flag)]}
            edited = tokenizer.with_token(token, tokens[token].special, **flags)
            return make_edit(item, edited, f"{flag} on {_shorten(token)}")
        case StepOption(name=name):
            value = setup_of(tokenizer).options.get(name)
            following = _NEXT_VALUE[value] if isinstance(value, bool | None) else None
            return make_edit(item, tokenizer.with_options(**{name: following}), f"setting {name}")
        case SetOption(typed=typed):
            option = parse_option(typed)
            return make_edit(item, tokenizer.with_options(**option), f"setting {next(iter(option))}")
        case SetRole(role=role, typed="") if role not in setup_of(tokenizer).options:
            raise ExplorerError(f"The tokenizer's files name its {role}, so it cannot be unset. Type another token.")
        case SetRole(role=role, typed=token):
            return make_edit(item, tokenizer.with_options(**{role: token or None}), f"setting {role}")
        case RenameToken(token=token, typed=typed):
            return make_edit(item, tokenizer.with_renamed(token, typed), f"renaming {_shorten(token)}")
        case RemoveEdit(section=RenamedToken.section, subject=subject) if subject in setup_of(tokenizer).renamed:
            renamed_back = tokenizer.with_renamed(setup_of(tokenizer).renamed[subject], subject)
            return make_edit(item, renamed_back, f"giving {_shorten(subject)} its text back")
        case RemoveEdit(section=section, subject=subject):
            return make_edit(item, without_edit(tokenizer, (section, subject)), f"unsetting {subject}")
    raise Stale


def _change_shelf(state: State, action: Take | Rename | Discard) -> StateChange:
    item = state.shelf.get(action.item)
    if item is None:
        raise Stale
    name = item.tokenizer.name
    is_current = item.revision == state.current.revision
    match action:
        case Take():
            return replace(make_switch(state, item), current=item)
        case Rename():
            new_name = _check_name(action.typed, state, item)
            renamed = replace(item, tokenizer=with_origin(item.tokenizer, name=new_name), path="")
            return StateChange(f"renaming {name}", renamed if is_current else None, added=(renamed,), removed=(item,))
        case Discard():
            others = [other for other in state.shelf.values() if other is not item]
            if not others:
                raise ExplorerError("That is the only tokenizer here. Load or train another one first.")
            return StateChange(f"removing {name}", others[-1] if is_current else None, removed=(item,))


def _check_name(typed: str, state: State, item: Item) -> str:
    name = " ".join(checked_text(typed).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise ExplorerError(f"A name takes 1 to {_LONGEST_NAME} characters.")
    if state.named.get(name, item) is not item:
        raise ExplorerError(f"Another tokenizer on the shelf is called {name}. Choose another name.")
    return name


def _choose(session: Session, result: Result, value: str) -> None:
    """Carries out a click inside a result. `value` is what the result's view put in the button."""
    state, shown = session.state, result.revision
    match result.value:
        case Comparison() as comparison if value == BISECT and is_asked(result, state):
            start_bisect(session, comparison)
        case PendingInstall() as shared:
            session.change(
                shown, StateChange("adding the link's engines", form=replace(state.form, engines=shared.engines))
            )
            session.jobs.pop("example", None)
        case Comparison(causes=causes) as comparison if is_asked(result, state) and (fix := causes[int(value)].fix):
            form = _form_with(state, fix.input, comparison.engines) if fix.input else None
            session.change(shown, replace(make_edit(state.current, fix.tokenizer, "the fix"), form=form))
        case Spacing() as spacing:
            setting = json.loads(value)
            label = f"{keywords(setting) or 'no flags'} on {_shorten(spacing.token)}"
            session.change(shown, make_edit(state.current, spacing.apply(**setting), label))
        case Trace(words=words):
            session.choose({WORD: words[int(value)]})
        case ShownTemplate() as template:
            session.change(shown, template.make_change(state, value))
        case Health() as health:

            def repair() -> None:
                repaired = health.repaired(None if value == ALL else value)
                session.change(shown, make_edit(state.current, repaired, "the repair"))

            session.start("repair", "Repairing", repair)
        case JoiningMarks() as offer:
            offer.start()
        case Sweep() as sweep:
            session.start("size", "Building it", lambda: session.put(Item.of(sweep.tokenizer(int(value)))))
        case _:
            raise Stale


def _form_with(state: State, given: Input, engines: list[str]) -> Form:
    form = form_for(given, engines)
    return replace(form, has_example_engines=state.form.has_example_engines and form.engines == state.form.engines)


def _shorten(token: str) -> str:
    return visible(truncated(token, 30))
