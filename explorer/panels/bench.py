"""The bench: the current tokenizer, its edits with their switches, Undo and Redo, and the shelf."""

import time
from typing import get_args

from markupsafe import Markup

from explorer.core.display import visible
from explorer.core.edits import AddedToken, Edit
from explorer.core.errors import ExplorerError
from explorer.core.typed import unescape
from explorer.core.wording import counted, first_few, truncated
from explorer.panels.parts import failure_html, line
from explorer.render.chips import chip
from explorer.render.markup import action, banner, code, folded, join, muted, tag, view
from explorer.session import actions
from explorer.session.actions import Action
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.tokenizer.value import origin_of, setup_of
from explorer.tokenizer.view import shown_edits

COMMON_OPTIONS = ("add_prefix_space", "add_bos_token", "add_eos_token", "split_special_tokens", "legacy")
_MEANINGS = {
    "lstrip": "Swallow the whitespace before the token.",
    "rstrip": "Swallow the whitespace after the token.",
    "single_word": "Do not match inside a longer word.",
    "normalized": "Match after normalizing, such as lower-casing.",
    "special": "Never normalized, and skipped by skip_special_tokens.",
}
_UNFOLDED_TOKENS = 3


def bench_html(session: Session, state: State, scope: str = "") -> Markup:
    """Returns the bench. Where a page has several sessions, the CSS selector `scope` finds this one's views.

    If the bench cannot be drawn it says so, and still offers the way out: Undo, and loading another tokenizer.
    """
    try:
        return _bench(session, state, scope)
    except Exception as error:
        return view(failure_html(error), line(*_history_buttons(state)), _stale_style(state.current.revision, scope))


def _bench(session: Session, state: State, scope: str) -> Markup:
    item = state.current
    name = item.tokenizer.name if item.edits_in_brief else state.current_name  # the edits stand right under it
    heading = line(
        tag("b", name, style="font-size:17px"),
        tag("span", item.facts, style="opacity:.75;flex:1 0 auto"),
        *_history_buttons(state),
    )
    warnings = [
        tag("div", banner("warning", text), role="alert") for text in (session.notice, session.save_failure) if text
    ]
    notes = list(map(muted, item.tokenizer.notes))
    if origin_of(item.tokenizer).ranks_arguments is not None:
        notes.append(tag("span", data_from_ranks="yes"))
    return view(heading, *warnings, *_edit_lines(item), *notes, _shelf(state), _stale_style(item.revision, scope))


def options_html(item: Item) -> Markup:
    options = setup_of(item.tokenizer).options
    switches = (_switch(name, options.get(name), actions.StepOption(item.revision, name)) for name in COMMON_OPTIONS)
    about = muted("Load options, for from_pretrained. A click steps through True, False and unset.")
    return tag("div", view(about, line(*switches)), data_for=item.revision)


def _stale_style(revision: str, scope: str) -> Markup:
    """Returns the rules that dim other tokenizers' views. They come with the bench, so both change in one frame."""
    stale = f'{scope} [data-for]:not([data-for="{revision}"])'
    rules = [
        f"{stale} {{ opacity: .45; --unless-stale: none }}",
        f"{stale} .if-stale {{ display: inline !important }}",
        f"{stale} .unless-stale {{ display: none }}",
    ]
    return tag("style", Markup(" ".join(rules)))


def _button(label: object, meaning: Action, description: str = "") -> Markup:
    return action(label, meaning.to_json(), description=description)


def _history_buttons(state: State) -> list[Markup]:
    shown = state.current.revision
    buttons = []
    if state.undos:
        buttons.append(_button(f"↶ Undo {truncated(state.undos[-1].label, 40)}", actions.Undo(shown, len(state.undos))))
    if state.redos:
        buttons.append(_button("↷ Redo", actions.Redo(shown, len(state.redos)), f"Redo {state.redos[-1].label}"))
    return buttons


def _switch(name: str, value: object, meaning: Action) -> Markup:
    """Returns a button whose click steps through unset, True and False."""
    return tag(
        "button",
        name if value is None else f"{name}={value!r}",
        type="button",
        class_="action switch" if value is None else "action switch set",
        data_action=meaning.to_json(),
        title=f"{_MEANINGS.get(name, '')} Click to change.".strip(),
    )


def _edit_lines(item: Item) -> list[Markup]:
    edits, more = shown_edits(item.tokenizer)
    tokens = [_token_line(edit, item.revision) for edit in edits if isinstance(edit, AddedToken)]
    others = [_edit_label(edit, item.revision) for edit in edits if not isinstance(edit, AddedToken)]
    lines = tokens[-_UNFOLDED_TOKENS:]
    if earlier := tokens[:-_UNFOLDED_TOKENS]:
        lines.insert(0, folded("Tokens that were added earlier", *earlier))
    if others:
        lines.append(line(*others))
    if more:
        lines.append(muted(more))
    return lines


def _token_line(token: AddedToken, shown: str) -> Markup:
    content = token.content
    parts = [chip(content, "special" if token.special else "added")]
    for flag in get_args(actions.Flag):
        value = (token.special or None) if flag == "special" else getattr(token, flag)
        parts.append(_switch(flag, value, actions.StepFlag(shown, content, flag)))
    parts.append(_button("✕", actions.RemoveToken(shown, content), f"Remove {content}"))
    if spelled := _spelled_by_escapes(content):
        parts.append(_button(join(["Read it as ", code(visible(spelled))]), actions.ReadEscapes(shown, content)))
    return line(*parts)


def _spelled_by_escapes(content: str) -> str | None:
    try:
        return unescape(content) if "\\" in content else None
    except ExplorerError:
        return None


def _edit_label(edit: Edit, shown: str) -> Markup:
    return tag("span", code(edit.label), _button("✕", actions.RemoveEdit(shown, *edit.key), f"Remove {edit.label}"))


def _shelf(state: State) -> Markup:
    named = state.named
    if len(named) == 1 and not state.undos:
        return Markup()
    others = [name for name, item in reversed(named.items()) if item.revision != state.current.revision]
    preview = truncated(first_few(others, 4, ", "), 100)
    summary = join(["Shelf ", tag("span", preview, class_="preview")])
    rows = (_shelf_row(name, item, state.current.revision) for name, item in reversed(named.items()))
    return tag("details", tag("summary", summary), *rows, class_="shelf", data_fold="shelf")


def _shelf_row(name: str, item: Item, shown: str) -> Markup:
    rename = actions.Rename(shown, item.revision).to_json()
    shown_name = item.tokenizer.name if item.edits_in_brief else name  # the edits stand beside it
    field = tag(
        "input", value=shown_name, aria_label=f"Rename {name}", title="Type here to rename it", data_action=rename
    )
    if item.revision == shown:
        use = tag("b", "✓ In use")
    else:
        use = _button("Use", actions.Take(shown, item.revision), f"Use {name}")
    facts = [item.facts, item.edits_in_brief, _age(item)]
    about = tag("div", " · ".join(filter(None, facts)), muted(truncated(origin_of(item.tokenizer).made, 140)))
    remove = _button("✕", actions.Discard(shown, item.revision), f"Remove {name} from the shelf")
    return tag("div", use, field, about, remove, class_="item")


def _age(item: Item) -> str:
    seconds = time.time() - item.arrived
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
