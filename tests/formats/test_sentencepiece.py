"""A bare SentencePiece model gives the ids of the real sentencepiece, or is refused."""

import io
import math
import random

import pytest
import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2

import explorer
from explorer.formats.folder import pipeline_bytes
from explorer.formats.sentencepiece_model import read_model, write_model

SYMBOLS = ["<sep>", "<sep>x", "<A>", "a.b", "\n", "\t\t", "▁▁", "\uff08笑\uff09"]
SETTINGS = {
    "normalization_rule_name": ["nmt_nfkc", "nmt_nfkc_cf", "identity"],
    "user_defined_symbols": [[], SYMBOLS],
    "control_symbols": [[], ["<cls>"]],
    "pad_id": [-1, 3],
    **dict.fromkeys(("add_dummy_prefix", "remove_extra_whitespaces", "treat_whitespace_as_suffix"), (True, False)),
    **dict.fromkeys(("split_by_whitespace", "allow_whitespace_only_pieces", "byte_fallback"), (True, False)),
    **dict.fromkeys(("split_by_unicode_script", "split_by_number", "split_digits"), (True, False)),
}
SPACES = [" ", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "\u3000", "\u200b", "▁"]
# Decomposed accents, kana and Hangul, half-width and full-width forms, and marks that NFC would put in another order.
COMPOSED = [
    "e\u0301",
    "e\u0302\u0301",
    "ê\u0301",
    "\uff21\u0301",
    "ｶﾞ",
    "か\u3099",
    "\u1100\u1161\u11a8",
    "ب\u0651\u064e",
]
PARTS = [*SPACES, *COMPOSED, *SYMBOLS, "The", "ferry", "a", "x", ".", "12", "日本", "👍🏽", "<0x41>", "a\x01"]


@pytest.fixture
def train(sample_path):
    def model(**settings):
        written = io.BytesIO()
        usual = {"vocab_size": 600, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
        lines = iter(sample_path.read_text("utf-8").splitlines()[:150])
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=written, **usual | settings)
        return written.getvalue()

    return model


def loaded(model, folder):
    (folder / "tokenizer.model").write_bytes(model)
    return explorer.load(folder / "tokenizer.model")


def assert_same_ids(model, texts):
    """SentencePiece adds scores in single precision, so its rounding chooses among equally likely splits."""
    real = sentencepiece.SentencePieceProcessor(model_proto=model)
    pipeline = read_model(model, "").pipeline
    ours = tokenizers.Tokenizer.from_str(pipeline_bytes(pipeline).decode())
    for text in texts:
        ids, expected = ours.encode(text, add_special_tokens=False).ids, real.encode(text)
        if ids != expected:
            scores = [sum(map(real.get_score, each)) for each in (ids, expected)]
            is_tie = math.isclose(*scores, abs_tol=1e-4) and real.decode(ids) == real.decode(expected)
            assert pipeline["model"]["type"] == "Unigram" and is_tie, text


@pytest.mark.slow
@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize("seed", range(12))
def test_any_settings_give_sentencepieces_ids(train, model_type, seed):
    chance = random.Random(seed)
    settings = {name: chance.choice(values) for name, values in SETTINGS.items()}
    texts = ["".join(chance.choices(PARTS, k=chance.randint(0, 6))) for _ in range(500)]
    assert_same_ids(train(model_type=model_type, **settings), [*PARTS, *texts])


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("The ferry leaves.", {"treat_whitespace_as_suffix": True}),
        ("\tThe ferry\n", {"remove_extra_whitespaces": True}),
        ("a<sep>b", {"user_defined_symbols": ["<sep>"]}),
        ("<sep>", {"user_defined_symbols": ["<sep>"]}),
        ("a ｶﾞ e\u0302\u0301", {"normalization_rule_name": "nmt_nfkc"}),
    ],
)
def test_a_loaded_model_encodes_and_decodes_as_sentencepiece_does(train, tmp_path, text, settings):
    model = train(**{"model_type": "bpe", "byte_fallback": True, "normalization_rule_name": "identity"} | settings)
    real, tokenizer = sentencepiece.SentencePieceProcessor(model_proto=model), loaded(model, tmp_path)
    encoding = tokenizer.encode(text, add_special_tokens=False)
    assert (encoding.ids, encoding.decoded) == (real.encode(text), real.decode(real.encode(text)).rstrip(" "))


def test_rules_of_the_users_own_are_followed(train, tmp_path):
    (tmp_path / "rules.tsv").write_text("61 62\t78\n61 62 63\t79\n78\t7A\nD A\tA\n")
    model = train(model_type="bpe", byte_fallback=True, normalization_rule_tsv=str(tmp_path / "rules.tsv"))
    assert_same_ids(model, ["ab abc x xab", "a\r\nb\rc", "x\u0301"])


@pytest.mark.parametrize("suffix", [True, False])
@pytest.mark.parametrize("removes", [True, False])
def test_a_model_that_is_written_again_keeps_its_handling_of_spaces(train, suffix, removes):
    model = train(treat_whitespace_as_suffix=suffix, remove_extra_whitespaces=removes)
    before, after = (
        sentencepiece.SentencePieceProcessor(model_proto=each) for each in (model, write_model(read_model(model, "")))
    )
    assert before.encode(" the  ferry") == after.encode(" the  ferry")


def switched_off(data, text):
    model = sentencepiece_model_pb2.ModelProto.FromString(data)
    [piece] = [each for each in model.pieces if each.piece == text]
    piece.type = piece.UNUSED
    return model.SerializeToString()


def test_an_unused_piece_is_passed_over_in_unigram_and_refused_in_bpe(train, tmp_path):
    assert_same_ids(switched_off(train(), "▁the"), ["the ferry", "on the other side"])
    with pytest.raises(explorer.ExplorerError, match="▁the"):
        loaded(switched_off(train(model_type="bpe"), "▁the"), tmp_path)


@pytest.mark.parametrize("model_type", ["word", "char"])
def test_another_type_of_model_is_refused(train, tmp_path, model_type):
    with pytest.raises(explorer.ExplorerError, match="word or character"):
        loaded(train(model_type=model_type), tmp_path)
