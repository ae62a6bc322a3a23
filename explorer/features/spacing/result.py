"""What each setting of a token's flags does, in each context and on each engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from explorer.core.aspects import IDS
from explorer.core.chips import Chip, marked_chips
from explorer.core.display import Displayed
from explorer.core.encodings import FLAGS, Encoding
from explorer.core.errors import ExplorerError
from explorer.core.wording import keywords, listed
from explorer.engines.table import distinct_engines
from explorer.features.spacing.settings import (
    SETTINGS,
    Setting,
    conditions,
    default_flags,
    describe_effect,
    with_setting,
)
from explorer.probing.differences import any_broke
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer, setup_of

if TYPE_CHECKING:
    import pandas as pd

YOUR_TEXT = "your text"  # the name of that context


@dataclass(frozen=True)
class Outcome:
    """What one text becomes under every one of these settings."""

    settings: list[Setting]
    encodings: dict[str, Encoding]
    token: str

    @property
    def agree(self) -> bool:
        """Tells whether at least two different engines answered, and all gave the same ids."""
        return len(distinct_engines(self.encodings)) > 1 and not IDS.differs(self.encodings.values())

    @property
    def intact(self) -> bool:
        """Tells whether no whitespace is lost or invented, but for the word-start mark that opens a text."""
        return all(_keeps_whitespace(chips) for chips in self._chips.values())

    @property
    def sentence(self) -> str:
        engines_by_effect: dict[str, list[str]] = {}
        for name, chips in self._chips.items():
            engines_by_effect.setdefault(describe_effect(chips, self.token), []).append(name)
        if len(engines_by_effect) == 1:
            [effect] = engines_by_effect
            return f"{effect.capitalize()}."
        return " ".join(f"In {listed(names)}, {effect}." for effect, names in engines_by_effect.items())

    @cached_property
    def _chips(self) -> dict[str, list[Chip]]:
        return {name: marked_chips(encoding) for name, encoding in self.encodings.items()}


def _keeps_whitespace(chips: list[Chip]) -> bool:
    if any(chip.kind == "swallowed" for chip in chips):
        return False
    from_the_text = [chip for chip in chips if not chip.tokens[0].automatic]
    return not any(chip.invented for chip in from_the_text[1:])


@dataclass(frozen=True, repr=False)
class Spacing(Displayed):
    tokenizer: Tokenizer
    token: str
    special: bool
    stored: bool  # whether the tokenizer's files hold the token
    engines: list[str]
    texts: dict[str, str]  # by the name of the context
    outcomes: dict[str, list[Outcome]]  # likewise
    failures: dict[str, ExplorerError]

    @property
    def agreeing(self) -> list[Setting]:
        """Returns the settings on which the engines give the same ids in every context.

        It is empty if only one engine answered, or if one broke.
        """
        if any_broke(self.failures):
            return []
        return [setting for setting in SETTINGS if all(each.agree for each in outcomes_of(self, setting).values())]

    @property
    def intact(self) -> list[Setting]:
        """Returns the settings that keep all whitespace, in every context and engine."""
        return [setting for setting in SETTINGS if all(each.intact for each in outcomes_of(self, setting).values())]

    def apply(self, **setting: bool) -> Tokenizer:
        """Returns the tokenizer with these flags on the token.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> explorer.spacing(tok, "<T>", engines=["fast"]).apply(lstrip=True).encode("low <T>").tokens
        ['low', '<T>']
        """
        return with_setting(self.tokenizer, self.token, setting, special=self.special, stored=self.stored)

    @property
    def snippet(self) -> str:
        text = [self.texts[YOUR_TEXT]] if YOUR_TEXT in self.texts else []
        return explorer_code(self.tokenizer, "spacing", self.token, *text, engines=self.engines, special=self.special)

    def to_frame(self) -> "pd.DataFrame":
        """Returns a row for each context, setting and engine. A flag that is not set is None."""
        import pandas as pd

        rows = []
        for context, text in self.texts.items():
            for setting in SETTINGS:
                outcome = outcomes_of(self, setting)[context]
                flags = [setting.get(flag) for flag in FLAGS]
                for name, each in outcome.encodings.items():
                    rows.append((context, text, *flags, name, each.ids, each.tokens, outcome.agree, outcome.intact))
        return pd.DataFrame(rows, columns=["context", "text", *FLAGS, "engine", "ids", "tokens", "agree", "intact"])


def was_compared(result: Spacing) -> bool:
    """Tells whether several engines answered. Two names of one engine count as one."""
    return len(distinct_engines(name for name in result.engines if name not in result.failures)) > 1


def present_setting(result: Spacing) -> Setting | None:
    """Returns the setting that the tokenizer has now, or None if it does not have the token."""
    added = setup_of(result.tokenizer).tokens.get(result.token)
    if added is None:
        return {} if result.stored else None
    return default_flags(special=added.special) | added.flags if added.flags else {}


def outcomes_of(result: Spacing, setting: Setting) -> dict[str, Outcome]:
    """Returns what that setting gives in each context."""
    return {
        context: next(outcome for outcome in outcomes if setting in outcome.settings)
        for context, outcomes in result.outcomes.items()
    }


def equivalent_settings(result: Spacing) -> list[list[Setting]]:
    """Returns the settings, grouped so that no context tells the members of a group apart."""
    groups: dict[tuple[int, ...], list[Setting]] = {}
    for setting in SETTINGS:
        # An outcome is known by the first setting that gives it.
        key = tuple(SETTINGS.index(outcome.settings[0]) for outcome in outcomes_of(result, setting).values())
        groups.setdefault(key, []).append(setting)
    return list(groups.values())


def describe_settings(result: Spacing, settings: list[Setting]) -> list[str]:
    """Returns the fewest conditions that pick out these settings, such as 'no flags' and 'lstrip=True'."""
    if len(settings) == len(SETTINGS):
        return ["any flags"]
    descriptions = []
    if {} in settings:
        descriptions.append("as it is stored" if result.stored else "no flags")
    return descriptions + [keywords(condition) or "any flags" for condition in conditions(settings)]
