import random
import subprocess
import sys

import psutil
from playwright.sync_api import expect

TABLE = "Title;Body\nA good day;It was a <b>good</b> day, ${1+1} times over.\nA bad one;The <mask> broke.\n"


def open_tab(page):
    page.get_by_role("tab", name="Train").click()
    expect(page.locator("#corpus-preview")).to_contain_text("The ferry left the harbour")


def choose(page, label, option):
    page.get_by_label(label).click()
    page.get_by_role("option", name=option).click()


def test_an_uploaded_table_is_previewed_then_trained_on(page, tmp_path):
    (tmp_path / "days.csv").write_text(TABLE)
    open_tab(page)
    page.get_by_label("Upload", exact=True).click()
    page.locator("#corpus-files input[type=file]").set_input_files(tmp_path / "days.csv")
    expect(page.locator("#corpus-preview")).to_contain_text("Choose the text column")
    choose(page, "Text column", "Body")
    expect(page.locator("#corpus-preview")).to_contain_text("It was a <b>good</b> day, ${1+1} times over.")

    page.get_by_label("Vocabulary size").fill("0")
    page.locator("#train").click()
    expect(page.locator("#training")).to_contain_text("whole number")
    page.get_by_label("Vocabulary size").fill("270")
    page.locator("#train").click()
    expect(page.locator("#report")).to_contain_text("2 documents")
    expect(page.locator("#bench")).to_contain_text("bart-270")

    script = page.locator("#report [data-copy]").get_attribute("data-copy")
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert printed.stdout.startswith(b"bart-270: byte-level BPE, 270 tokens")


def test_a_point_of_a_sweep_goes_on_the_bench_and_is_extended(page):
    open_tab(page)
    page.get_by_role("button", name="Compare sizes").click()
    expect(page.locator("#sweep")).to_contain_text("held-out text")
    page.get_by_role("button", name="Put on the bench").first.click()
    expect(page.locator("#report")).to_contain_text("bart-1000 is on the bench")

    page.get_by_label("Paste", exact=True).click()
    page.get_by_label("Your text, a document a line").fill("Zwölf Boxkämpfer jagen Viktor")
    choose(page, "Style", "Extend")
    page.get_by_label("New tokens").fill("7")
    page.locator("#train").click()
    expect(page.locator("#bench")).to_contain_text("resize_token_embeddings(1007)")


def test_cancel_ends_the_training_process(page, tmp_path):
    def learners():
        children = psutil.Process().children(recursive=True)
        return [c for c in children if c.status() != "zombie" and "explorer.features.learner.serving" in c.cmdline()]

    (tmp_path / "noise.txt").write_text("".join(random.Random(0).choices("abcdefghi ", k=5_000_000)))
    open_tab(page)
    page.get_by_label("Path", exact=True).click()
    page.get_by_label("A file, a folder or a pattern").fill(str(tmp_path / "noise.txt"))
    choose(page, "Style", "t5")
    page.locator("#train").click()
    expect(page.locator("#training")).to_contain_text("Fitting a Unigram model")
    assert learners()
    page.locator("#training").get_by_role("button", name="Cancel").click()
    expect(page.locator("#training")).to_contain_text("Cancelled")
    assert not learners()


def test_the_split_is_previewed_and_the_result_pruned(page):
    open_tab(page)
    page.get_by_text("How text is split").click()
    expect(page.locator("#split-preview")).to_contain_text("␣2024")
    page.get_by_label("Digits in a token").fill("3")
    expect(page.locator("#split-preview")).to_contain_text("but the slow classes, tiktoken and llama.cpp cannot")
    expect(page.locator("#split-preview .chip >> nth=-3")).to_have_text("202")
    page.locator("#train").click()
    expect(page.locator("#bench")).to_contain_text("bart-2000")

    choose(page, "Style", "Prune the one on the bench")
    expect(page.locator("#train")).to_have_text("Prune")
    page.get_by_placeholder("all used").fill("500")
    page.locator("#train").click()
    expect(page.locator("#report")).to_contain_text("1,500 of 2,000")
    expect(page.locator("#report")).to_contain_text("The PyTorch that fits the model")
