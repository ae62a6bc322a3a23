import re
from dataclasses import replace

import pytest
from transformers import AutoTokenizer

import explorer
from explorer.core.inputs import Input
from explorer.engines.client import Client
from explorer.engines.table import find_engine
from explorer.features.compare.causes.catalogue import CAUSES, Hypothesis
from explorer.features.compare.causes.changes import set_flags, set_option, set_stage, substitute
from explorer.features.compare.causes.side_effects import side_effects
from explorer.features.compare.causes.trials import Trial
from explorer.probing.samples import ordinary_texts, probe_texts
from explorer.tokenizer.value import files_of

HERE = ["file", "fast"]
TOKEN = {"content": "<T>", "special": False, "lstrip": False, "rstrip": False, "single_word": False, "normalized": True}


def first_normalizing(pattern, content):
    return set_stage("a step", "normalizer", {"type": "Replace", "pattern": {"Regex": pattern}, "content": content})


def effects_of(change, tokenizer):
    return side_effects(Trial(tokenizer, Input("a")), [change], [find_engine(name) for name in HERE])


def test_a_fix_of_the_tokenizer_has_no_input(trained):
    fix = explorer.compare(trained("gpt2").with_options(add_prefix_space=True), "the", HERE).causes[0].fix
    assert (fix.input, fix.text) == (None, "the")


@pytest.mark.parametrize(
    ("given", "fixed"),
    [
        (Input("a</s>", pair="b</s>"), Input("a", pair="b")),
        (Input(words=("a", "b</s>"), max_length=9), Input(words=("a", "b"), max_length=9)),
    ],
)
def test_a_fix_of_the_text_keeps_the_kind_of_input(trained, given, fixed):
    fix = explorer.compare(trained("t5"), given.argument, **given.options).causes[0].fix
    assert fix.input == fixed


@pytest.mark.slow
def test_the_snippet_of_a_fix_makes_the_same_call(trained):
    folder = files_of(trained("bert")).folder()
    fix = explorer.compare(folder, "a b c", pair="d e f", max_length=6).causes[0].fix
    names = {}
    exec(fix.snippet, names)
    assert names["ids"] == AutoTokenizer.from_pretrained(folder)("a", "d")["input_ids"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        first_normalizing(" {2,}", " "),
        first_normalizing("\\t", " "),
        first_normalizing("\u200d", ""),
        first_normalizing("é", "e"),
        set_stage("no spaces", "pre_tokenizer", {"type": "WhitespaceSplit"}),
        set_stage(
            "a decoder that drops digits", "decoder", {"type": "Replace", "pattern": {"Regex": "\\d"}, "content": ""}
        ),
        substitute("stripping the text", r"\s+\Z", ""),
        replace(first_normalizing(" +", ""), tokens=("<T>",)),
    ],
)
def test_a_change_that_loses_text_is_harmful(change, trained):
    assert effects_of(change, trained("gpt2")).is_harmful


def test_a_change_that_parts_the_engines_on_ordinary_text_is_harmful(trained):
    assert effects_of(set_option("add_prefix_space", True), trained("gpt2")).is_harmful


def test_a_flag_may_cost_the_spaces_beside_its_token_and_says_so(trained):
    effects = effects_of(set_flags(TOKEN, lstrip=True), trained("gpt2").with_token("<T>"))
    assert not effects.is_harmful
    assert "The spaces beside `<T>` are then lost." in effects.costs


def test_a_harmful_fix_gives_way_to_the_next(trained, monkeypatch):
    """Both make the engines agree on this text."""

    def propose(case, plain, other):
        off = set_option("add_prefix_space", None)
        yield Hypothesis("", [off], fixes=[substitute("nothing but a space", r"(?s)\A.+", " "), off])

    rule = CAUSES.by_code["library-reads-no-options"]
    monkeypatch.setitem(CAUSES.by_code, rule.code, replace(rule, function=propose))
    tokenizer = trained("gpt2").with_options(add_prefix_space=True)
    assert explorer.compare(tokenizer, " ", HERE).agree
    assert explorer.compare(tokenizer, "the", HERE).causes[0].fix.tokenizer == trained("gpt2")


def test_the_cost_gives_the_share_of_texts_whose_ids_change(trained):
    tokenizer = trained("gpt2").with_options(add_prefix_space=True)
    cost = explorer.compare(tokenizer, "the", HERE).causes[0].fix.cost
    folder = files_of(tokenizer).folder()
    before, after = (AutoTokenizer.from_pretrained(folder, add_prefix_space=value) for value in (True, False))
    expected = []
    for texts in (ordinary_texts(), probe_texts(tokenizer)):
        changed = sum(before.encode(text) != after.encode(text) for text in texts)
        expected.append((str(round(100 * changed / len(texts))), str(len(texts))))
    assert re.findall(r"(\d+)% of (\d+)", cost)[:2] == expected
    assert "such as `if␣x:↵␣␣␣␣y`" in cost


def test_the_other_texts_are_not_encoded_again_while_the_user_types(trained, monkeypatch):
    tokenizer = trained("gpt2").with_options(add_prefix_space=True)
    first = explorer.compare(tokenizer, "the", HERE).causes[0].fix
    monkeypatch.delattr(Client, "encode_each")
    assert explorer.compare(tokenizer, "the f", HERE).causes[0].fix.cost == first.cost
