import httpx2
import pytest

import explorer


@pytest.mark.slow
def test_the_page_opens_on_the_tokenizer_until_it_is_closed(tok, port, in_browser):
    def bench(page):
        page.locator("#chips .chip").first.wait_for()
        page.locator("#bench").get_by_text(tok.name).first.wait_for()
        return page.locator("#bench").inner_text()

    server = explorer.launch(tok.with_token("<zq>"), host="127.0.0.1", port=port, share=False, block=False)
    try:
        assert server.url.rstrip("/") == f"http://127.0.0.1:{port}"
        assert server.url in str(server)
        assert "<zq>" in in_browser(server.url, bench)
    finally:
        server.close()
    with pytest.raises(httpx2.ConnectError):
        httpx2.get(server.url)
