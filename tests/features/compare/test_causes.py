import json
import subprocess
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

import explorer
from explorer.engines.table import ENGINES, TRANSFORMERS_4_57
from explorer.features.compare.causes.catalogue import CAUSES
from explorer.tokenizer.value import files_of
from tests.examples import assert_fix_works

CASES = [json.loads(line) for line in (Path(__file__).parent / "cases.jsonl").read_bytes().splitlines()]
BART, ROBERTA, GPT2 = "facebook/bart-large-cnn", "FacebookAI/roberta-base", "openai-community/gpt2"
CASED, UNCASED = "google-bert/bert-base-cased", "google-bert/bert-base-uncased"
T5, FLAN, XLMR = "google-t5/t5-small", "google/flan-t5-small", "FacebookAI/xlm-roberta-base"
SMOL, WHISPER = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai/whisper-tiny"
DISTIL, MULTI = "distilbert/distilbert-base-uncased", "google-bert/bert-base-multilingual-cased"
NEW, OLD, UP, OLD_FAST = ["slow", "fast"], ["4.33-slow", "fast"], ["4.57-fast", "fast"], ["4.33-fast", "fast"]
SLOWS, PAIR_4 = ["4.33-slow", "4.57-slow"], ["4.57-slow", "4.57-fast"]


def nfd(text):
    return unicodedata.normalize("NFD", text)


def token(content, **flags):
    return {"content": content, **flags}


def edited(tokenizer, options, added):
    tokenizer = tokenizer.with_options(**options)
    for entry in added:
        tokenizer = tokenizer.with_token(entry["content"], **{k: v for k, v in entry.items() if k != "content"})
    return tokenizer


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_case(case, stock):
    tokenizer = edited(stock(case["tokenizer"]), case["load_kwargs"], case["added"])
    result = explorer.compare(tokenizer, case["text"], list(case["ids"]), case["add_special_tokens"])
    assert not result.failures
    if case["id"] == "bert-new-emoji" and unicodedata.category("🫨") != "Cn":
        del (case["ids"]["4.57-slow"], case["decoded"]["4.57-slow"])  # it runs on this Python, which knows the emoji
    assert {name: result.encodings[name].ids for name in case["ids"]} == case["ids"]
    assert {name: result.encodings[name].decoded for name in case["decoded"]} == case["decoded"]

    kinds = [cause.kind for cause in result.causes]
    if case["kind"] == "control":
        assert kinds == []
    else:
        assert "unexplained" not in kinds
        assert (result.causes[kinds.index(case["kind"])].fix is None) == (case["fix"] is None)


# Model-written, on other models and texts than the recorded ones: (causes, model, options, added, text, engines)
# ruff: noqa: E501
VARIATIONS = [
    ("old-slow-always-strips", GPT2, {}, [token("[[x]]")], "a\n[[x]]\tb", OLD),
    ("old-slow-always-strips", SMOL, {}, [token("<|tool|>", special=True)], "call <|tool|> now", SLOWS),
    ("old-slow-always-strips", WHISPER, {}, [token("Kvarn", rstrip=True)], "the Kvarn mill", OLD),
    ("old-slow-ignores-single-word", DISTIL, {}, [token("blik", single_word=True)], "a reblik here", OLD),
    ("old-slow-ignores-single-word", GPT2, {}, [token("qwop", single_word=True)], "the reqwopping game", OLD),
    ("old-slow-ignores-single-word", T5, {}, [token("qwop", single_word=True)], "unqwop it", SLOWS),
    ("single-word-boundary", GPT2, {}, [token("qwop", single_word=True)], "play (qwop) now", NEW),
    ("single-word-boundary", XLMR, {}, [token("qwop", single_word=True)], "qwop\nqwop.", NEW),
    ("slow-lowercases-before-match", DISTIL, {}, [token("[ENT]", normalized=False)], "the [ENT] won", NEW),
    ("slow-lowercases-before-match", UNCASED, {}, [token("zqx", normalized=False)], "the ZQX desk", NEW),
    ("fast-normalizes-added-token", DISTIL, {}, [token("Señorío")], "el senorio viejo", NEW),
    ("fast-normalizes-added-token", XLMR, {}, [token("\t")], "a b\tc", NEW),
    ("fast-normalizes-added-token", FLAN, {}, [token("fiq")], "the ﬁq", PAIR_4),
    ("fast-normalizes-added-token", CASED, {}, [token("\n")], "one two\nthree", OLD),
    ("existing-word-added", CASED, {}, [token("art")], "a quarter", OLD_FAST),
    ("existing-word-added", ROBERTA, {}, [token("ing")], "the king sings ing too", OLD),
    ("existing-word-added", T5, {}, [token("ing")], "something", OLD_FAST),
    ("bert-slow-composes-unicode", MULTI, {}, [], nfd("Größe 한국어 đường"), NEW),
    ("bert-slow-drops-unassigned", UNCASED, {}, [], "a\U000e0fffb \U0001faea", OLD),
    ("slow-only-option", CASED, {"do_basic_tokenize": False}, [], "Well, hello!", NEW),
    ("slow-only-option", DISTIL, {"never_split": ["e.g.", "C++"]}, [], "fruit e.g. pears", OLD),
    ("metaspace-keeps-dangling-space", FLAN, {}, [], "Say it  ", UP),
    ("metaspace-keeps-dangling-space", FLAN, {}, [], "Fill <extra_id_3> in", PAIR_4),
    ("metaspace-keeps-dangling-space", FLAN, {}, [token("<b>")], "x <b> y", ["4.33-slow", "4.57-fast"]),
    ("legacy-false-slow-only", FLAN, {"legacy": False}, [], "Hi</s>there", NEW),
    ("sentencepiece-prefix-space-off", FLAN, {"add_prefix_space": False}, [], "window seat", UP),
    ("prefix-space-per-segment", ROBERTA, {"add_prefix_space": True}, [], "one</s>two", NEW),
    ("prefix-space-per-segment", GPT2, {"add_prefix_space": True}, [token("<n>")], "one<n>two", NEW),
    ("prefix-space-leading-whitespace", ROBERTA, {"add_prefix_space": True}, [], "\nnew line", NEW),
    ("prefix-space-leading-whitespace", SMOL, {"add_prefix_space": True}, [], "  two", NEW),
    ("t5-eos-deduplicated", FLAN, {}, [], "Is it? </s>", NEW),
    ("t5-eos-deduplicated", T5, {}, [], "a</s>b</s></s> ", OLD),
    ("add-bos-ignored-by-old-fast", SMOL, {"add_bos_token": True}, [], "Hello", UP),
    ("add-eos-new-in-5", SMOL, {"add_eos_token": True}, [], "Hello", NEW),
    ("stale-post-processor", CASED, {"cls_token": "[unused1]"}, [], "Hello", PAIR_4),
    ("stale-post-processor", ROBERTA, {"sep_token": "<end>"}, [], "Hello", UP),
    ("stale-post-processor", WHISPER, {"language": "french", "task": "translate"}, [], "bonjour", UP),
    ("split-special-splits-all-added", CASED, {"split_special_tokens": True}, [token("zorb")], "a zorb b", NEW),
    ("split-special-splits-all-added", BART, {"split_special_tokens": True}, [token("<w>")], "a <w> b", OLD),
    ("split-special-unigram-rematches", XLMR, {"split_special_tokens": True}, [], "a <s> b", NEW),
    ("split-special-ignored-by-old-fast", ROBERTA, {"split_special_tokens": True}, [], "a </s> b", OLD_FAST),
    ("file-pre-tokenizer-dropped", SMOL, {}, [], "rows:\n\n7 and   19", ["file", "fast"]),
    ("precompiled-normalizer-graphemes", XLMR, {}, [], nfd("tiếng Việt"), OLD),
    ("precompiled-normalizer-graphemes", XLMR, {}, [], nfd("한국어"), NEW),
    ("unigram-score-tie", FLAN, {}, [], "a line ------- ends it", UP),
    ("unigram-score-tie", FLAN, {}, [], "we counted 88888 fish", NEW),
    ("whitespace-split-takes-more", T5, {}, [], "a\x85b", NEW),
    ("slow-strips-separators", ROBERTA, {}, [], "a\x1f<mask>", NEW),
    ("decode-cleanup-default", ROBERTA, {}, [], "I do n't know .", OLD_FAST),
    ("decode-cleanup-default", SMOL, {"clean_up_tokenization_spaces": True}, [], "Yes , no", UP),
    ("decode-slow-pads-added-token", ROBERTA, {}, [token("<k>")], "a <k>b", NEW),
    ("decode-slow-pads-added-token", T5, {}, [token("<k>")], "a <k> b", NEW),
    ("decode-bytelevel-added-token", BART, {}, [token("crème")], "crème", NEW),
    ("decode-normalized-spelling", DISTIL, {}, [token("McDuff")], "ask McDuff", UP),
    ("library-adds-no-special-tokens library-matches-no-added-tokens", T5, {}, [], "a <pad> b", ["sentencepiece", "fast"]),
    ("library-adds-no-special-tokens library-numbers-pieces-differently", XLMR, {}, [], "Hi", ["sentencepiece", "fast"]),
    ("library-has-no-token-flags", GPT2, {}, [token("<k>", lstrip=True)], "a <k>", ["tiktoken", "fast"]),
    ("library-reads-no-options", GPT2, {"add_prefix_space": True}, [], "Hi", ["tokenizers-1", "fast"]),
    ("decode-slow-pads-added-token", T5, {}, [], "a{b}c", NEW),
    ("old-slow-always-strips", BART, {}, [token(f"<t{n}>") for n in range(14)], "".join(f" <t{n}>" for n in range(14)), OLD),
    ("split-special-splits-all-added", UNCASED, {"split_special_tokens": True}, [token("Zorbix")], "a zorbix b", NEW),
    ("fast-matches-in-two-passes", GPT2, {}, [token("<x>", special=True), token("q<x>z")], "q<x>z", NEW),
    # Two causes in one text.
    ("old-slow-always-strips prefix-space-per-segment", BART, {"add_prefix_space": True}, [token("<T>", lstrip=True)], "a <T> b", OLD),
    ("bert-slow-composes-unicode bert-slow-drops-unassigned", CASED, {}, [], nfd("café \U0001faea"), OLD),
    ("bert-slow-composes-unicode single-word-boundary", CASED, {}, [token("zorb", single_word=True)], nfd("zorb, café"), NEW),
    ("t5-eos-deduplicated unigram-score-tie", T5, {}, [], "we counted 88888 fish</s>", NEW),
    ("add-bos-ignored-by-old-fast add-eos-new-in-5", GPT2, {"add_bos_token": True, "add_eos_token": True}, [], "Hi", UP),
    ("file-pre-tokenizer-dropped old-slow-always-strips", SMOL, {}, [token("<k>")], "a <k> b  1", ["4.33-slow", "4.33-fast"]),
    ("prefix-space-leading-whitespace prefix-space-per-segment", GPT2, {"add_prefix_space": True}, [], " a<|endoftext|>b", NEW),
    ("decode-cleanup-default decode-slow-pads-added-token", GPT2, {}, [token("<k>")], "a<k>b , c", OLD),
]  # fmt: skip
# Slow T5 sets spaces on decoding whatever the option says, and no edit gives a slow class SmolLM2's digit splitting.
# With `normalized=False`, slow uncased BERT would no longer find a token with capitals, and lose the words it stood in.
UNFIXABLE = [(DISTIL, "el senorio viejo"), (T5, "a <k> b"), (T5, "a{b}c"), (SMOL, "a <k> b  1")]


@pytest.mark.parametrize(
    ("kinds", "model", "options", "added", "text", "engines"),
    VARIATIONS,
    ids=[f"{row[0].split()[0]}-{index}" for index, row in enumerate(VARIATIONS)],
)
def test_variation(kinds, model, options, added, text, engines, stock):
    result = explorer.compare(edited(stock(model), options, added), text, engines)
    affects = "decoded" if kinds.startswith("decode") else "ids"
    assert {cause.kind for cause in result.causes if cause.affects == affects} == set(kinds.split())
    # A cause without a fix leaves the engines apart, whatever is done about another.
    is_fixable = all(CAUSES.by_code[kind].example.has_fix for kind in kinds.split())
    is_fixable &= (model, text) not in UNFIXABLE
    for cause in result.causes:
        if cause.fix or (is_fixable and cause.affects == affects):
            assert_fix_works(cause, result.engines)


def test_two_causes_get_one_fix_that_mends_both(stock):
    tokenizer = stock(CASED).with_token("zorb", single_word=True)
    first, second = explorer.compare(tokenizer, nfd("zorb, café")).causes
    assert first.fix.tokenizer == second.fix.tokenizer
    assert "NFC" in first.fix.description
    assert "single_word=False" in first.fix.description


def test_a_replaced_stage_does_not_reach_slow_engines(stock):
    (cause,) = explorer.compare(stock(GPT2).with_stage("normalizer", {"type": "Lowercase"}), "The").causes
    assert (cause.kind, cause.fix.tokenizer) == ("slow-has-no-stages", stock(GPT2))


def test_a_cause_outside_the_catalogue_is_called_unexplained(stock, monkeypatch):
    monkeypatch.delitem(CAUSES.by_code, "bert-slow-drops-unassigned")
    (cause,) = explorer.compare(stock(UNCASED), nfd("café and \U0001faea too"), OLD).causes
    assert (cause.kind, cause.minimal_text, cause.fix) == ("unexplained", "\U0001faea", None)
    # Uncased BERT strips the accent either way.
    assert cause.ruled_out == ("bert-slow-composes-unicode", "token-flags-differ")


@pytest.mark.parametrize(
    ("model", "options", "added", "text", "engines"),
    [
        (GPT2, {}, [token('"""\\', single_word=True)], 'a """\\, b', NEW),
        (CASED, {}, [], nfd("café"), NEW),
        (SMOL, {}, [], "a  1", UP),
        (FLAN, {}, [], "a\n", UP),
        (T5, {"eos_token": "<stop>"}, [], "a", UP),
        (ROBERTA, {"sep_token": "<end>"}, [], "a", UP),
    ],
)
def test_the_plain_transformers_lines_give_the_fixed_ids(model, options, added, text, engines, stock):
    fix = explorer.compare(edited(stock(model), options, added), text, engines).causes[0].fix
    expected = fix.tokenizer.encode(fix.text, add_special_tokens=fix.add_special_tokens).ids
    here = {}
    exec(fix.snippet, here)
    assert here["ids"] == expected
    script = fix.snippet.replace(repr(model), repr(str(files_of(fix.tokenizer).folder()))) + "\nprint(ids)"
    in_4_57 = subprocess.run([TRANSFORMERS_4_57.install(), "-c", script], capture_output=True, check=True)
    assert json.loads(in_4_57.stdout) == expected


@pytest.mark.parametrize("name", ["4.33.3-slow", "vintage"])
@pytest.mark.parametrize(
    "kind", ["old-slow-always-strips", "old-slow-ignores-single-word", "decode-slow-pads-added-token"]
)
def test_an_engine_under_another_name_gets_the_same_causes(kind, name, from_example, monkeypatch):
    monkeypatch.setitem(ENGINES, name, replace(ENGINES["4.33-slow"], name=name))
    example = CAUSES.by_code[kind].example
    tokenizer = from_example(example)
    renamed = explorer.compare(tokenizer, example.text, [name, "fast"]).causes
    released = explorer.compare(tokenizer, example.text, ["4.33-slow", "fast"]).causes
    assert renamed and "unexplained" not in [cause.kind for cause in renamed]
    assert [(c.kind, c.explanation, c.fix and c.fix.tokenizer) for c in renamed] == [
        (c.kind, c.explanation.replace("4.33-slow", name), c.fix and c.fix.tokenizer) for c in released
    ]


@pytest.mark.slow
def test_two_long_tokens_that_start_alike_are_two_causes_with_one_fix(trained):
    first, second = "q" * 45 + "one", "q" * 45 + "two"
    tokenizer = trained("gpt2").with_tokens([first, second], single_word=True)
    result = explorer.compare(tokenizer, f"({first}) ({second})")
    causes = [cause for cause in result.causes if cause.affects == "ids"]
    assert [cause.kind for cause in causes] == ["single-word-boundary"] * 2
    for cause in causes:
        assert cause.fix.tokenizer == trained("gpt2").with_tokens([first, second], single_word=False)
        assert_fix_works(cause, result.engines)


@pytest.mark.parametrize("engines", [["file", "4.57-slow"], ["4.57-slow", "tokenizers-1"], ["file", "fast"]])
@pytest.mark.parametrize("option", ["add_bos_token", "add_prefix_space"])
def test_one_experiment_names_one_cause(stock, option, engines):
    result = explorer.compare(stock(GPT2).with_options(**{option: True}), "Hello", engines)
    assert [cause.kind for cause in result.causes] == ["library-reads-no-options"]


def test_a_fix_keeps_an_earlier_edit_of_the_normalizer(stock):
    stripped = {"type": "First", "step": {"type": "Replace", "pattern": {"String": "#"}, "content": ""}}
    [cause] = explorer.compare(stock(CASED).with_stage("normalizer", stripped), nfd("café")).causes
    assert cause.fix.tokenizer.encode(nfd("ca#fé")).ids == stock(CASED).encode("café").ids
