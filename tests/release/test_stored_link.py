"""A link that the release made still opens the same comparison."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect
from tokenizers import AddedToken, normalizers

import explorer
from tests.release import real

LINK = (Path(__file__).parent / "samples" / "link-v1.txt").read_text("utf-8").strip()
TEXT = "Hello <t> WORLD , 50% & #é<|sep|>"
PATIENCE = {"timeout": 60_000}


@pytest.mark.slow
def test_the_link_opens_whole(tok, port, in_browser):
    assert {"options", "added", "stages", "decoding"} <= set(json.loads(unquote(LINK.removeprefix("#v1="))))
    expected = real.auto("openai-community/gpt2", add_prefix_space=True)
    expected.backend_tokenizer.normalizer = normalizers.Lowercase()
    expected.add_tokens([AddedToken("<t>", lstrip=True, normalized=False)])
    expected.add_tokens(["<|sep|>"], special_tokens=True)
    ids = " ".join(map(str, expected.encode(TEXT, add_special_tokens=False)))

    def look(page):
        expect(page.locator("#text textarea")).to_have_value(TEXT, **PATIENCE)
        expect(page.get_by_label("Add special tokens").first).not_to_be_checked(**PATIENCE)
        expect(page.locator("#engines .token")).to_contain_text(["5-fast", "4.57-fast"], **PATIENCE)
        # The option, the token's flag and the stage each change these ids.
        expect(page.locator("#details")).to_contain_text(ids, **PATIENCE)
        expect(page.locator("#details")).to_contain_text("with_decoding(clean_up_tokenization_spaces=True)")
        return page.locator("#bench").inner_text()

    server = explorer.launch(tok, host="127.0.0.1", port=port, block=False)
    try:
        bench = in_browser(server.url + LINK, look)
    finally:
        server.close()
    assert "gpt2" in bench and "<|sep|>" in bench
