"""The Compare tab's inputs, which a fix, a hunt's result, a demo or a link may fill in."""

import time
from dataclasses import dataclass

import gradio as gr
from gradio.components import Component

from explorer.core.escapes import typeable
from explorer.engines.table import find_engine
from explorer.page.page import Updates


@dataclass(frozen=True)
class CompareForm:
    text: gr.Textbox
    escapes: gr.Checkbox
    engines: gr.Dropdown
    specials: gr.Checkbox
    refilled: gr.Textbox  # changes when the text is filled in, and not typed

    @property
    def fields(self) -> list[Component]:
        return [self.text, self.escapes, self.engines, self.specials, self.refilled]

    def filled(self, text: str, engines: list[str], add_special_tokens: bool) -> Updates:
        typed, needs_escapes = typeable(text)
        return {
            self.text: typed,
            self.escapes: needs_escapes,
            self.engines: list(dict.fromkeys(find_engine(name).name for name in engines)),
            self.specials: add_special_tokens,
            self.refilled: str(time.time()),
        }
