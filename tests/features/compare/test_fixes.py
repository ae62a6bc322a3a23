import pytest

import explorer
from explorer.core.inputs import Input


def test_a_fix_of_the_tokenizer_has_no_input(trained):
    fix = explorer.compare(trained("gpt2").with_token("qwop", single_word=True), "(qwop)").causes[0].fix
    assert (fix.input, fix.text) == (None, "(qwop)")


@pytest.mark.parametrize(
    ("given", "fixed"),
    [
        (Input("a", pair="b</s>"), Input("a", pair="b")),
        (Input(words=("a", "b</s>"), max_length=9), Input(words=("a", "b"), max_length=9)),
    ],
)
def test_a_fix_of_the_text_keeps_the_kind_of_input(trained, given, fixed):
    result = explorer.compare(trained("t5"), given.argument, **given.options)
    fix = result.causes[0].fix
    assert fix.input == fixed
