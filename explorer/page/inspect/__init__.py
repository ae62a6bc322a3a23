"""The Inspect tab: six questions about the tokenizer on the bench, a sub-tab each."""

from collections.abc import Callable

from explorer.page.fields import Fields
from explorer.page.health import health_panel
from explorer.page.inspect import diff, measure, side_by_side, trace, vocabulary
from explorer.page.page import Page, Tab

_VIEWS: dict[str, Callable[..., None]] = {
    "Trace": trace.build,
    "Vocabulary": vocabulary.build,
    "Side by side": side_by_side.build,
    "What changed?": diff.build,
    "Measure": measure.build,
    "Is it healthy?": lambda page, tab, fields: health_panel(page, tab, elem_id="inspect-health"),
}


def build(page: Page, tab: Tab, fields: Fields) -> None:
    fields.sub_tabs("inspect", _VIEWS, tab)
