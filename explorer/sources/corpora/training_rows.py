"""The columns that rows for fine-tuning have, and all the text in such a row."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from explorer.sources.corpora.cells import normalize_name, read_cell
from explorer.sources.corpora.context import Context

# As `normalize_name` spells them.
CONVERSATION = ("messages", "conversations", "conversation")
PROMPT = ("prompt", "instruction", "question", "query")
PROMPT_INPUT = ("input", "context")
ANSWER = ("completion", "output", "response", "answer")
PAIRS = (("chosen", "rejected"), ("preferredoutput", "nonpreferredoutput"))
SYSTEM, HISTORY, TOOLS = ("system", "systemprompt"), ("history",), ("tools", "functions")
_WITH_TEXT = {*SYSTEM, *HISTORY, *CONVERSATION, *PROMPT, *PROMPT_INPUT, *ANSWER, *PAIRS[0], *PAIRS[1]}
_SHAPES = (("instruction", "output"), ("instruction", "response"), ("prompt", "completion"), *PAIRS)


def find_training_columns(columns: Collection[Any]) -> list[Any]:
    """Returns the columns with text, if these are those of chats, Alpaca rows, completions or preference pairs.

    >>> find_training_columns(["id", "Instruction", "input", "output"]), find_training_columns(["id", "input"])
    (['Instruction', 'input', 'output'], [])
    """
    names = {normalize_name(name) for name in columns}
    has_shape = not names.isdisjoint(CONVERSATION[:2]) or any(names.issuperset(shape) for shape in _SHAPES)
    # A column `text` beside them holds the whole row, as it was formatted for the training.
    return [name for name in columns if normalize_name(name) in _WITH_TEXT] if has_shape and "text" not in names else []


def read_training_row(row: Mapping[Any, Any], subject: str, context: Context) -> Iterator[str]:
    """Yields each text of the row. The tools' definitions are none, since they repeat in row after row."""
    for column, cell in row.items():
        name = normalize_name(column)
        if name in PROMPT_INPUT and isinstance(cell, Mapping):  # as in OpenAI's preference pairs
            yield from read_training_row(cell, subject, context)
        elif name in _WITH_TEXT:
            yield from read_cell(cell, subject, context)
