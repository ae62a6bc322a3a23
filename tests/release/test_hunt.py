import explorer
from tests.release import real

PAIR = ["file", "fast"]


def test_nothing_found(tok):
    found = explorer.hunt(tokenizer=tok, engines=PAIR, seed=1)
    assert (found.agree, found.examples, found.by_cause, found.affected_share) == (True, [], {}, None)
    assert found.probes >= 5200


def test_examples_are_real_differences(folder):
    # The prefix space changes the first document, and not the one that starts with a space.
    found = explorer.hunt(explorer.load(folder, add_prefix_space=True), PAIR, ["the ferry", " the ferry"], 0)
    assert (found.agree, found.affected_share) == (False, 0.5)
    assert found.examples and list(found.by_cause) == ["library-reads-no-options"]
    assert {each.text for each in found.by_cause["library-reads-no-options"]} == {each.text for each in found.examples}
    file, fast = real.plain(folder), real.auto(folder, add_prefix_space=True)
    for example in found.examples:
        assert example.encodings["file"].ids == file.encode(example.text).ids != fast.encode(example.text)
    frame = found.to_frame()
    assert set(frame["cause"]) == {"library-reads-no-options"}
    assert list(frame["file"]) == [file.encode(text).ids for text in frame["text"]]
    assert list(frame["fast"]) == [fast.encode(text) for text in frame["text"]]


def test_a_corpus_in_a_table(tok, table):
    found = explorer.hunt(tok.with_options(add_prefix_space=True), PAIR, corpus=table, column="b", encoding="latin-1")
    assert found.affected_share == 1
