"""What the Inspect tab asks for, from what was typed and picked, each with the Python that repeats it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from explorer.core import hosting
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.core.wording import call, distinct
from explorer.engines.table import ENGINES
from explorer.features.diff import Diff, diff
from explorer.features.health import Health, check
from explorer.features.measure import Measurement, measure
from explorer.features.side_by_side import SideBySide, side_by_side
from explorer.features.trace import Trace, trace
from explorer.features.vocabulary import Overlap, Vocabulary, vocabulary, with_note
from explorer.session.documents import BUILT_IN, Documents
from explorer.session.session import Result, Session
from explorer.session.state import State
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.snippets import Variable, explorer_lines, script
from explorer.tokenizer.value import Tokenizer, source_files_of, without_edits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUGGESTED = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
)
ON_THE_BENCH, WITHOUT_EDITS = "The one on the bench", "The one on the bench, without its edits"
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


def pick(session: Session, names: Sequence[str]) -> dict[str, Tokenizer]:
    """Returns those tokenizers from the shelf or else the Hub, each under a name that tells its edits.

    A typed name is never a path.
    """
    if len(names) > _MOST_PICKED:
        raise ExplorerError(f"Pick at most {_MOST_PICKED} tokenizers at a time.")
    state = session.state
    shelf = state.named

    def find(name: str) -> tuple[str, Tokenizer]:
        if item := shelf.get(name):
            return item.full_name if name == item.tokenizer.name else name, item.tokenizer
        return name, _load_from_hub(name.strip(), hosting.is_hosted())

    return distinct(map(find, dict.fromkeys(names or [state.current_name])))


def _loading_lines(tokenizers: dict[str, Tokenizer]) -> list[str]:
    lines = []
    variables = {}
    for number, (name, tokenizer) in enumerate(tokenizers.items(), 1):
        variables[name] = Variable(f"tok{number}")
        lines += explorer_lines(tokenizer, variables[name])
    return [*lines, f"tokenizers = {variables!r}"]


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
    """Returns the tokens that match. With no upload, whatever needs counts takes them from the built-in sample."""
    state = session.state
    tokenizer = state.current.tokenizer
    uses_sample = not documents.is_given and (query.show == "unused" or query.order == "count")
    if uses_sample:
        documents = Documents(kind=BUILT_IN)
    # Reading a corpus is slow, so it is not done again when only the search changes.
    found = session.get_or_make(
        "counts", state, documents.identity, lambda: vocabulary(tokenizer, documents.corpus())
    ).value
    if uses_sample:
        found = with_note(found, "That is the built-in, model-written sample. Give your own corpus above.")
    code = call("explorer.vocabulary", Variable("tok"), *([documents.code] if documents.is_given else []))

    filters = _read_filters(query)
    if query.show in _LISTS:
        found = getattr(found, query.show)()
        code += f".{query.show}()"
    found = found.search(query.text, **filters)
    code += call(".search", query.text, **filters) if query.text else call(".search", **filters)
    code = script(*explorer_lines(tokenizer), f"print({code})", imports=documents.imports)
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


def find_overlap(session: Session, name: str) -> Result[Overlap]:
    state = session.state
    tokenizer = state.current.tokenizer
    (other,) = pick(session, [name]).values()
    lines = [*explorer_lines(tokenizer), *explorer_lines(other, "other")]
    code = script(*lines, "print(explorer.vocabulary(tok).compare(other))")
    return session.keep("overlap", vocabulary(tokenizer).compare(other), state, code)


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

    def find(name: str) -> Tokenizer:
        if name == ON_THE_BENCH:
            return state.current.tokenizer
        if name == WITHOUT_EDITS:
            return _find_original(state)
        (found,) = pick(session, [name]).values()
        return found

    before, after = find(old), find(new)
    question = (before, after, documents.identity)
    found = session.get_or_make("diff", None, question, lambda: diff(before, after, documents.corpus()))
    arguments = [Variable("old"), Variable("new"), *([documents.code] if documents.is_given else [])]
    last = f"print({call('explorer.diff', *arguments)})"
    lines = [*explorer_lines(before, "old"), *explorer_lines(after, "new"), last]
    return session.keep("changes", found.value, state, script(*lines, imports=documents.imports))


def line_up(session: Session, names: list[str], text: str) -> Result[SideBySide]:
    state, tokenizers = session.state, pick(session, names)
    last = f"print({call('explorer.side_by_side', Variable('tokenizers'), text)})"
    return session.keep(
        "side by side", side_by_side(tokenizers, text), state, script(*_loading_lines(tokenizers), last)
    )


def corpora_of(documents: Documents) -> dict[str, Documents]:
    return distinct(documents.each_file())


def measure_picked(session: Session, names: list[str], documents: Documents, reference: str) -> Result[Measurement]:
    state, tokenizers, corpora = session.state, pick(session, names), corpora_of(documents)
    options = _drop_empty(reference=reference if reference in corpora else None)

    def work() -> Measurement:
        return measure(tokenizers, {name: each.corpus() or [] for name, each in corpora.items()} or None, **options)

    result = session.get_or_make("scores", None, (tokenizers, documents.identity, options), work).value
    given = [{name: each.code for name, each in corpora.items()}] if corpora else []
    measuring = f"measured = {call('explorer.measure', Variable('tokenizers'), *given, **options)}"
    code = script(*_loading_lines(tokenizers), measuring, "print(measured)", imports=documents.imports)
    return session.keep("measure", result, state, code)


def plot(
    result: Result[Measurement], kind: str, corpus: str, limit: int | None
) -> tuple["Figure", Result[Measurement]]:
    """Returns that plot, and the result with the line that draws it added to its script."""
    options: dict[str, Any] = {}
    if corpus in result.value.corpora:
        options["corpus"] = corpus
    if kind == "lengths":
        options["limit"] = limit
    code = f"{result.code}\n{call('measured.plot', kind, **options)}"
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
    tracing = call("explorer.trace", Variable("tok"), subject, **options)
    lines = [*explorer_lines(tokenizer), f"traced = {tracing}", "print(traced)"]
    if result.value.words:
        lines.append(f"print({call('traced.why', word) if word else 'traced.why()'})")
    return replace(result, code=script(*lines)), word


def check_bench(
    session: Session, chats: Documents, max_length: int | None = None, variables: Json | None = None
) -> Result[Health]:
    """Returns the health of the tokenizer on the bench, with any conversations that were given.

    The check runs once for each tokenizer, whichever tab asks, and again when more engines can take part.
    """
    state, installed = session.state, [name for name, engine in ENGINES.items() if engine.installed]
    tokenizer = state.current.tokenizer
    options = _drop_empty(max_length=max_length if chats.is_given else None, variables=variables or None)
    checking = call("explorer.check", Variable("tok"), **({"chats": chats.code} if chats.is_given else {}), **options)
    return session.get_or_make(
        "health of chats" if chats.is_given or options else "health",
        state,
        (installed, chats.identity, options),
        lambda: check(tokenizer, chats.corpus(), **options),
        script(*explorer_lines(tokenizer), f"print({checking})", imports=chats.imports),
    )
