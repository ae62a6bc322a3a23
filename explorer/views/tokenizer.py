"""A tokenizer at a glance."""

from collections.abc import Sequence
from typing import Any, Protocol

from markupsafe import Markup

from explorer.tokens import AddedToken
from explorer.views.chips import chip
from explorer.views.markup import code, join, muted, tag, view
from explorer.views.visible import visible


class Described(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def vocab_size(self) -> int: ...
    @property
    def added(self) -> Sequence[AddedToken]: ...
    @property
    def options(self) -> dict[str, Any]: ...
    @property
    def stages(self) -> dict[str, Any]: ...
    @property
    def decode_options(self) -> dict[str, Any]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def report(self) -> Any: ...


def keywords(values: dict[str, Any]) -> str:
    """{'lstrip': True} -> 'lstrip=True'"""
    return ", ".join(f"{name}={value!r}" for name, value in values.items())


def _flags(token: AddedToken) -> str:
    return keywords(({"special": True} if token.special else {}) | token.flags)


def _other_edits(tokenizer: Described) -> list[str]:
    return [
        *(keywords({name: value}) for name, value in tokenizer.options.items()),
        *(f"{name} replaced" for name in tokenizer.stages),
        *(f"decode({keywords({name: value})})" for name, value in tokenizer.decode_options.items()),
    ]


def summary_html(tokenizer: Described) -> Markup:
    edits = [
        join([chip(token.content, "special" if token.special else "added"), tag("small", " ", _flags(token))])
        for token in tokenizer.added
    ] + [code(edit) for edit in _other_edits(tokenizer)]
    facts = tag("span", f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", style="opacity:.75")
    parts = [tag("b", tokenizer.name, style="font-size:16px"), facts, *edits]
    line = join((tag("span", part, style="display:inline-block;margin-right:10px") for part in parts), " ")
    return view(line, *(muted(note) for note in tokenizer.notes))


def tokenizer_html(tokenizer: Described) -> Markup:
    report = Markup(tokenizer.report._repr_html_()) if tokenizer.report else ""
    return join([summary_html(tokenizer), report])


def tokenizer_text(tokenizer: Described) -> str:
    return "\n".join(
        [
            f"{tokenizer.name}: {tokenizer.kind}, {tokenizer.vocab_size:,} tokens",
            *(f"  + {visible(token.content)} {_flags(token)}".rstrip() for token in tokenizer.added),
            *(f"  {line}" for line in (*_other_edits(tokenizer), *tokenizer.notes)),
            *([str(tokenizer.report)] if tokenizer.report else []),
        ]
    )
