from playwright.sync_api import expect

from tests.page.browsing import (
    add_token,
    choose,
    download,
    enter,
    expect_on_bench,
    give_file,
    open_tab,
    press,
    type_text,
)

LIT = """() => [...document.querySelector("#trace .stage").querySelectorAll("span")]
  .filter((span) => getComputedStyle(span).boxShadow != "none")
  .map((span) => span.textContent).join("").replace("␣", "") == "river"
"""


def download_table(page, panel):
    return download(page, panel.get_by_role("button", name="Download as CSV")).read_text("utf-8-sig")


def test_trace_links_a_token_to_its_characters_and_explains_a_word(page):
    open_tab(page, "Inspect", "Trace")
    type_text(page, "a river <b>")
    stages = page.locator("#trace .stage")
    expect(stages.first).to_contain_text("a␣river␣<b>")
    stages.nth(4).locator(".chip", has_text="river").hover()
    page.wait_for_function(LIT)
    press(page.locator("#trace .words"), "␣<")
    # With a list it waits. A single text would fail at once on the two trees of the word before.
    expect(page.locator("#trace .tree b")).to_have_text(["␣<"])

    add_token(page, "<b>")
    expect(stages.nth(1).locator(".chip")).to_have_text(["<b>"])
    type_text(page, "user: a river")
    page.locator("#kind").get_by_label("Conversation").check()
    expect(page.locator("#trace").get_by_role("alert")).to_contain_text("chat template")


def test_a_vocabulary_is_searched_paged_downloaded_and_compared(page):
    enter(page, "Load a tokenizer", "tiny/gpt2")
    expect_on_bench(page, "tiny/gpt2")
    add_token(page, "=1+1")
    open_tab(page, "Inspect", "Vocabulary")
    listing = page.locator("#vocabulary")
    press(listing, "Last")
    expect(listing).to_contain_text("=1+1")
    page.get_by_label("Search").fill("=1+")
    expect(listing).to_contain_text("1 of 601")
    assert '600,"\'=1+1"' in download_table(page, listing)

    open_tab(page, "What changed?")
    expect(page.locator("#diff")).to_contain_text("=1+1")
    expect(page.locator("#diff")).to_contain_text("share 600 tokens")
    enter(page, "Old: from the shelf", "tiny/t5")
    expect(page.locator("#diff")).to_contain_text("tiny/t5")


def test_several_tokenizers_are_lined_up_and_measured(page, tmp_path):
    open_tab(page, "Inspect", "Side by side")
    expect(page.locator("#side-by-side")).to_contain_text("sample-bart")
    page.locator("#lined-up input").fill("tiny/t5")
    page.locator("#lined-up input").press("Enter")
    type_text(page, "東京 🙂")
    expect(page.locator("#side-by-side .chip.unknown").first).to_be_visible()
    page.locator("#lined-up input").fill("tiny/mistyped")
    page.locator("#lined-up input").press("Enter")
    expect(page.locator("#side-by-side")).to_contain_text("tiny/mistyped gave no answer")
    expect(page.locator("#side-by-side .chip.unknown").first).to_be_visible()

    figures = page.locator("#measure")
    expect(figures).to_contain_text("model-written")
    (tmp_path / "mine.txt").write_text("the river\nthe river the river\n")
    give_file(page, tmp_path / "mine.txt")
    choose(page, "Plot", "Document lengths")
    page.get_by_label("Length limit").fill("8")
    expect(figures.locator("img[alt*='limit of 8 tokens']")).to_be_visible()
    expect(figures).to_contain_text("mine.txt")
    assert '"mine.txt",' in download_table(page, figures)
