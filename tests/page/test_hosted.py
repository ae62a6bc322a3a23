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
from tests.page.browsing import add_token, enter, expect_on_bench, open_fold, open_tab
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


def test_a_visitor_reaches_no_path_and_no_other_visitors_work(page, visit, server, trained):
    expect_on_bench(page, "sample-bart")
    expect(page.locator("#causes")).to_contain_text("lstrip=True, rstrip=True")
    folder = os.fspath(files_of(trained("gpt2")).folder())
    enter(page, "Load a tokenizer", folder)
    expect(page.locator("#loading").get_by_role("alert")).to_contain_text("not a Hub name")
    with pytest.raises(AppError, match="not a Hub name"):
        Client(server, verbose=False, analytics_enabled=False).predict(folder, api_name="/check")

    open_tab(page, "Train")
    expect(page.locator("#data-source label")).to_have_text(["Sample", "Upload", "Paste", "Hub"])
    open_fold(page, "More settings")
    page.get_by_label("Memory budget").fill("8GB")
    page.locator("#train").click()
    expect(page.locator("#training")).to_contain_text("hosted training memory limit")

    add_token(page, "<secret>")
    other = visit(server)
    expect(other.locator("#held .chip")).to_have_text(["<NEW_TOKEN>"])
    expect(other.locator("#shelf .shelf")).to_have_count(0)


def test_the_hosts_token_neither_reads_nor_pushes(page, hub):
    enter(page, "Load a tokenizer", "me/private")
    expect(page.locator("#loading").get_by_role("alert")).to_contain_text("me/private")

    open_tab(page, "Export")
    open_fold(page, "Push to the Hugging Face Hub")
    expect(page.get_by_role("button", name="Sign in with Hugging Face")).to_be_visible()
    expect(page.get_by_role("button", name="Save to a folder")).to_have_count(0)
    page.get_by_label("Repository").fill("me/tok")
    page.get_by_role("button", name="Push", exact=True).click()
    expect(page.locator("#pushed").get_by_role("alert")).to_contain_text("login")
    assert any("me/private" in path for path, _ in hub.requests)
    assert not any(token for _, token in hub.requests)
