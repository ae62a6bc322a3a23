"""What the endpoints refuse. tests/release/test_http.py has their answers."""

import sys

import httpx2
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError


@pytest.fixture(scope="module")
def client(server):
    return Client(server, verbose=False, analytics_enabled=False)


def test_only_the_three_endpoints_are_named(client):
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/compare", "/hunt", "/check"}


def test_an_endpoint_names_no_interpreter(client):
    with pytest.raises(AppError, match="not in the page"):
        client.predict("tiny/gpt2", "a", [f"python:{sys.executable}"], api_name="/compare")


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
        client.predict("tiny/gpt2", edits, api_name="/check")
