"""What is shown is what is acted on, and work is not lost: through restarts, copies, reloads and a hanging Hub."""

import json
import random
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, running_hub
from tests.page.serving import free_port, serving


@pytest.fixture(scope="module")
def hub():
    """It has no tokenizers, so the page opens on one that is trained from the sample."""
    with running_hub() as running:
        yield running


@pytest.fixture(scope="module")
def server(hub):
    with serving(HF_ENDPOINT=hub.url, HF_HUB_DISABLE_XET="1") as served:
        yield served.url


@pytest.fixture
def restart(hub):
    """restart(data) stops the server, if one runs, and starts another at the same address."""
    port = free_port()
    with ExitStack() as running:

        def start(data):
            running.close()
            settings = {"HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_XET": "1", "TOKENIZER_EXPLORER_DATA": str(data)}
            return running.enter_context(serving(port=port, **settings)).url

        yield start


def upload(page, tokenizer, path):
    path.write_bytes(files_of(tokenizer)["tokenizer.json"])
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a tokenizer").click()
    chooser.value.set_files(path)
    expect(page.locator("#held b").first).to_have_text(path.stem)


def add_token(page, token):
    page.get_by_label("Add a token").fill(token)
    page.get_by_label("Add a token").press("Enter")
    expect(page.locator("#bench .chip").last).to_have_text(token)


def open_push(page, repo):
    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Push to the Hugging Face Hub").click()
    page.get_by_label("Repository").fill(repo)


def push(page):
    page.get_by_label("Token, used for").fill(WRITER)
    page.get_by_role("button", name="Push", exact=True).click()


def model_in(hub, repo):
    return json.loads(hub.repos[repo].files["tokenizer.json"])["model"]["type"]


def streams_of(page):
    """Returns a function that waits until none is open. If a restart breaks one, Gradio reloads the page."""
    open_now = set()
    page.on("request", lambda request: "/queue/" in request.url and open_now.add(request))
    for event in ("requestfinished", "requestfailed"):
        page.on(event, lambda request: open_now.discard(request))

    def wait():
        quiet = 0
        for _ in range(600):
            page.wait_for_timeout(100)
            quiet = 0 if open_now else quiet + 1
            if quiet == 20:
                return
        pytest.fail(f"Still open: {open_now}")

    return wait


def test_after_a_restart_an_open_page_pushes_what_it_shows_or_nothing(restart, visit, hub, trained, tmp_path):
    page = visit(restart(tmp_path / "data"))
    wait_until_idle = streams_of(page)
    upload(page, trained("bert"), tmp_path / "mine.json")
    open_push(page, "me/kept")
    expect(page.locator("#export-health")).to_contain_text("checks")
    wait_until_idle()
    url = restart(tmp_path / "data")
    push(page)
    expect(page.locator("#pushed")).to_contain_text("Pushed to me/kept")
    assert model_in(hub, "me/kept") == "WordPiece"
    expect(visit(url).locator("#bench .shelf")).to_contain_text("mine")

    wait_until_idle()
    restart(tmp_path / "another disk")
    page.get_by_label("Repository").fill("me/lost")
    push(page)
    expect(page.locator("#toast")).to_contain_text("Your earlier visit is gone")
    assert "me/lost" not in hub.repos
    page.reload()
    expect(page.locator("#bench")).to_contain_text("This is a new one")


def test_a_duplicated_tab_does_not_change_the_first(page, trained, tmp_path):
    add_token(page, "<first>")
    with page.context.expect_page() as opening:
        page.evaluate("open(location.href)")  # which copies sessionStorage, as duplicating does
    copy = opening.value
    expect(copy.locator("#bench")).to_contain_text("<first>")
    upload(copy, trained("bert"), tmp_path / "other.json")
    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Export and prove").click()
    expect(page.locator("#proof .subject")).to_contain_text("For sample-bart")


def test_a_proof_and_its_button_go_with_an_edit(page):
    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Export and prove").click()
    expect(page.get_by_text("Download the zip")).to_be_visible()
    add_token(page, "<later>")
    expect(page.get_by_text("Download the zip")).to_be_hidden()
    expect(page.get_by_text("The bench has changed since")).to_be_visible()


def test_a_button_of_an_earlier_tokenizer_is_refused(page):
    page.get_by_role("tab", name="Spacing").click()
    apply = page.locator("#spacing").get_by_role("button", name="Apply lstrip=True").first
    stale = apply.evaluate("button => button.closest('[data-result]').outerHTML")
    add_token(page, "<second>")
    expect(page.locator("#spacing .added").first).to_have_text("<second>")
    # In one go, as in the moment before the grid is drawn again.
    put_back_and_click = """(grid, html) => {
      grid.insertAdjacentHTML("afterend", html);
      const opacity = getComputedStyle(grid.nextElementSibling).opacity;
      grid.nextElementSibling.querySelector("[data-action]").click();
      return opacity;
    }"""
    assert page.locator("#spacing [data-result]").evaluate(put_back_and_click, stale) == "0.45"
    expect(page.locator("#toast")).to_contain_text("out of date")
    expect(page.locator("#bench .chip")).to_have_text(["<NEW_TOKEN>", "<second>"])


def test_undo_brings_back_the_text_that_an_example_replaced(page):
    box = page.locator("#text textarea")
    box.fill("my own words")
    page.get_by_role("button", name="A stray space before <s>").click()
    expect(box).to_have_value("<s>This is a pen.</s>")
    page.get_by_role("button", name="Undo").click()
    expect(box).to_have_value("my own words")
    expect(page.get_by_label("Add special tokens").first).to_be_checked()
    page.get_by_role("button", name="Redo").click()
    expect(box).to_have_value("<s>This is a pen.</s>")


def test_a_training_outlives_a_reload_and_can_then_be_cancelled(page, tmp_path):
    (tmp_path / "noise.txt").write_text("".join(random.Random(0).choices("abcdefghi ", k=10_000_000)))
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Path", exact=True).click()
    page.get_by_label("A file, a folder or a pattern").fill(str(tmp_path / "noise.txt"))
    page.get_by_label("Style").click()
    page.get_by_role("option", name="t5").click()
    page.locator("#train").dblclick()
    expect(page.locator("#training progress")).to_be_visible()
    page.reload()
    expect(page.get_by_label("A file, a folder or a pattern")).to_have_value(str(tmp_path / "noise.txt"))
    page.locator("#training").get_by_role("button", name="Cancel").click()
    expect(page.locator("#training")).to_contain_text("Cancelled")
    expect(page.locator("#held b").first).to_have_text("sample-bart")


def test_a_sweep_is_there_after_a_reload(page):
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Sizes to compare").fill("300 1,100")
    page.get_by_role("button", name="Compare sizes").click()
    expect(page.locator("#sweep")).to_contain_text("held-out text")
    page.reload()
    page.get_by_role("button", name="Put on the bench").last.click()
    expect(page.locator("#held b").first).to_contain_text("bart-1100")


def test_a_push_is_cancelled_while_the_hub_hangs_and_commits_nothing(page, hub):
    open_push(page, "me/hanging")
    with hub.stalled_at("/preupload/") as stall:
        push(page)
        assert stall.reached.wait(120)
        page.locator("#pushed").get_by_role("button", name="Cancel").click()
        expect(page.locator("#pushed")).to_contain_text("Cancelled")
        stall.release()
    page.wait_for_timeout(2000)
    assert "me/hanging" not in hub.repos or hub.repos["me/hanging"].commits == 0


def test_the_error_of_a_link_that_was_cut_stays(visit, server):
    page = visit(server + "#v1=%7B%22tokenizer%22%3A%22openai-comm")
    expect(page.locator("#causes")).to_contain_text("Tried and works")
    expect(page.get_by_role("alert")).to_contain_text("cut short")


def test_a_shelf_item_is_renamed_and_removed(page, trained, tmp_path):
    upload(page, trained("t5"), tmp_path / "unnamed.json")
    page.locator("#bench .shelf summary").click()
    page.get_by_label("Rename unnamed").fill("my t5")
    page.keyboard.press("Enter")
    expect(page.locator("#held b").first).to_have_text("my t5")
    page.get_by_role("button", name="Remove my t5 from the shelf").click()
    expect(page.get_by_label("Rename my t5")).to_have_count(0)


def test_the_chips_follow_the_window_and_the_focus_stays_near(page):
    page.locator("#text textarea").fill("a <NEW_TOKEN> " + "river " * 7)
    expect(page.locator("#chips table")).to_have_count(1)
    page.set_viewport_size({"width": 500, "height": 900})
    expect(page.locator("#chips table").nth(1)).to_be_visible()
    page.locator("#causes").get_by_role("button", name="Apply").first.press("Enter")
    expect(page.locator("#chips")).to_contain_text("The ids agree")
    expect(page.locator(".shows-view:focus, .shows-view :focus")).to_have_count(1)
    expect(page.locator("#engines").get_by_role("button", name="Remove 5-fast")).to_be_visible()
