import json
from dataclasses import dataclass
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AddedToken as RealToken
from transformers import AutoTokenizer

import explorer
from explorer.core.edits import (
    EDIT_KINDS,
    AddedToken,
    DecodeOption,
    Edit,
    LoadOption,
    StageEdit,
    edits_from_json,
    edits_to_json,
)
from explorer.core.inputs import Input
from explorer.tokenizer.snippets import explorer_lines, transformers_code
from explorer.tokenizer.value import edits_of, files_of, with_edits

FLAG = st.none() | st.booleans()


def replacing(old, new):
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def first(step):
    return {"type": "First", "step": step}


STEPS = st.builds(replacing, st.sampled_from("abc"), st.sampled_from("abc"))
EDITS = st.one_of(
    st.builds(AddedToken, st.text("a'\"\\\n ", min_size=1, max_size=2), st.booleans(), FLAG, FLAG, FLAG, FLAG),
    st.builds(LoadOption, st.sampled_from(["legacy", "not a name", "class"]), FLAG | st.text(max_size=3)),
    st.builds(DecodeOption, st.just("clean_up_tokenization_spaces"), st.booleans()),
    st.builds(StageEdit, st.just("normalizer"), st.none() | STEPS | STEPS.map(first)),
)


@given(st.lists(EDITS, max_size=6))
def test_the_json_and_the_python_of_edits_give_the_same_tokenizer(trained, edits):
    base = trained("gpt2")
    edited = with_edits(base, edits)
    assert with_edits(base, edits_from_json(json.loads(json.dumps(edits_to_json(edits_of(edited)))))) == edited
    assert eval("".join(["base", *(f".{edit.python}" for edit in edits)])) == edited
    assert eval("".join(["base", *(f".{edit.python}" for edit in edits_of(edited))])) == edited


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), STEPS), min_size=2, max_size=4, unique_by=lambda each: str(each[1])))
def test_a_first_step_goes_ahead_of_every_earlier_normalizer_edit(trained, changes):
    tokenizer, steps = trained("gpt2"), []
    for is_first, step in changes:
        tokenizer = tokenizer.with_stage("normalizer", first(step) if is_first else step)
        steps = [step, *steps] if is_first else [step]
    expected = "abc"
    for step in steps:
        expected = expected.replace(step["pattern"]["String"], step["content"])
    assert tokenizer.encode("abc", "file").decoded == expected


def test_first_steps_keep_the_files_normalizer_unless_that_was_removed(trained):
    both = (
        trained("bert")
        .with_stage("normalizer", first(replacing("x", "A")))
        .with_stage("normalizer", first(replacing("y", "x")))
    )
    assert both.encode("y", add_special_tokens=False).decoded == "a"
    removed = trained("bert").with_stage("normalizer", None).with_stage("normalizer", first(replacing("y", "A")))
    assert removed.encode("y", add_special_tokens=False).decoded == "[UNK]"
    for tokenizer, step in ((both, replacing("y", "x")), (removed, replacing("y", "A"))):
        assert tokenizer.with_stage("normalizer", first(step)) == tokenizer


def test_the_order_of_options_does_not_change_the_ids(trained):
    base = trained("gpt2")
    real = AutoTokenizer.from_pretrained(files_of(base).folder(), audio_token="<a>", image_token="<i>")
    image_first = base.with_options(image_token="<i>").with_options(audio_token="<a>")
    assert image_first == base.with_options(audio_token="<a>", image_token="<i>")
    assert image_first.encode("<i><a>").ids == real("<i><a>")["input_ids"]


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["fast", "slow", "4.33-slow", "4.33-fast", "file", "tiktoken"])
def test_ten_thousand_tokens_get_the_next_ids(trained, engine):
    base = trained("gpt2")
    tokenizer = base.with_tokens(f"<t{number}>" for number in range(10_000))
    assert tokenizer.encode("<t9999><t0><t77>", engine).ids == [base.vocab_size + n for n in (9999, 0, 77)]


def test_with_tokens_is_with_token_for_each(trained):
    base = trained("gpt2")
    real = AutoTokenizer.from_pretrained(files_of(base).folder())
    real.add_tokens(["<c>"])
    real.add_tokens([RealToken(token, lstrip=True, special=True) for token in ("<b>", "<a>")], special_tokens=True)
    tokenizer = base.with_token("<c>").with_tokens(("<b>", "<a>", "<b>"), special=True, lstrip=True)
    assert tokenizer == base.with_token("<c>").with_token("<b>", True, lstrip=True).with_token("<a>", True, lstrip=True)
    assert tokenizer.encode("x <a> <b> <c>").ids == real("x <a> <b> <c>")["input_ids"]
    assert base.with_tokens([]) == base


def test_thousands_of_tokens_print_in_a_few_lines(trained):
    tokenizer = trained("gpt2").with_tokens(f"<t{number}>" for number in range(3000))
    assert "2,980 earlier edits" in str(tokenizer) and "<t2999>" in str(tokenizer)
    assert "&lt;t0&gt;" not in tokenizer._repr_html_()
    *_, adding = explorer_lines(tokenizer)
    assert eval(adding.removeprefix("tok = "), {"tok": trained("gpt2")}) == tokenizer
    assert transformers_code(tokenizer, Input("a")).count("add_tokens") == 1


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda tok: tok.with_tokens("<a>"), "takes a list"),
        (lambda tok: tok.with_tokens(None), "takes a list"),
        (lambda tok: tok.with_tokens({"<a>", "<b>"}), "no order"),
        (lambda tok: tok.with_tokens(["<a>", ""]), "needs some text"),
        (lambda tok: tok.with_tokens(["<b>", RealToken("<a>")]), "not AddedToken.*flags as arguments"),
        (lambda tok: tok.with_stage("decoder", first({"type": "Fuse"})), "for the normalizer"),
        (lambda tok: tok.with_stage("normalizer", {"type": "First"}), "for the normalizer"),
        (lambda tok: edits_from_json({"added": [{"text": "<a>"}]}), "malformed"),
        (lambda tok: edits_from_json({"tokens": []}), "not 'tokens'"),
    ],
)
def test_bad_edits_are_refused(trained, edit, message):
    with pytest.raises(explorer.ExplorerError, match=message):
        edit(trained("gpt2"))


@mock.patch.dict(EDIT_KINDS)
def test_a_new_kind_of_edit_is_one_class(trained, tmp_path):
    @dataclass(frozen=True)
    class Lowercase(Edit):
        section, subject, label, python = "lowercase", "text", "lower-cased", "with_lowercase()"

        def apply(self, setup):
            setup.stages["normalizer"] = {"type": "Lowercase"}

        @classmethod
        def to_json(cls, edits):
            return True

        @classmethod
        def from_json(cls, section):
            return [cls()]

    base = trained("llama3")
    tokenizer = with_edits(base, edits_from_json({"lowercase": True}))
    assert tokenizer != base and "lower-cased" in str(tokenizer)
    assert tokenizer.encode("THE").ids == base.encode("the").ids
    exported = AutoTokenizer.from_pretrained(explorer.export(tokenizer, tmp_path, engines=[]).path)
    assert exported("THE")["input_ids"] == base.encode("the").ids
