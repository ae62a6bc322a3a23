import json
from urllib.parse import unquote

import pytest

import explorer
from explorer.core.inputs import Input
from explorer.session.form import Form, form_for
from explorer.session.links import link_to, open_link
from explorer.sources.tokenizers import hub
from explorer.tokenizer.value import files_of
from tests.sources.tokenizers.downloads import downloaded


@pytest.mark.slow
def test_a_link_holds_the_whole_comparison(stock, trained):
    tokenizer = stock("openai-community/gpt2").with_options(add_prefix_space=True).with_token("%#\r", rstrip=True)
    tokenizer = tokenizer.with_stage("normalizer", {"type": "NFC"}).with_decoding(clean_up_tokenization_spaces=True)
    link = link_to(explorer.compare(tokenizer, "a & 🤗\0", ["file"], add_special_tokens=False))
    assert open_link(link) == (tokenizer, form_for(Input("a & 🤗\0", add_special_tokens=False), ["file"]))
    with pytest.raises(explorer.ExplorerError, match="cut short"):
        open_link(link[:-9])
    assert link_to(explorer.compare(trained("gpt2"), "a", ["file"])) is None


def test_a_link_holds_the_revision_and_the_subfolder(trained, monkeypatch):
    on_hub = {(None, None): files_of(trained("gpt2")), ("v2", "text"): files_of(trained("bart"))}
    monkeypatch.setattr(hub, "download", lambda address, _: downloaded(on_hub[address.revision, address.subfolder]))
    link = link_to(explorer.compare(explorer.load("someone/model", revision="v2", subfolder="text"), "a", ["file"]))
    content = json.loads(unquote(link.removeprefix("#v1=")))
    assert (content["tokenizer"], content["revision"], content["subfolder"]) == ("someone/model", "v2", "text")
    assert open_link(link) == (trained("bart"), Form("a", engines=("file",)))
    plain = link_to(explorer.compare("someone/model", "a", ["file"]))
    assert open_link(plain) == (trained("gpt2"), Form("a", engines=("file",)))


@pytest.mark.slow
def test_a_version_1_link_opens(stock):
    link = (
        '#v1={"tokenizer":"openai-community/gpt2","added":[{"content":"<t>","special":false,"lstrip":true}],'
        '"text":"a%20<t>","engines":["slow"],"add_special_tokens":true}'
    )
    assert open_link(link) == (
        stock("openai-community/gpt2").with_token("<t>", lstrip=True),
        Form("a <t>", engines=("4.57-slow",)),
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [("a", {"pair": "b\r", "max_length": 4}), (["New York", "", "is"], {}), ([{"role": "user", "content": "hi"}], {})],
)
def test_a_link_holds_any_input(trained, monkeypatch, text, options):
    monkeypatch.setattr(hub, "download", lambda *_: downloaded(files_of(trained("bart"))))
    compared = explorer.compare(explorer.load("someone/model", chat_template="x"), text, ["file"], **options)
    _, form = open_link(link_to(compared))
    assert form.input() == compared.input


def test_a_link_from_a_later_release_says_so():
    with pytest.raises(explorer.ExplorerError, match="later release"):
        open_link("#v2=abc")
