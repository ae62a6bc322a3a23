"""The repository as a Space runs it: installed from requirements.txt alone, and open to strangers."""

import os
import shutil
import subprocess
import sys

import pytest
import uv
from gradio_client import Client
from gradio_client.exceptions import AppError
from huggingface_hub import metadata_load
from playwright.sync_api import expect

from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, running_hub
from tests.page.serving import APP, serving

ROOT = APP.parent


@pytest.fixture(scope="module")
def hub():
    """It has no tokenizers, so the page has to open without one."""
    with running_hub() as running:
        yield running


@pytest.fixture(scope="module")
def server(hub, tmp_path_factory):
    space = tmp_path_factory.mktemp("space")
    card = metadata_load(ROOT / "README.md")
    shutil.copy(ROOT / "requirements.txt", space)
    python = space / "environment" / "bin" / "python"
    extras = [f"gradio[oauth,mcp]=={card['sdk_version']}", "spaces"]
    for command in (
        ["venv", "--python", sys.executable, "environment"],
        ["pip", "install", "--python", python, "--requirements", "requirements.txt", *extras],
    ):
        subprocess.run([uv.find_uv_bin(), "--quiet", *command], cwd=space, check=True)
    shutil.copytree(ROOT / "explorer", space / "explorer")
    app = shutil.copy(ROOT / card["app_file"], space / card["app_file"])

    oauth = dict.fromkeys(["OAUTH_CLIENT_ID", "OAUTH_CLIENT_SECRET", "OAUTH_SCOPES"], "test")
    settings = {"SYSTEM": "spaces", "SPACE_ID": "me/explorer", "OPENID_PROVIDER_URL": hub.url, **oauth}
    login = {"HF_ENDPOINT": hub.url, "HF_TOKEN": WRITER, "HF_HUB_DISABLE_XET": "1"}
    with serving(app, python=python, **settings, **login) as served:
        yield served.url


def test_with_no_hub_the_page_opens_on_a_trained_sample(page):
    expect(page.locator("#held b >> nth=0")).to_have_text("sample-bart")
    expect(page.locator("#causes")).to_contain_text("lstrip=True, rstrip=True")


def test_a_visitor_cannot_name_a_path(page, server, trained):
    folder = os.fspath(files_of(trained("gpt2")).folder())
    page.get_by_label("Load a tokenizer").fill(folder)
    page.get_by_label("Load a tokenizer").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not a Hub name")
    with pytest.raises(AppError, match="not a Hub name"):
        Client(server, verbose=False, analytics_enabled=False).predict(folder, api_name="/check")

    page.get_by_role("tab", name="Train").click()
    expect(page.locator("#corpus-source label")).to_have_text(["Sample", "Upload", "Paste", "Hub data set"])
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_role("button", name="Push to the Hugging Face Hub")).to_be_visible()
    expect(page.get_by_role("button", name="Save to a folder")).to_have_count(0)


def test_visitors_do_not_see_each_others_work(page, visit, server):
    page.get_by_label("Add a token").fill("<secret>")
    page.get_by_label("Add a token").press("Enter")
    expect(page.locator("#bench")).to_contain_text("<secret>")
    other = visit(server)
    expect(other.locator("#bench .chip")).to_have_text(["<NEW_TOKEN>"])


def test_the_hosts_token_neither_reads_nor_pushes(page, hub):
    page.get_by_label("Load a tokenizer").fill("me/private")
    page.get_by_label("Load a tokenizer").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("me/private")

    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Push to the Hugging Face Hub").click()
    expect(page.get_by_role("button", name="Sign in with Hugging Face")).to_be_visible()
    page.get_by_label("Repository").fill("me/tok")
    page.get_by_role("button", name="Push", exact=True).click()
    expect(page.get_by_text("Pushing needs a Hugging Face login")).to_be_visible()
    assert any("me/private" in path for path, _ in hub.requests)
    assert not any(token for _, token in hub.requests)


def test_training_is_capped(page):
    page.get_by_role("tab", name="Train").click()
    page.get_by_role("button", name="More settings").click()
    page.get_by_label("Memory budget").fill("8GB")
    page.locator("#train").click()
    expect(page.locator("#training")).to_contain_text("hosted training memory limit")
