"""A tokenizer at a glance."""

from markupsafe import Markup

from explorer.core.display import as_html, as_summary, as_text
from explorer.core.edits import AddedToken, Edit
from explorer.core.wording import counted, keywords
from explorer.render.chips import chip
from explorer.render.markup import banner, code, join, muted, tag, view
from explorer.tokenizer.value import Tokenizer, edits_of

_MOST_OF_A_KIND = 20


def shown_edits(tokenizer: Tokenizer) -> tuple[list[Edit], str]:
    """Returns the latest few edits of each kind, and a remark on any others. There may be thousands."""
    by_kind: dict[str, list[Edit]] = {}
    edits = edits_of(tokenizer)
    for edit in edits:
        by_kind.setdefault(edit.section, []).append(edit)
    shown = [edit for group in by_kind.values() for edit in group[-_MOST_OF_A_KIND:]]
    hidden = len(edits) - len(shown)
    return shown, f"… and {counted(hidden, 'earlier edit')}" if hidden else ""


def _edit_html(edit: Edit) -> Markup:
    if isinstance(edit, AddedToken):
        token = chip(edit.content, "special" if edit.special else "added")
        return join([token, tag("small", " ", keywords(edit.arguments))])
    return code(edit.label)


@as_html.register
def tokenizer_html(tokenizer: Tokenizer) -> Markup:
    edits, more = shown_edits(tokenizer)
    facts = tag("span", f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", style="opacity:.75")
    parts = [tag("b", tokenizer.name, style="font-size:16px"), facts, *map(_edit_html, edits)]
    line = join((tag("span", part, style="display:inline-block;margin-right:10px") for part in parts), " ")
    summary = view(line, more, *map(muted, tokenizer.notes))
    if report := tokenizer.report:
        return join([view(banner("neutral", report.gain)), summary, report._repr_html_()])
    return summary


@as_summary.register
def _tokenizer_summary(tokenizer: Tokenizer) -> str:
    edits, more = shown_edits(tokenizer)
    lines = [f"{tokenizer.name}: {tokenizer.kind}, {tokenizer.vocab_size:,} tokens"]
    for line in (*(edit.label for edit in edits), more, *tokenizer.notes):
        if line:
            lines.append(f"  {line}")
    return "\n".join([tokenizer.report.gain, *lines] if tokenizer.report else lines)


@as_text.register
def tokenizer_text(tokenizer: Tokenizer) -> str:
    summary = _tokenizer_summary(tokenizer)
    return f"{summary}\n{tokenizer.report}" if tokenizer.report else summary
