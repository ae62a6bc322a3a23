"""The rows, against what plain transformers says each token is. The PyTorch runs in tests/pytorch."""

import ast
import json
from itertools import product

import pytest
from markupsafe import escape
from transformers import AutoTokenizer

import explorer
from tests.adapting import ENGLISH, STYLES, exported, ids

OTHER = [line[::-1] for line in ENGLISH]


def text_of(real, token_ids):
    """Without the marks of WordPiece, which differ between the start and the rest of a word."""
    tokens = real.convert_ids_to_tokens(token_ids)
    return tokens[0] + "".join(token.removeprefix("##") for token in tokens[1:])


def carried(tokenizer, folder):
    written = explorer.export(tokenizer, folder, engines=[], overwrite=True)
    return json.loads((folder / "embedding_map.json").read_text()) if "embedding_map.json" in written.files else None


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("how", ["prune", "extend", "like"])
def test_a_row_is_the_token_itself_or_the_pieces_that_spelled_it(style, how, trained, tmp_path):
    old = trained(style)
    new = {
        "prune": lambda: explorer.prune(old, ENGLISH[:5]),
        "extend": lambda: explorer.extend(old, OTHER, new_tokens=60),
        "like": lambda: explorer.train(OTHER, like=old, vocab_size=500),
    }[how]().with_token("the harbour")
    before, after, found = exported(old), exported(new), explorer.embedding_map(old, new)
    assert len(found.rows) == len(after)
    for token, new_id in after.get_vocab().items():
        if token in before.get_vocab():
            assert found.rows[new_id] == [before.get_vocab()[token]]
        elif token == "the harbour":
            assert found.rows[new_id] == ids(before, token)
        else:
            assert text_of(before, found.rows[new_id]) == token
    stored = carried(new, tmp_path)
    assert (stored["source"], stored["source_size"]) == (old.name, len(before))
    assert stored["rows"][:-1] == found.rows[:-1]
    assert text_of(before, stored["rows"][-1]) == text_of(before, found.rows[-1])


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), list(product(["gpt2", "llama2", "bert"], repeat=2)))
def test_between_styles_a_word_gets_its_old_pieces(first, second, trained):
    new = explorer.train(["a ferryman"], style=second)
    before, [*_, word] = exported(trained(first)), ids(exported(new), "a ferryman")
    assert explorer.embedding_map(trained(first), new).rows[word] == ids(before, "a ferryman")[len(ids(before, "a")) :]


@pytest.mark.slow
def test_a_token_inside_a_word_of_clip_does_not_end_it(shaped):
    old, new = shaped("clip"), explorer.train(["abc"], like=shaped("clip"), vocab_size=600)
    before, after, rows = exported(old), exported(new), explorer.embedding_map(old, new).rows
    spelled = {token: before.convert_ids_to_tokens(rows[number]) for token, number in after.get_vocab().items()}
    assert (spelled["ab"], spelled["abc</w>"]) == (["a", "b"], ["a", "b", "c</w>"])


def test_a_renamed_token_keeps_its_row(trained):
    old = trained("t5")
    assert explorer.embedding_map(old, old.with_renamed("<pad>", "<empty>")).rows == [[n] for n in range(600)]
    new = explorer.train(OTHER, like=old, vocab_size=300, special_tokens={"eos_token": "<END>"})
    assert explorer.embedding_map(old, new).rows[exported(new).eos_token_id] == [exported(old).eos_token_id]


@pytest.mark.slow
def test_after_two_steps_the_export_maps_from_the_first_tokenizer(trained, tmp_path):
    old = trained("gpt2")
    pruned = explorer.prune(old, ENGLISH[:5])
    new = explorer.extend(pruned, OTHER, new_tokens=30)
    stored, before, after = carried(new, tmp_path / "new"), exported(old), exported(new)
    assert stored["source"] == old.name
    assert [text_of(before, row) for row in stored["rows"]] == after.convert_ids_to_tokens(list(range(len(after))))
    assert carried(explorer.load(tmp_path / "new"), tmp_path / "again") == stored
    # An export may have a model of its own by now.
    assert carried(explorer.prune(tmp_path / "new", ["a"]), tmp_path / "next")["source_size"] == len(after)
    assert carried(explorer.load(tmp_path / "new").with_token("<T>"), tmp_path / "next")["source_size"] == len(after)
    assert carried(old, tmp_path / "new") is None and not (tmp_path / "new" / "embedding_map.json").exists()


def test_tokens_added_to_a_models_tokenizer_are_mapped_in_the_export(stock, trained, tmp_path):
    name = "openai-community/gpt2"
    assert carried(stock(name), tmp_path) is None
    assert carried(trained("gpt2").with_token("<T>"), tmp_path) is None
    rows = carried(stock(name).with_token("<T>"), tmp_path)["rows"]
    assert rows[50256:] == [[50256], AutoTokenizer.from_pretrained(name).encode("<T>")]
    code = (tmp_path / "README.md").read_text().split("## How to fit")[1].split("```")[1].removeprefix("python")
    assert "embedding_map.json" in ast.unparse(ast.parse(code))


def test_another_programs_file_of_that_name_is_left_alone(trained, tmp_path):
    (tmp_path / "embedding_map.json").write_text("[1]")
    explorer.export(trained("gpt2"), tmp_path, engines=[])
    assert (tmp_path / "embedding_map.json").read_text() == "[1]"


def test_it_prints(trained):
    found = explorer.embedding_map(trained("gpt2"), trained("gpt2").with_token("<b>the"))
    assert "Keep their row" in str(found) and "&lt;b&gt;the" in found._repr_html_()
    assert str(escape(found.snippet)) in found._repr_html_()
