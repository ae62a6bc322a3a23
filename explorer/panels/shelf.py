"""The shelf: every tokenizer that was opened or trained, to use, rename or remove."""

import time

from markupsafe import Markup

from explorer.core.wording import counted, first_few, truncated
from explorer.panels.parts import session_button
from explorer.render.markup import join, muted, tag, view
from explorer.session import actions
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.tokenizer.value import origin_of


def shelf_html(state: State) -> Markup:
    named = state.named
    if len(named) == 1 and not state.undos:
        return Markup()
    others = [name for name, item in reversed(named.items()) if item.revision != state.current.revision]
    preview = truncated(first_few(others, 4, ", "), 100)
    summary = join(["Shelf of tokenizers ", tag("span", preview, class_="preview")])
    rows = (_shelf_row(name, item, state.current.revision) for name, item in reversed(named.items()))
    return view(tag("details", tag("summary", summary), *rows, class_="shelf", data_fold="shelf"))


def _shelf_row(name: str, item: Item, shown: str) -> Markup:
    rename = actions.Rename(shown, item.revision).to_json()
    shown_name = item.tokenizer.name if item.edits_in_brief else name  # the edits stand beside it
    field = tag(
        "input", value=shown_name, aria_label=f"Rename {name}", title="Type here to rename it", data_action=rename
    )
    if item.revision == shown:
        use = tag("b", "✓ In use")
    else:
        use = session_button("Use", actions.Take(shown, item.revision), f"Use {name}")
    facts = [item.facts, item.edits_in_brief, _age(item)]
    about = tag("div", " · ".join(filter(None, facts)), muted(truncated(origin_of(item.tokenizer).made, 140)))
    remove = session_button("✕", actions.Discard(shown, item.revision), f"Remove {name} from the shelf")
    return tag("div", use, field, about, remove, class_="item")


def _age(item: Item) -> str:
    seconds = time.time() - item.arrived
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
