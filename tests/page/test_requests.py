"""Whom a page answers, and what no input may do to a visit. These need a server, and no browser."""

import doctest
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import gradio as gr
import httpx2
import pytest

import explorer
from explorer.core import hosting
from explorer.page import launch, server
from explorer.session import comparing
from explorer.tokenizer.value import files_of, with_origin
from tests.page.events import Tab
from tests.page.launching import launched

pytestmark = pytest.mark.usefixtures("fake_client")
PATH = "A file, a folder or a pattern on this machine"
PROXIED = {"host": "hub.example.test", "origin": "https://hub.example.test", "x-forwarded-prefix": "/proxy/7860"}


@pytest.fixture(scope="module")
def home(trained, tmp_path_factory):
    """Its tokenizer has the name of a folder that is not UTF-8, which no reply could hold."""
    with launched(with_origin(trained("gpt2"), name="caf\udce9"), tmp_path_factory.mktemp("data")) as (page, printed):
        yield page.url, re.search(r"owner-\w+", printed)[0]


@pytest.fixture(scope="module")
def hosted(trained, tmp_path_factory):
    with launched(trained("gpt2"), tmp_path_factory.mktemp("data"), {"SPACE_ID": "me/explorer"}) as (page, _):
        yield page.url


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def private(tmp_path):
    (tmp_path / "private.txt").write_text("CANARY\n")
    return str(tmp_path / "private.txt")


def preview_of(tab, path):
    tab["data-source"] = "Path"
    tab.values[field := tab.id_of(PATH, after="data-source")] = path
    return tab.fire(field, "submit")


@pytest.mark.parametrize(
    "header",
    [
        *("Host: other.example.test", "Host: localhost.example.test", "Host: 127.0.0.1.example.test:80"),
        *("Origin: http://other.example.test", "Origin: null", "Origin: http://127.0.0.1:1"),
        *("Forwarded: for=192.0.2.1", "X-Forwarded-For: 127.0.0.1", "X-Forwarded-Host: localhost", "Via: 1.1 proxy"),
        *("X-Forwarded-Proto: https", "X-Real-IP: 192.0.2.1", "CF-Connecting-IP: 192.0.2.1", "True-Client-IP: ::1"),
    ],
)
def test_at_home_every_route_refuses_a_stranger_and_says_how_to_host(home, http, header):
    url, secret = home
    routes = ("queue/join", "queue/data", "run/predict", "call/check", "component_server/", "upload", "file=a")
    for route in ("", "config", "owner-0/config", f"config?{secret}", *(f"gradio_api/{each}" for each in routes)):
        for method in ("GET", "POST"):
            answer = http.request(method, url + route, headers=[header.split(": ")])
            assert answer.status_code == 403 and "--host 0.0.0.0" in answer.text and secret not in answer.text


def test_a_proxy_that_adds_no_header_is_told_by_its_protocol(home):
    with socket.create_connection(("127.0.0.1", httpx2.URL(home[0]).port)) as connection:
        connection.sendall(b"GET /config HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert b" 403 " in connection.recv(100)


@pytest.mark.parametrize("host", ["localhost:9", "127.0.0.1:9", "[::1]:9", "localhost"])
def test_the_owner_is_answered_under_any_local_name_and_through_a_tunnel(home, http, host):
    answer = http.get(f"{home[0]}config", headers={"host": host, "origin": f"http://{host}"})
    assert answer.is_success and home[1] not in answer.text


def test_the_secret_lets_the_owner_in_through_a_proxy(home, http, private):
    url, secret = home
    assert "CANARY" in preview_of(Tab(f"{url}{secret}/", headers=PROXIED), private)
    root = http.get(f"{url}{secret}/config", headers=PROXIED).json()["root"]
    assert root == f"http://hub.example.test/proxy/7860/{secret}"
    assert http.get(f"{url}{secret}", headers=PROXIED).headers["location"] == f"{secret}/"


def test_two_pages_in_one_process_each_keep_to_their_own_rights(home, hosted, trained, private, monkeypatch):
    folder = str(files_of(trained("t5")).folder())
    seen, compare_form = [], comparing.compare_form
    monkeypatch.setattr(
        comparing, "compare_form", lambda session: seen.append(hosting.hub_token()) or compare_form(session)
    )
    for url, is_owner in ((home[0], True), (hosted, False)):
        tab = Tab(url)
        tab.load(folder)  # an event, and its job
        assert ("not a Hub name" not in tab["loading"]) == is_owner
        check = next(event for event in tab.events if event["api_name"] == "check")  # the queue, and an endpoint
        event = tab.post("call/check", {"data": [folder, None], "fn_index": check["id"]})["event_id"]
        assert ("findings" in tab.http.get(f"gradio_api/call/check/{event}").text) == is_owner
        tab.type("a")
        assert seen.pop() is (None if is_owner else False)
        assert tab.http.get(f"gradio_api/file={private}").status_code == 403


def test_a_hosted_page_answers_through_a_proxy_and_changes_nothing_for_the_owner(hosted, http, monkeypatch):
    assert http.get(f"{hosted}config", headers=PROXIED).is_success
    monkeypatch.setenv("SPACE_ID", "me/explorer")
    with ThreadPoolExecutor(1) as thread:
        assert hosting.hub_token() is None and not thread.submit(hosting.is_hosted).result()
    assert explorer.train(["low lower"], vocab_size=258, max_memory="3GB").vocab_size == 258


def test_a_shared_page_is_hosted(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "setup_tunnel", lambda *_: "http://shared.example.test")
    with launched(trained("gpt2"), tmp_path, share=True) as (page, printed):
        tab = Tab(re.search(r"http://127\S+", printed)[0])
        tab.load(files_of(trained("t5")).folder())
        assert "not a Hub name" in tab["loading"] and page.url == "https://shared.example.test"


def test_the_page_starts_behind_a_proxy_on_a_slow_machine(trained, tmp_path, http, monkeypatch):
    start = gr.Blocks.run_startup_events
    monkeypatch.setattr(gr.Blocks, "run_startup_events", lambda blocks: time.sleep(5.2) or start(blocks))
    with socket.socket() as proxy:  # like a company's, it does not reach this machine
        proxy.bind(("127.0.0.1", 0))
        environment = {"http_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}", "no_proxy": "", "NO_PROXY": ""}
        with launched(trained("gpt2"), tmp_path, environment) as (page, printed):
            assert http.get(page.url).is_success and "share" not in printed
    with pytest.raises(httpx2.ConnectError):
        http.get(page.url)


def test_a_port_that_is_taken_is_a_clear_error(home, trained, monkeypatch):
    monkeypatch.setattr(launch.Opening, "prepare", lambda _: None)
    with pytest.raises(explorer.ExplorerError, match="another port"):
        explorer.launch(trained("gpt2"), port=httpx2.URL(home[0]).port, block=False)


def test_half_an_emoji_in_every_box_is_named_and_the_visit_opens_again(home):
    tab = Tab(home[0])
    assert "U+D83D" in tab.type("cut \ud83d")
    boxes = [number for number, props in tab.props.items() if props["name"] == "textbox" and props.get("label")]
    for number in boxes:
        before, tab.values[number] = tab.values[number], "cut \ud83d"
        for name in ("change", "submit"):
            said = tab.fire(number, name)
            assert not said or "U+D83D" in said, tab.props[number]["label"]
        tab.values[number] = before
    tab["Folder"], tab["Vocabulary size"] = "cut \ud83d", 1e30
    for name in ("Folder", "Vocabulary size"):
        tab.fire(tab.id_of(name), "change")
    reloaded = Tab(home[0], tab["key"])
    assert (reloaded["key"], reloaded["Folder"]) == (tab["key"], "cut \ufffd") and reloaded["Vocabulary size"] > 1e9
    assert "alert" not in reloaded["held"] and "chip" in reloaded.type("whole")


def test_options_for_reading_end_with_their_upload(home):
    tab = Tab(home[0])
    files, encoding, separator = (tab.id_of(name, "data-source") for name in ("data-files", "Encoding", "Separator"))
    tab["data-source"], tab.values[encoding], tab.values[separator] = "Upload", "cp1252", "none"
    for written_in in ("cp1252", "utf-8"):
        tab.values[files] = [tab.upload(f"{written_in}.txt", "café".encode(written_in))]
        tab.fire(files, "upload")
        assert "café" in re.sub("<.*?>", "", tab.fire(files, "change"))
    assert (tab.values[encoding], tab.values[separator]) == ("utf-8", "")


def test_the_docstrings_example_runs(monkeypatch):
    """The doctests skip its last lines, since a real launch installs engines. Here that part is left out."""
    monkeypatch.setattr(launch.Opening, "prepare", lambda _: None)
    source = launch.launch.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(source, {}, "launch", launch.__file__, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example) == (0, 4)


def test_a_notebook_whose_ports_are_closed_is_pointed_to_the_widget(trained, tmp_path, http):
    with launched(trained("gpt2"), tmp_path, {"KAGGLE_KERNEL_RUN_TYPE": "Interactive"}) as (page, printed):
        assert http.get(page.url).is_success and "explorer.widget(tok)" in printed
