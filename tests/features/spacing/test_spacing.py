import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.features.spacing.work import SETTINGS, conditions

TEXT = "I added a <NEW_TOKEN> in the vocabulary."


@pytest.fixture(scope="module")
def grid(stock):
    return explorer.spacing(stock("facebook/bart-large-cnn"), "<NEW_TOKEN>", TEXT, ["4.33-slow", "fast"])


def test_only_stripping_both_sides_makes_old_slow_agree(grid):
    assert grid.describe(grid.agreeing) == ["lstrip=True, rstrip=True, single_word=False"]
    assert grid.intact == []


def test_seventeen_settings_fold_into_four_outcomes(grid):
    outcomes = grid.outcomes["your text"]
    assert [len(outcome.settings) for outcome in outcomes] == [5, 4, 4, 4]
    assert outcomes[0].encodings["fast"].ids == [100, 355, 10, 1437, 50265, 11, 5, 32644, 4]
    assert outcomes[0].sentence.startswith("In 4.33-slow, the whitespace on each side is swallowed. In fast,")


@pytest.mark.parametrize(("token", "special"), [("<k>", False), ("<k>", True), ("<mask>", None)])
def test_the_grid_is_what_a_real_reload_gives(trained, token, special):
    tokenizer = trained("bart")
    grid = explorer.spacing(tokenizer, token, special=special)
    for settings in grid.alike:
        applied = grid.apply(**grid.simplest(settings))
        for context, text in grid.texts.items():
            for name, encoding in grid.outcome(context, settings[0]).encodings.items():
                assert applied.encode(text, name, add_special_tokens=False).ids == encoding.ids


def test_unstripped_settings_keep_the_text(trained):
    grid = explorer.spacing(trained("gpt2"), "<k>")
    assert grid.describe(grid.intact) == ["no flags", "lstrip=False, rstrip=False"]
    assert len(grid.to_frame()) == 17 * len(grid.texts) * 2


def test_an_engine_that_cannot_run_is_named(trained):
    grid = explorer.spacing(trained("llama3"), "<k>")
    assert list(grid.failures) == ["slow"]
    assert "nothing was compared" in str(grid)


@given(st.sets(st.integers(1, 16)))
def test_conditions_pick_out_exactly_their_settings(chosen):
    settings = [SETTINGS[index] for index in sorted(chosen)]
    found = conditions(settings)
    assert [s for s in SETTINGS[1:] if any(c.items() <= s.items() for c in found)] == settings
