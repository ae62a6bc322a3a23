"""What the Inspect tab asks for, from what was typed and picked, each with the Python that repeats it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from explorer.core.errors import ExplorerError
from explorer.core.wording import call
from explorer.features.measure.result import Measurement
from explorer.features.measure.work import measure
from explorer.features.side_by_side.result import SideBySide
from explorer.features.side_by_side.work import side_by_side
from explorer.features.trace.result import Trace
from explorer.features.trace.work import trace
from explorer.features.vocabulary.result import Overlap, Vocabulary, with_note
from explorer.features.vocabulary.work import vocabulary
from explorer.session.conversation import typed_messages
from explorer.session.demos import SAMPLE
from explorer.session.visits import Visit
from explorer.sources.naming import distinct
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.snippets import Variable, explorer_lines
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")

INPUTS = ("Text", "Pair of texts", "Conversation")
SUGGESTED = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
)
_MOST_PICKED = 12
_LISTS = ("unreachable", "unused")  # choices of what to show that are methods of a vocabulary, and not kinds
_SAMPLE_CODE = "pathlib.Path(explorer.__file__).parent / 'samples' / 'corpus.txt'"
_from_hub = lru_cache(maxsize=8)(load_from_hub)


@dataclass(frozen=True)
class Answer(Generic[T]):
    result: T
    code: str


def _script(*lines: str, needs_pathlib: bool = False) -> str:
    imports = ["import pathlib", "import explorer"] if needs_pathlib else ["import explorer"]
    return "\n".join([*imports, "", *lines])


def _given(**options: object) -> dict[str, Any]:
    """Without those that are None or empty, so that a call and its script leave out the same ones."""
    return {name: value for name, value in options.items() if value not in (None, "")}


def _remembered(visit: Visit, slot: str, question: object, work: Callable[[], T]) -> T:
    """Reading a corpus is slow, so it is not done again when only the view changes."""
    asked, answer = visit.memo.get(slot, (None, None))
    if asked != question:
        answer = work()
        visit.memo[slot] = (question, answer)
    return answer


def followed_shelf(visit: Visit, slot: str, names: list[str]) -> list[str]:
    """The names picked so far, with what has come onto the shelf since and without what has left it."""
    before = visit.memo.get(slot, [])
    now = list(visit.shelf)
    visit.memo[slot] = now
    kept = [name for name in names if name in now or name not in before]
    arrived = [name for name in now if name not in before]
    return list(dict.fromkeys(kept + arrived)) or now


def picked(visit: Visit, names: Sequence[str]) -> dict[str, Tokenizer]:
    """From the shelf, else from the Hub: a typed name is never read as a path."""
    if len(names) > _MOST_PICKED:
        raise ExplorerError(f"Pick at most {_MOST_PICKED} tokenizers at a time.")
    shelf = visit.shelf
    return {name: shelf.get(name) or _from_hub(name.strip()) for name in names} or shelf


def _loading_lines(tokenizers: dict[str, Tokenizer]) -> list[str]:
    lines = []
    variables = {}
    for number, (name, tokenizer) in enumerate(tokenizers.items(), 1):
        variables[name] = Variable(f"tok{number}")
        lines += explorer_lines(tokenizer, variables[name])
    return [*lines, f"tokenizers = {variables!r}"]


def traced(tokenizer: Tokenizer, mode: str, texts: Sequence[str], *, specials: bool, prompt: bool) -> Answer[Trace]:
    text, pair, conversation = texts
    is_chat = mode == "Conversation"
    subject = typed_messages(conversation) if is_chat else text
    options: dict[str, Any] = {}
    if mode == "Pair of texts" and pair:
        options["pair"] = pair
    specials_by_default = not is_chat
    if specials != specials_by_default:
        options["add_special_tokens"] = specials
    if is_chat and prompt:
        options["add_generation_prompt"] = True
    tracing = call("explorer.trace", Variable("tok"), subject, **options)
    code = _script(*explorer_lines(tokenizer), f"traced = {tracing}", "print(traced)")
    return Answer(trace(tokenizer, subject, **options), code)


def explained(answer: Answer[Trace], word: str | None) -> tuple[str | None, str]:
    """The word if this text still has it, and the script with its explanation added."""
    words = answer.result.words
    if not words:
        return None, answer.code
    if word not in words:
        word = None
    asking = call("traced.why", word) if word else "traced.why()"
    return word, f"{answer.code}\nprint({asking})"


def searched(
    visit: Visit,
    text: str,
    show: str,
    script: str,
    order: str,
    ids: str,
    lengths: str,
    paths: list[str] | None,
    column: str,
) -> Answer[Vocabulary]:
    """With no upload, whatever needs counts takes them from the built-in sample."""
    tokenizer = visit.tokenizer
    files = [Path(path) for path in paths or ()]
    uses_sample = not files and (show == "unused" or order == "count")
    corpus, corpus_code = (SAMPLE, _SAMPLE_CODE) if uses_sample else _as_one_corpus(files)
    reading = _given(column=column) if files else {}
    question = (tokenizer, tokenizer.name, corpus, column)
    found = _remembered(visit, "counted", question, lambda: vocabulary(tokenizer, corpus, **reading))
    if uses_sample:
        found = with_note(found, "That is the built-in, model-written sample. Upload your own corpus above.")
    arguments = [Variable("tok"), Variable(corpus_code)] if corpus else [Variable("tok")]
    code = call("explorer.vocabulary", *arguments, **reading)

    filters = _filters(show, script, order, ids, lengths)
    if show in _LISTS:
        found = getattr(found, show)()
        code += f".{show}()"
    found = found.search(text, **filters)
    code += call(".search", text, **filters) if text else call(".search", **filters)
    return Answer(found, _script(*explorer_lines(tokenizer), f"print({code})", needs_pathlib=bool(corpus)))


def _as_one_corpus(files: list[Path]) -> tuple[Path | list[Path] | None, str]:
    """The files as `vocabulary` takes them, and the same in Python."""
    if not files:
        return None, ""
    paths = [call("pathlib.Path", file.name) for file in files]
    if len(files) == 1:
        return files[0], paths[0]
    return files, f"[{', '.join(paths)}]"


def _filters(show: str, script: str, order: str, ids: str, lengths: str) -> dict[str, Any]:
    """The options of `Vocabulary.search`, from what was typed and picked."""
    id_range = None
    if ids.strip():
        first, last = _typed_range(ids, "Id")
        id_range = range(first or 0, 2**32 if last is None else last + 1)
    shortest, longest = _typed_range(lengths, "Length")
    kind = None if show in _LISTS else show
    return _given(id=id_range, kind=kind, script=script, min_length=shortest, max_length=longest, order=order)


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


def overlapping(visit: Visit, name: str) -> Answer[Overlap]:
    (other,) = picked(visit, [name]).values()
    lines = [*explorer_lines(visit.tokenizer), *explorer_lines(other, "other")]
    code = _script(*lines, "print(explorer.vocabulary(tok).compare(other))")
    return Answer(vocabulary(visit.tokenizer).compare(other), code)


def lined_up(visit: Visit, names: list[str], text: str) -> Answer[SideBySide]:
    tokenizers = picked(visit, names)
    last = f"print({call('explorer.side_by_side', Variable('tokenizers'), text)})"
    return Answer(side_by_side(tokenizers, text), _script(*_loading_lines(tokenizers), last))


def uploaded_corpora(paths: list[str] | None) -> dict[str, Path]:
    return distinct((Path(path).name, Path(path)) for path in paths or ())


def measured(
    visit: Visit, names: list[str], paths: list[str] | None, column: str, reference: str
) -> Answer[Measurement]:
    tokenizers = picked(visit, names)
    corpora = uploaded_corpora(paths)
    arguments: list[object] = [Variable("tokenizers")]
    options = {}
    if corpora:
        arguments.append({name: path.name for name, path in corpora.items()})
        options = _given(reference=reference if reference in corpora else None, column=column)
    question = (tokenizers, corpora, options)
    result = _remembered(visit, "measured", question, lambda: measure(tokenizers, corpora or None, **options))
    measuring = call("explorer.measure", *arguments, **options)
    return Answer(result, _script(*_loading_lines(tokenizers), f"measured = {measuring}", "print(measured)"))


def plotted(answer: Answer[Measurement], kind: str, corpus: str, limit: int | None) -> tuple["Figure", str]:
    """That plot, and the script with the line that draws it added."""
    options: dict[str, Any] = {}
    if corpus in answer.result.corpora:
        options["corpus"] = corpus
    if kind == "lengths":
        options["limit"] = limit
    return answer.result.plot(kind, **options), f"{answer.code}\n{call('measured.plot', kind, **options)}"
