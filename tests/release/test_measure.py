import math
from collections import Counter

import pandas as pd
import pytest
from matplotlib.figure import Figure

import explorer
from tests.release import real

CORPORA = {
    "en": ["The ferry leaves at dawn", "the sea is calm"],
    "de": ["Die Fähre legt früh ab ☃", "das meer ist ruhig"],
}


@pytest.fixture(scope="module")
def measured(trained):
    return explorer.measure({style: trained(style) for style in ("bart", "bert")}, CORPORA, reference="en")


@pytest.mark.parametrize("style", ["bart", "bert"])
def test_each_column_meets_its_definition(style, measured, trained, written):
    tokenizer, texts = real.plain(written(trained(style))), CORPORA["de"]
    encoded = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
    counts = Counter(id for ids in encoded for id in ids)
    tokens, size = counts.total(), len("".join(texts).encode())
    entropy = math.log2(sum((count / tokens) ** 2.5 for count in counts.values())) / (1 - 2.5)
    returned = [tokenizer.decode(ids, False) == text for ids, text in zip(encoded, texts, strict=True)]
    expected = {
        "documents": 2,
        "bytes": size,
        "tokens": tokens,
        "bytes_per_token": size / tokens,
        "unknown_rate": counts[real.auto(written(trained(style))).unk_token_id] / tokens,
        "round_trip_rate": sum(returned) / 2,
        "fertility": tokens / len(" ".join(texts).split()),
        "utilisation": len(counts) / 600,
        "renyi_efficiency": entropy / math.log2(len(counts)),
        "renyi_efficiency_whole": entropy / math.log2(600),
        "premium": tokens / real.count(tokenizer, CORPORA["en"]),
    }
    row = measured.to_frame().set_index(["tokenizer", "corpus"]).loc[style, "de"]
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["lossless"] == all(returned)


@pytest.mark.parametrize("kind", ["compression", "lengths", "ranks"])
def test_plots(kind, measured):
    figure = measured.plot(kind, corpus="de", limit=8)
    assert isinstance(figure, Figure) and figure.axes[0].has_data()


def test_the_built_in_sample(tok):
    measured = explorer.measure(tok)
    assert measured.to_frame()["corpus"].nunique() == 11
    assert any("sample" in note for note in measured.notes)


def test_reading_a_corpus(tok, folder, table, paragraphs):
    frame = explorer.measure(tokenizers=[tok], corpora=table, column="b", encoding="latin-1").to_frame()
    assert list(frame["tokens"]) == [real.count(real.plain(folder), ["café zqzq"] * 2)]
    assert list(explorer.measure([tok], paragraphs, document="paragraph").to_frame()["documents"]) == [2]


def test_a_csv_guards_what_a_spreadsheet_would_run(tok, tmp_path):
    explorer.measure({"=1+1": tok}, CORPORA).to_csv(tmp_path / "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv")["tokenizer"]) == ["'=1+1"] * 2
