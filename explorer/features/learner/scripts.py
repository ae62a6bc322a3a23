"""Which script a character is of, as SentencePiece sees it when it keeps scripts apart."""

from functools import cache

INHERITED = "Zinh"  # of a combining mark, which goes with the character before it
_COUNTS_AS = {"Hira": "Hani", "Kana": "Hani", "Zzzz": "Zyyy"}  # Japanese is one script, and the unassigned are common


@cache
def script_of(character: str) -> str:
    """Its ISO 15924 code. Digits and punctuation have that of the common script.

    >>> [script_of(character) for character in "aя字かー7."]
    ['Latn', 'Cyrl', 'Hani', 'Hani', 'Hani', 'Zyyy', 'Zyyy']
    """
    from fontTools.unicodedata import script  # slow to import, and most trainings do without it

    code = "Kana" if character == "ー" else script(character)
    return _COUNTS_AS.get(code, code)
