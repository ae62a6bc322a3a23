import json
import tempfile

from playwright.sync_api import expect

from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, Repo
from tests.page.browsing import (
    add_token,
    download,
    expect_agreement,
    expect_ids,
    expect_on_bench,
    give_file,
    load_the_zip,
    open_fold,
    open_tab,
    press,
    upload_file,
)


def test_the_journey_from_a_text_file_to_a_folder_that_loads(page, sample_path, tmp_path):
    open_tab(page, "Train")
    (tmp_path / "mine.txt").write_text("My own first line.\n" + sample_path.read_text("utf-8"), "utf-8")
    give_file(page, tmp_path / "mine.txt")
    expect(page.locator("#data-preview")).to_contain_text("My own first line.")
    page.get_by_label("Vocabulary size").fill("900")
    page.locator("#train").click()
    expect_on_bench(page, "bart-900")

    expect(page.locator("#badge")).to_contain_text("Healthy")
    press(page, "Next: compare")
    expect_agreement(page, True)
    add_token(page, "<NEW_TOKEN>")
    fast = page.locator("#chips tr", has_text="5-fast")
    expect(fast.locator(".added")).to_have_text(["<NEW_TOKEN> 900"])
    press(page.locator("#held"), "lstrip")
    expect(fast.locator(".swallowed")).to_have_count(1)

    expect_agreement(page, True)
    press(page, "Next: export")
    press(page, "Export and prove")
    ids = load_the_zip(page, tmp_path / "out").encode("I added a <NEW_TOKEN> in the vocabulary.")
    report = download(page, page.locator("#proof").get_by_role("button", name="Save a report")).read_text("utf-8")
    assert "bart-900.zip" in report and "mine.txt" in report and tempfile.gettempdir() not in report
    open_tab(page, "Compare")
    for engine in ("5-fast", "4.57-slow"):
        expect_ids(page, engine, ids)


def test_a_broken_file_is_repaired_and_saved_and_its_proof_goes_with_an_undo(page, trained, tmp_path):
    pipeline = files_of(trained("bart")).json("tokenizer.json") | {"decoder": None}
    (tmp_path / "broken.json").write_text(json.dumps(pipeline))
    upload_file(page, tmp_path / "broken.json")
    press(page.locator("#badge"), "error")
    health = page.locator("#health")
    press(health, "Repair no-decoder")
    expect(page.locator("#held")).to_contain_text("Undo the repair")
    expect(page.locator("#badge")).to_contain_text("Healthy")
    expect(health).not_to_contain_text("no-decoder")

    open_tab(page, "Export")
    press(page, "Export and prove")
    reloaded = load_the_zip(page, tmp_path / "out")
    assert reloaded.decode(reloaded.encode("in the end")) == "<s>in the end</s>"

    open_fold(page, "Save to a folder")
    page.get_by_placeholder("my-tokenizer", exact=True).fill(str(tmp_path / "saved"))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#saved .subject")).to_contain_text("broken")
    assert (tmp_path / "saved" / "merges.txt").exists()

    press(page, "Undo")
    expect(page.locator("#proof .if-stale")).to_be_visible()
    expect(page.get_by_text("Download the zip")).to_be_hidden()


def test_a_push_can_be_cancelled_asks_before_it_replaces_and_then_forgets_the_token(page, hub):
    repo = hub.repos["me/tok"] = Repo(files={"tokenizer.json": b"old"})
    open_tab(page, "Export")
    open_fold(page, "Push to the Hugging Face Hub")
    token, start = page.get_by_label("Token, used for"), page.get_by_role("button", name="Push", exact=True)
    outcome = page.locator("#pushed")
    page.get_by_label("Repository").fill("me/tok")
    token.fill("hf_revoked")
    start.click()
    expect(outcome.get_by_role("alert")).to_contain_text("token")

    token.fill(WRITER)
    with hub.stalled_at("/api/models/me/tok") as stall:
        start.click()
        assert stall.reached.wait(60)
        press(outcome, "Cancel")
        expect(outcome).to_contain_text("Cancelled")
        assert stall.dropped.wait(60)

    start.click()
    replace = outcome.get_by_role("button", name="Yes, replace it")
    expect(replace).to_be_visible()
    assert repo.commits == 0
    replace.click()
    expect(outcome.locator(".pushed")).to_contain_text("me/tok")
    expect(token).to_have_value("")
    assert repo.commits == 1 and repo.private and WRITER not in page.content()
