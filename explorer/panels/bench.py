"""The bench: the current tokenizer and its health, its edits with their switches, and Undo and Redo."""

from typing import get_args

from markupsafe import Markup

from explorer.core.display import visible
from explorer.core.edits import AddedToken, Edit
from explorer.core.errors import ExplorerError
from explorer.core.typed import unescape
from explorer.core.wording import counted, truncated
from explorer.features.health import badge
from explorer.panels.parts import failure_html, line, session_button
from explorer.render.chips import chip
from explorer.render.markup import SIGNS, Tone, banner, code, folded, join, muted, tag, tint, view
from explorer.session import actions
from explorer.session.actions import Action
from explorer.session.fingerprints import fingerprint
from explorer.session.jobs import Job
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
_UNFOLDED_TOKENS = 2


def bench_html(session: Session, state: State) -> Markup:
    """Returns the bench. If that cannot be drawn it says so, and still offers Undo."""
    try:
        return _bench(session, state)
    except Exception as error:
        return view(failure_html(error), line(*_history_buttons(state)))


def _bench(session: Session, state: State) -> Markup:
    item = state.current
    name = item.tokenizer.name if item.edits_in_brief else state.current_name  # the edits stand right under it
    heading = line(
        tag("b", name, style="font-size:16px"),
        tag("span", item.facts, style="opacity:.8;flex:1 0 auto"),
        *_history_buttons(state),
    )
    warnings = [
        tag("div", banner("warning", text), role="alert") for text in (session.notice, session.save_failure) if text
    ]
    notes = list(map(muted, item.tokenizer.notes))
    if notes[1:]:
        notes = [folded(counted(len(notes), "note"), *notes)]
    if origin_of(item.tokenizer).ranks_arguments is not None:
        notes.append(tag("span", data_from_ranks="yes"))
    return view(heading, *warnings, *_edit_lines(item), *notes)


def badge_html(job: Job, state: State) -> Markup:
    """Returns the tokenizer's health in a word or two, as a button that opens the health view."""
    tone: Tone = "neutral"
    label, revision = "Checking…", state.current.revision
    if job.outcome.done() and job.outcome.exception():
        label = "Not checked"
    elif job.outcome.done():
        result = job.outcome.result()
        (tone, label), revision = badge(result.value), result.revision
    button = tag(
        "button",
        f"{SIGNS[tone]} {label}",
        type="button",
        class_="action badge",
        data_action=actions.OpenView("", "Inspect", "Health").to_json(),
        title="Open the health check",
        style=f"background:{tint(tone, 0.16)};border-color:{tint(tone, 0.9)}",
    )
    return tag("div", view(button), data_for=revision, role="status")


def options_html(item: Item) -> Markup:
    options = setup_of(item.tokenizer).options
    switches = (_switch(name, options.get(name), actions.StepOption(item.revision, name)) for name in COMMON_OPTIONS)
    about = muted("Load options, for from_pretrained. A click steps through True, False and unset.")
    return tag("div", view(about, line(*switches)), data_for=item.revision)


def stale_style(state: State, scope: str = "") -> Markup:
    """Returns the rules that dim the results for other tokenizers or inputs.

    Where a page has several sessions, the CSS selector `scope` finds this one's views.
    """
    present = {"for": state.current.revision} | fingerprint(state)
    stale = {name: f'{scope} [data-{name}]:not([data-{name}="{value}"])' for name, value in present.items()}
    rules = [f"{each} {{ opacity: .45 }} {each} .if-stale {{ display: inline !important }}" for each in stale.values()]
    rules += [f"{stale['for']} {{ --unless-stale: none }} {stale['for']} .unless-stale {{ display: none }}"]
    return tag("style", Markup(" ".join(rules)))


def _history_buttons(state: State) -> list[Markup]:
    shown = state.current.revision
    buttons = []
    if state.undos:
        buttons.append(
            session_button(f"↶ Undo {truncated(state.undos[-1].label, 40)}", actions.Undo(shown, len(state.undos)))
        )
    if state.redos:
        buttons.append(session_button("↷ Redo", actions.Redo(shown, len(state.redos)), f"Redo {state.redos[-1].label}"))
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
    parts.append(session_button("✕", actions.RemoveToken(shown, content), f"Remove {content}"))
    if spelled := _spelled_by_escapes(content):
        parts.append(session_button(join(["Read it as ", code(visible(spelled))]), actions.ReadEscapes(shown, content)))
    return line(*parts)


def _spelled_by_escapes(content: str) -> str | None:
    try:
        return unescape(content) if "\\" in content else None
    except ExplorerError:
        return None


def _edit_label(edit: Edit, shown: str) -> Markup:
    return tag(
        "span", code(edit.label), session_button("✕", actions.RemoveEdit(shown, *edit.key), f"Remove {edit.label}")
    )
