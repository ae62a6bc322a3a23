"""Which cells of a row hold its conversation and its tools."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation, checked_conversation
from explorer.core.typed import parsed_literal
from explorer.sources.corpora.cells import is_missing
from explorer.sources.corpora.columns import ColumnNeeded, normalize_name
from explorer.sources.corpora.context import Context

_USUAL_COLUMNS = ("messages", "conversations", "conversation")
# A column's name, the role of its text, and the roles before which it belongs.
_LEADING_COLUMNS = (("prompt", "user", ("assistant",)), ("system", "system", ("user", "assistant")))
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) and ("role" in value or _is_sharegpt(value))


def is_conversation(value: object) -> bool:
    return isinstance(value, list | tuple) and bool(value) and is_message(value[0])


def conversation_in(row: Any, context: Context) -> Conversation | None:
    """Returns the conversation that the row holds, or None if it is empty.

    >>> conversation_in({"id": 7, "Conversations": '[{"from": "human", "value": "Hi"}]'}, Context()).messages
    [{'role': 'user', 'content': 'Hi'}]
    """
    row = _parse_cell(row, "The row")
    if not isinstance(row, Mapping):
        return None if _is_empty(row) else checked_conversation(_convert_sharegpt(row, context))
    if all(map(_is_empty, row.values())):
        return None
    if is_message(row):
        raise ExplorerError("The row is a single message. Put the messages of each conversation in one list.")
    column = _choose_column(row, context)
    messages = _convert_sharegpt(_read_cell(row, column), context)
    if _is_empty(messages):
        return None
    others = {normalize_name(name): name for name in row if name != column}
    for name, role, before in _LEADING_COLUMNS:
        if name in others and is_conversation(messages) and messages[0].get("role") in before:
            cell = _read_cell(row, others[name]) if _holds_conversation(row, others[name]) else row[others[name]]
            if not _is_empty(cell):
                context.note(f"Put {others[name]!r} before {column!r}.")
                leading = (
                    _convert_sharegpt(cell, context) if is_conversation(cell) else [{"role": role, "content": cell}]
                )
                messages = [*leading, *messages]
    tools = _read_cell(row, others["tools"]) if "tools" in others else None
    return checked_conversation(messages, None if _is_empty(tools) else tools)


def _choose_column(row: Mapping[Any, Any], context: Context) -> Any:
    """Returns the conversation's column. Rows with the same names all use the one that was chosen for the first."""
    table = (frozenset(row), context.reading.column)
    if chosen := context.chosen_columns.get(table):
        return chosen[0][0]
    named = next(iter(context.reading.column), None)
    wanted = _USUAL_COLUMNS if named is None else [normalize_name(named)]
    found = [name for name in row if normalize_name(name) in wanted]
    if named is not None:
        found = [named] if named in row else found
        problem = f"There is {'more than one' if found else 'no'} column {named!r}."
    else:
        found = found or [name for name in row if _holds_conversation(row, name)]
        found = [name for name in found if normalize_name(name) != "prompt"] or found
        problem = f"{'More than one' if found else 'No'} column holds a list of messages with a role each."
    if len(found) != 1:
        raise ColumnNeeded(problem, list(map(str, row)))
    if named is None and len(row) > 1:
        context.note(f"Read the column {found[0]!r}, out of {len(row)}.")
    context.chosen_columns[table] = [(found[0],)]
    return found[0]


def _holds_conversation(row: Mapping[Any, Any], column: Any) -> bool:
    with suppress(ExplorerError):  # a text may start with a bracket
        return is_conversation(_read_cell(row, column))
    return False


def _read_cell(row: Mapping[Any, Any], column: Any) -> Any:
    return _parse_cell(row[column], f"The column {column!r}")


def _parse_cell(cell: Any, subject: str) -> Any:
    """Returns the cell with a list as a list, which a CSV file holds as text and pandas as an array."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        return parsed_literal(cell, subject)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return is_missing(cell) or (isinstance(cell, list | tuple) and not cell)


def _is_sharegpt(message: Any) -> bool:
    return isinstance(message, Mapping) and "role" not in message and {"from", "value"} <= message.keys()


def _convert_sharegpt(messages: Any, context: Context) -> Any:
    if not (isinstance(messages, list | tuple) and any(map(_is_sharegpt, messages))):
        return messages
    context.note("Read ShareGPT's 'from' and 'value' as 'role' and 'content'. Convert them for the training too.")
    return [
        {"role": _SHAREGPT_ROLES.get(str(each["from"]), each["from"]), "content": each["value"]}
        if _is_sharegpt(each)
        else each
        for each in messages
    ]
