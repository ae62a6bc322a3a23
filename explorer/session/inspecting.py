"""What the Inspect tab asks for, from what was typed and picked, each with the Python that repeats it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import call
from explorer.features.diff.result import Diff
from explorer.features.diff.work import diff
from explorer.features.measure.result import Measurement
from explorer.features.measure.work import measure
from explorer.features.side_by_side.result import SideBySide
from explorer.features.side_by_side.work import side_by_side
from explorer.features.vocabulary.result import Overlap, Vocabulary, with_note
from explorer.features.vocabulary.work import vocabulary
from explorer.session.documents import BUILT_IN, Documents
from explorer.session.results import Answer
from explorer.session.session import Session
from explorer.session.state import State
from explorer.sources.naming import distinct
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.snippets import Variable, explorer_lines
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
_MOST_PICKED = 12
_PICKED_AT_FIRST = 4
_LISTS = ("unreachable", "unused")  # choices of what to show that are methods of a vocabulary, and not kinds


@lru_cache(maxsize=8)
def _from_hub(name: str, is_hosted: bool) -> Tokenizer:
    """`is_hosted` keeps what the owner's login fetched from the visitors of a hosted page in the same process."""
    return load_from_hub(name)


def _script(*lines: str, imports: Sequence[str] = ()) -> str:
    return "\n".join([*imports, "import explorer", "", *lines])


def _given(**options: object) -> dict[str, Any]:
    """Without those that are None or empty, so that a call and its script leave out the same ones."""
    return {name: value for name, value in options.items() if value not in (None, "")}


def followed_shelf(session: Session, picker: str, names: list[str]) -> list[str]:
    """The names picked so far, with what has come onto the shelf since and without what has left it."""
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


def picked(session: Session, names: Sequence[str]) -> dict[str, Tokenizer]:
    """From the shelf, each under a name that tells its edits, else from the Hub. A typed name is never a path."""
    if len(names) > _MOST_PICKED:
        raise ExplorerError(f"Pick at most {_MOST_PICKED} tokenizers at a time.")
    state = session.state
    shelf = state.named

    def find(name: str) -> tuple[str, Tokenizer]:
        if item := shelf.get(name):
            return item.full_name if name == item.tokenizer.name else name, item.tokenizer
        return name, _from_hub(name.strip(), hosting.is_hosted())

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


def searched(session: Session, query: Query, documents: Documents) -> Answer[Vocabulary]:
    """With no upload, whatever needs counts takes them from the built-in sample."""
    item = session.state.current
    tokenizer = item.tokenizer
    uses_sample = not documents.is_given and (query.show == "unused" or query.order == "count")
    if uses_sample:
        documents = Documents(kind=BUILT_IN)
    # Reading a corpus is slow, so it is not done again when only the search changes.
    found = session.answered(
        "counts", item, documents.identity, lambda: vocabulary(tokenizer, documents.corpus())
    ).value
    if uses_sample:
        found = with_note(found, "That is the built-in, model-written sample. Give your own corpus above.")
    code = call("explorer.vocabulary", Variable("tok"), *([documents.code] if documents.is_given else []))

    filters = _filters(query)
    if query.show in _LISTS:
        found = getattr(found, query.show)()
        code += f".{query.show}()"
    found = found.search(query.text, **filters)
    code += call(".search", query.text, **filters) if query.text else call(".search", **filters)
    return Answer(found, _script(*explorer_lines(tokenizer), f"print({code})", imports=documents.imports))


def _filters(query: Query) -> dict[str, Any]:
    """The options of `Vocabulary.search`."""
    ids = None
    if query.ids.strip():
        first, last = _typed_range(query.ids, "Id")
        ids = range(first or 0, 2**32 if last is None else last + 1)
    shortest, longest = _typed_range(query.lengths, "Length")
    kind = None if query.show in _LISTS else query.show
    return _given(id=ids, kind=kind, script=query.script, min_length=shortest, max_length=longest, order=query.order)


def _typed_range(typed: str, field: str) -> tuple[int | None, int | None]:
    """
    >>> [_typed_range(typed, "Id") for typed in ("5", "5-1,000", "5-", "")]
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


def overlapping(session: Session, name: str) -> Answer[Overlap]:
    tokenizer = session.tokenizer
    (other,) = picked(session, [name]).values()
    lines = [*explorer_lines(tokenizer), *explorer_lines(other, "other")]
    code = _script(*lines, "print(explorer.vocabulary(tok).compare(other))")
    return Answer(vocabulary(tokenizer).compare(other), code)


def _as_it_came(state: State) -> Tokenizer:
    """Return the one on the bench without its edits and repairs."""
    if not state.current.unrepaired:
        return without_edits(state.current.tokenizer)
    for item in state.items:
        if source_files_of(item.tokenizer).digest == state.current.unrepaired:
            return without_edits(item.tokenizer)
    raise ExplorerError("The tokenizer that this one was repaired from was removed. Load it again, or pick another.")


def diffed(session: Session, old: str, new: str, documents: Documents) -> Answer[Diff]:
    def chosen(name: str) -> Tokenizer:
        if name == ON_THE_BENCH:
            return session.tokenizer
        if name == WITHOUT_EDITS:
            return _as_it_came(session.state)
        (found,) = picked(session, [name]).values()
        return found

    before, after = chosen(old), chosen(new)
    question = (before, after, documents.identity)
    found = session.answered("diff", None, question, lambda: diff(before, after, documents.corpus()))
    arguments = [Variable("old"), Variable("new"), *([documents.code] if documents.is_given else [])]
    last = f"print({call('explorer.diff', *arguments)})"
    lines = [*explorer_lines(before, "old"), *explorer_lines(after, "new"), last]
    return Answer(found.value, _script(*lines, imports=documents.imports))


def lined_up(session: Session, names: list[str], text: str) -> Answer[SideBySide]:
    tokenizers = picked(session, names)
    last = f"print({call('explorer.side_by_side', Variable('tokenizers'), text)})"
    return Answer(side_by_side(tokenizers, text), _script(*_loading_lines(tokenizers), last))


def corpora_of(documents: Documents) -> dict[str, Documents]:
    return distinct(documents.each_file())


def measured(session: Session, names: list[str], documents: Documents, reference: str) -> Answer[Measurement]:
    tokenizers, corpora = picked(session, names), corpora_of(documents)
    options = _given(reference=reference if reference in corpora else None)

    def work() -> Measurement:
        return measure(tokenizers, {name: each.corpus() or [] for name, each in corpora.items()} or None, **options)

    result = session.answered("scores", None, (tokenizers, documents.identity, options), work).value
    given = [{name: each.code for name, each in corpora.items()}] if corpora else []
    measuring = f"measured = {call('explorer.measure', Variable('tokenizers'), *given, **options)}"
    return Answer(result, _script(*_loading_lines(tokenizers), measuring, "print(measured)", imports=documents.imports))


def plotted(answer: Answer[Measurement], kind: str, corpus: str, limit: int | None) -> tuple["Figure", str]:
    """That plot, and the script with the line that draws it added."""
    options: dict[str, Any] = {}
    if corpus in answer.result.corpora:
        options["corpus"] = corpus
    if kind == "lengths":
        options["limit"] = limit
    return answer.result.plot(kind, **options), f"{answer.code}\n{call('measured.plot', kind, **options)}"
