"""An amount of memory or disk, as people write it."""


def parsed_size(typed: object) -> int | None:
    """Returns the size in bytes, or None if it is no size.

    >>> parsed_size("500MB"), parsed_size("1 KiB"), parsed_size("much")
    (500000000, 1024, None)
    """
    from pydantic import ByteSize, TypeAdapter  # slow to import

    try:
        return int(TypeAdapter(ByteSize).validate_python(str(typed)))
    except ValueError:
        return None
