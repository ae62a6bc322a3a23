"""A tokenizer at a glance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.core.encodings import AddedToken
from explorer.core.visible import visible
from explorer.core.wording import keywords
from explorer.render.chips import chip
from explorer.render.markup import code, join, muted, tag, view

if TYPE_CHECKING:
    from explorer.tokenizer.value import Tokenizer


def _flags(token: AddedToken) -> str:
    return keywords(({"special": True} if token.special else {}) | token.flags)


def other_edits(tokenizer: Tokenizer) -> dict[str, tuple[str, str]]:
    """All but the added tokens: {'legacy=False': ('options', 'legacy')}"""
    return {
        **{f"{name}={value!r}": ("options", name) for name, value in tokenizer.options.items()},
        **{f"{name} replaced": ("stages", name) for name in tokenizer.stages},
        **{f"decode({name}={value})": ("decode_options", name) for name, value in tokenizer.decode_options.items()},
    }


def summary_html(tokenizer: Tokenizer) -> Markup:
    edits = [
        join([chip(token.content, "special" if token.special else "added"), tag("small", " ", _flags(token))])
        for token in tokenizer.added
    ] + [code(edit) for edit in other_edits(tokenizer)]
    facts = tag("span", f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", style="opacity:.75")
    parts = [tag("b", tokenizer.name, style="font-size:16px"), facts, *edits]
    line = join((tag("span", part, style="display:inline-block;margin-right:10px") for part in parts), " ")
    return view(line, *(muted(note) for note in tokenizer.notes))


def tokenizer_html(tokenizer: Tokenizer) -> Markup:
    report = Markup(tokenizer.report._repr_html_()) if tokenizer.report else ""
    return join([summary_html(tokenizer), report])


def tokenizer_text(tokenizer: Tokenizer) -> str:
    return "\n".join(
        [
            f"{tokenizer.name}: {tokenizer.kind}, {tokenizer.vocab_size:,} tokens",
            *(f"  + {visible(token.content)} {_flags(token)}".rstrip() for token in tokenizer.added),
            *(f"  {line}" for line in (*other_edits(tokenizer), *tokenizer.notes)),
            *([str(tokenizer.report)] if tokenizer.report else []),
        ]
    )
