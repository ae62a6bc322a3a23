"""Try every setting of lstrip, rstrip, single_word and normalized on one token, with each engine."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.core import progress
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, engine_names
from explorer.features.spacing.result import YOUR_TEXT, Outcome, Spacing
from explorer.features.spacing.settings import SETTINGS, with_setting
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, client, profile_of, setup_of, unedited

Grid = list[dict[str, Encoding]]  # one engine's encodings: for each of SETTINGS, by context

_CONTEXTS = {
    "one space": "one {token} two",
    "two spaces": "one  {token}  two",
    "newlines": "one\n{token}\ntwo",
    "no spaces": "one,{token}.two",
    "inside a word": "one{token}two",
    "at the start": "{token} two",
    "at the end": "one {token}",
    "beside a special token": "{other} {token}{other}",
    "in another case": "one {swapped} two",
}


def spacing(
    tokenizer: TokenizerSource,
    token: str,
    text: str | None = None,
    engines: EngineNames = None,
    *,
    special: bool | None = None,
) -> Spacing:
    """Tries every setting of the token's flags, on `text` and in the contexts that matter.

    The result has the settings on which the engines agree (`agreeing`), those that keep all whitespace
    (`intact`), the `outcomes` by context, and `apply`, which gives the tokenizer with a setting. The engines are
    slow and fast by default. A token that is there already stays special or ordinary, unless `special` is given.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> result = explorer.spacing(tok, "<T>", "low <T>", engines=["file", "fast"])
    >>> [outcome.encodings["fast"].tokens for outcome in result.outcomes["your text"]]
    [['low', 'Ġ', '<T>'], ['low', '<T>']]
    >>> any(setting.get("lstrip") for setting in result.intact)
    False
    """
    loaded = load(tokenizer)
    names = engine_names(engines)
    loaded.with_token(token)  # refuses what cannot be a token
    special_in_files = {entry["content"]: entry["special"] for entry in profile_of(unedited(loaded)).added}
    stored = token in special_in_files
    if special is None:
        added = setup_of(loaded).tokens.get(token)
        special = added.special if added else special_in_files.get(token, False)
    texts = _texts(loaded, token, text)
    variants = [with_setting(loaded, token, setting, special=special, stored=stored) for setting in SETTINGS]

    grids, failures = on_each(names, lambda name: _encode_grid(name, variants, texts))
    if not grids:
        raise ExplorerError(" ".join(f"{name}: {error}" for name, error in failures.items()))
    outcomes = {context: _distinct_outcomes(grids, context, token) for context in texts}
    return Spacing(loaded, token, special, stored, names, texts, outcomes, failures)


def _texts(tokenizer: Tokenizer, token: str, text: str | None) -> dict[str, str]:
    roles = profile_of(unedited(tokenizer)).roles
    other = next((roles[role] for role in ("eos_token", "sep_token", "bos_token") if role in roles), token)
    texts = {YOUR_TEXT: checked_text(text)} if text else {}
    for context, pattern in _CONTEXTS.items():
        texts[context] = pattern.format(token=token, swapped=token.swapcase(), other=other)
    return texts


def _encode_grid(engine: str, variants: list[Tokenizer], texts: dict[str, str]) -> Grid:
    grid: Grid = []
    with progress.phase("Trying each setting", total=len(variants)) as advance:
        for variant in variants:
            advance(len(grid))
            encodings = client(variant, engine, is_trial=True).encode_texts(texts.values(), add_special_tokens=False)
            grid.append(dict(zip(texts, encodings, strict=True)))
    return grid


def _distinct_outcomes(grids: dict[str, Grid], context: str, token: str) -> list[Outcome]:
    """Returns the outcomes in one context. Two settings share one if no engine's ids tell them apart."""
    outcomes: dict[tuple[tuple[int, ...], ...], Outcome] = {}
    for row, setting in enumerate(SETTINGS):
        encodings = {name: grid[row][context] for name, grid in grids.items()}
        ids = tuple(tuple(encoding.ids) for encoding in encodings.values())
        if ids not in outcomes:
            outcomes[ids] = Outcome([], encodings, token)
        outcomes[ids].settings.append(setting)
    return list(outcomes.values())
