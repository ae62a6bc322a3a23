import json
from urllib.parse import quote

import pytest

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.session import comparing
from explorer.session.engines import check_offered, limit_to_offer, proof_engines
from explorer.session.form import Form
from explorer.session.links import open_link
from explorer.session.loading import start_opening_link
from explorer.sources.tokenizers import hub
from explorer.tokenizer.value import files_of
from tests.session.clicking import click, finish, session_on
from tests.sources.tokenizers.downloads import downloaded


@pytest.fixture
def link(trained, monkeypatch):
    monkeypatch.setattr(hub, "download", lambda *_: downloaded(files_of(trained("gpt2"))))
    content = {"tokenizer": "someone/model", "text": "a", "add_special_tokens": True}
    return lambda engines: "#v1=" + quote(json.dumps(content | {"engines": engines}))


@pytest.mark.parametrize("spelled", ["python:{}", " PYTHON-slow:{}"])
def test_a_link_never_runs_an_interpreter(link, tmp_path, spelled):
    program = tmp_path / "python"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for engines in (spelled.format(program), ["fast", spelled.format(program)]):
        with pytest.raises(ExplorerError, match="not in the page"):
            open_link(link(engines))
    assert not (tmp_path / "ran").exists()


def test_a_link_installs_a_release_only_after_a_click(link, trained, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))
    session = session_on(trained("bart"))
    start_opening_link(session, link(["4.40-fast", "file"]))
    question = finish(session, "example")
    assert list(comparing.compare_form(session).value.encodings) == ["file"] and not list(tmp_path.iterdir())
    click(session, question, "Install and compare")
    assert session.state.form.engines == ("4.40.2-fast", "file")


def test_a_hosted_page_has_only_the_owners_engines(link, monkeypatch):
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)
    assert check_offered(["4.33-slow", "tiktoken"])
    for name in ("4.44.2-fast", "llama.cpp", "transformers.js"):
        with pytest.raises(ExplorerError, match="does not offer"):
            open_link(link([name]))
    monkeypatch.setenv("TOKENIZER_EXPLORER_ENGINES", "fast, 4.44-fast")
    assert check_offered(["4.44.2-fast"]) and proof_engines(installs=True) == ["5-fast", "4.44.2-fast"]
    assert limit_to_offer(Form()).engines == ("5-fast",)
    with pytest.raises(ExplorerError, match="does not offer slow"):
        check_offered(None)
