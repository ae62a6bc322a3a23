"""An amount of memory or disk, as people write it."""

import re

_UNIT_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4}


def parsed_size(typed: object) -> int | None:
    """In bytes; None if it is no size.

    >>> parsed_size("500MB"), parsed_size("1 KiB"), parsed_size("much")
    (500000000, 1024, None)
    """
    written = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?))?b?", str(typed).strip().lower())
    if not written:
        return None
    number, unit, binary = written.groups()
    return int(float(number) * (1024 if binary else 1000) ** _UNIT_POWERS.get(unit, 0))
