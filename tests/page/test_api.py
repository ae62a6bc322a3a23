import sys

import httpx2
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

BART = "facebook/bart-large-cnn"


@pytest.fixture(scope="module")
def client(server):
    return Client(server, verbose=False, analytics_enabled=False)


def test_only_the_three_endpoints_are_named(client):
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/compare", "/hunt", "/check"}


def test_compare(client):
    result = client.predict(
        BART,
        "I added a <NEW_TOKEN> in the vocabulary.",
        engines=["4.33-slow", "fast"],
        edits={"added": [{"content": "<NEW_TOKEN>", "lstrip": True, "rstrip": False}]},
        api_name="/compare",
    )
    assert result["encodings"]["fast"]["ids"] == [0, 100, 355, 10, 50265, 11, 5, 32644, 4, 2]
    assert result["causes"][0]["kind"] == "old-slow-always-strips"
    assert client.predict(BART, "a", api_name="/compare")["agree"]


def test_hunt(client):
    result = client.predict("HuggingFaceTB/SmolLM2-135M-Instruct", ["file", "fast"], api_name="/hunt")
    assert list(result["by_cause"]) == ["file-pre-tokenizer-dropped"]


def test_an_endpoint_names_no_interpreter(client):
    with pytest.raises(AppError, match="not in the page"):
        client.predict(BART, "a", [f"python:{sys.executable}"], api_name="/compare")


def test_check(client):
    result = client.predict("google-t5/t5-small", {"added": [{"content": "\n"}]}, api_name="/check")
    assert result["findings"][0]["code"] == "whitespace-token"


@pytest.mark.parametrize(
    ("data", "message"), [([], "needed: "), ([5, None], "text"), (["no/<such> & name", None], "<such> & name")]
)
def test_a_bad_request_gets_its_reason_as_plain_text(server, data, message):
    call = f"{server}gradio_api/call/check"
    event = httpx2.post(call, json={"data": data}).json()["event_id"]
    assert message in httpx2.get(f"{call}/{event}", timeout=60).text


@pytest.mark.parametrize("edits", [{"added": ["x"]}, {"added": [{"content": "x", "strip": True}]}, {"add": []}])
def test_malformed_edits_are_named(client, edits):
    with pytest.raises(AppError, match="edits"):
        client.predict(BART, edits, api_name="/check")
