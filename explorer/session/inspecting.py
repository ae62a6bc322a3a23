"""What the Inspect tab asks for, from what was typed and picked, each with the Python that repeats it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from explorer.core.errors import ExplorerError
from explorer.core.wording import call
from explorer.features.measure.work import Measurement, measure
from explorer.features.side_by_side.work import SideBySide, side_by_side
from explorer.features.trace.work import Trace, trace
from explorer.features.vocabulary.work import Overlap, Vocabulary, vocabulary
from explorer.session.conversation import typed_messages
from explorer.session.stories import SAMPLE
from explorer.session.visits import Visit
from explorer.sources.naming import distinct
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Tokenizer

T = TypeVar("T")

INPUTS = ("Text", "Pair of texts", "Conversation")
LISTS = ("unreachable", "unused")
SUGGESTED = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
)
_MOST_PICKED = 12
_SAMPLE_CODE = "pathlib.Path(explorer.__file__).parent / 'samples' / 'corpus.txt'"
_from_hub = lru_cache(maxsize=8)(load_from_hub)


@dataclass(frozen=True)
class Answer(Generic[T]):
    result: T
    code: str


def _script(*lines: str, imports: Sequence[str] = ()) -> str:
    return "\n".join([*(f"import {name}" for name in (*imports, "explorer")), "", *lines])


def _with(function: str, first: str, *arguments: object, **options: object) -> str:
    """A call whose first argument is code. Options that are None or empty are left out."""
    given = {name: value for name, value in options.items() if value not in (None, "")}
    return f"{function}({', '.join(filter(None, [first, call('', *arguments, **given)[1:-1]]))})"


def _remembered(visit: Visit, slot: str, question: object, work: Callable[[], T]) -> T:
    """Reading a corpus is slow, so it is not done again when only the view changes."""
    asked, answer = visit.memo.get(slot, (None, None))
    if asked != question:
        answer = work()
        visit.memo[slot] = (question, answer)
    return answer


def followed_shelf(visit: Visit, slot: str, names: list[str]) -> list[str]:
    """The names picked so far, with what has come onto the shelf since and without what has left it."""
    before, now = visit.memo.get(slot, []), list(visit.shelf)
    visit.memo[slot] = now
    kept = [name for name in names if name in now or name not in before]
    return list(dict.fromkeys([*kept, *(name for name in now if name not in before)])) or now


def picked(visit: Visit, names: Sequence[str]) -> dict[str, Tokenizer]:
    """From the shelf, else from the Hub: a typed name is never read as a path."""
    if len(names) > _MOST_PICKED:
        raise ExplorerError(f"Pick at most {_MOST_PICKED} tokenizers at a time.")
    shelf = visit.shelf
    return {name: shelf.get(name) or _from_hub(name.strip()) for name in names} or shelf


def _loading(tokenizers: dict[str, Tokenizer]) -> list[str]:
    variables = {name: f"tok{number}" for number, name in enumerate(tokenizers, 1)}
    lines = [line for name, each in tokenizers.items() for line in explorer_lines(each, variables[name])]
    return [*lines, f"tokenizers = {{{', '.join(f'{name!r}: {v}' for name, v in variables.items())}}}"]


def traced(tokenizer: Tokenizer, mode: str, texts: Sequence[str], *, specials: bool, prompt: bool) -> Answer[Trace]:
    text, pair, conversation = texts
    is_chat = mode == "Conversation"
    subject: Any = typed_messages(conversation) if is_chat else text
    options: dict[str, Any] = {
        "pair": pair if mode == "Pair of texts" else None,
        "add_special_tokens": specials if specials == is_chat else None,
        "add_generation_prompt": True if is_chat and prompt else None,
    }
    result = trace(tokenizer, subject, **{name: v for name, v in options.items() if v is not None})
    lines = [f"traced = {_with('explorer.trace', 'tok', subject, **options)}", "print(traced)"]
    return Answer(result, _script(*explorer_lines(tokenizer), *lines))


def explained(answer: Answer[Trace], word: str | None) -> tuple[str | None, str]:
    """The word if this text still has it, and the script with its explanation added."""
    word = word if word in answer.result.words else None
    asking = f"\nprint({_with('traced.why', '', *filter(None, [word]))})"
    return word, answer.code + asking * bool(answer.result.words)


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
    tokenizer, files = visit.tokenizer, [Path(path) for path in paths or ()]
    sampled = not files and (show == "unused" or order == "count")
    corpus = SAMPLE if sampled else files[0] if len(files) == 1 else files or None
    found = _remembered(
        visit,
        "counted",
        (tokenizer, tokenizer.name, corpus, column),
        lambda: vocabulary(tokenizer, corpus, column=column if files and column else None),
    )
    if sampled:
        found = found.noting("That is the built-in, model-written sample. Upload your own corpus above.")
    first_id, last_id = _span(ids, "Id")
    shortest, longest = _span(lengths, "Length")
    filters: dict[str, Any] = {
        "id": None if not ids.strip() else range(first_id or 0, 2**32 if last_id is None else last_id + 1),
        "kind": show if show and show not in LISTS else None,
        "script": script or None,
        "min_length": shortest,
        "max_length": longest,
        "order": order or None,
    }
    found = (getattr(found, show)() if show in LISTS else found).search(text, **filters)

    named = ", ".join(call("pathlib.Path", file.name) for file in files)
    source = _SAMPLE_CODE if sampled else f"[{named}]" if len(files) > 1 else named
    making = _with("explorer.vocabulary", f"tok, {source}" if source else "tok", column=column * bool(files))
    narrowing = f".{show}()" * (show in LISTS) + _with(".search", repr(text) if text else "", **filters)
    lines = [*explorer_lines(tokenizer), f"print({making}{narrowing})"]
    return Answer(found, _script(*lines, imports=["pathlib"] * bool(source)))


def _span(typed: str, field: str) -> tuple[int | None, int | None]:
    """'5' -> (5, 5); '5-9' -> (5, 9); '5-' -> (5, None); '' -> (None, None)"""
    digits = re.sub(r"[,_](?=\d{3}\b)", "", typed)
    match = re.fullmatch(r"\s*(\d{0,10})\s*(?:(-|–|\.\.|to)\s*(\d{0,10}))?\s*", digits)
    if not match:
        raise ExplorerError(f"{field} takes a number or a range, such as 5, 5-9 or 5-.")
    first, last = match[1], match[3] if match[2] else match[1]
    return int(first) if first else None, int(last) if last else None


def overlapping(visit: Visit, name: str) -> Answer[Overlap]:
    (other,) = picked(visit, [name]).values()
    lines = [*explorer_lines(visit.tokenizer), *explorer_lines(other, "other")]
    code = _script(*lines, "print(explorer.vocabulary(tok).compare(other))")
    return Answer(vocabulary(visit.tokenizer).compare(other), code)


def lined_up(visit: Visit, names: list[str], text: str) -> Answer[SideBySide]:
    tokenizers = picked(visit, names)
    last = f"print({_with('explorer.side_by_side', 'tokenizers', text)})"
    return Answer(side_by_side(tokenizers, text), _script(*_loading(tokenizers), last))


def uploaded_corpora(paths: list[str] | None) -> dict[str, Path]:
    return distinct((Path(path).name, Path(path)) for path in paths or ())


def measured(
    visit: Visit, names: list[str], paths: list[str] | None, column: str, reference: str
) -> Answer[Measurement]:
    tokenizers, corpora = picked(visit, names), uploaded_corpora(paths)
    options = {"reference": reference if reference in corpora else None, "column": column if corpora else ""}
    result = _remembered(
        visit,
        "measured",
        (tokenizers, corpora, options),
        lambda: measure(tokenizers, corpora or None, **{k: v for k, v in options.items() if v}),
    )
    files = [{name: path.name for name, path in corpora.items()}] if corpora else []
    last = f"measured = {_with('explorer.measure', 'tokenizers', *files, **options)}"
    return Answer(result, _script(*_loading(tokenizers), last, "print(measured)"))


def plotted(answer: Answer[Measurement], kind: str, corpus: str, limit: int | None) -> tuple[str, str]:
    """The view with that plot, and the script that draws it too."""
    options: dict[str, Any] = {"corpus": corpus if corpus in answer.result.corpora else None}
    if kind == "lengths":
        options["limit"] = limit
    return answer.result.html(kind, **options), f"{answer.code}\n{_with('measured.plot', '', kind, **options)}"
