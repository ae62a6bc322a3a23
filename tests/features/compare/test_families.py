"""Causes on small tokenizers that have the shape of Llama, Phi-3 and CLIP."""

import json

import pytest
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer

import explorer
from explorer.core.rules import Example
from explorer.features.compare.causes.catalogue import CAUSES
from explorer.formats.pipeline import portable
from explorer.formats.styles import MARK_SPACES
from explorer.tokenizer.value import files_of, running_pipeline

UPGRADE, SLOW_FAST = ["4.57-fast", "fast"], ["slow", "fast"]
CODE = "if x:\n    y"


@pytest.fixture(scope="module")
def llama(shaped):
    return shaped("llama-sentencepiece")


@pytest.fixture(scope="module")
def phi(llama, tmp_path_factory):
    """A tokenizer.json that marks words in its normalizer, beside `legacy=False`."""
    folder = tmp_path_factory.mktemp("phi")
    pipeline = running_pipeline(llama) | {"normalizer": MARK_SPACES, "pre_tokenizer": None}
    (folder / "tokenizer.json").write_text(json.dumps(portable(pipeline)))
    config = files_of(llama).json("tokenizer_config.json") | {"legacy": False}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return explorer.load(folder)


def kinds_for_ids(result):
    return [cause.kind for cause in result.causes if cause.affects == "ids"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "engines", "kind"),
    [
        (" the ", UPGRADE, "metaspace-reuses-leading-space"),
        (" the", SLOW_FAST, "metaspace-reuses-leading-space"),
        ("a  the", UPGRADE, "merges-ordered-by-id"),
    ],
)
def test_llamas_fix_gives_the_ids_of_sentencepiece(llama, text, engines, kind):
    result = explorer.compare(llama, text, engines, add_special_tokens=False)
    assert kinds_for_ids(result) == [kind]
    original = SentencePieceProcessor(model_proto=files_of(llama)["tokenizer.model"])
    assert result.causes[0].fix.tokenizer.encode(text, add_special_tokens=False).ids == original.encode(text)


@pytest.mark.slow
def test_causes_that_truncation_hides_are_found(llama):
    result = explorer.compare(llama, " b  b  d e", SLOW_FAST, max_length=7)
    assert set(kinds_for_ids(result)) == {"metaspace-reuses-leading-space", "merges-ordered-by-id"}


@pytest.mark.slow
def test_a_cause_in_what_the_chat_template_writes_is_found(llama):
    chatting = llama.with_options(chat_template="{% for m in messages %} {{ m.content }}{% endfor %}")
    result = explorer.compare(chatting, [{"role": "user", "content": "the"}], UPGRADE)
    assert kinds_for_ids(result) == ["metaspace-reuses-leading-space"]


def test_a_doubled_mark_is_not_called_dropped(phi):
    result = explorer.compare(phi, " ", UPGRADE, add_special_tokens=False)
    assert [each.tokens for each in result.encodings.values()] == [["▁▁"], ["▁"]]
    assert kinds_for_ids(result) == ["metaspace-reuses-leading-space"]
    assert result.causes[0].explanation.startswith("4.57-fast puts")


@pytest.mark.parametrize("engines", [UPGRADE, UPGRADE[::-1]])
def test_legacy_is_blamed_on_the_engine_that_reads_it(phi, engines):
    folder = files_of(phi).folder()
    with_it, without = (AutoTokenizer.from_pretrained(folder, legacy=value) for value in (True, False))
    assert [each.tokenize("<s>the")[1][0] for each in (with_it, without)] == ["▁", "t"]
    cause = explorer.compare(phi, "<s>the", engines).causes[0]
    assert "makes 5-fast leave out" in cause.explanation
    assert cause.confirmed_by.endswith("5-fast then gives what 4.57-fast gave all along")


def test_a_fix_does_not_destroy_other_text(phi):
    fix = explorer.compare(phi, "  ", ["4.33-fast", "fast"]).causes[0].fix
    assert fix.tokenizer.encode(CODE, add_special_tokens=False).decoded == CODE


def test_an_ordinary_piece_as_padding_is_explained(from_example):
    tokenizer = from_example(Example("clip", patches={"tokenizer_config.json": {"pad_token": "!"}}))
    cause = explorer.compare(tokenizer, "a fox!!", ["file", "fast"]).causes[0]
    assert cause.kind == "config-token-not-in-file"
    assert cause.fix.tokenizer.encode("a fox!!", "file").ids == tokenizer.encode("a fox!!").ids


def test_slow_clip_takes_each_chinese_character_for_a_word(shaped):
    assert kinds_for_ids(explorer.compare(shaped("clip"), "日本", SLOW_FAST)) == ["clip-slow-cleans-text"]


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["llama-sentencepiece", "clip"])
def test_a_hunt_leaves_nothing_unexplained(shaped, shape):
    examples = explorer.hunt(shaped(shape), SLOW_FAST).all_examples
    assert examples
    assert [str(each) for each in examples if "unexplained" in [cause.kind for cause in each.causes]] == []


def test_type_ids_that_5_leaves_out_are_explained_and_brought_back(from_example):
    generic = {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": None}
    tokenizer = from_example(Example("bert", patches={"tokenizer_config.json": generic}))
    [cause] = explorer.compare(tokenizer, "a", UPGRADE, pair="b").causes
    assert (cause.kind, cause.affects) == ("type-ids-not-returned", "type_ids")
    assert cause.fix.tokenizer.encode("a", pair="b").type_ids == [0, 0, 0, 1, 1]


def test_different_offsets_are_traced_to_the_setting(from_example):
    tokenizer = from_example(CAUSES.by_code["stages-differ"].example)
    [cause] = explorer.compare(tokenizer, "a b", ["file", "4.57-fast"]).causes
    assert cause.affects == "offsets"
    assert "4.57-fast does not run" in cause.explanation and "`trim_offsets=True`" in cause.explanation
    assert cause.fix.tokenizer.encode("a b", "4.57-fast", add_special_tokens=False).offsets == [(0, 1), (1, 3)]


def test_the_experiment_on_the_merges_brings_in_no_cause_of_its_own(llama):
    result = explorer.compare(llama.with_options(legacy=False), "  the", UPGRADE)
    assert kinds_for_ids(result) == ["merges-ordered-by-id"]
