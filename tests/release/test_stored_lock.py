"""A lock in the first format still guards what it did."""

from pathlib import Path

import pytest

import explorer

SAMPLES = Path(__file__).parent / "samples"
DATA = {"corpus": ["The ferry left.", "It was late."], "chats": [[{"role": "user", "content": "The ferry left."}]]}


@pytest.mark.slow
def test_the_lock_opens_whole():
    tokenizer, lock = explorer.load(SAMPLES / "byte-level.zip"), SAMPLES / "tokenizer-v1.lock"
    same = explorer.verify(tokenizer, lock, **DATA)
    assert same.ok and not same.notes and [tally.compared for tally in same.tallies[:2]] == [2, 1]
    changed = explorer.verify(tokenizer.with_token("ferry"), lock, **DATA).changed
    assert (changed["document"], changed["conversation"], changed["vocabulary range"]) == (1, 1, 1)
