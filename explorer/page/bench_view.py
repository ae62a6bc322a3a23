"""The parts that only the page draws: the bench, its switches, progress, and things to copy."""

import json
from collections.abc import Mapping

from markupsafe import Markup

from explorer.core.edits import AddedToken, Edit
from explorer.core.encodings import FLAGS
from explorer.core.progress import Step
from explorer.render.chips import chip
from explorer.render.markup import action, code, code_block, folded, muted, tag, view
from explorer.tokenizer.value import Tokenizer, files_of, setup_of
from explorer.tokenizer.view import shown_edits

COMMON_OPTIONS = ("add_prefix_space", "add_bos_token", "add_eos_token", "split_special_tokens", "legacy")
_MEANINGS = {
    "lstrip": "Swallow the whitespace before the token.",
    "rstrip": "Swallow the whitespace after the token.",
    "single_word": "Do not match inside a longer word.",
    "normalized": "Match after normalizing, such as lower-casing.",
    "special": "Never normalized, and skipped by skip_special_tokens.",
}


def _switch(name: str, value: object, *command: str) -> Markup:
    """A click steps through unset, True and False."""
    return tag(
        "button",
        name if value is None else f"{name}={value!r}",
        type="button",
        class_="action switch" if value is None else "action switch set",
        data_action=json.dumps(command),
        title=f"{_MEANINGS.get(name, '')} Click to change.".strip(),
    )


def _line(*parts: object) -> Markup:
    return tag("div", *parts, class_="line")


def _remove_button(what: str, *command: str) -> Markup:
    return action("✕", json.dumps(command), description=f"Remove {what}")


def _token_line(token: AddedToken) -> Markup:
    values = {flag: getattr(token, flag) for flag in FLAGS} | {"special": token.special or None}
    return _line(
        chip(token.content, "special" if token.special else "added"),
        *(_switch(flag, value, "flag", token.content, flag) for flag, value in values.items()),
        _remove_button(token.content, "remove", token.content),
    )


def _edit_label(edit: Edit) -> Markup:
    return tag("span", code(edit.label), _remove_button(edit.label, "unset", *edit.key))


def bench_html(tokenizer: Tokenizer, shelf: Mapping[str, Tokenizer], can_undo: bool) -> Markup:
    edits, more = shown_edits(tokenizer)
    tokens = [_token_line(edit) for edit in edits if isinstance(edit, AddedToken)]
    others = [_edit_label(edit) for edit in edits if not isinstance(edit, AddedToken)]
    names = {files_of(held).digest: name for name, held in shelf.items()}
    name = names.pop(files_of(tokenizer).digest, tokenizer.name)
    heading = _line(
        tag("b", name, style="font-size:17px"),
        tag("span", f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", style="opacity:.75;flex:1 0 auto"),
        action("↶ Undo", json.dumps(["undo"])) if can_undo else "",
    )
    lines = [heading, *tokens]
    if others:
        lines.append(_line(*others))
    if more:
        lines.append(muted(more))
    lines += map(muted, tokenizer.notes)
    if names:
        buttons = [action(other, json.dumps(["take", other])) for other in names.values()]
        lines.append(_line(muted("On the shelf:"), *buttons))
    return view(*lines)


def options_html(tokenizer: Tokenizer) -> Markup:
    options = setup_of(tokenizer).options
    switches = (_switch(name, options.get(name), "option", name) for name in COMMON_OPTIONS)
    return view(
        muted("Load options, for from_pretrained. A click steps through True, False and unset."), _line(*switches)
    )


def busy_html(step: Step, *, cancellable: bool = True) -> Markup:
    amount = {"value": str(min(step.done / step.total, 1)), "max": "1"} if step.total else {}
    parts = [tag("progress", aria_label=step.label, **amount), tag("span", str(step), role="status")]
    return view(_line(*parts, action("Cancel", "cancel") if cancellable else ""))


def python_html(source: str) -> Markup:
    copy = tag("button", "Copy", type="button", class_="action", data_copy=source)
    return view(folded("The Python for this", code_block(source), copy))


def share_html(link: str | None) -> Markup:
    if link is None:
        return muted("Only a Hub tokenizer with a short text can be shared by a link. To share this one, export it.")
    return tag("button", "Copy a link to this comparison", type="button", class_="action", data_link=link)
