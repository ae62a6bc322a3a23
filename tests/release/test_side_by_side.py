import explorer
from tests.release import real

TEXT = "The ferry leaves"


def test_a_list(tok, folder, trained, written):
    other = written(trained("bert"))
    assert list(explorer.side_by_side([tok, other], TEXT).ids.values()) == [
        real.auto(each).encode(TEXT, add_special_tokens=False) for each in (folder, other)
    ]


def test_a_dict_and_the_frame(trained, written):
    styles = ["gpt2", "bert"]
    result = explorer.side_by_side(tokenizers={style: trained(style) for style in styles}, text=TEXT)
    frame = result.to_frame()
    assert {"start", "end", "text", "tokenizer", "id", "token", "raw"} <= set(frame)
    assert all(TEXT[row.start : row.end] == row.text for row in frame.itertuples())
    for style in styles:
        expected = real.plain(written(trained(style))).encode(TEXT, add_special_tokens=False)
        rows = frame[frame["tokenizer"] == style]
        assert (result.ids[style], list(rows["id"]), list(rows["raw"])) == (expected.ids, expected.ids, expected.tokens)
