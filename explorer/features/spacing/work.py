"""What lstrip, rstrip, single_word and normalized do round one token, on each engine."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

from explorer.core import progress
from explorer.core.alignment import marked_chips
from explorer.core.aspects import IDS
from explorer.core.chips import Chip
from explorer.core.encodings import FLAGS, Encoding
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_text
from explorer.core.wording import listed
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.table import distinct_engines, engine_names
from explorer.features.compare.result import any_broke
from explorer.features.spacing.view import spacing_html, spacing_text
from explorer.sources.tokenizers import load
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer, client, profile_of, setup_of, unedited

if TYPE_CHECKING:
    import pandas as pd

Setting = dict[str, bool]  # empty: the token as a plain string, or as the files have it

SETTINGS: list[Setting] = [{}, *(dict(zip(FLAGS, values, strict=True)) for values in product((False, True), repeat=4))]
YOUR_TEXT = "your text"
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


@dataclass(frozen=True)
class Outcome:
    """What one text becomes under every one of these settings."""

    settings: list[Setting]
    encodings: dict[str, Encoding]
    token: str

    @property
    def agree(self) -> bool:
        return len(distinct_engines(self.encodings)) > 1 and not IDS.differs(self.encodings.values())

    @cached_property
    def _chips(self) -> dict[str, list[Chip]]:
        return {name: marked_chips(encoding) for name, encoding in self.encodings.items()}

    @property
    def intact(self) -> bool:
        """No whitespace is lost or invented, but for the word-start mark that opens a text."""
        rows = ([c for c in chips if not (c.tokens and c.tokens[0].automatic)] for chips in self._chips.values())
        return all(chip.tokens and not (chip.invented and at) for row in rows for at, chip in enumerate(row))

    @property
    def sentence(self) -> str:
        stories: dict[str, list[str]] = {}
        for name, chips in self._chips.items():
            stories.setdefault(_story(chips, self.token), []).append(name)
        if len(stories) == 1:
            (story,) = stories
            return f"{story[0].upper()}{story[1:]}."
        return " ".join(f"In {listed(names)}, {story}." for story, names in stories.items())


@dataclass(frozen=True, repr=False)
class Spacing:
    tokenizer: Tokenizer
    token: str
    special: bool
    stored: bool  # whether the tokenizer's files hold the token
    engines: list[str]
    texts: dict[str, str]  # by the name of the context
    outcomes: dict[str, list[Outcome]]  # likewise
    failures: dict[str, ExplorerError]

    @property
    def answered(self) -> list[Engine]:
        return distinct_engines(name for name in self.engines if name not in self.failures)

    def outcome(self, context: str, setting: Setting) -> Outcome:
        return next(outcome for outcome in self.outcomes[context] if setting in outcome.settings)

    @property
    def agreeing(self) -> list[Setting]:
        """The settings on which the engines give the same ids in every context. Empty if an engine broke."""
        if any_broke(self.failures):
            return []
        return [s for s in SETTINGS if all(self.outcome(context, s).agree for context in self.texts)]

    @property
    def intact(self) -> list[Setting]:
        """The settings that keep all whitespace, in every context and engine."""
        return [s for s in SETTINGS if all(self.outcome(context, s).intact for context in self.texts)]

    @cached_property
    def alike(self) -> list[list[Setting]]:
        """The settings, grouped so that no context tells the members of a group apart."""
        groups: dict[tuple[int, ...], list[Setting]] = {}
        for setting in SETTINGS:
            groups.setdefault(tuple(id(self.outcome(c, setting)) for c in self.texts), []).append(setting)
        return list(groups.values())

    def apply(self, **setting: bool) -> Tokenizer:
        """The tokenizer with these flags on the token."""
        return _with_setting(self.tokenizer, self.token, self.special, self.stored, setting)

    def simplest(self, settings: list[Setting]) -> Setting:
        """The one to apply: it names as few flags as it can, and changes as few."""
        if {} in settings:
            return {}
        # What the library assumes for a flag that is left out.
        assumed = dict.fromkeys(FLAGS, False) | {"normalized": not self.special}
        nearest = min(settings, key=lambda setting: sum(setting[flag] != assumed[flag] for flag in FLAGS))
        changed = {flag: value for flag, value in nearest.items() if value != assumed[flag]}
        return changed if changed and not self.special else nearest

    def describe(self, settings: list[Setting]) -> list[str]:
        """The fewest conditions that pick out these settings: ['no flags', 'lstrip=True']"""
        if len(settings) == len(SETTINGS):
            return ["any flags"]
        unset = ["as it is stored" if self.stored else "no flags"] if {} in settings else []
        return unset + [", ".join(f"{k}={v}" for k, v in c.items()) or "any flags" for c in conditions(settings)]

    @property
    def snippet(self) -> str:
        text = [self.texts[YOUR_TEXT]] if YOUR_TEXT in self.texts else []
        return explorer_code(self.tokenizer, "spacing", self.token, *text, engines=self.engines, special=self.special)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            {"context": context, "text": text, **dict.fromkeys(FLAGS), **setting, "engine": name}
            | {"ids": encoding.ids, "tokens": encoding.tokens, "agree": outcome.agree, "intact": outcome.intact}
            for context, text in self.texts.items()
            for setting in SETTINGS
            for outcome in [self.outcome(context, setting)]
            for name, encoding in outcome.encodings.items()
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return spacing_text(self)

    def _repr_html_(self) -> str:
        return spacing_html(self)


def spacing(
    tokenizer: Any,
    token: str,
    text: str | None = None,
    engines: Iterable[str] | None = None,
    *,
    special: bool | None = None,
) -> Spacing:
    """Try every setting of the token's flags, on `text` and in the contexts that matter.

    A token that is there already stays special or ordinary, unless `special` says otherwise.
    """
    loaded, names = load(tokenizer), engine_names(engines)
    loaded.with_token(token)  # refuses what cannot be a token
    in_files = {entry["content"]: entry["special"] for entry in profile_of(unedited(loaded)).added}
    known = in_files | {added.content: added.special for added in setup_of(loaded).tokens.values()}
    is_special = known.get(token, False) if special is None else special
    texts = _texts(loaded, token, text)
    variants = [_with_setting(loaded, token, is_special, token in in_files, setting) for setting in SETTINGS]

    def grid(name: str) -> list[list[Encoding]]:
        with progress.phase("Trying each setting", total=len(variants)) as advance:
            rows: list[list[Encoding]] = []
            for variant in variants:
                advance(len(rows))
                rows.append(client(variant, name, is_trial=True).encode_texts(texts.values(), False))
            return rows

    grids, failures = on_each(names, grid)
    if not grids:
        raise ExplorerError(" ".join(f"{name}: {error}" for name, error in failures.items()))
    outcomes = {context: _folded(grids, column, token) for column, context in enumerate(texts)}
    return Spacing(loaded, token, is_special, token in in_files, names, texts, outcomes, failures)


def _with_setting(tokenizer: Tokenizer, token: str, special: bool, stored: bool, setting: Setting) -> Tokenizer:
    edited = tokenizer.with_token(token, special, **setting)
    return edited.without_token(token) if stored and not setting else edited


def _texts(tokenizer: Tokenizer, token: str, text: str | None) -> dict[str, str]:
    roles = profile_of(unedited(tokenizer)).roles
    others = [roles[role] for role in ("eos_token", "sep_token", "bos_token") if role in roles]
    parts = {"token": token, "swapped": token.swapcase(), "other": next(iter(others), token)}
    texts = {context: pattern.format(**parts) for context, pattern in _CONTEXTS.items()}
    return ({YOUR_TEXT: checked_text(text)} if text else {}) | texts


def _folded(grids: dict[str, list[list[Encoding]]], column: int, token: str) -> list[Outcome]:
    outcomes: dict[tuple[tuple[int, ...], ...], Outcome] = {}
    for row, setting in enumerate(SETTINGS):
        encodings = {name: grid[row][column] for name, grid in grids.items()}
        ids = tuple(tuple(encoding.ids) for encoding in encodings.values())
        outcomes.setdefault(ids, Outcome([], encodings, token)).settings.append(setting)
    return list(outcomes.values())


def conditions(settings: list[Setting]) -> list[Setting]:
    """Partial settings that together cover exactly these; the broadest are tried first."""
    uncovered = [setting for setting in settings if setting]
    found = []
    for flags in (flags for size in range(len(FLAGS) + 1) for flags in combinations(FLAGS, size)):
        for values in product((False, True), repeat=len(flags)):
            condition = dict(zip(flags, values, strict=True))
            covered = [setting for setting in SETTINGS[1:] if condition.items() <= setting.items()]
            if all(setting in settings for setting in covered) and any(s in uncovered for s in covered):
                found.append(condition)
                uncovered = [setting for setting in uncovered if setting not in covered]
    return found


def _story(chips: list[Chip], token: str) -> str:
    places = [at for at, chip in enumerate(chips) if chip.kind != "swallowed" and _is_the_token(chip, token)]
    if not places:
        return "the token is not matched, and is read as ordinary text"
    at = places[0]
    before = _fate(chips[at - 1], "before") if at else ""
    after = _fate(chips[at + 1], "after") if at + 1 < len(chips) else ""
    if before and after and before.replace("before", "after") == after:
        before, after = before.replace("before it", "on each side"), ""
    story = " and ".join(filter(None, (before, after))) or "the token stands whole, with no space token beside it"
    return story + (f" (the first of {len(places)} matches)" if len(places) > 1 else "")


def _is_the_token(chip: Chip, token: str) -> bool:
    return chip.kind in ("added", "special", "unknown") and chip.text.lower().strip("▁ ") == token.lower().strip("▁ ")


def _fate(neighbour: Chip, side: str) -> str:
    if neighbour.kind == "swallowed":
        return f"the whitespace {side} it is swallowed"
    if neighbour.invented and (side == "after" or neighbour.text.isspace()):
        return f"a space is invented {side} it"
    if neighbour.text.isspace():
        return f"the whitespace {side} it is a token of its own"
    return "the space after it stays with the next word" if side == "after" and neighbour.text[:1] == " " else ""
