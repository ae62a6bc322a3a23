import re

import nbformat
import pytest
from playwright.sync_api import expect
from transformers import AutoTokenizer

from tests.notebook.jupyter import command, jupyterlab, run_cell

CELLS = (
    """
import explorer
from explorer.core.files import SAMPLE_CORPUS
tok = explorer.train(SAMPLE_CORPUS, style="bart", vocab_size=600)
w = explorer.widget(tok, "first", ["4.33-slow", "fast"])
other = explorer.widget(tok.with_token("<other>"), "an <other> one", ["fast"])
display(w, other)""",
    'explorer.export(w.tokenizer, "out", engines=[]); print(repr(w.text))',
    'w.text = "set from Python"',
)


@pytest.mark.slow
def test_a_fix_is_clicked_together_and_the_next_cell_exports_it(chromium, tmp_path):
    with jupyterlab(tmp_path, *CELLS) as url, chromium.new_context(viewport={"width": 1200, "height": 2400}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(url)
        run_cell(page, 0)
        widget, other = page.locator(".explorer-widget").nth(0), page.locator(".explorer-widget").nth(1)
        expect(widget).to_contain_class("live")
        chips = widget.locator("[data-panel=_first]")
        widget.get_by_label("Add a token").fill("<t>")
        page.keyboard.press("Enter")
        expect(widget.locator(".bench .chip")).to_have_text(["<t>"])
        widget.get_by_label("Text", exact=True).fill("")
        page.keyboard.type("a <t> d")
        expect(widget.locator("[data-panel=_second] [data-copy]")).to_have_attribute("data-copy", re.compile("a <t> d"))
        expect(chips.locator("td.differs")).not_to_have_count(0)
        widget.get_by_role("button", name="Apply").first.click()
        expect(chips.locator("td.differs")).to_have_count(0)
        widget.get_by_role("button", name="Undo").click()
        expect(chips.locator("td.differs")).not_to_have_count(0)
        widget.get_by_role("button", name="Spacing").click()
        widget.get_by_role("button", name="Apply lstrip=True, rstrip=True").first.click()
        expect(widget.get_by_text("In use").first).to_be_attached()
        expect(chips.locator("td.differs")).to_have_count(0)
        widget.get_by_role("button", name="Trace").click()
        expect(widget.locator(".stage").first).to_contain_text("a␣<t>␣d")
        expect(other.locator("[data-panel=_first] [data-for]")).to_have_css("opacity", "1")
        expect(other.locator(".bench .chip")).to_have_text(["<other>"])
        expect(page.locator("[class$=-picture]").first).to_be_hidden()
        shown = [int(number) for number in chips.locator("tr").last.locator("small").all_inner_texts()]

        run_cell(page, 1)
        expect(page.locator(".jp-OutputArea").nth(1)).to_contain_text("'a <t> d'")
        assert AutoTokenizer.from_pretrained(tmp_path / "out")("a <t> d")["input_ids"] == shown
        run_cell(page, 2)
        expect(widget.get_by_label("Text", exact=True)).to_have_value("set from Python")
        with page.expect_download() as downloading:
            widget.get_by_role("button", name="Save a report").click()
        assert "set from Python" in downloading.value.path().read_text("utf-8")
        command(page, "docmanager:save")

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        widget.get_by_label("Text", exact=True).fill("typed to no kernel")
        expect(widget.get_by_text("The kernel has not answered")).to_be_visible()
        page.reload()
        expect(page.locator("[class$=-picture]").first).to_be_visible()
        expect(page.get_by_text("model not found").first).to_be_attached()
        expect(page.get_by_text("model not found").first).to_be_hidden()

    outputs = nbformat.read(tmp_path / "test.ipynb", 4).cells[0].outputs
    assert any("set␣from␣Python" in output.get("data", {}).get("text/html", "") for output in outputs)
