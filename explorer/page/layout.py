"""The whole page, and what happens when it opens."""

from collections.abc import Callable

import gradio as gr

from explorer.page import api, bench, compare, export, inspect, spacing, train
from explorer.page.page import QUIET, Page, Updates, hidden, panel
from explorer.render.markup import action, banner, muted, prose, tag, view
from explorer.session.demos import DEMOS, OPENING_ENGINES
from explorer.session.links import is_link, open_link
from explorer.session.visits import Visit, Visits
from explorer.tokenizer.value import Tokenizer

# Gives the visit's key, the window's width in characters, and the link's fragment.
# sessionStorage outlives a reload, and is this browser tab's alone.
_ON_LOAD = """() => {
  const key = sessionStorage.explorerVisit ??= crypto.getRandomValues(new Uint32Array(5)).join("-").padEnd(24, "0");
  const fragment = location.hash;
  onhashchange = () => location.hash && location.reload();
  if (fragment) history.replaceState(null, "", location.pathname + location.search);
  return [key, String(Math.floor((Math.min(innerWidth, 1160) * 0.95 - 10) / 8)), fragment];
}"""
_HOUR = 3600


def build_page(opening_tokenizer: Callable[[], Tokenizer]) -> gr.Blocks:
    with gr.Blocks(title="Tokenizer Explorer", analytics_enabled=False, delete_cache=(_HOUR // 6, _HOUR)) as blocks:
        page = Page(Visits(opening_tokenizer))
        width, fragment = hidden(), hidden()
        examples = (action(demo.title, str(index)) for index, demo in enumerate(DEMOS))
        title = tag("h1", "Tokenizer Explorer")
        header = panel(view(title, tag("div", muted("Examples:"), *examples, class_="line examples")))
        explanation = panel()
        status = bench.build(page)
        with gr.Tabs() as tabs:
            with page.tab("Compare") as tab:
                form = compare.build(page, tab)
            for name, module in (("Spacing", spacing), ("Train", train), ("Inspect", inspect), ("Export", export)):
                with page.tab(name) as tab:
                    module.build(page, tab)
        api.build()

        def start_visit(visit: Visit, characters: str, link: str) -> Updates:
            visit.width = max(30, min(int(characters), 200))
            last = None if is_link(link) else visit.memo.get("comparison")  # from before a reload
            restored = form.filled(last.text, last.engines, last.add_special_tokens) if last else {}
            return restored | {page.revision: str(visit.revision)}

        def hide_explanation_after_edit(visit: Visit) -> str | None:
            return None if visit.memo.get("demo") == visit.tokenizer else ""

        def follow_link(visit: Visit, link: str) -> Updates | None:
            if not is_link(link):
                return None
            tokenizer, text, engines, add_special_tokens = open_link(link)
            visit.put(tokenizer)
            return form.filled(text, engines, add_special_tokens)

        def open_demo(visit: Visit, index: str) -> Updates:
            demo = DEMOS[int(index)]
            visit.memo["demo"] = demo.make_tokenizer()
            visit.put(visit.memo["demo"])
            return form.filled(demo.text, OPENING_ENGINES, demo.add_special_tokens) | {
                explanation: view(banner("neutral", prose(demo.explanation))),
                tabs: gr.Tabs(selected=demo.tab),
                page.open_tab: demo.tab,
            }

        blocks.load(None, outputs=[page.key, width, fragment], js=_ON_LOAD, **QUIET)
        page.listen([width.change], start_visit, [width, fragment], form.fields, status=status)
        page.listen([page.revision.change], hide_explanation_after_edit, outputs=[explanation], status=panel())
        page.task([fragment.change], follow_link, [fragment], form.fields, status=explanation, label="Opening the link")
        page.task(
            [header.click], open_demo, outputs=[tabs, page.open_tab, *form.fields], status=explanation, action=True
        )
    return blocks
