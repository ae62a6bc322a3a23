from collections import Counter

import pytest
from tokenizers import Tokenizer, models

import explorer
from tests.release import real


@pytest.fixture(scope="module")
def vocab(tok, sample_path):
    return explorer.vocabulary(tok, sample_path)


@pytest.fixture(scope="module")
def counts(folder, lines):
    encodings = real.plain(folder).encode_batch(lines, add_special_tokens=False)
    return Counter(token for encoding in encodings for token in encoding.tokens)


def raws(part):
    return list(part.to_frame()["raw"])


def by_raw(part, column):
    return part.to_frame().set_index("raw")[column].to_dict()


def test_the_frame(vocab, folder, counts):
    assert {"id", "text", "raw", "kind", "script", "length", "count"} <= set(vocab.to_frame())
    assert by_raw(vocab, "id") == real.plain(folder).get_vocab()
    assert Counter(by_raw(vocab, "count")) == counts
    assert by_raw(vocab, "text")["Ġthe"] == " the"


def test_search(vocab, folder, counts):
    entries = real.plain(folder).get_vocab()
    found = raws(vocab.search("ing", kind="plain", script="Latin", min_length=4, max_length=5, order="count"))
    assert found and set(found) == {raw for raw in entries if "ing" in raw and 4 <= len(raw) <= 5}
    assert [counts[raw] for raw in found] == sorted((counts[raw] for raw in found), reverse=True)
    assert raws(vocab.search(id=entries["Ġthe"])) == ["Ġthe"]


def test_partial(vocab, folder):
    expected = real.plain(folder)
    broken = {raw for raw, id in expected.get_vocab().items() if len(raw) > 1 and "\ufffd" in expected.decode([id])}
    assert broken and set(raws(vocab.partial())) == broken


def test_unused(vocab, folder, counts):
    assert set(raws(vocab.unused())) == set(real.plain(folder).get_vocab()) - set(counts)


def test_unreachable():
    no_merge_makes_ba = Tokenizer(models.BPE({"a": 0, "b": 1, "ab": 2, "ba": 3}, [("a", "b")]))
    reasons = by_raw(explorer.vocabulary(no_merge_makes_ba).unreachable(), "reason")
    assert list(reasons) == ["ba"] and reasons["ba"]


def test_compare(vocab, folder, trained, written):
    frame = vocab.compare(trained("gpt2")).to_frame()
    assert {"text", "kind", "status", "id", "id_other", "raw", "raw_other"} <= set(frame)
    mine, theirs = real.plain(folder).get_vocab(), real.plain(written(trained("gpt2"))).get_vocab()
    shared = mine.keys() & theirs.keys()
    expected = Counter("same_id" if mine[raw] == theirs[raw] else "moved" for raw in shared)
    expected.update(only_first=len(mine) - len(shared), only_second=len(theirs) - len(shared))
    assert Counter(frame["status"]) == expected


def test_reading_a_corpus(tok, folder, table, paragraphs):
    in_table = explorer.vocabulary(tokenizer=tok, corpus=table, column="b", encoding="latin-1")
    assert in_table.to_frame()["count"].sum() == real.count(real.plain(folder), ["café zqzq"] * 2)
    assert by_raw(explorer.vocabulary(tok, paragraphs, document="file"), "count")["Ċ"] >= 3
