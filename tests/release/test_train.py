"""train, extend and sweep."""

import pandas as pd
import pytest
from matplotlib.figure import Figure

import explorer
from tests.release import real

BART = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
STYLES = [
    ("gpt2", "byte-level BPE", ["<|endoftext|>"]),
    ("roberta", "byte-level BPE", BART),
    ("bart", "byte-level BPE", BART),
    ("llama3", "byte-level BPE", ["<|begin_of_text|>", "<|end_of_text|>"]),
    ("llama2", "BPE", ["<unk>", "<s>", "</s>"]),
    ("bert", "WordPiece", ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]),
    ("t5", "Unigram", ["<pad>", "</s>", "<unk>"]),
]


@pytest.mark.parametrize(("style", "kind", "specials"), STYLES, ids=[row[0] for row in STYLES])
def test_styles(style, kind, specials, trained, written):
    tok = trained(style)
    expected = real.auto(written(tok))
    assert (tok.kind, tok.vocab_size, len(expected)) == (kind, 600, 600)
    assert set(expected.all_special_tokens) == set(specials)
    assert tok.encode("The ferry left.").ids == expected.encode("The ferry left.")
    assert style in tok.name and tok.report.share_kept == 1


@pytest.fixture(params=["train", "extend", "sweep"])
def learn(request, written):
    """The tokens of several characters that each function learns from a corpus, with the options that they share."""
    bare = explorer.train(["a"], vocab_size=257) if request.param == "extend" else None
    make = {
        "train": lambda corpus, **options: explorer.train(corpus=corpus, vocab_size=300, **options),
        "extend": lambda corpus, **options: explorer.extend(tokenizer=bare, corpus=corpus, new_tokens=43, **options),
        "sweep": lambda corpus, **options: explorer.sweep(corpus=corpus, sizes=[300], **options).tokenizer(300),
    }[request.param]

    def tokens(corpus, **options):
        vocabulary = real.plain(written(make(corpus, held_out=["some other text"], **options))).get_vocab()
        return {token for token in vocabulary if len(token) > 1} - {"<|endoftext|>"}

    return tokens


def test_reading_and_the_longest_token(learn, table):
    learned = learn(table, column="b", encoding="latin-1", max_token_length=2, max_memory="1GB")
    assert "zq" in learned and max(map(len, learned)) == 2


def test_documents_and_the_least_frequency(learn, tmp_path):
    (tmp_path / "code.txt").write_text("a\n\n\nb\n\n\nxy", "utf-8")
    assert learn(tmp_path / "code.txt", document="file", min_frequency=2) == {"ĊĊ"}


def test_roles_and_a_note_on_the_size(written):
    tok = explorer.train(pd.DataFrame({"text": ["a b"]}), special_tokens={"pad_token": "<pad>"})
    expected = real.auto(written(tok))
    assert (expected.pad_token, expected.eos_token) == ("<pad>", "<|endoftext|>")
    assert tok.vocab_size == len(expected) < 32_000
    assert any(str(len(expected)) in note for note in tok.notes)


def test_like_keeps_the_added_tokens_and_reports_moved_ids(tok, lines, written):
    source = tok.with_token("<T>", lstrip=True)
    new = explorer.train(iter(lines), like=source, vocab_size=400, special_tokens=["<X>"])
    old, expected = real.plain(written(source)), real.plain(written(new))
    assert expected.get_vocab_size() == 400
    assert expected.get_added_tokens_decoder()[expected.token_to_id("<T>")].lstrip
    assert expected.get_added_tokens_decoder()[expected.token_to_id("<X>")].special
    assert tuple(new.report.moved_ids["<T>"]) == (old.token_to_id("<T>"), expected.token_to_id("<T>"))


def test_the_same_corpus_gives_the_same_tokenizer(tok, sample_path):
    assert explorer.train(str(sample_path), style="bart", vocab_size=600) == tok


def test_extend_keeps_the_old_ids(tok, folder, written):
    more = explorer.extend(tok, ["zqzq zqzq", "zqzq"], new_tokens=2)
    assert real.plain(written(more)).get_vocab() == real.plain(folder).get_vocab() | {"zq": 600, "zqzq": 601}
    assert any("602" in note for note in more.notes)


def test_sweep(tok, lines, written):
    held_out = lines[:10]
    curve = explorer.sweep(lines, style="bart", sizes=[300, 600], held_out=held_out)
    assert real.plain(written(curve.tokenizer(size=600))).get_vocab() == real.plain(written(tok)).get_vocab()
    frame = curve.to_frame()
    assert {"size", "vocab_size", "bytes_per_token", "unknown_rate"} <= set(frame)
    assert [point.size for point in curve.points] == list(frame["size"]) == [300, 600]
    for point in curve.points:
        tokens = real.count(real.plain(written(curve.tokenizer(point.size))), held_out)
        assert point.bytes_per_token == pytest.approx(len("".join(held_out).encode()) / tokens)
    assert isinstance(curve.plot(), Figure)


def test_sweep_like_another(tok, lines, written):
    smaller = explorer.sweep(lines, like=tok, sizes=[300], special_tokens=["<X>"]).tokenizer(300)
    assert {*BART, "<X>"} <= set(real.plain(written(smaller)).get_vocab())
