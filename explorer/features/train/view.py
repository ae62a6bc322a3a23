"""A training report, and the first documents of a corpus."""

from collections.abc import Sequence

from markupsafe import Markup

from explorer.core.arguments import for_python
from explorer.core.display import as_html, as_text
from explorer.core.visible import visible
from explorer.core.wording import counted, format_bytes, truncated
from explorer.features.train.result import Report
from explorer.render.chips import chip
from explorer.render.markup import CODE, LINE, banner, folded, join, muted, table, tag, text_table, view

_SHOWN_TOKENS = 24
_SHOWN_MOVES = 8
_PREVIEW_CHARACTERS = 160


@as_text.register
def report_text(report: Report) -> str:
    rows = _figures(report)
    if report.moved_ids:
        moves = [f"{visible(token)} {old} → {new}" for token, (old, new) in report.moved_ids.items()]
        shown = ", ".join(moves[:_SHOWN_MOVES])
        if rest := moves[_SHOWN_MOVES:]:
            shown += f", and {len(rest)} more{for_python(' in .report.moved_ids')}"
        rows.append(("Ids that moved", shown))
    for label, tokens in _token_rows(report):
        rows.append((label, " ".join(map(visible, tokens))))
    return text_table(rows)


@as_html.register
def report_html(report: Report) -> Markup:
    rows = _figures(report)
    if report.moved_ids:
        moves = [
            tag("span", chip(token, "special"), f" {old} → {new}", style="white-space:nowrap")
            for token, (old, new) in report.moved_ids.items()
        ]
        shown = join(moves[:_SHOWN_MOVES], ", ")
        if rest := moves[_SHOWN_MOVES:]:
            shown += folded(f"{len(rest)} more", join(rest, ", "))
        rows.append(("Ids that moved", shown))
    for label, tokens in _token_rows(report):
        rows.append((label, join(map(chip, tokens), " ")))
    return view(table([], rows))


def trained_html(name: str, report: Report) -> Markup:
    """For the page, where the bench already shows the tokenizer's notes."""
    done = banner("good", tag("b", name), " is on the bench. Try it in Compare, and keep it with Export.")
    return join([view(done), report_html(report)])


def preview_html(documents: Sequence[str], notes: Sequence[str]) -> Markup:
    lines = map(_document_line, documents)
    return view(muted("The first documents, as they will be read:"), *lines, *map(muted, notes))


def _figures(report: Report) -> list[tuple[str, str]]:
    sample = report.sample
    where = "held-out text" if report.held_out else "the training text (not held out)"
    compression = f"{sample.bytes_per_token:.2f} bytes per token, on {format_bytes(sample.size)} of {where}"
    if sample.unknown:
        compression += f"; {sample.unknown_rate:.2%} of tokens are unknown"
    exact = "all counted exactly" if report.share_kept == 1 else f"a sample of about {report.share_kept:.1%}"
    rows = [
        ("Corpus", f"{counted(report.documents, 'document')}, {format_bytes(report.bytes)}"),
        ("Distinct words", f"{report.words:,}, {exact}"),
        ("Time", f"{report.seconds:.1f} s"),
        ("Peak memory", f"{format_bytes(report.peak_memory)}, of a budget of {format_bytes(report.max_memory)}"),
        ("Compression", compression),
    ]
    if report.before:
        saved = 1 - sample.tokens / max(report.before.tokens, 1)
        counts = f"{report.before.tokens:,} before, {sample.tokens:,} after: {saved:.1%} fewer"
        rows.append(("Tokens on that text", counts))
    return rows


def _token_rows(report: Report) -> list[tuple[str, list[str]]]:
    rows = []
    if report.new_tokens:
        rows.append(("First new tokens", report.new_tokens[:_SHOWN_TOKENS]))
    for label, tokens in report.example.items():
        rows.append((f"Example, {label}", tokens))
    return rows


def _document_line(document: str) -> Markup:
    shown = visible(truncated(document, _PREVIEW_CHARACTERS)).replace("␣", " ")
    text = tag("code", shown, style=f"{CODE};background:none;white-space:pre")
    clipped = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
    return tag("div", text, style=f"padding:3px 0;border-bottom:1px solid {LINE};{clipped}")
