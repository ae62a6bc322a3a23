import json
from dataclasses import replace

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import models, pre_tokenizers

import explorer
from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.engines.protocol import GetPipeline
from explorer.session.conversation import typed_messages
from explorer.tokenizer.value import client

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
FRAGMENTS = [" ", "  ", "\n", "\t", "the", " river", "É", "e\u0301", "雨", "🙂", "\u200b", "123", "'s", "▁"]
FRAGMENTS += ["<s>", "</s>", "<mask>", "[SEP]", "<unk>", "<|endoftext|>", "<NEW>", "##", "\x00", "İ"]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=10).map("".join)
HELLO = [{"role": "user", "content": "hi"}]


def library(tokenizer):
    return tokenizers.Tokenizer.from_str(client(tokenizer).ask(GetPipeline()))


def stage(result, name):
    return next(each for each in result.stages if each.name == name)


def marks(result, name):
    pieces = (piece for row in stage(result, name).rows for piece in row)
    return [(p.mark, p.was, p.text) for p in pieces if p.mark in ("changed", "lost", "invented")]


def templated(tokenizer, template):
    return tokenizer.with_options(chat_template=template)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_a_trace_ends_in_the_engines_ids(trained, style):
    tokenizer = trained(style).with_token("<NEW>", lstrip=True, rstrip=True)
    peer = library(tokenizer)

    @settings(max_examples=60)
    @given(texts, st.none() | texts.filter(bool), st.booleans())
    def holds(text, pair, add_special_tokens):
        result = explorer.trace(tokenizer, text, pair=pair, add_special_tokens=add_special_tokens)
        expected = peer.encode(text, pair, add_special_tokens=add_special_tokens)
        drawn = [t.id for row in stage(result, "special tokens").rows for p in row for t in p.tokens]
        assert result.ids == drawn == expected.ids
        assert result.type_ids == expected.type_ids
        modelled = [t.id for row in stage(result, "model").rows for p in row for t in p.tokens]
        assert modelled == peer.encode(text, pair, add_special_tokens=False).ids
        if pair is None:
            assert result.ids == tokenizer.encode(text, add_special_tokens=add_special_tokens).ids
            assert "".join(stage(result, "decoded").output) == peer.decode(modelled, False)
        assert all(result.why(at).confirmed for at in range(len(result.words)))
        assert repr(result) and result._repr_html_()

    holds()
    assert library(tokenizer).to_str() == peer.to_str()  # tracing leaves the worker's pipeline as it was


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_the_stages_between_are_the_librarys(trained, style):
    peer = library(trained(style))

    @settings(max_examples=40)
    @given(texts.filter(lambda text: text and "<" not in text and "[" not in text))
    def holds(text):
        result = explorer.trace(trained(style), text)
        normalized = peer.normalizer.normalize_str(text) if peer.normalizer else text
        assert "".join(stage(result, "normalized").output) == normalized
        words = peer.pre_tokenizer.pre_tokenize_str(normalized) if peer.pre_tokenizer else [(normalized, None)]
        assert stage(result, "pre-tokenized").output == [word for word, _ in words]

    holds()


def test_what_each_stage_changed_or_lost(trained):
    result = explorer.trace(trained("bert"), "Café\u200b 雨")
    assert marks(result, "normalized") == [
        *[("changed", "C", "c"), ("changed", "é", "e"), ("lost", "", "\u200b")],
        *[("invented", "", " ")] * 2,
    ]
    assert marks(result, "pre-tokenized") == [("lost", "", " ")]
    swallowing = explorer.trace(trained("roberta"), "a  <mask> b")
    assert marks(swallowing, "added tokens") == marks(swallowing, "decoded") == [("lost", "", "  ")]
    dropping = explorer.trace(tokenizers.Tokenizer(models.BPE({"a": 0}, [])), "az")
    assert marks(dropping, "model") == [("lost", "", "z")]


def test_the_stray_space_before_a_special_token_is_marked(stock):
    prefixed = explorer.load(stock("facebook/bart-large-cnn"), add_prefix_space=True)
    assert "pre-tokenized   <s> [+␣]This" in repr(explorer.trace(prefixed, "<s>This"))


def test_a_token_covers_its_space_though_the_post_processor_trims_it(stock):
    (row,) = stage(explorer.trace(stock("facebook/bart-large-cnn"), "a pen"), "special tokens").rows
    assert [(piece.start, piece.end) for piece in row] == [(0, 0), (0, 1), (1, 5), (0, 0)]


def test_bpe_merges_in_order():
    pieces = ["l", "o", "w", "e", "r", "er", "lo", "low"]
    model = models.BPE({p: n for n, p in enumerate(pieces)}, [("e", "r"), ("l", "o"), ("lo", "w")])
    split = explorer.trace(tokenizers.Tokenizer(model), "lower").why("lower")
    assert split.merges == [(3, "e", "r", "er", 1), (0, "l", "o", "lo", 2), (0, "lo", "w", "low", 3)]
    assert (split.tokens, split.confirmed) == (["low", "er"], True)
    assert 'colspan="3"' in split._repr_html_()


def test_bpe_with_a_suffix_or_with_ignore_merges():
    suffixed = models.BPE({"a": 0, "b</w>": 1, "ab</w>": 2}, [("a", "b</w>")], end_of_word_suffix="</w>")
    split = explorer.trace(tokenizers.Tokenizer(suffixed), "aab", engine="file").why()
    assert (split.tokens, split.confirmed) == (["a", "ab</w>"], True)
    whole = models.BPE({"a": 0, "b": 1, "ab": 2}, [], ignore_merges=True)
    assert "ignore_merges" in repr(explorer.trace(tokenizers.Tokenizer(whole), "ab", engine="file").why())


def test_wordpiece_longest_matches():
    made = tokenizers.Tokenizer(models.WordPiece({"[UNK]": 0, "u": 1, "un": 2, "##do": 3}, unk_token="[UNK]"))
    made.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    result = explorer.trace(made, "undo unx " + "u" * 101)
    assert result.why("undo").matches == [(["undo", "und"], "un"), ([], "##do")]
    assert result.why("unx").matches == [(["unx"], "un"), (["##x"], None)]
    assert result.why("unx").tokens == ["[UNK]"]
    assert "over 100 characters" in repr(result.why(2))
    with pytest.raises(ExplorerError, match="'undo', 'unx'"):
        result.why("other")


def test_unigram_scores():
    scores = [("<unk>", 0.0), ("a", -1.0), ("b", -2.0), ("c", -2.0), ("ab", -2.5), ("bc", -5.0)]
    split = explorer.trace(tokenizers.Tokenizer(models.Unigram(scores, 0)), "abc").why()
    ranked = [([piece for piece, *_ in each], sum(score for _, score, _ in each)) for each in split.splits]
    assert ranked == [(["ab", "c"], -4.5), (["a", "b", "c"], -5), (["a", "bc"], -6)]


def test_a_model_without_a_pre_tokenizer_is_explained_word_by_word(trained):
    result = explorer.trace(trained("llama2"), "the river " + "a" * 500)
    assert result.words[:2] == [" the", " river"]
    assert result.why(2).shortened and result.why(2).confirmed


def test_a_conversation_has_the_ids_of_apply_chat_template(stock):
    from transformers import AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    expected = AutoTokenizer.from_pretrained(name).apply_chat_template(HELLO, add_generation_prompt=True)
    result = explorer.trace(stock(name), HELLO, add_generation_prompt=True)
    assert (result.ids, result.warnings) == (expected["input_ids"], [])
    assert result.text.endswith("user\nhi<|im_end|>\n<|im_start|>assistant\n")


def test_a_doubled_bos_is_pointed_out(trained):
    tokenizer = templated(trained("llama2"), "{{ bos_token }}{{ messages[0].content }}")
    right, wrong = (explorer.trace(tokenizer, HELLO, add_special_tokens=add) for add in (None, True))
    assert (right.tokens.count("<s>"), wrong.tokens.count("<s>")) == (1, 2)
    assert "Doubled BOS ahead" in repr(right) and "Doubled BOS:" in repr(wrong)
    assert not explorer.trace(templated(tokenizer, "{{ messages[0].content }}"), HELLO).warnings
    assert "Doubled BOS:" in repr(explorer.trace(templated(tokenizer, "<s><s>hi"), HELLO))
    assert len(explorer.trace(trained("roberta"), "<s>hi</s>").warnings) == 2
    assert not explorer.trace(trained("roberta"), "", pair="").warnings


@pytest.mark.slow
def test_an_endless_or_huge_chat_template_is_refused(trained, monkeypatch):
    with pytest.raises(ExplorerError, match="text length limit"):
        explorer.trace(templated(trained("gpt2"), "{{ 'a' * 2000000 }}"), HELLO)
    loop = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    endless = templated(trained("gpt2"), loop)
    assert endless.vocab_size
    with monkeypatch.context() as patch, pytest.raises(ExplorerError, match="engine time limit"):
        patch.setattr(limits, "ENGINE_TIME", replace(limits.ENGINE_TIME, value=1))
        explorer.trace(endless, HELLO)
    assert explorer.trace(trained("gpt2"), "a").ids


def test_a_slow_engine_gives_its_own_ids_and_no_borrowed_stages(stock):
    tokenizer = stock("facebook/bart-large-cnn").with_token("<NEW_TOKEN>")
    result = explorer.trace(tokenizer, "I added a <NEW_TOKEN> in the vocabulary.", engine="4.33-slow")
    assert result.ids == [0, 100, 355, 10, 50265, 179, 5, 32644, 4, 2]
    assert [each.name for each in result.stages] == ["text", "special tokens", "decoded"]
    assert "does not show the stages" in result._repr_html_()


@pytest.mark.parametrize(
    ("text", "message"),
    [(HELLO, "no chat template"), ([], "list of messages"), (["a", "b"], "pair="), (5, "must be a string")],
)
def test_bad_input(trained, text, message):
    with pytest.raises(ExplorerError, match=message):
        explorer.trace(trained("gpt2"), text)


@pytest.mark.slow
def test_markup_in_the_text_stays_text_and_a_long_text_is_cut_short(trained):
    html = explorer.trace(trained("gpt2"), '<img src=x onerror="a"> ' * 500)._repr_html_()
    assert "<img" not in html and 'onerror="' not in html
    assert "the rest is not drawn" in html and len(html) < 1_000_000


TWO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "One\ntwo: three"}]


@pytest.mark.parametrize(
    "typed",
    [
        "system: Be brief.\nuser: One\ntwo: three",
        "\nSystem:Be brief.\r\n\r\n USER : One\ntwo: three\n",
        json.dumps(TWO, indent=2),
        json.dumps({"messages": TWO}),
        repr(TWO),
    ],
)
def test_conversations_as_typed(typed):
    assert typed_messages(typed) == TWO


@pytest.mark.parametrize("typed", ["hello", "title\nuser: hi", "[1]", "[{", '{"messages": 5}'])
def test_what_is_no_conversation_is_refused(typed):
    with pytest.raises(ExplorerError):
        typed_messages(typed)
