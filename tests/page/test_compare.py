import re

import pytest
from playwright.sync_api import expect
from tokenizers import AddedToken
from transformers import AutoTokenizer

import explorer
from explorer.tokenizer.value import files_of
from tests.page.browsing import (
    add_token,
    enter,
    expect_agreement,
    expect_ids,
    expect_on_bench,
    open_example,
    open_fold,
    open_tab,
    press,
    type_text,
)

TEXT = "I added a <NEW_TOKEN> in the vocabulary."
HOSTILE = "<mask> <b>x</b> ${1+1} {{y}} **z** $$w$$"


@pytest.fixture(scope="module")
def in_transformers(sample_path):
    """in_transformers(**options) is the tokenizer that the page opens on, before its token is added."""
    opening = explorer.train(sample_path, style="bart", vocab_size=2000)
    return lambda **options: AutoTokenizer.from_pretrained(files_of(opening).folder(), **options)


def test_a_fix_and_a_spacing_setting_are_applied_and_taken_back(page, in_transformers):
    fixed = in_transformers()
    fixed.add_tokens([AddedToken("<NEW_TOKEN>", lstrip=True, rstrip=True)])
    expect(page.locator("#causes")).to_contain_text("lstrip=True, rstrip=True")
    page.locator("#causes").get_by_role("button", name="Apply").first.press("Enter")
    expect_ids(page, "5-fast", fixed.encode(TEXT))
    expect_agreement(page, True)
    expect(page.locator(".shows-view:focus, .shows-view :focus")).to_have_count(1)
    press(page, "Undo")
    expect_agreement(page, False)

    open_tab(page, "Spacing")
    page.locator("#spacing").get_by_role("button", name="Apply lstrip=True, rstrip=True").first.click()
    expect(page.locator("#held")).to_contain_text("rstrip=True")
    open_tab(page, "Compare")
    expect_agreement(page, True)

    page.locator("#text textarea").fill("a <NEW_TOKEN> " + "river " * 7)
    expect(page.locator("#chips .chip", has_text="river").first).to_be_visible()
    expect(page.locator("#chips table")).to_have_count(1)
    page.set_viewport_size({"width": 500, "height": 900})
    expect(page.locator("#chips table").nth(1)).to_be_visible()


def test_text_stays_text_in_results_and_errors(page):
    add_token(page, HOSTILE)
    drawn = HOSTILE.replace(" ", "␣")
    page.locator("#text textarea").fill(f"a {HOSTILE} b")
    for part in ("#chips", "#causes", "#details"):
        expect(page.locator(part)).to_contain_text(drawn)

    enter(page, "Load a tokenizer", HOSTILE)
    expect(page.locator("#loading").get_by_role("alert")).to_contain_text(HOSTILE)
    expect(page.get_by_label("Load a tokenizer")).to_have_value(HOSTILE)

    open_tab(page, "Spacing")
    expect(page.get_by_label("Token, new or already there")).to_have_value(HOSTILE)
    expect(page.locator("#spacing")).to_contain_text(drawn)


def test_each_control_of_the_form_is_followed_and_outlasts_a_reload(page, in_transformers):
    box, real = page.locator("#text textarea"), in_transformers()
    box.fill(r"a\rb!")
    box.press("End")
    box.press("Backspace")
    page.get_by_label("Read escapes").check()
    expect_ids(page, "5-fast", real.encode("a\rb"))
    box.fill(r"a\q")
    expect(page.locator("#chips").get_by_role("alert")).to_contain_text("escape")
    expect(box).to_have_value(r"a\q")

    box.fill("<s>")
    page.get_by_label("Add special tokens").uncheck()
    open_fold(page, "Load options")
    press(page, "add_prefix_space")
    expect_ids(page, "4.57-slow", real.convert_tokens_to_ids(["Ġ", "<s>"]))
    expect_ids(page, "5-fast", [real.bos_token_id])

    box.fill("one two three")
    page.get_by_label("Pair", exact=True).check()
    page.get_by_label("Second text").fill("four")
    page.get_by_label("Max. length", exact=True).fill("3")
    cut = in_transformers(add_prefix_space=True).encode(
        "one two three", "four", truncation=True, max_length=3, add_special_tokens=False
    )
    expect(page.locator("#details")).to_contain_text("max_length=3")
    expect(page.locator("#details")).to_contain_text(" ".join(map(str, cut)))
    page.reload()
    expect(box).to_have_value("one two three")
    expect(page.locator("#details")).to_contain_text(" ".join(map(str, cut)))

    page.locator("#engines input").fill("python:python3")
    page.locator("#engines input").press("Enter")
    expect(page.locator("#refused").get_by_role("alert")).to_contain_text("not in the page")
    expect(page.locator("#chips [data-for]")).to_have_css("opacity", "0.45")


def test_a_hunts_result_opens_with_a_click(page):
    press(page, "Hunt for disagreements")
    finding = page.locator("#hunt [data-action='0']")
    expect(finding).to_be_visible()
    press(page.locator("#causes"), "Apply")  # a finding still opens after a fix
    expect_agreement(page, True)
    finding.click()
    expect(page.locator("#held")).to_contain_text("Undo opening the example")
    expect(page.locator("#text textarea")).not_to_have_value(TEXT)
    expect(page.locator("#text textarea")).to_be_focused()


def test_a_link_reproduces_the_comparison_for_someone_else(visit, server, trained):
    text, real = "50% & <t>  #a", AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder())
    real.add_tokens([AddedToken("<t>", rstrip=True)])
    page = visit(f"{server}?__sign=secret#v1=%7B%22tokenizer%22%3A%22tin")
    expect(page.locator("#causes").get_by_role("button", name="Apply").first).to_be_visible()
    expect(page.locator("#example").get_by_role("alert")).to_contain_text("cut short")

    enter(page, "Load a tokenizer", "tiny/gpt2")
    expect_on_bench(page, "tiny/gpt2")
    add_token(page, "<t>")
    press(page.locator("#held"), "rstrip")
    page.locator("#text textarea").fill(text)
    expect(page.locator("#engines .token")).to_contain_text(["4.57-slow", "5-fast"])  # the example's has gone
    page.locator("#engines").get_by_role("button", name="Remove 4.57-slow").click()
    page.locator("#engines input").fill("4.33-slow")
    page.locator("#engines input").press("Enter")
    copy = page.locator("#details [data-link]")
    expect(copy).to_have_attribute("data-link", re.compile(r"^(?!.*4\.57).*rstrip.*50%25.*4\.33"))
    copy.click()
    link = page.wait_for_function("navigator.clipboard.readText()").json_value()
    assert link.startswith(f"{server}#v1=")  # without the query string, which may hold an access token

    other = visit(link)
    expect(other.locator("#text textarea")).to_have_value(text)
    expect(other.locator("#engines .token")).to_contain_text(["5-fast", "4.33-slow"])
    expect_ids(other, "5-fast", real.encode(text))


def test_an_example_fills_in_the_page_and_undo_brings_back_what_was_there(page):
    box = page.locator("#text textarea")
    box.fill("my own words")
    expect(page.locator("#details")).to_contain_text("my own words")
    open_example(page, "A stray space before <s>")
    expect(box).to_have_value("<s>This is a pen.</s>")
    press(page, "Undo")
    expect(box).to_have_value("my own words")
    expect(page.get_by_label("Add special tokens").first).to_be_checked()
    press(page, "Redo")
    expect(box).to_have_value("<s>This is a pen.</s>")

    open_example(page, "Train in little memory")
    expect(page.locator("#report").get_by_text("500 MB")).to_be_visible()
    explanation = page.locator("#example .explorer")
    expect(explanation).to_be_visible()
    add_token(page, "<sep>")
    expect(explanation).to_be_hidden()


def test_a_hunt_is_dimmed_for_as_long_as_other_engines_are_chosen(page):
    press(page, "Slow against fast")
    expect(page.locator("#chips")).not_to_contain_text("4.33-slow")
    press(page, "Hunt for disagreements")
    found = page.locator("#hunt [data-result]")
    expect(found).to_have_css("opacity", "1")
    type_text(page, "A hunt does not read the text.")
    expect(page.locator("#details")).to_contain_text("A hunt does not read")
    expect(found).to_have_css("opacity", "1")
    press(page, "Upgrading from 4 to 5")
    expect(found.locator(".if-stale")).to_be_visible()
    press(page, "Undo")
    expect(found).to_have_css("opacity", "1")
