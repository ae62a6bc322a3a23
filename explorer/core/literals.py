"""A value that was pasted or kept in a table's cell: JSON, or a list or dict as Python prints it."""

import ast
import json
from typing import Any

from explorer.core.errors import ExplorerError


def parsed_literal(typed: str, subject: str) -> Any:
    """
    >>> parsed_literal('[{"a": null}]', "It"), parsed_literal("[{'a': None}]", "It")
    ([{'a': None}], [{'a': None}])
    """
    try:
        return json.loads(typed, strict=False)
    except (ValueError, RecursionError) as error:
        try:
            return ast.literal_eval(typed.strip())
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            if "Extra data" in str(error):
                raise ExplorerError(f"{subject} holds more than one JSON value. Give one, such as one line.") from None
            raise ExplorerError(f"{subject} starts like JSON but is not: {error}.") from None
