"""Takes the README's picture of the opening example: python -m docs.screenshot"""

import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.page.serving import launch_chromium, serving

if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with serving() as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright) or sys.exit("This needs Chromium.")
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(server.url)
        expect(page.locator("#causes").get_by_role("button", name="Apply").first).to_be_visible()
        expect(page.locator("#badge button")).not_to_contain_text("Checking")
        page.screenshot(path=Path(__file__).with_name("screenshot.png"))
