import re
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect
from transformers import AutoTokenizer

TEXT = "I added a <NEW_TOKEN> in the vocabulary."
HOSTILE = "<mask> <b>x</b> ${1+1} {{y}} **z** $$w$$"


def add_token(page, token):
    page.get_by_label("Add a token").fill(token)
    page.get_by_label("Add a token").press("Enter")


def ids_shown(page, engine):
    row = page.locator("#chips tr", has=page.get_by_role("rowheader", name=engine))
    return [int(number) for text in row.locator("small").all_inner_texts() for number in text.split()]


def test_the_journey_from_a_text_file_to_a_folder_that_loads(page, sample_path, tmp_path):
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Upload", exact=True).click()
    (tmp_path / "mine.txt").write_text("My own first line.\n" + sample_path.read_text("utf-8"), "utf-8")
    page.locator("#corpus-files input[type=file]").set_input_files(tmp_path / "mine.txt")
    expect(page.locator("#corpus-preview")).to_contain_text("My own first line.")
    page.get_by_label("Vocabulary size").fill("900")
    page.locator("#train").click()
    expect(page.locator("#bench")).to_contain_text("bart-900")

    page.get_by_role("tab", name="Compare").click()
    add_token(page, "<NEW_TOKEN>")
    fast = page.locator("#chips tr", has_text="5-fast")
    expect(fast.locator(".added")).to_have_text(["<NEW_TOKEN> 900"])
    expect(page.locator("#chips")).to_contain_text("The ids differ")
    stray = fast.locator(".chip.plain", has_text="␣").filter(has_text=re.compile(r"^␣ \d+$"))
    expect(stray).to_have_count(1)

    page.locator("#bench").get_by_role("button", name="lstrip").click()
    expect(stray).to_have_count(0)
    expect(fast.locator(".swallowed")).to_have_count(1)
    shown = ids_shown(page, "5-fast")
    assert shown == ids_shown(page, "4.57-slow")

    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Export and prove").click()
    with page.expect_download() as download:
        page.get_by_text("Download the zip").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    assert AutoTokenizer.from_pretrained(tmp_path / "out")(TEXT)["input_ids"] == shown


def test_a_fix_is_applied_and_taken_back(page):
    expect(page.locator("#causes")).to_contain_text("lstrip=True, rstrip=True")
    page.locator("#causes").get_by_role("button", name="Apply").first.click()
    expect(page.locator("#chips")).to_contain_text("The ids agree")
    assert ids_shown(page, "5-fast") == [0, 100, 355, 10, 50265, 179, 5, 32644, 4, 2]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#chips")).to_contain_text("The ids differ")


def test_text_stays_text_in_results_and_errors(page):
    add_token(page, HOSTILE)
    drawn = HOSTILE.replace(" ", "␣")
    expect(page.locator("#bench")).to_contain_text(drawn)
    page.locator("#text textarea").fill(f"a {HOSTILE} b")
    for part in ("#chips", "#causes", "#details"):
        expect(page.locator(part)).to_contain_text(drawn)

    page.get_by_label("Load a tokenizer").fill(HOSTILE)
    page.get_by_label("Load a tokenizer").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(HOSTILE)
    expect(page.get_by_label("Load a tokenizer")).to_have_value(HOSTILE)

    page.get_by_role("tab", name="Spacing").click()
    page.get_by_label("Token, new or already there").fill(HOSTILE)
    expect(page.locator("#spacing")).to_contain_text(drawn)


def test_deleting_and_escapes_are_followed(page):
    box = page.locator("#text textarea")
    box.fill(r"a\rb!")
    box.press("End")
    box.press("Backspace")
    page.get_by_label("Read escapes").check()
    expect(page.locator("#chips tr", has_text="5-fast").locator(".chip")).to_have_text(
        ["<s> 0", "a 102", "␍ 50121", "b 428", "</s> 2"]
    )
    box.fill(r"a\q")
    expect(page.locator("#chips")).to_contain_text("is not an escape")
    expect(box).to_have_value(r"a\q")


def test_a_load_option_is_a_control(page):
    page.locator("#text textarea").fill("<s>")
    page.get_by_label("Add special tokens").uncheck()
    page.get_by_role("button", name="Load options").click()
    page.get_by_role("button", name="add_prefix_space").click()
    expect(page.locator("#chips")).to_contain_text("The ids differ")
    assert (ids_shown(page, "4.57-slow"), ids_shown(page, "5-fast")) == ([1437, 0], [0])


def test_a_hunts_result_opens_with_a_click(page):
    page.get_by_label("Load a tokenizer").fill("google-t5/t5-small")
    page.get_by_label("Load a tokenizer").press("Enter")
    expect(page.locator("#bench")).to_contain_text("Unigram")
    page.get_by_label("Slow against fast").check()
    page.get_by_role("button", name="Hunt for disagreements").click()
    page.locator("#hunt").get_by_role("button", name="</s>", exact=True).click()
    expect(page.locator("#text textarea")).to_have_value("</s>")
    expect(page.locator("#causes")).to_contain_text("adds no second one")


def test_a_spacing_setting_is_applied_with_a_click(page):
    page.get_by_role("tab", name="Spacing").click()
    page.locator("#spacing").get_by_role("button", name="Apply lstrip=True, rstrip=True").first.click()
    expect(page.locator("#bench")).to_contain_text("rstrip=True")
    page.get_by_role("tab", name="Compare").click()
    expect(page.locator("#chips")).to_contain_text("The ids agree")


def test_a_link_reproduces_the_comparison_for_someone_else(page, visit, server):
    page.locator("#bench").get_by_role("button", name="rstrip").click()
    page.locator("#text textarea").fill("50% & <NEW_TOKEN>  #é")
    page.locator("#engines .token", has_text="4.57-slow").get_by_role("button").click()
    expect(page.locator("#details [data-link]")).to_have_attribute(
        "data-link", re.compile(r"^(?!.*4\.57).*rstrip.*50%25")
    )
    other = visit(server + page.locator("#details [data-link]").get_attribute("data-link"))
    expect(other.locator("#text textarea")).to_have_value("50% & <NEW_TOKEN>  #é")
    expect(other.locator("#chips")).to_have_text(page.locator("#chips").text_content())
    expect(other.locator("#bench")).to_contain_text("rstrip=True")


def test_a_reload_keeps_a_trained_tokenizer(page):
    page.get_by_role("tab", name="Train").click()
    page.locator("#train").click()
    expect(page.locator("#bench")).to_contain_text("bart-2000")
    page.reload()
    expect(page.locator("#held b >> nth=0")).to_have_text("bart-2000")


@pytest.mark.parametrize(
    ("story", "place", "ending"),
    [
        ("Retrain from SQL", "#held b >> nth=0", "from-sql"),
        ("Get files that load", "#proof", "Download the zip"),
        ("Train in little memory", "#report", "of a budget of 500 MB"),
        ("A stray space before <s>", "#causes", "puts one space before the whole text"),
        ("Spaces round an added token", "#causes", "Tried and works"),
        ("Ready for fine-tuning", "#turns", "learned by the template's marks"),
    ],
)
def test_each_story_is_one_click(page, story, place, ending):
    page.locator("#text textarea").fill("a")
    expect(page.locator("#chips")).to_contain_text("The ids agree")
    page.get_by_role("button", name=story).click()
    expect(page.locator(place)).to_contain_text(ending)


@pytest.mark.parametrize(
    ("tab", "place", "printed"),
    [
        ("Compare", "#details", "old-slow-always-strips"),
        ("Spacing", "#spacing", "lstrip=True, rstrip=True"),
        ("Export", "#export-health", "checks"),
    ],
)
def test_the_python_that_a_view_offers_runs(page, tab, place, printed, tmp_path):
    page.get_by_role("tab", name=tab).click()
    script = page.locator(f"{place} [data-copy]").get_attribute("data-copy")
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert printed in done.stdout.decode()


def test_a_reload_keeps_the_text(page):
    page.locator("#text textarea").fill("mine")
    expect(page.locator("#chips")).to_contain_text("mine")
    page.reload()
    expect(page.locator("#text textarea")).to_have_value("mine")
    expect(page.locator("#chips")).to_contain_text("mine")


def test_a_story_ends_with_an_edit_and_spacing_follows_the_new_token(page):
    page.get_by_role("button", name="Spaces round an added token").click()
    expect(page.get_by_text("was added to BART")).to_be_visible()
    add_token(page, "<sep>")
    expect(page.get_by_text("was added to BART")).to_be_hidden()
    page.get_by_role("tab", name="Spacing").click()
    expect(page.locator("#spacing .added").first).to_have_text("<sep>")


def test_a_pair_is_compared_and_truncated(page):
    page.locator("#text textarea").fill("one two three")
    page.get_by_label("Pair", exact=True).check()
    page.get_by_label("Second text").fill("four")
    page.get_by_label("Max. length").fill("7")
    expect(page.locator("#details")).to_contain_text("max_length=7")
    expected = AutoTokenizer.from_pretrained("facebook/bart-large-cnn")(
        "one two three", "four", truncation=True, max_length=7
    )
    expect(page.locator("#details")).to_contain_text(" ".join(map(str, expected["input_ids"])))


def test_a_copied_link_leaves_out_the_query_string(visit, server):
    page = visit(f"{server}?__sign=secret", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy a link").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith(f"{server}#v1=")


def test_a_typed_release_is_bisected_against_another(page):
    picker = page.locator("#engines input")
    picker.fill("python:python3")
    picker.press("Enter")
    expect(page.locator("#chips")).to_contain_text("not in the page")
    while (chosen := page.locator("#engines .token .token-remove")).count():
        chosen.first.click()
    for name in ("4.33.2-slow", "4.34-slow"):
        picker.fill(name)
        picker.press("Enter")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Which release changed this?").click(timeout=180_000)
    expect(page.locator("#bisect")).to_contain_text("between transformers 4.34.0 and 4.34.1", timeout=180_000)
