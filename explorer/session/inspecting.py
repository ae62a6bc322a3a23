"""What the Inspect tab asks for, from what was typed and picked, each with the Python that repeats it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from explorer.core import hosting
from explorer.core.errors import Cancelled, ExplorerError
from explorer.core.inputs import Input
from explorer.core.wording import call, distinct
from explorer.features.diff import Diff, diff
from explorer.features.measure import Measurement, measure
from explorer.features.side_by_side import SideBySide, side_by_side
from explorer.features.trace import Trace, trace
from explorer.features.vocabulary import Overlap, Vocabulary, vocabulary, with_note
from explorer.session.documents import BUILT_IN, Documents
from explorer.session.session import Result, Session
from explorer.session.state import State
from explorer.sources.calls import python_for
from explorer.sources.naming import all_failed
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.value import Tokenizer, source_files_of, without_edits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUGGESTED = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
)
ON_THE_BENCH = "The current one"
WITHOUT_EDITS = "The current one, without its edits"
BEFORE = "The one before"  # the same without its edits, or else the one that was in use last
WORD = "trace.word"  # the choice that holds the word that was clicked
_MOST_PICKED = 12
_PICKED_AT_FIRST = 4
_LISTS = (
    "unreachable",
    "unused",
    "undertrained",
)  # choices of what to show that are methods of a vocabulary, and not kinds


@lru_cache(maxsize=8)
def _load_from_hub(name: str, is_hosted: bool) -> Tokenizer:
    """Returns that tokenizer. `is_hosted` is in the cache's key, so visitors never get what the owner's login read."""
    return load_from_hub(name)


def _drop_empty(**options: object) -> dict[str, Any]:
    """Returns the options that are neither None nor empty, so that a call and its script leave out the same ones."""
    return {name: value for name, value in options.items() if value not in (None, "")}


def update_picks(session: Session, picker: str, names: list[str]) -> list[str]:
    """Returns the names picked so far, with what has come onto the shelf since and without what has left it."""
    state = session.state
    now = list(state.named)
    followed = state.choices.get(f"{picker}.followed")
    before = followed if isinstance(followed, list) else []
    session.choose({f"{picker}.followed": now})
    kept = [name for name in names if name in now or name not in before]
    arrived = [name for name in now if name not in before][-_PICKED_AT_FIRST:]
    if not before:
        arrived = [state.current_name, *arrived]
    return list(dict.fromkeys(kept + arrived))[-_MOST_PICKED:] or [state.current_name]


def pick(session: Session, names: Sequence[str]) -> tuple[dict[str, Tokenizer], dict[str, ExplorerError]]:
    """Returns those tokenizers, each under a name that tells its edits, and why any others did not load."""
    if len(names) > _MOST_PICKED:
        raise ExplorerError(f"Pick at most {_MOST_PICKED} tokenizers at a time.")
    found, failures = [], {}
    for name in dict.fromkeys(names or [session.state.current_name]):
        try:
            found.append(_find(session.state, name))
        except Cancelled:
            raise
        except ExplorerError as error:
            failures[name] = error
    if not found:
        raise all_failed(failures)
    return distinct(found), failures


def _find(state: State, name: str) -> tuple[str, Tokenizer]:
    """Returns that tokenizer from the shelf or else the Hub, with its full name. A typed name is never a path."""
    if name == BEFORE and _find_original(state) == state.current.tokenizer:
        if not (others := [item for item in state.shelf.values() if item.revision != state.current.revision]):
            raise ExplorerError("There is nothing to compare with yet. Edit this tokenizer, or pick an old one.")
        return others[-1].full_name, others[-1].tokenizer
    if name in (BEFORE, WITHOUT_EDITS):
        return f"{state.current.tokenizer.name} without its edits", _find_original(state)
    if name == ON_THE_BENCH:
        return state.current_name, state.current.tokenizer
    if item := state.named.get(name):
        return item.full_name if name == item.tokenizer.name else name, item.tokenizer
    return name, _load_from_hub(name.strip(), hosting.is_hosted())


@dataclass(frozen=True)
class Query:
    """A search of the vocabulary, as it was typed and picked."""

    text: str = ""
    show: str = ""
    script: str = ""
    order: str = ""
    ids: str = ""
    lengths: str = ""


def search_vocabulary(session: Session, query: Query, documents: Documents) -> Result[Vocabulary]:
    """Returns the tokens that match. The data is read only where the search needs counts."""
    state = session.state
    if query.show != "unused" and query.order != "count":
        documents = Documents()
    # Reading a corpus is slow, so it is not done again when only the search changes.
    found = session.get_or_make(
        "counts", state, documents.identity, lambda: vocabulary(state.current.tokenizer, documents.corpus())
    ).value
    filters = _read_filters(query)
    if query.show in _LISTS:
        found = getattr(found, query.show)()
    found = found.search(query.text, **filters)
    code = python_for(found)
    if documents.kind == BUILT_IN:
        found = with_note(found, "That is the built-in, model-written sample. Choose your own under “Data”.")
    return session.keep("vocabulary", found, state, code)


def _read_filters(query: Query) -> dict[str, Any]:
    """Returns the query as options of `Vocabulary.search`."""
    ids = None
    if query.ids.strip():
        first, last = _read_range(query.ids, "Id")
        ids = range(first or 0, 2**32 if last is None else last + 1)
    shortest, longest = _read_range(query.lengths, "Length")
    kind = None if query.show in _LISTS else query.show
    return _drop_empty(
        id=ids, kind=kind, script=query.script, min_length=shortest, max_length=longest, order=query.order
    )


def _read_range(typed: str, field: str) -> tuple[int | None, int | None]:
    """Returns the first and the last number of a typed range, with None for an open end.

    >>> [_read_range(typed, "Id") for typed in ("5", "5-1,000", "5-", "")]
    [(5, 5), (5, 1000), (5, None), (None, None)]
    """
    without_separators = re.sub(r"[,_](?=\d{3}\b)", "", typed)
    match = re.fullmatch(r"\s*(\d{0,10})\s*(?:(-|–|\.\.|to)\s*(\d{0,10}))?\s*", without_separators)
    if not match:
        raise ExplorerError(f"{field} takes a number or a range, such as 5, 5-9 or 5-.")
    first, dash, last = match.groups()
    if not dash:
        last = first
    return int(first) if first else None, int(last) if last else None


def _find_original(state: State) -> Tokenizer:
    """Returns the tokenizer on the bench without its edits and repairs."""
    if not state.current.unrepaired:
        return without_edits(state.current.tokenizer)
    for item in state.items:
        if source_files_of(item.tokenizer).digest == state.current.unrepaired:
            return without_edits(item.tokenizer)
    raise ExplorerError("The tokenizer that this one was repaired from was removed. Load it again, or pick another.")


def diff_picked(session: Session, old: str, new: str, documents: Documents) -> Result[Diff]:
    state = session.state
    (_, before), (_, after) = _find(state, old), _find(state, new)
    question = (before, after, documents.identity)
    return session.get_or_make("diff", state, question, lambda: diff(before, after, documents.corpus()))


def name_picked(session: Session, name: str) -> str:
    return _find(session.state, name)[0]


def find_overlap(session: Session, old: str, new: str) -> Result[Overlap]:
    state = session.state
    (_, before), (_, after) = _find(state, old), _find(state, new)
    return session.get_or_make("overlap", state, (before, after), lambda: vocabulary(before).compare(after))


def line_up(session: Session, tokenizers: dict[str, Tokenizer], text: str) -> Result[SideBySide]:
    return session.keep("side by side", side_by_side(tokenizers, text), session.state)


def corpora_of(documents: Documents) -> dict[str, Documents]:
    return distinct(documents.each_file())


def measure_picked(
    session: Session, tokenizers: dict[str, Tokenizer], documents: Documents, reference: str
) -> Result[Measurement]:
    state, corpora = session.state, corpora_of(documents)
    options = _drop_empty(reference=reference if reference in corpora else None)

    def work() -> Measurement:
        return measure(tokenizers, {name: each.corpus() or [] for name, each in corpora.items()} or None, **options)

    result = session.get_or_make("scores", None, (tokenizers, documents.identity, options), work).value
    return session.keep("measure", result, state)


def plot(
    result: Result[Measurement], kind: str, corpus: str, limit: int | None
) -> tuple["Figure", Result[Measurement]]:
    """Returns that plot, and the result with the line that draws it added to its script."""
    options: dict[str, Any] = {}
    if corpus in result.value.corpora:
        options["corpus"] = corpus
    if kind == "lengths":
        options["limit"] = limit
    code = f"{result.python}\n{call('result.plot', kind, **options)}"
    return result.value.plot(kind, **options), replace(result, code=code)


def trace_input(session: Session, given: Input) -> tuple[Result[Trace], str | None]:
    """Returns the trace of the input, and the word that was clicked if this input has it."""
    if given.words is not None:
        raise ExplorerError("The trace follows a text, a pair or a conversation, and not a list of words.")
    state = session.state
    tokenizer = state.current.tokenizer
    options = _drop_empty(pair=given.pair, add_generation_prompt=given.add_generation_prompt or None)
    if given.add_special_tokens != (given.messages is None):  # by default, a text gets them and a conversation none
        options["add_special_tokens"] = given.add_special_tokens
    subject = given.text if given.messages is None else list(given.messages)
    result = session.get_or_make("trace", state, given, lambda: trace(tokenizer, subject, **options))
    word = next((word for word in result.value.words if word == state.choices.get(WORD)), None)
    why = [f"print({call('result.why', *filter(None, [word]))})"] if result.value.words else []
    return replace(result, code="\n".join([result.python, *why])), word
