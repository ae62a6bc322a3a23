"""Experiments: a change to a trial, and the engines run again."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import regex

from explorer.core.encodings import FLAGS, Encoding, Json
from explorer.core.errors import WorkerDied
from explorer.core.wording import keywords, quoted
from explorer.engines.pool import on_each
from explorer.tokenizer.value import Tokenizer


@dataclass(frozen=True)
class Trial:
    tokenizer: Tokenizer
    text: str
    add_special_tokens: bool
    by_pieces: bool = False  # judge by the tokens' spelling, not by their ids


@dataclass(frozen=True)
class Change:
    """Two changes with one label are the same change."""

    label: str
    apply: Callable[[Trial], Trial] = field(compare=False)
    cost: str = field(default="", compare=False)


def applied(trial: Trial, changes: Iterable[Change]) -> Trial:
    for change in changes:
        trial = change.apply(trial)
    return trial


class Lab:
    """Runs trials, each at most once on each engine."""

    def __init__(self, original: Trial, encodings: dict[str, Encoding]) -> None:
        self._tokenizer = original.tokenizer
        self._results: dict[tuple[Trial, str], Encoding | None] = {
            (original, name): encoding for name, encoding in encodings.items()
        }

    def run(self, trial: Trial, engines: Iterable[str]) -> list[Encoding] | None:
        """None if an engine fails on it."""
        names = list(engines)
        once = trial.tokenizer != self._tokenizer
        missing = [name for name in names if (trial, name) not in self._results]
        answers, failures = on_each(
            missing, lambda name: trial.tokenizer.encodings([trial.text], name, trial.add_special_tokens, once=once)[0]
        )
        for error in failures.values():
            if isinstance(error, WorkerDied):  # which says nothing about the trial
                raise error
        self._results |= {(trial, name): answers.get(name) for name in missing}
        results = [encoding for name in names if (encoding := self._results[trial, name])]
        return results if len(results) == len(names) else None


def edit(label: str, change: Callable[[Tokenizer], Tokenizer], cost: str = "") -> Change:
    return Change(label, lambda trial: replace(trial, tokenizer=change(trial.tokenizer)), cost)


def rewrite(label: str, change: Callable[[str], str]) -> Change:
    cost = "The tokenizer stays as it is, so every text needs this step."
    return Change(label, lambda trial: replace(trial, text=change(trial.text)), cost)


def substitute(label: str, pattern: str, replacement: str) -> Change:
    return rewrite(label, lambda text: regex.sub(pattern, replacement, text))


def normalize_text(form: Literal["NFC", "NFKC"]) -> Change:
    return rewrite(f"{form}-normalizing the text", lambda text: unicodedata.normalize(form, text))


def set_flags(token: Json, cost: str = "", **flags: bool) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        own = next((added for added in tokenizer.added if added.content == token["content"]), None)
        present = own.flags if own else {flag: token[flag] for flag in FLAGS}
        return tokenizer.with_token(token["content"], own.special if own else token["special"], **present | flags)

    return edit(f"`{keywords(flags)}` on {quoted(token['content'])}", change, cost)


def set_option(name: str, value: Any) -> Change:
    label = f"loading without `{name}`" if value is None else f"loading with `{name}={value!r}`"
    cost = "The option is merely switched off, not made to work." if not value else ""
    return edit(label, lambda tokenizer: tokenizer.with_options(**{name: value}), cost)


def set_decoding(name: str, value: bool) -> Change:
    cost = "It is an argument of every decode call, and no file stores it."
    return edit(f"`decode(..., {name}={value})`", lambda tokenizer: tokenizer.with_decoding(**{name: value}), cost)


def set_stage(label: str, name: str, stage: Json | None, cost: str = "") -> Change:
    return edit(label, lambda tokenizer: tokenizer.with_stage(name, stage), cost)


def normalize_first(form: str) -> Change:
    label = f"an {form} normalizer first in the fast pipeline"
    return set_stage(label, "normalizer", {"type": "First", "step": {"type": form}})


def undo_stage(name: str) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        return replace(tokenizer, stages={other: s for other, s in tokenizer.stages.items() if other != name})

    return edit(f"leaving the {name.replace('_', '-')} as it was loaded", change)


def do_not_add(token: Json) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        return replace(tokenizer, added=tuple(t for t in tokenizer.added if t.content != token["content"]))

    return edit(f"not adding {quoted(token['content'])}", change)


def respell(token: Json, spelling: str) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        added = (replace(t, content=spelling) if t.content == token["content"] else t for t in tokenizer.added)
        return replace(tokenizer, added=tuple(added))

    return edit(f"adding the token as {quoted(spelling)}", change)


def leave_out(*parts: str) -> Change:
    def change(text: str) -> str:
        for part in parts:
            text = text.replace(part, "x")  # removed outright, its neighbours would meet and differ anew
        return text

    return rewrite(f"leaving {', '.join(map(quoted, parts[:3]))} out of the text", change)


NO_SPECIAL_TOKENS = Change(
    "`add_special_tokens=False`",
    lambda trial: replace(trial, add_special_tokens=False),
    "You then write any special tokens in the text yourself.",
)
BY_PIECES = Change("comparing the pieces and not their ids", lambda trial: replace(trial, by_pieces=True))
