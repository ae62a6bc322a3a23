"""What happens to the whitespace on each side of a token, in words."""

from explorer.core.chips import Chip


def describe_effect(chips: list[Chip], token: str) -> str:
    """A clause on the token's first match among the chips.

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
