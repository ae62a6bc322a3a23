import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.engines.client import Client
from explorer.features.spacing.result import describe_settings, equivalent_settings, outcomes_of
from explorer.features.spacing.settings import SETTINGS, conditions, simplest

TEXT = "I added a <NEW_TOKEN> in the vocabulary."


@pytest.fixture(scope="module")
def grid(stock):
    return explorer.spacing(stock("facebook/bart-large-cnn"), "<NEW_TOKEN>", TEXT, ["4.33-slow", "fast"])


def test_only_stripping_both_sides_makes_old_slow_agree(grid):
    assert describe_settings(grid, grid.agreeing) == ["lstrip=True, rstrip=True, single_word=False"]
    assert grid.intact == []


def test_seventeen_settings_fold_into_four_outcomes(grid):
    outcomes = grid.outcomes["your text"]
    assert [len(outcome.settings) for outcome in outcomes] == [5, 4, 4, 4]
    assert outcomes[0].encodings["fast"].ids == [100, 355, 10, 1437, 50265, 11, 5, 32644, 4]
    assert outcomes[0].sentence.startswith("In 4.33-slow, the whitespace on each side is swallowed. In fast,")


@pytest.mark.slow
@pytest.mark.parametrize(("token", "special"), [("<k>", False), ("<k>", True), ("<mask>", None)])
def test_the_grid_is_what_a_real_reload_gives(trained, token, special):
    tokenizer = trained("bart")
    grid = explorer.spacing(tokenizer, token, special=special)
    for settings in equivalent_settings(grid):
        applied = grid.apply(**simplest(settings, special=grid.special))
        for context, text in grid.texts.items():
            for name, encoding in outcomes_of(grid, settings[0])[context].encodings.items():
                assert applied.encode(text, name, add_special_tokens=False).ids == encoding.ids


def test_unstripped_settings_keep_the_text(trained):
    grid = explorer.spacing(trained("gpt2"), "<k>")
    assert describe_settings(grid, grid.intact) == ["no flags", "lstrip=False, rstrip=False"]
    assert len(grid.to_frame()) == 17 * len(grid.texts) * 2


def test_an_engine_that_cannot_run_is_named(trained):
    grid = explorer.spacing(trained("llama3"), "<k>")
    assert list(grid.failures) == ["slow"]
    assert "nothing was compared" in str(grid)


@pytest.fixture(
    scope="module",
    params=[("gpt2", ["fast"]), ("gpt2", ["fast", "5-fast"]), ("llama3", ["slow", "fast"])],
    ids=["one named", "two names of one", "slow not applicable"],
)
def one_engine(request, trained):
    style, engines = request.param
    grid = explorer.spacing(trained(style), "<k>", engines=engines)
    assert all(isinstance(error, NotApplicable) for error in grid.failures.values())
    return grid


def every_outcome(grid):
    return [outcome for outcomes in grid.outcomes.values() for outcome in outcomes]


@pytest.mark.slow
def test_one_engine_agrees_with_nothing(one_engine):
    assert one_engine.agreeing == []
    assert {outcome.agree for outcome in every_outcome(one_engine)} == {False}
    assert set(one_engine.to_frame()["agree"]) == {False}
    assert {} in one_engine.intact  # that needs no second engine


def test_with_one_engine_the_text_says_that_nothing_was_compared(one_engine):
    text = repr(one_engine)
    assert text.startswith("Only one engine answered, so nothing was compared.")
    assert text.count("(nothing was compared, text ") == len(one_engine.outcomes["one space"])
    assert not re.search("agree|differ", text)


def test_with_one_engine_every_card_and_overview_row_says_that_nothing_was_compared(one_engine):
    html = one_engine._repr_html_()
    cards, overview = html.split("Every setting, across all contexts")
    assert "Only one engine answered, so nothing was compared." in cards
    assert cards.count("nothing was compared</span>") == len(every_outcome(one_engine))
    _header, *rows = re.findall("<tr.*?</tr>", overview)
    assert rows and all(">nothing was compared</td>" in row for row in rows)
    assert not re.search("agree|differ", html)


def test_no_setting_agrees_if_an_engine_broke(trained, monkeypatch):
    tokenizer = trained("gpt2")
    assert {} in explorer.spacing(tokenizer, "<k>", engines=["file", "fast"]).agreeing
    encode_texts = Client.encode_texts

    def break_slow(client, *arguments, **options):
        if "slow" in client.engine.name:
            raise ExplorerError("It ran out of memory.")
        return encode_texts(client, *arguments, **options)

    monkeypatch.setattr(Client, "encode_texts", break_slow)
    grid = explorer.spacing(tokenizer, "<k>", engines=["file", "fast", "slow"])
    assert list(grid.failures) == ["slow"]
    assert grid.agreeing == []
    for shown in (repr(grid), grid._repr_html_()):
        assert "An engine failed" in shown and "agree in every context" not in shown


@given(st.sets(st.integers(1, 16)))
def test_conditions_pick_out_exactly_their_settings(chosen):
    settings = [SETTINGS[index] for index in sorted(chosen)]
    found = conditions(settings)
    assert [s for s in SETTINGS[1:] if any(c.items() <= s.items() for c in found)] == settings
