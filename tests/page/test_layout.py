"""Every view answers in its first screen, and can be used on a phone, in the dark and with the keyboard alone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from explorer.probing.conversations import CHATML
from tests.page.browsing import enter, expect_agreement, expect_on_bench, open_fold, open_tab, press

VIEWS = {  # the tabs that lead to each, with the place of its answer
    ("Compare",): "#chips",
    ("Spacing",): "#spacing",
    ("Chat",): "#turns",
    ("Inspect", "Health"): "#health",
    ("Inspect", "Trace"): "#trace",
    ("Inspect", "Vocabulary"): "#vocabulary",
    ("Inspect", "Side by side"): "#side-by-side",
    ("Inspect", "What changed?"): "#diff",
    ("Export",): "#proof",
    ("Train",): "#report",
}
# A result is dimmed until it is drawn anew.
IS_SETTLED = """() => [...document.querySelectorAll("[data-for], progress")]
  .every((each) => !each.checkVisibility() || (each.dataset.for && getComputedStyle(each).opacity === "1"))"""


@pytest.fixture(scope="module")
def answered(window, server):
    """A page on which every view has a real answer."""
    page = window.new_page()
    page.goto(server)
    expect(page.locator("#chips .chip").first).to_be_visible()
    open_tab(page, "Train")
    page.get_by_label("Vocabulary size").fill("700")
    page.locator("#train").click()
    expect_on_bench(page, "bart-700")
    enter(page, "Add a token", "<NEW_TOKEN>")
    expect(page.locator("#held .chip")).to_have_count(1)
    open_tab(page, "Chat")
    open_fold(page, "Edit the chat template")
    page.locator("#chat-template textarea").fill(CHATML)
    press(page, "Use this template")
    expect(page.locator("#held")).to_contain_text("chat_template")
    open_fold(page, "Edit the chat template")
    open_tab(page, "Export")
    press(page, "Export and prove")
    expect(page.get_by_role("button", name="Download the zip")).to_be_visible()
    yield page
    page.close()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_each_verdict_is_in_the_first_screen_and_axe_finds_nothing(answered, width, scheme):
    page = answered
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    expect(page.locator("body.dark")).to_have_count(int(scheme == "dark"))
    for tabs, place in VIEWS.items():
        open_tab(page, *tabs)
        verdict = page.locator(f"{place} [data-for] .verdict").first
        expect(verdict).to_be_visible()
        page.wait_for_function(IS_SETTLED)
        page.evaluate("scrollTo(0, 0)")
        expect(verdict, str(tabs)).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, tabs
        found = Axe().run(page, context="#views" if width < 500 else None).response["violations"]
        assert {each["id"]: each["nodes"][0]["html"][:200] for each in found} == {}, tabs
    assert page.get_by_role("tab").count() == 6


def reach(page, target):
    """Presses Tab until the target has the focus, which must then be drawn."""
    expect(target).to_be_visible()
    for _ in range(120):
        if target.evaluate("element => element === document.activeElement"):
            return expect(target).not_to_have_css("outline-style", "none")
        page.keyboard.press("Tab")
    return pytest.fail(f"The keyboard does not reach {target}.")


def test_the_keyboard_alone_mends_and_exports(page):
    for target in (
        page.locator("#causes").get_by_role("button", name="Apply").first,
        page.get_by_role("button", name="Next: export"),
        page.get_by_role("button", name="Export and prove"),
    ):
        reach(page, target)
        page.keyboard.press("Enter")
        if "Apply" in str(target):
            expect_agreement(page, True)
    reach(page, page.get_by_role("button", name="Download the zip"))
    with page.expect_download() as downloading:
        page.keyboard.press("Enter")
    assert downloading.value.suggested_filename == "sample-bart.zip"


def test_on_a_phone_the_inputs_are_folded_above_the_answer(page):
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.get_by_label("Load a tokenizer")).to_be_hidden()
    page.get_by_text("Tokenizer, engines and data").click()
    enter(page, "Load a tokenizer", "tiny/t5")
    expect_on_bench(page, "tiny/t5")
