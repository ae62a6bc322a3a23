from pathlib import Path

from playwright.sync_api import expect


def open_view(page, name):
    page.get_by_role("tab", name="Inspect").click()
    page.get_by_role("tab", name=name).click()


def add_token(page, token):
    page.get_by_label("Add a token").fill(token)
    page.get_by_label("Add a token").press("Enter")


def downloaded(page, button):
    with page.expect_download() as download:
        page.locator(button).get_by_role("button", name="Download as CSV").click()
    return Path(download.value.path()).read_text("utf-8-sig")


def test_trace_links_a_token_to_its_characters_and_explains_a_word(page):
    open_view(page, "Trace")
    page.locator("#trace-text textarea").fill("a tokenizer <b>")
    stages = page.locator("#trace .stage")
    expect(stages.first).to_contain_text("a␣tokenizer␣<b>")
    stages.nth(4).locator(".chip", has_text="izer").hover()
    lit = "spans => spans.filter(s => getComputedStyle(s).boxShadow != 'none').map(s => s.textContent)"
    assert stages.first.locator("span").evaluate_all(lit) == ["izer"]
    page.locator("#trace .words").get_by_role("button", name="␣<").click()
    # With a list it waits. A single text would fail at once on the two trees of the word before.
    expect(page.locator("#trace .tree b")).to_have_text(["␣<"])

    add_token(page, "<b>")
    expect(stages.nth(1).locator(".chip")).to_have_text(["<b>"])
    page.locator("#trace-kind").get_by_label("Conversation").check()
    expect(page.locator("#trace")).to_contain_text("no chat template")


def test_vocabulary_is_searched_paged_compared_and_downloaded(page):
    add_token(page, "=1+1")
    open_view(page, "Vocabulary")
    listing = page.locator("#vocabulary")
    listing.get_by_role("button", name="Last").click()
    expect(listing).to_contain_text("=1+1")
    page.get_by_label("Search").fill("=1+")
    expect(listing).to_contain_text("1 of 50,267")
    assert '50266,"\'=1+1"' in downloaded(page, "#vocabulary")
    page.get_by_label("Compare with another vocabulary").click()
    page.get_by_role("option", name="openai-community/gpt2").click()
    expect(page.locator("#overlap")).to_contain_text("share 50,257 tokens")


def test_side_by_side_takes_a_hub_name(page):
    open_view(page, "Side by side")
    expect(page.locator("#side-by-side")).to_contain_text("bart-large-cnn")
    page.locator("#lined-up input").fill("google-t5/t5-small")
    page.locator("#lined-up input").press("Enter")
    expect(page.locator("#side-by-side")).to_contain_text("loses text: 2 unknown")


def test_measure_works_with_no_upload_and_with_one(page, tmp_path):
    open_view(page, "Measure")
    expect(page.locator("#measure")).to_contain_text("Bytes/token")
    expect(page.locator("#measure")).to_contain_text("model-written")
    (tmp_path / "mine.txt").write_text("This is a pen.\nThis is a pen. This is a pen.\n")
    page.get_by_role("button", name="Measure on my own text").click()
    page.locator("#measured-files input[type=file]").set_input_files(tmp_path / "mine.txt")
    expect(page.locator("#measure")).to_contain_text("mine.txt")
    assert '"mine.txt",15,' in downloaded(page, "#measure")
    page.get_by_label("Document lengths").check()
    page.get_by_label("Length limit").fill("8")
    expect(page.locator("#measure img[alt*='limit of 8 tokens']")).to_be_visible()


def test_the_health_check_is_there(page):
    open_view(page, "Is it healthy?")
    expect(page.locator("#inspect-health .explorer").first).to_be_visible()


def test_what_changed_follows_the_bench_and_takes_a_hub_name(page):
    open_view(page, "What changed?")
    expect(page.locator("#diff")).to_contain_text("gained 1 added token: <NEW_TOKEN>")
    page.get_by_label("Old: from the shelf").fill("FacebookAI/roberta-base")
    page.keyboard.press("Enter")
    expect(page.locator("#diff")).to_contain_text("model_max_length was 512")
