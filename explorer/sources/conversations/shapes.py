"""One row of a data set as conversations: a chat, an Alpaca row, a prompt with its completion, or a preference pair."""

from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import Prefix

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Conversation, checked_conversation
from explorer.core.typed import parsed_literal
from explorer.core.wording import first_few, listed
from explorer.sources.conversations.messages import (
    convert_openai,
    convert_sharegpt,
    is_conversation,
    is_message,
    wrap_function,
)
from explorer.sources.corpora import training_rows as names
from explorer.sources.corpora.cells import is_missing, normalize_name
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.sources.corpora.context import Context

Messages = list[Any]
_ASKING = (*names.PROMPT, *names.PROMPT_INPUT)
_OPENING_ROLES = ("system", "developer", "user")
_ROLES = {*_OPENING_ROLES, "assistant", "tool", "function", "human", "gpt", "model", "function_call", "observation"}
_BODIES = frozenset(("content", "value", "tool_calls", "function_call"))


class _Cells:
    """A row's cells by their normalized names. It remembers which of them were taken."""

    def __init__(self, row: Mapping[Any, Any], context: Context) -> None:
        self.row, self.context = row, context
        self.columns = {normalize_name(column): column for column, cell in row.items() if not is_missing(cell)}
        self.taken: dict[str, Any] = {}

    def find(self, wanted: Iterable[str]) -> str | None:
        return next((name for name in wanted if name in self.columns), None)

    def take(self, wanted: Iterable[str]) -> Any:
        """Returns the first of those cells that the row has, with a list as a list, or else None."""
        if (name := self.find(wanted)) is None:
            return None
        self.taken[name] = self.peek(name)
        return self.taken[name]

    def peek(self, name: str) -> Any:
        cell = self.row[self.columns[name]]
        subject = f"The column {self.columns[name]!r}"
        if name in (*names.CONVERSATION, *names.TOOLS, *names.HISTORY, "chattemplatekwargs"):
            return _parse_cell(cell, subject)
        with suppress(ExplorerError):  # a text may start with a bracket
            parsed = _parse_cell(cell, subject)
            if (is_conversation(parsed) or is_message(parsed)) and (not isinstance(cell, str) or _are_turns(parsed)):
                return parsed
        return cell


def _are_turns(parsed: Any) -> bool:
    """Tells the messages that a text spells from an answer that is JSON with a `role` of its own."""
    return all(
        is_message(each) and str(each.get("role", each.get("from"))).lower() in _ROLES and not _BODIES.isdisjoint(each)
        for each in (parsed if isinstance(parsed, list | tuple) else [parsed])
    )


def read_row(row: Any, context: Context) -> list[Conversation]:
    """Returns the row's conversation, or the two of a preference pair, or none if it is empty.

    >>> read_row({"id": 7, "Conversations": '[{"from": "human", "value": "Hi"}]'}, Context())[0].messages
    [{'role': 'user', 'content': 'Hi'}]
    """
    row = _parse_cell(row, "The row")
    if not isinstance(row, Mapping):
        row = {"messages": row}
    if all(map(_is_empty, row.values())):
        return []
    if is_message(row):
        raise ExplorerError("The row is a single message. Put the messages of each conversation in one list.")
    if isinstance(request := row.get("input"), Mapping):  # OpenAI's preference pairs hold the prompt's request there
        row = {**request, **{column: cell for column, cell in row.items() if column != "input"}}
    cells = _Cells(row, context)
    conversations = _read_named_column(cells) if context.reading.column else _read_usual_columns(cells)
    tools, variables = cells.take(names.TOOLS), cells.take(["chattemplatekwargs"])
    if not context.reading.column:
        _account_for_other_columns(cells)
    tools = None if _is_empty(tools) else list(map(wrap_function, tools)) if isinstance(tools, list) else tools
    finished = []
    for each in conversations:
        messages = [convert_sharegpt(message, context) for message in each.messages]
        checked = checked_conversation(messages, tools, False, None if _is_empty(variables) else variables)
        unweighted = [number for number, message in enumerate(checked.messages) if message.get("weight") == 0]
        finished.append(replace(checked, unlearned=sorted({*each.unlearned, *unweighted}), is_plain=each.is_plain))
    return finished


def read_row_for_training(row: Any, context: Context) -> list[Conversation]:
    """Returns the same as `read_row`, with the messages of OpenAI's files converted too."""
    return [
        replace(each, messages=[convert_openai(message, context) for message in each.messages])
        for each in read_row(row, context)
    ]


def _read_usual_columns(cells: _Cells) -> list[Conversation]:
    if pair := next((pair for pair in names.PAIRS if cells.columns.keys() >= set(pair)), None):
        return _read_answers(cells, [cells.take([name]) for name in pair])
    if name := cells.find(names.CONVERSATION):
        return _read_chat(cells, cells.take([name]))
    if cells.find(names.ANSWER) and cells.find(_ASKING):
        return _read_answers(cells, [cells.take(names.ANSWER)])
    unanswered = next((column for column in cells.row if normalize_name(column) in names.ANSWER), None)
    found = [name for name in cells.columns if is_conversation(cells.peek(name))]
    found = [name for name in found if name != "prompt"] or found
    if not found and unanswered and cells.find(_ASKING):
        raise ExplorerError(f"The row has a prompt, and its {unanswered!r} is empty.")
    if len(found) != 1:
        problem = f"{'More than one' if found else 'No'} column holds a list of messages with a role each"
        usual = "" if found else ", and there is no instruction with an output, prompt with a completion, or pair"
        raise ColumnNeeded(f"{problem}{usual}.", list(map(str, cells.row)))
    return _read_chat(cells, cells.take(found))


def _read_named_column(cells: _Cells) -> list[Conversation]:
    [named] = cells.context.reading.column
    if normalize_name(named) not in map(normalize_name, cells.row):
        raise ColumnNeeded(f"There is no column {named!r}.", list(map(str, cells.row)))
    return _read_chat(cells, _parse_cell(cells.take([normalize_name(named)]), f"The column {named!r}"))


def _read_chat(cells: _Cells, messages: Any) -> list[Conversation]:
    """Returns the conversation of a column of messages. If those start with an answer, their prompt is beside them."""
    if _is_empty(messages):
        return []
    if not is_conversation(messages):
        return [checked_conversation(messages)]  # which raises
    if _get_role(messages[0], cells) == "assistant" and cells.find(set(names.PROMPT) - cells.taken.keys()):
        return _read_answers(cells, [messages])
    return [Conversation([*_read_system(cells, messages), *messages])]


def _read_answers(cells: _Cells, answers: list[Any]) -> list[Conversation]:
    """Returns a conversation for each answer to the row's one prompt. Only the answer is learned."""
    prompt = _read_prompt(cells)
    are_texts = all(isinstance(answer, str) for answer in answers)
    if are_texts and cells.taken.keys() <= {"prompt", "completion", *names.PAIRS[0]} and not _has_turns(cells):
        return _join_as_text(cells.taken.get("prompt"), answers)
    turns = [_as_messages(answer, "assistant") for answer in answers]
    if all(_get_role(each[0], cells) in _OPENING_ROLES for each in turns):  # each answer repeats the prompt
        shared = Prefix.similarity(*(list(map(repr, each[:-1])) for each in (turns[0], turns[-1])))
        prompt, turns = turns[0][:shared], [each[shared:] for each in turns]
    prompt = [*_read_system(cells, prompt), *prompt]
    # An Alpaca row's history is learned too, as LLaMA-Factory has it.
    unlearned = () if len(answers) == 1 and "instruction" in cells.taken else range(len(prompt))
    return [Conversation([*prompt, *each], unlearned=unlearned) for each in turns]


def _has_turns(cells: _Cells) -> bool:
    return bool(cells.find(names.SYSTEM)) or not isinstance(cells.taken.get("prompt", ""), str)


def _join_as_text(prompt: str | None, answers: list[str]) -> list[Conversation]:
    """Returns texts that a trainer joins with no template. A pair without a prompt starts with it."""
    if prompt is None:
        prompt = answers[0][: Prefix.similarity(answers[0], answers[-1])].rstrip(" ")
        answers = [answer[len(prompt) :] for answer in answers]
    asked = _as_messages(prompt, "user")
    return [Conversation([*asked, *_as_messages(each, "assistant")], unlearned=[0], is_plain=True) for each in answers]


def _read_prompt(cells: _Cells) -> Messages:
    """Returns the turns before the answer: a conversation, or Alpaca's history, instruction and input."""
    if name := cells.find(set(names.CONVERSATION) - cells.taken.keys()):
        return _as_messages(cells.take([name]), "user")
    history = cells.take(names.HISTORY) or []
    pairs = history if isinstance(history, list | tuple) else [history]
    if not all(isinstance(pair, Sized) and len(pair) == 2 and not isinstance(pair, str | Mapping) for pair in pairs):
        raise ExplorerError("The history must be a list of pairs, each a question and its answer.")
    turns = [
        {"role": role, "content": text}
        for pair in history
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]
    parts = [part for part in (cells.take(names.PROMPT), cells.take(names.PROMPT_INPUT)) if not _is_empty(part)]
    if all(isinstance(part, str) for part in parts):
        parts = ["\n".join(parts)]
    return [*turns, *(message for part in parts for message in _as_messages(part, "user"))]


def _read_system(cells: _Cells, messages: Messages) -> Messages:
    system = cells.take(names.SYSTEM)
    has_own = bool(messages) and _get_role(messages[0], cells) == "system"
    has_both = has_own and isinstance(system, str) and system.strip()
    if has_both and convert_sharegpt(messages[0], cells.context).get("content") != system:
        raise ExplorerError("The row has a system message, and another in its column for that. Keep one.")
    return [] if has_own or _is_empty(system) else _as_messages(system, "system")


def _as_messages(cell: Any, role: str) -> Messages:
    if is_conversation(cell):
        return list(cell)
    if isinstance(cell, list | tuple | Mapping) and not is_message(cell):
        raise ExplorerError(f"The {role}'s part is neither a text nor messages with a role each: {cell!r:.60}.")
    return [cell if is_message(cell) else {"role": role, "content": str(cell)}]


def _get_role(message: Any, cells: _Cells) -> object:
    return convert_sharegpt(message, cells.context)["role"]


def _account_for_other_columns(cells: _Cells) -> None:
    """Raises if a part of the row's conversation was not read, and notes the columns that are no such part."""
    others = [name for name in cells.columns if name not in cells.taken]
    if not others:
        return
    asked = "".join(text for name in _ASKING if isinstance(text := cells.taken.get(name), str))
    for name in others:
        cell = cells.peek(name)
        is_part = is_conversation(cell) or is_message(cell) or name in ("completion", *names.PAIRS[0])
        is_part |= bool(asked) and name in _ASKING and isinstance(cell, str) and cell.strip() not in asked
        if is_part and not _is_empty(cell) and not any(_starts_with(read, cell) for read in cells.taken.values()):
            problem = f"The column {cells.columns[name]!r} holds a part of a conversation too."
            raise ColumnNeeded(problem, list(map(str, cells.row)))
    read, left = ([repr(cells.columns[name]) for name in each] for each in (cells.taken, others))
    cells.context.note(f"Read {listed(read)}, and not {first_few(left, 6, ', ')}.", subject="columns")


def _starts_with(read: Any, cell: Any) -> bool:
    return isinstance(read, list) and isinstance(cell, list) and read[: len(cell)] == cell


def _parse_cell(cell: Any, subject: str) -> Any:
    """Returns the cell with a list as a list, which a CSV file holds as text and pandas as an array."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        return parsed_literal(cell, subject)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _is_empty(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return is_missing(cell) or (isinstance(cell, list | tuple) and not cell)
