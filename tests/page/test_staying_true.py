"""What is shown is what is acted on, and work is not lost: through restarts, copies and reloads."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.page.browsing import add_token, enter, expect_on_bench, open_tab, press, upload
from tests.page.launching import launched
from tests.page.serving import free_port


@pytest.fixture
def restart(trained):
    """restart(data) stops the server, if one runs, and returns another at the same address."""
    port = free_port()
    with ExitStack() as running:

        def start(data):
            running.close()
            return running.enter_context(launched(trained("gpt2"), data, port=port))[0]

        yield start


def reload_and_settle(page, panel, text):
    """Ends the page's streams, and waits for those of its start. If a restart breaks one, Gradio reloads the page."""
    page.reload(wait_until="commit")
    open_requests, quiet = set(), 0
    page.on("request", lambda request: open_requests.add(request))
    for ending in ("requestfinished", "requestfailed"):
        page.on(ending, lambda request: open_requests.discard(request))
    expect(page.locator(panel)).to_contain_text(text)
    for _ in range(600):
        page.wait_for_timeout(100)
        quiet = 0 if open_requests else quiet + 1
        if quiet == 20:
            return
    pytest.fail(f"The page still waits for {open_requests}.")


def test_after_a_restart_an_open_page_acts_on_what_it_shows_or_on_nothing(restart, visit, trained, tmp_path):
    server = restart(tmp_path / "data")
    assert server.tokenizer == trained("gpt2")
    page = visit(server.url)
    upload(page, trained("bert"), tmp_path / "mine.json")
    mine = server.tokenizer
    reload_and_settle(page, "#chips", "[CLS]")

    server = restart(tmp_path / "data")
    add_token(page, "<kept>")
    assert server.tokenizer == mine.with_token("<kept>")
    expect(page.locator("#details")).to_contain_text("<kept>")
    reload_and_settle(page, "#details", "<kept>")

    server = restart(tmp_path / "another disk")
    enter(page, "Add a token", "<lost>")
    expect(page.locator("#toast")).to_contain_text("visit is gone")
    assert server.tokenizer == trained("gpt2")
    page.reload()
    expect(page.locator("#held").get_by_role("alert")).to_contain_text("visit is gone")


def test_a_duplicated_tab_goes_its_own_way_with_the_same_shelf(page, trained, tmp_path):
    add_token(page, "<first>")
    with page.context.expect_page() as opening:
        page.evaluate("void open(location.href)")  # which copies sessionStorage, as duplicating does
    copy = opening.value
    expect(copy.locator("#held .chip")).to_have_text(["<NEW_TOKEN>", "<first>"])
    upload(copy, trained("t5"), tmp_path / "unnamed.json")
    copy.close()

    add_token(page, "<second>")
    expect_on_bench(page, "sample-bart")
    page.locator("#shelf summary").click()
    enter(page, "Rename unnamed", "my t5")
    press(page, "Remove my t5 from the shelf")
    expect(page.get_by_label("Rename my t5")).to_have_count(0)


def test_a_button_of_an_earlier_tokenizer_is_refused(page):
    open_tab(page, "Spacing")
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
    expect(page.locator("#held .chip")).to_have_text(["<NEW_TOKEN>", "<second>"])
