import random

import psutil
from playwright.sync_api import expect

from tests.page.browsing import choose, expect_on_bench, give_file, open_fold, open_tab, press

TABLE = "Title;Body\nA good day;It was a <b>good</b> day, ${1+1} times over.\nA bad one;The <mask> broke.\n"


def open_train(page):
    open_tab(page, "Train")
    expect(page.locator("#report")).to_contain_text("built-in sample")


def test_an_uploaded_table_is_previewed_then_trained_on_and_pruned(page, tmp_path):
    (tmp_path / "days.csv").write_text(TABLE)
    open_train(page)
    give_file(page, tmp_path / "days.csv")
    choose(page, "Text column", "Body")
    expect(page.locator("#data-preview")).to_contain_text("It was a <b>good</b> day, ${1+1} times over.")

    page.get_by_label("Vocabulary size").fill("0")
    page.locator("#train").click()
    expect(page.locator("#training").get_by_role("alert")).to_contain_text("Vocabulary size")
    page.get_by_label("Vocabulary size").fill("270")
    open_fold(page, "More settings")
    page.get_by_label("Digits in a token").fill("1")
    expect(page.locator("#split-preview .chip >> nth=-2")).to_have_text("4")
    page.locator("#train").click()
    expect(page.locator("#report")).to_contain_text("2 documents")
    expect_on_bench(page, "bart-270")

    page.get_by_label("Prune", exact=True).check()
    expect(page.locator("#train")).to_have_text("Prune")
    page.get_by_placeholder("all used").fill("265")
    page.locator("#train").click()
    expect(page.locator("#held .line").first).to_contain_text("265 tokens")


def test_a_sweep_outlasts_a_reload_and_its_point_is_extended(page):
    open_train(page)
    open_fold(page, "More settings")
    page.get_by_label("Sizes to compare").fill("300 1,100")
    press(page, "Compare sizes")
    points = page.locator("#sweep").get_by_role("button", name="Use")
    expect(points).to_have_count(2)
    page.reload()
    points.last.click()
    expect_on_bench(page, "bart-1100")
    expect(page.locator("#sweep [data-result]")).to_have_css("opacity", "1")
    choose(page, "Style", "t5")
    expect(page.locator("#sweep [data-result]")).to_have_css("opacity", "0.45")
    expect(page.locator("#sweep .subject")).to_contain_text("style bart, on the built-in sample")

    page.get_by_label("Paste", exact=True).click()
    page.get_by_label("Your text, a document a line").fill("Zwölf Boxkämpfer jagen Viktor")
    page.get_by_label("Extend", exact=True).check()
    page.get_by_label("New tokens").fill("7")
    page.locator("#train").click()
    expect(page.locator("#held .line").first).to_contain_text("1,107 tokens")


def test_a_training_outlives_a_reload_and_cancel_ends_its_process(page, tmp_path):
    (tmp_path / "noise.txt").write_text("".join(random.Random(0).choices("abcdefghi ", k=10_000_000)))
    open_train(page)
    page.get_by_label("Path", exact=True).click()
    path, status = page.get_by_label("A file, a folder or a pattern"), page.locator("#training")
    path.fill(str(tmp_path / "noise.txt"))
    choose(page, "Style", "t5")
    page.locator("#train").dblclick()
    expect(status).to_contain_text("Unigram")
    children = psutil.Process().children(recursive=True)
    [learner] = [each for each in children if "learner" in " ".join(each.as_dict(["cmdline"])["cmdline"] or [])]

    page.reload()
    expect(path).to_have_value(str(tmp_path / "noise.txt"))
    press(status, "Cancel")
    expect(status).to_contain_text("Cancelled")
    learner.wait(timeout=60)
    expect_on_bench(page, "sample-bart")
