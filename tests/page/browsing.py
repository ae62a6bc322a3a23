"""What a person does on the page. The page answers later, so a test reads it only through `expect`."""

import re
import zipfile

from playwright.sync_api import expect
from transformers import AutoTokenizer

from explorer.tokenizer.value import files_of


def wait_for_frames(element):
    """Gradio passes a field's value, and the stamp of the bench, to its events only with a later frame."""
    element.evaluate("async () => { for (let at = 0; at < 4; at++) await new Promise(requestAnimationFrame) }")


def press(page, name):
    button = page.get_by_role("button", name=name).first
    wait_for_frames(button)
    button.click()


def enter(page, label, text):
    box = page.get_by_label(label)
    box.fill(text)
    wait_for_frames(box)
    box.press("Enter")


def choose(page, label, option):
    page.get_by_label(label).click()
    page.get_by_role("option", name=option).click()


def open_tab(page, *names):
    for name in names:
        page.get_by_role("tab", name=name, exact=True).click()
        expect(page.get_by_role("tab", name=name, exact=True)).to_have_attribute("aria-selected", "true")


def open_fold(page, name):
    press(page, name)


def open_example(page, title):
    press(page, "Examples")
    press(page, title)


def type_text(page, text):
    page.locator("#text textarea").fill(text)


def give_file(page, path):
    """Makes the file the data of all views."""
    page.locator("#data-source").get_by_label("Upload").check()
    page.locator("#data-files input[type=file]").set_input_files(path)


def add_token(page, token):
    enter(page, "Add a token", token)
    expect(page.locator("#held .chip").last).to_have_text(token.replace(" ", "␣"))
    expect(page.get_by_label("Add a token")).to_have_value("")


def expect_on_bench(page, name):
    expect(page.locator("#held b").first).to_have_text(name)


def upload(page, tokenizer, path):
    path.write_bytes(files_of(tokenizer)["tokenizer.json"])
    upload_file(page, path)


def upload_file(page, path):
    with page.expect_file_chooser() as chooser:
        page.locator("#load").get_by_role("button", name="Upload").click()
    chooser.value.set_files(path)
    expect_on_bench(page, path.stem)


def expect_ids(page, engine, ids):
    row = page.locator("#chips tr", has=page.get_by_role("rowheader", name=engine))
    expect(row.locator("small")).to_have_text([re.compile(rf"^\s*{each}$") for each in ids])


def expect_agreement(page, agree):
    """Waits until the chips are those of the tokenizer on the bench, and mark a difference or none."""
    expect(page.locator("#chips [data-for]")).to_have_css("opacity", "1")
    marks = expect(page.locator("#chips td.differs"))
    (marks.to_have_count if agree else marks.not_to_have_count)(0)


def download(page, button):
    with page.expect_download() as downloading:
        button.click()
    return downloading.value.path()


def load_the_zip(page, folder):
    """Returns the export that the page offers, as transformers loads it."""
    zipfile.ZipFile(download(page, page.get_by_role("button", name="Download the zip"))).extractall(folder)
    return AutoTokenizer.from_pretrained(folder)
