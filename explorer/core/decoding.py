"""Bytes as text."""

import codecs
import json

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def encoding_of(start: bytes, otherwise: str = "utf-8") -> str:
    """Returns the codec that a byte order mark calls for, which also drops the mark.

    >>> encoding_of("a".encode("utf-8-sig")), encoding_of("a".encode("utf-32")), encoding_of(b"a", "cp1252")
    ('utf-8-sig', 'utf-32', 'cp1252')
    """
    return json.detect_encoding(start) if start.startswith(_MARKS) else otherwise


def decoded(data: bytes, errors: str = "strict") -> str:
    """Returns the bytes as text, in UTF-8 unless a byte order mark says otherwise."""
    return data.decode(encoding_of(data), errors)
