"""The promises of `extend`, as plain transformers sees its export."""

import json
from collections import Counter

import pytest
import tokenizers
from transformers import AutoTokenizer

import explorer
from explorer import ExplorerError
from tests.adapting import ENGLISH, SCRIPTS, STYLES, exported, ids, made_up_language, pieces


def assert_it_learned(before, after, corpus):
    assert before.get_vocab().items() <= after.get_vocab().items()
    assert sorted(after.get_vocab().values()) == list(range(len(after)))
    for text in corpus:
        assert "unk" not in "".join(pieces(after, text)).lower()
        assert after.decode(ids(after, text)) == text
    for text in ENGLISH[:40]:
        assert after.encode(text) == before.encode(text)
    assert sum(len(ids(after, text)) for text in corpus) < 0.7 * sum(map(len, corpus))


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("seed", "script"), list(enumerate(SCRIPTS))[:2])
def test_a_new_script(style, seed, script, trained):
    old, corpus = trained(style).with_token("<T>"), made_up_language(SCRIPTS[script], seed)
    new = explorer.extend(old, corpus, new_tokens=200)
    before, after = exported(old), exported(new)
    assert len(after) == len(before) + 200
    assert_it_learned(before, after, corpus)
    assert after.encode("a<T>") == before.encode("a<T>")
    assert new.report.held_out and new.report.old_language.changed == 0
    model = after.backend_tokenizer.model
    learned = [token for token in after.get_vocab().keys() - before.get_vocab().keys() if token[:2] != "##"]
    assert all([each.value for each in model.tokenize(token)] == [token] for token in learned)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google-bert/bert-base-cased"])
def test_a_published_tokenizer(name, stock):
    corpus = made_up_language(SCRIPTS["Georgian"], seed=0)
    new = explorer.extend(stock(name), corpus, new_tokens=200)
    before, after = AutoTokenizer.from_pretrained(name), exported(new)
    assert type(after) is type(before)
    assert_it_learned(before, after, corpus)
    text = f"{corpus[0]} {before.all_special_tokens[-1]}"
    assert new.encode(text, "slow").ids == after.encode(text)


@pytest.mark.slow
@pytest.mark.parametrize("style", ["bert", "t5"])
def test_every_character_is_covered_even_beyond_the_size_and_in_held_out_documents(style, trained):
    corpus = [f"a{chr(0x1200 + 8 * number)} b" for number in range(9)] * 2
    corpus += [f"{chr(0x10D0 + number % 30)} {number}" for number in range(30)] + [chr(0x4E00 + n) for n in range(99)]
    new = explorer.extend(trained(style), corpus, new_tokens=5)
    after = exported(new)
    assert new.report.held_out and "characters that it lacked" in new.notes[0]
    assert not [text for text in corpus if after.unk_token_id in ids(after, text)]


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "bert", "t5"])
def test_how_much_of_the_old_language_changed(style, trained):
    new = explorer.extend(trained(style), ENGLISH, new_tokens=100, old_text=ENGLISH[:10])

    def placed(real):
        encoded = real(ENGLISH[:10], add_special_tokens=False, return_offsets_mapping=True)
        lines = enumerate(zip(encoded["offset_mapping"], encoded["input_ids"], strict=True))
        return Counter((line, *token) for line, both in lines for token in zip(*both, strict=True))

    before, after = placed(exported(trained(style))), placed(exported(new))
    assert new.report.old_language.changed == pytest.approx((before - after).total() / before.total())
    assert f"{new.report.old_language.changed:.2%} of its tokens changed" in str(new.report)
    assert new.report.old_language.changed > 0


@pytest.mark.slow
def test_it_keeps_the_rules_of_a_sentencepiece_vocabulary(trained):
    after = exported(explorer.extend(trained("llama2"), ["2024 zqяж"] * 3, new_tokens=30))
    assert pieces(after, "2024 zqяж") == ["▁", "2", "0", "2", "4", "▁zq", "яж"]


def test_the_mark_inside_a_word_does_not_count_as_length(trained):
    after = exported(explorer.extend(trained("bert"), ["абвгдежз"], new_tokens=100, max_token_length=4))
    assert max(len(piece.removeprefix("##")) for piece in pieces(after, "абвгдежз")[1:]) > 2


@pytest.mark.slow
def test_a_class_goes_on_splitting_as_it_did(trained, tmp_path):
    """As Phi-3, whose class in transformers 5 puts no space after a special token, where its file does."""
    config = explorer.export(trained("llama2"), tmp_path, engines=[]).path / "tokenizer_config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"tokenizer_class": "LlamaTokenizer", "legacy": False})
    )
    before, after = AutoTokenizer.from_pretrained(tmp_path), exported(explorer.extend(tmp_path, ["жж"], new_tokens=2))
    assert after.encode("<s>the ferry") == before.encode("<s>the ferry")


def test_a_lone_sentencepiece_model_is_adapted_as_transformers_4_reads_it(shaped):
    source, text = shaped("llama-sentencepiece"), "  the  ferry"
    assert source.encode(text).tokens != source.encode(text, "4.57-fast").tokens
    for adapted in (explorer.extend(source, ["жж"], new_tokens=1), explorer.prune(source, [text])):
        assert adapted.encode(text).tokens == source.encode(text, "4.57-fast").tokens


def test_a_word_level_model_is_refused():
    with pytest.raises(ExplorerError, match="WordLevel"):
        explorer.extend(tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?")), ENGLISH)
