"""The settings of a token's flags, and short ways to name a set of them."""

from collections.abc import Iterator
from itertools import combinations, product

from explorer.core.encodings import FLAGS
from explorer.tokenizer.value import Tokenizer

Setting = dict[str, bool]  # empty: the token as a plain string, or as the files have it


def _every_setting(flags: tuple[str, ...]) -> Iterator[Setting]:
    for values in product((False, True), repeat=len(flags)):
        yield dict(zip(flags, values, strict=True))


_FULL_SETTINGS = list(_every_setting(FLAGS))
SETTINGS: list[Setting] = [{}, *_FULL_SETTINGS]


def with_setting(tokenizer: Tokenizer, token: str, setting: Setting, *, special: bool, stored: bool) -> Tokenizer:
    """`stored` says that the tokenizer's files hold the token."""
    edited = tokenizer.with_token(token, special, **setting)
    if stored and not setting:
        return edited.without_token(token)
    return edited


def conditions(settings: list[Setting]) -> list[Setting]:
    """Partial settings that together cover exactly these. The broadest are tried first.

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
    """What the library assumes for a flag that is left out."""
    return dict.fromkeys(FLAGS, False) | {"normalized": not special}


def simplest(settings: list[Setting], *, special: bool) -> Setting:
    """The one to apply: it names as few flags as it can, and changes as few.

    >>> simplest([setting for setting in SETTINGS if setting.get("lstrip")], special=False)
    {'lstrip': True}
    """
    if {} in settings:
        return {}
    defaults = default_flags(special=special)
    nearest = min(settings, key=lambda setting: sum(setting[flag] != defaults[flag] for flag in FLAGS))
    changed = {flag: value for flag, value in nearest.items() if value != defaults[flag]}
    return changed if changed and not special else nearest
