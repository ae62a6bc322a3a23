import json

import pytest
from transformers import AutoTokenizer

import explorer
from explorer.tokenizer.value import files_of
from tests.chat_models import FAMILIES, in_transformers, saved, turns

OLD, NEW = "<|reserved_0|>", "<|tool|>"


@pytest.fixture(params=["smollm", "phi"])
def folder(request, trained, tmp_path):
    return saved(in_transformers(FAMILIES[request.param], trained), tmp_path / "model")


def assert_only_that_text_changed(renamed, source, old, folder, engines=("fast", "file")):
    expected = {NEW if token == old else token: each for token, each in source.get_vocab().items()}
    exported = explorer.export(renamed, folder, engines=[]).path
    assert AutoTokenizer.from_pretrained(exported).get_vocab() == expected
    for tokenizer in (renamed, explorer.load(exported)):
        for engine in engines:
            assert tokenizer.encode(NEW, engine, add_special_tokens=False).ids == [expected[NEW]], engine
    assert [path.name for path in exported.iterdir() if old.encode() in path.read_bytes()] in ([], ["README.md"])


@pytest.mark.slow
def test_a_spare_token_keeps_its_id(folder, tmp_path):
    renamed = explorer.load(folder).with_renamed(OLD, NEW)
    assert_only_that_text_changed(renamed, AutoTokenizer.from_pretrained(folder), OLD, tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "old"),
    [
        ("google-bert/bert-base-uncased", "[unused3]"),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "<jupyter_text>"),
        ("FacebookAI/roberta-base", "madeupword0001"),
        ("google-t5/t5-small", "<extra_id_99>"),
    ],
)
def test_in_published_tokenizers_and_older_releases(stock, tmp_path, name, old):
    renamed, engines = stock(name).with_renamed(old, NEW), ["fast", "4.57-fast", "slow"]
    assert_only_that_text_changed(renamed, AutoTokenizer.from_pretrained(name), old, tmp_path / "out", engines)


@pytest.mark.slow
def test_a_role_and_the_template_follow(folder, tmp_path):
    source = AutoTokenizer.from_pretrained(folder)
    renamed = explorer.load(folder).with_renamed(source.eos_token, NEW)
    loaded = AutoTokenizer.from_pretrained(explorer.export(renamed, tmp_path / "out", engines=[]).path)
    assert (loaded.eos_token, loaded.eos_token_id) == (NEW, source.eos_token_id)
    assert loaded.apply_chat_template(turns("a", "b")) == source.apply_chat_template(turns("a", "b"))


def test_renaming_again_and_back(folder):
    tokenizer = explorer.load(folder)
    assert tokenizer.with_renamed(OLD, "<a>").with_renamed("<a>", NEW) == tokenizer.with_renamed(OLD, NEW)
    assert tokenizer.with_renamed(OLD, NEW).with_renamed(NEW, OLD) == tokenizer


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("e", NEW, "Ordinary text"),
        ("<absent>", NEW, OLD),
        (OLD, "<|pad|>", "already"),
        (OLD, "", "one line"),
        (5, NEW, ""),
    ],
)
def test_a_rename_that_would_do_harm_is_refused(folder, old, new, words):
    with pytest.raises(explorer.ExplorerError) as raised:
        explorer.load(folder).with_renamed(old, new)
    assert words in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["tokenizer.json", "tokenizer_config.json"])
def test_a_half_made_rename_is_finished(folder, tmp_path, edited):
    source = AutoTokenizer.from_pretrained(folder)
    config = json.loads((folder / "tokenizer_config.json").read_text("utf-8"))
    listed = {each: token.__getstate__() for each, token in source.added_tokens_decoder.items()}
    (folder / "tokenizer_config.json").write_text(json.dumps(config | {"added_tokens_decoder": listed}))
    assert explorer.check(folder).ok
    (folder / edited).write_bytes((folder / edited).read_bytes().replace(OLD.encode(), NEW.encode()))
    health = explorer.check(folder)
    assert [each.code for each in health.findings if each.severity == "error"] == ["half-renamed-token"]
    assert_only_that_text_changed(health.repaired("half-renamed-token"), source, OLD, tmp_path / "out")


def test_a_token_that_was_added_here(trained):
    renamed = trained("gpt2").with_token("<a>", lstrip=True).with_renamed("<a>", NEW)
    assert renamed == trained("gpt2").with_token(NEW, lstrip=True)
    assert files_of(renamed) == files_of(trained("gpt2"))
