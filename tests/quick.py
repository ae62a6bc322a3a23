"""The pytest plugin behind `make quick`. It skips a test at the moment that it needs the Hub or an older release.

A test that needs them in another process, or inside a doctest, is marked `slow`.
"""

import pytest
from huggingface_hub import constants

from explorer.engines.environments import Environment
from explorer.sources.tokenizers import hub

# A browser, another runtime, or a running page, which installs older releases as it starts.
PAGE_FIXTURES = {"chromium", "in_browser", "server", "port", "runtimes"}


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if item.get_closest_marker("slow") or PAGE_FIXTURES & set(item.fixturenames)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", autouse=True)
def nothing_to_download(tmp_path_factory):
    real_endpoint, download = constants.ENDPOINT, hub.download

    def from_a_mock_only(*arguments):
        if real_endpoint == constants.ENDPOINT:
            pytest.skip("needs the Hub")
        return download(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hub, "download", from_a_mock_only)
        patch.setattr(Environment, "install", lambda _: pytest.skip("needs an older release"))
        patch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path_factory.mktemp("no-engines")))
        patch.setenv("UV_OFFLINE", "1")
        yield
