"""Each style against its family's real tokenizer."""

import io
import random

import pytest
import regex
import sentencepiece
from transformers import AutoTokenizer

import explorer
from tests.adapting import ENGLISH, exported, ids, pieces

FAMILIES = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "llama3": "HuggingFaceTB/SmolLM3-3B",  # it has Llama 3's vocabulary and regex, and is not gated
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
}
PARTS = [*"aB é\t\n\xa0…ﬁＡ①½\u200b\u3000.,(字かяж", "  ", "'ll", "'S", "1234", "ferry", "e\u0301"]
MIXED = ["It's 2024, isn't it?", "Tokyo東京とカタカナ2020年", "Москва-city (x86_64) costs $1,500."]


def awkward_texts():
    chance = random.Random(0)
    return ["".join(chance.choices(PARTS, k=chance.randint(1, 12))) for _ in range(300)]


def words(real, text):
    backend = real.backend_tokenizer
    normalized = backend.normalizer.normalize_str(text) if backend.normalizer else text
    return [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(normalized)]


@pytest.mark.parametrize("style", FAMILIES)
def test_it_makes_the_words_of_its_family(style, trained, stock):
    stock(FAMILIES[style])
    ours, theirs = exported(trained(style)), AutoTokenizer.from_pretrained(FAMILIES[style])
    assert [words(ours, text) for text in awkward_texts()] == [words(theirs, text) for text in awkward_texts()]


def test_t5_keeps_what_t5_keeps(trained, stock):
    text = "a\tb\xa0c…  ﬁne "
    ours, theirs = trained("t5").encode(text), stock(FAMILIES["t5"]).encode(text)
    assert ours.decoded == theirs.decoded == trained("t5").encode(text, "slow").decoded == "a b c... fine</s>"


def sentencepiece_pieces(**settings):
    """On so little text, with no limit on the size, SentencePiece merges all that its rules allow."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(MIXED),
        model_writer=model,
        model_type="bpe",
        vocab_size=2000,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **settings,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(MIXED, out_type=str)


def test_llama2_learns_as_sentencepiece_does_with_llamas_settings():
    ours = exported(explorer.train(MIXED, style="llama2"))
    theirs = sentencepiece_pieces(split_digits=True, byte_fallback=True, normalization_rule_name="identity")
    assert [pieces(ours, text) for text in MIXED] == theirs


def test_t5_cuts_where_sentencepiece_does_by_default():
    ours = [explorer.preview_split(text, style="t5").words for text in MIXED]
    assert ours == [[piece.replace("▁", " ") for piece in line] for line in sentencepiece_pieces()]


@pytest.mark.parametrize("source", ["t5", "llama2", "google-t5/t5-small"])
def test_like_keeps_scripts_apart(source, trained, stock):
    new = explorer.train(MIXED * 20, like=stock(source) if "/" in source else trained(source), vocab_size=600)
    real = exported(new)
    learned = real.get_vocab().keys() - real.get_added_vocab().keys()
    assert "Москва" in "".join(learned)
    assert not [token for token in learned if regex.search(r"[a-z][\p{Han}'(]|\p{Cyrillic}-", token)]
    assert any("mixes scripts" in note for note in new.notes)


@pytest.mark.slow
def test_like_does_not_invent_rules():
    free = explorer.train(MIXED * 20, style="llama2", split_regex=r" ?\S+")
    assert "▁2024," in exported(explorer.train(MIXED * 20, like=free)).get_vocab()


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"digits": 3}, {"normalizer": "NFKC"}, {"split_regex": "[a-z]+"}], ids=str)
def test_a_retrained_clip_decodes(options, shaped):
    real = exported(explorer.train(ENGLISH, like=shaped("clip"), vocab_size=900, **options))
    assert real.decode(ids(real, "The  ferry left")) == "the ferry left"
