import subprocess
import sys
import time

import httpx2
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from tokenizers import AddedToken, normalizers

from tests.release import real, shapes

pytestmark = pytest.mark.slow
PAIR = ["file", "fast"]
PREFIX = {"options": {"add_prefix_space": True}}


@pytest.fixture(scope="module")
def app(folder, port):
    """The address of `python -m explorer app`, opened on the tiny tokenizer."""
    url = f"http://127.0.0.1:{port}/"
    command = [sys.executable, "-m", "explorer", "app", folder, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while True:
                try:
                    httpx2.get(url, timeout=60)
                    break
                except httpx2.ConnectError:
                    assert process.poll() is None and time.monotonic() < deadline, "the page did not start"
                    time.sleep(0.2)
            yield url
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client(app):
    client = Client(app, verbose=False, analytics_enabled=False)
    yield client
    client.close()


def test_compare_returns_what_the_command_prints(client, cli, folder):
    found = client.predict(str(folder), "a b", api_name="/compare")
    assert found == cli("compare", folder, "a b", "--json")[1]
    assert found["agree"] and found["encodings"]["slow"]["ids"] == real.auto(folder).encode("a b")


def test_compare_with_added_options_and_stages(client, folder):
    added = [{"content": "<t>", "lstrip": True, "normalized": False}, {"content": "<S>", "special": True}]
    edits = PREFIX | {"added": added, "stages": {"normalizer": {"type": "Lowercase"}}}
    text = "The <t> FERRY<S>"
    expected = real.auto(folder, add_prefix_space=True)
    expected.backend_tokenizer.normalizer = normalizers.Lowercase()
    expected.add_tokens([AddedToken("<t>", lstrip=True, normalized=False)])
    expected.add_tokens(["<S>"], special_tokens=True)
    named = {"tokenizer": str(folder), "text": text, "engines": ["fast"], "add_special_tokens": False, "edits": edits}
    for found in (client.predict(**named, api_name="/compare"), client.predict(*named.values(), api_name="/compare")):
        shapes.assert_comparison(found)
        assert found["encodings"]["fast"]["ids"] == expected.encode(text, add_special_tokens=False)
    # Nothing is kept between calls.
    later = client.predict(str(folder), text, ["fast"], api_name="/compare")
    assert later["encodings"]["fast"]["ids"] == real.auto(folder).encode(text)


@pytest.mark.parametrize("value", [True, False])
def test_compare_with_decoding(value, client, trained, written):
    folder, decoding = written(trained("bert")), {"clean_up_tokenization_spaces": value}
    found = client.predict(str(folder), "it ' s here .", ["fast"], edits={"decoding": decoding}, api_name="/compare")
    expected = real.auto(folder)
    assert found["encodings"]["fast"]["decoded"] == expected.decode(expected.encode("it ' s here ."), **decoding)


def test_hunt(client, cli, folder):
    found = client.predict(str(folder), PAIR, 1, PREFIX, api_name="/hunt")
    shapes.assert_hunt(found)
    assert (found["agree"], list(found["by_cause"])) == (False, ["library-reads-no-options"])
    clean = client.predict(tokenizer=str(folder), engines=PAIR, seed=0, edits={}, api_name="/hunt")
    assert clean["agree"] and clean == cli("hunt", folder, "--engines", "file,fast", "--json")[1]


def test_check(client, cli, folder):
    edits = {"options": {"pad_token": "</s>"}}
    found = client.predict(str(folder), edits, api_name="/check")
    shapes.assert_health(found)
    assert [finding["code"] for finding in found["findings"]] == ["padding-is-eos"]
    assert found == client.predict(tokenizer=str(folder), edits=edits, api_name="/check")
    assert client.predict(str(folder), api_name="/check") == cli("check", folder, "--json")[1]


def test_a_failure_says_why(client, folder):
    with pytest.raises(AppError, match="no-such-engine"):
        client.predict(str(folder), "a", ["no-such-engine"], api_name="/compare")
