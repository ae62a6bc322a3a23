"""The settings of a token's flags, short ways to name a set of them, and their effects in words."""

from collections.abc import Iterator
from itertools import combinations, product

from explorer.core.chips import Chip
from explorer.core.encodings import FLAGS
from explorer.tokenizer.value import Tokenizer

Setting = dict[str, bool]  # empty: the token as a plain string, or as the files have it


def _every_setting(flags: tuple[str, ...]) -> Iterator[Setting]:
    for values in product((False, True), repeat=len(flags)):
        yield dict(zip(flags, values, strict=True))


_FULL_SETTINGS = list(_every_setting(FLAGS))
SETTINGS: list[Setting] = [{}, *_FULL_SETTINGS]


def with_setting(tokenizer: Tokenizer, token: str, setting: Setting, *, special: bool, stored: bool) -> Tokenizer:
    """Returns the tokenizer with that setting on the token. `stored` says that its files hold the token."""
    edited = tokenizer.with_token(token, special, **setting)
    if stored and not setting:
        return edited.without_token(token)
    return edited


def conditions(settings: list[Setting]) -> list[Setting]:
    """Returns partial settings that together cover exactly these. The broadest are tried first.

    >>> conditions([setting for setting in SETTINGS if setting.get("lstrip") or setting.get("rstrip")])
    [{'lstrip': True}, {'rstrip': True}]
    """
    uncovered = [setting for setting in settings if setting]
    found = []
    for condition in _partial_settings():
        covered = [setting for setting in _FULL_SETTINGS if condition.items() <= setting.items()]
        if all(setting in settings for setting in covered) and any(setting in uncovered for setting in covered):
            found.append(condition)
            uncovered = [setting for setting in uncovered if setting not in covered]
    return found


def _partial_settings() -> Iterator[Setting]:
    for size in range(len(FLAGS) + 1):
        for flags in combinations(FLAGS, size):
            yield from _every_setting(flags)


def default_flags(*, special: bool) -> Setting:
    """Returns what the library assumes for a flag that is left out."""
    return dict.fromkeys(FLAGS, False) | {"normalized": not special}


def simplest(settings: list[Setting], *, special: bool) -> Setting:
    """Returns the setting to apply, which names as few flags as it can, and changes as few.

    >>> simplest([setting for setting in SETTINGS if setting.get("lstrip")], special=False)
    {'lstrip': True}
    """
    if {} in settings:
        return {}
    defaults = default_flags(special=special)
    nearest = min(settings, key=lambda setting: sum(setting[flag] != defaults[flag] for flag in FLAGS))
    changed = {flag: value for flag, value in nearest.items() if value != defaults[flag]}
    return changed if changed and not special else nearest


def describe_effect(chips: list[Chip], token: str) -> str:
    """Returns a clause on the token's first match among the chips.

    >>> describe_effect([Chip((), " ", "swallowed"), Chip((), "<T>", "added"), Chip((), " b", "plain")], "<T>")
    'the whitespace before it is swallowed and the space after it stays with the next word'
    """
    matches = [index for index, chip in enumerate(chips) if _is_the_token(chip, token)]
    if not matches:
        return "the token is not matched, and is read as ordinary text"
    first = matches[0]
    before = _effect_on(chips[first - 1], "before") if first > 0 else ""
    after = _effect_on(chips[first + 1], "after") if first + 1 < len(chips) else ""
    if not before and not after:
        effect = "the token stands whole, with no space token beside it"
    elif not before or not after:
        effect = before or after
    elif before.replace("before", "after") == after:
        effect = before.replace("before it", "on each side")
    else:
        effect = f"{before} and {after}"
    if len(matches) > 1:
        effect += f" (the first of {len(matches)} matches)"
    return effect


def _is_the_token(chip: Chip, token: str) -> bool:
    return chip.kind in ("added", "special", "unknown") and chip.text.lower().strip("▁ ") == token.lower().strip("▁ ")


def _effect_on(neighbour: Chip, side: str) -> str:
    if neighbour.kind == "swallowed":
        return f"the whitespace {side} it is swallowed"
    if neighbour.invented and (side == "after" or neighbour.text.isspace()):
        return f"a space is invented {side} it"
    if neighbour.text.isspace():
        return f"the whitespace {side} it is a token of its own"
    if side == "after" and neighbour.text.startswith(" "):
        return "the space after it stays with the next word"
    return ""
