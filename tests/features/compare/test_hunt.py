import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.core.inputs import Input
from explorer.probing.probes import build_probes
from explorer.probing.shrink import shrink_inputs


def shrink(texts, differs):
    def observe(inputs):
        return [frozenset(["differs"] if differs(each.text) else []) for each in inputs]

    return [each.text for each in shrink_inputs(list(map(Input, texts)), observe)]


SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize(
    ("model", "engines", "kind"),
    [
        (SMOL, ["file", "fast"], "file-pre-tokenizer-dropped"),
        ("google-t5/t5-small", None, "t5-eos-deduplicated"),
        ("google-bert/bert-base-cased", None, "bert-slow-composes-unicode"),
    ],
)
def test_finds_known_disagreements_unaided(stock, model, engines, kind):
    result = explorer.hunt(stock(model), engines)
    assert result.probes >= 5000
    assert len(result.by_cause[kind][0].text) <= 12
    for example in result.examples:
        assert example.ids_differ
        shorter = [example.text[:at] + example.text[at + 1 :] for at in range(len(example.text))]
        assert all(explorer.compare(example.tokenizer, text, engines).agree for text in shorter if text)


def test_finds_nothing_where_there_is_nothing(stock):
    result = explorer.hunt(stock("openai-community/gpt2"), ["file", "fast"])
    assert (result.examples, result.differing_probes) == ([], 0)
    assert result.to_frame().empty


def test_counts_the_affected_documents(stock):
    documents = ["plain text", "total:  42 jars", "more text", "word " * 9000 + " 7"]
    result = explorer.hunt(stock(SMOL), ["file", "fast"], corpus=iter(documents))
    assert (result.documents, result.affected_documents, result.affected_share) == (4, 2, 0.5)


@pytest.mark.slow
def test_a_document_that_is_read_in_parts_counts_once(trained):
    filler = "the ferry " * 21_000
    documents = [f"a <T> {filler}a <T>", "plain text", f"a <T> {filler}", "more text"]
    result = explorer.hunt(trained("gpt2").with_token("<T>", lstrip=True), ["tiktoken", "fast"], corpus=documents)
    assert (result.documents, result.affected_documents) == (4, 2)


def test_a_difference_in_every_text_does_not_hide_the_others(stock):
    result = explorer.hunt(stock(SMOL).with_options(add_bos_token=True), ["4.57-fast", "fast"])
    assert set(result.by_cause) == {"add-bos-ignored-by-old-fast", "file-pre-tokenizer-dropped"}


def test_probes_are_seeded(trained):
    tokenizer = trained("bart").with_token("<mine>")
    assert build_probes(tokenizer, 1) == build_probes(tokenizer, 1) != build_probes(tokenizer, 2)
    assert "a  <mine>\nb" in build_probes(tokenizer)


def test_can_be_cancelled_midway(trained):
    def cancel_once_started(step):
        if step.done:
            raise Cancelled

    with progress.watched_by(cancel_once_started), pytest.raises(Cancelled):
        explorer.hunt(trained("bart"))


def test_needs_two_engines(trained):
    with pytest.raises(explorer.ExplorerError, match=r"two engines.*no slow class"):
        explorer.hunt(trained("llama3"))


@given(st.text("abc ", max_size=300), st.text("abc ", max_size=300), st.text("xyz", min_size=1, max_size=20))
def test_shrinking_finds_the_planted_part(before, after, planted):
    assert shrink([before + planted + after], lambda text: planted in text) == [planted]


@given(st.lists(st.text("ab", min_size=1, max_size=60), max_size=4), st.integers(2, 5))
def test_no_character_of_a_shrunk_text_can_go(texts, modulus):
    def differs(text):
        return text.count("ab") % modulus == 1

    for text in shrink(list(filter(differs, texts)), differs):
        assert differs(text)
        assert not any(differs(text[:at] + text[at + 1 :]) for at in range(len(text)))


def test_one_engine_under_two_names_is_not_two(trained):
    with pytest.raises(explorer.ExplorerError, match="two engines"):
        explorer.hunt(trained("gpt2"), ["fast", "5-fast"])
