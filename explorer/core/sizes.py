"""An amount of memory or disk, as people write it."""


def parse_size(typed: object) -> int | None:
    """Returns the size in bytes, or None if it is no size.

    >>> parse_size("500MB"), parse_size("1 KiB"), parse_size("much")
    (500000000, 1024, None)
    """
    from pydantic import ByteSize, TypeAdapter  # slow to import

    try:
        return int(TypeAdapter(ByteSize).validate_python(str(typed)))
    except ValueError:
        return None
