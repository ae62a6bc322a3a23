"""The marks by which a chat template says what the assistant is to learn."""

import re

GENERATION_MARK = re.compile(r"\{%(?P<before>[-+]?)\s*(?P<end>end)?generation\s*(?P<after>[-+]?)%\}")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


def has_generation_marks(source: str) -> bool:
    """
    >>> has_generation_marks("{%- generation %}"), has_generation_marks("{# {% generation %} #}")
    (True, False)
    """
    return bool(GENERATION_MARK.search(_COMMENT.sub("", source)))
