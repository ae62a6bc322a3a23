"""The Inspect tab: five questions about the tokenizer on the bench, a sub-tab each."""

import gradio as gr

from explorer.page.health import health_panel
from explorer.page.inspect import measure, side_by_side, trace, vocabulary
from explorer.page.page import QUIET, Page, Tab, hidden

_VIEWS = {
    "Trace": trace.build,
    "Vocabulary": vocabulary.build,
    "Side by side": side_by_side.build,
    "Measure": measure.build,
    "Is it healthy?": lambda page, tab: health_panel(page, [tab.refresh], elem_id="inspect-health"),
}


def build(page: Page, tab: Tab) -> None:
    # As with the page's own tabs, only the open one is drawn, and only if the bench has changed.
    open_view = hidden(next(iter(_VIEWS)))
    drawn = {name: hidden() for name in _VIEWS}
    with gr.Tabs(elem_id="inspect"):
        for name, build_view in _VIEWS.items():
            with gr.Tab(name) as view:
                build_view(page, Tab(drawn[name].change))
            view.select(None, outputs=open_view, js=f"() => {name!r}", **QUIET)
            gr.on(
                [tab.refresh, open_view.change],
                None,
                [open_view, page.revision, drawn[name]],
                drawn[name],
                js=f"(open, revision, drawn) => open === {name!r} ? revision : drawn",
                **QUIET,
            )
