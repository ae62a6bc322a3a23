import json
import zipfile

import pytest
from playwright.sync_api import expect
from transformers import AutoTokenizer

from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, Repo, running_hub
from tests.page.serving import serving


@pytest.fixture(scope="module")
def hub():
    with running_hub() as running:
        yield running


@pytest.fixture(scope="module")
def server(hub):
    with serving(HF_ENDPOINT=hub.url, HF_HUB_DISABLE_XET="1") as served:
        yield served.url


def open_export(page, pipeline, tmp_path):
    (tmp_path / "mine.json").write_text(json.dumps(pipeline))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a tokenizer").click()
    chooser.value.set_files(tmp_path / "mine.json")
    expect(page.locator("#bench")).to_contain_text("mine")
    page.get_by_role("tab", name="Export").click()


def test_a_broken_file_is_repaired_proven_and_downloaded(page, trained, tmp_path):
    pipeline = files_of(trained("bart")).json("tokenizer.json") | {"decoder": None}
    pipeline["post_processor"]["cls"] = ["<s>", 9]
    open_export(page, pipeline, tmp_path)
    health = page.locator("#export-health")
    expect(health).to_contain_text("2 errors")
    expect(health).to_contain_text("It gives <s> the id 9")
    health.get_by_role("button", name="Make the 2 repairs").click()
    expect(health).to_contain_text("Healthy")

    page.get_by_role("button", name="Export and prove").click()
    expect(page.locator("#proof")).to_contain_text("The same ids for single texts in all")
    with page.expect_download() as download:
        page.get_by_text("Download the zip").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "out")
    reloaded = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert reloaded.decode(reloaded("in the end")["input_ids"]) == "<s>in the end</s>"

    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Download the zip")).to_be_hidden()
    health.get_by_role("button", name="Repair no-decoder").click()
    expect(health).to_contain_text("1 error in")

    page.get_by_role("button", name="Save to a folder").click()
    page.get_by_placeholder("my-tokenizer", exact=True).fill(str(tmp_path / "saved"))
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("Wrote")
    assert (tmp_path / "saved" / "merges.txt").exists()


def test_a_push_asks_before_it_replaces_and_then_forgets_the_token(page, hub, trained, tmp_path):
    repo = hub.repos["me/tok"] = Repo(files={"tokenizer.json": b"old"})
    open_export(page, files_of(trained("gpt2")).json("tokenizer.json"), tmp_path)
    page.get_by_role("button", name="Push to the Hugging Face Hub").click()
    token, start = page.get_by_label("Token, used for"), page.get_by_role("button", name="Push", exact=True)
    page.get_by_label("Repository").fill("me/tok")
    token.fill("hf_revoked")
    start.click()
    expect(page.get_by_role("alert")).to_contain_text("refused the token")

    token.fill(WRITER)
    start.click()
    expect(page.locator("#pushed")).to_contain_text("already has a tokenizer")
    assert repo.commits == 0
    page.get_by_role("button", name="Yes, replace it").click()
    expect(page.locator("#pushed")).to_contain_text("Pushed to me/tok, which is private")
    expect(token).to_have_value("")
    assert repo.commits == 1 and WRITER not in page.content()
