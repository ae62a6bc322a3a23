"""The whole page, and what happens when it opens."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from explorer.page import api, bench, compare, export, inspect, spacing, train
from explorer.page.page import QUIET, Page, hidden, panel
from explorer.render.markup import action, banner, muted, prose, tag, view
from explorer.session.links import is_link, open_link
from explorer.session.stories import OPENING_ENGINES, STORIES
from explorer.session.visits import Visit, Visits
from explorer.tokenizer.value import Tokenizer

# sessionStorage outlives a reload, and is this browser tab's alone.
_ARRIVE = """() => {
  const key = sessionStorage.explorerVisit ??= crypto.getRandomValues(new Uint32Array(5)).join("-").padEnd(24, "0");
  const fragment = location.hash;
  onhashchange = () => location.hash && location.reload();
  if (fragment) history.replaceState(null, "", location.pathname + location.search);
  return [key, String(Math.floor((Math.min(innerWidth, 1160) * 0.95 - 10) / 8)), fragment];
}"""
_HOUR = 3600


def build_page(opening: Callable[[], Tokenizer]) -> gr.Blocks:
    with gr.Blocks(title="Tokenizer Explorer", analytics_enabled=False, delete_cache=(_HOUR // 6, _HOUR)) as blocks:
        page = Page(Visits(opening))
        width, fragment = hidden(), hidden()
        examples = (action(story.title, str(index)) for index, story in enumerate(STORIES))
        title = tag("h1", "Tokenizer Explorer")
        stories = panel(view(title, tag("div", muted("Examples:"), *examples, class_="line examples")))
        moral = panel()
        status = bench.build(page)
        with gr.Tabs() as tabs:
            with page.tab("Compare") as tab:
                form = compare.build(page, tab)
            for name, module in (("Spacing", spacing), ("Train", train), ("Inspect", inspect), ("Export", export)):
                with page.tab(name) as tab:
                    module.build(page, tab)
        api.build()

        def arrive(visit: Visit, characters: str, link: str) -> Any:
            visit.width = max(30, min(int(characters), 200))
            last = None if is_link(link) else visit.memo.get("comparison")  # from before a reload
            restored = form.filled(last.text, last.engines, last.add_special_tokens) if last else {}
            return restored | {page.revision: str(visit.revision)}

        def end_story(visit: Visit) -> str | None:
            return None if visit.memo.get("story") == visit.tokenizer else ""

        def follow_link(visit: Visit, link: str) -> Any:
            if not is_link(link):
                return None
            tokenizer, text, engines, add_special_tokens = open_link(link)
            visit.put(tokenizer)
            return form.filled(text, engines, add_special_tokens)

        def tell(visit: Visit, index: str) -> Any:
            story = STORIES[int(index)]
            visit.memo["story"] = story.tokenizer()
            visit.put(visit.memo["story"])
            told = {moral: view(banner("neutral", prose(story.moral))), tabs: gr.Tabs(selected=story.tab)}
            return (
                told | {page.open_tab: story.tab} | form.filled(story.text, OPENING_ENGINES, story.add_special_tokens)
            )

        blocks.load(None, outputs=[page.key, width, fragment], js=_ARRIVE, **QUIET)
        page.listen([width.change], arrive, [width, fragment], form.fields, status=status)
        page.listen([page.revision.change], end_story, outputs=[moral], status=panel())
        page.task([fragment.change], follow_link, [fragment], form.fields, status=moral, label="Opening the link")
        page.task([stories.click], tell, outputs=[tabs, page.open_tab, *form.fields], status=moral, action=True)
    return blocks
