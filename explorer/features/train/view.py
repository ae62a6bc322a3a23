"""A training report, and the first documents of a corpus."""

from collections.abc import Sequence
from itertools import chain

from markupsafe import Markup

from explorer.core.chips import Chip, chips_of
from explorer.core.display import Displayed, as_html, as_text, visible
from explorer.core.encodings import Spelling, Token, read_token
from explorer.core.wording import counted, for_python, format_bytes, truncated
from explorer.features.train.result import Entry, Report, SplitPreview
from explorer.render.chips import chip, chip_html, chip_text, chips_html, legend_html
from explorer.render.markup import CODE, LINE, banner, folded, heading, join, muted, table, tag, text_table, view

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
    for label, chips in _learned_rows(report):
        rows.append((label, " ".join(map(chip_text, chips))))
    rows += example_rows(report.example)
    if not report.example:
        rows += [("Example", " ".join(map(chip_text, chips))) for chips in _documents(report)[:1]]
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
    return view(_learned_html(report), heading("The training"), table([], rows))


def _learned_html(report: Report) -> Markup:
    parts = []
    documents = _documents(report)
    if documents:
        parts.append(heading("How it splits your documents"))
        parts += [tag("div", chips_html(chips), style="margin:0 0 6px") for chips in documents]
        parts.append(legend_html(chain.from_iterable(documents)))
    parts.append(example_html(report.example))
    for label, chips in _learned_rows(report):
        parts += [heading(label), join(map(chip_html, chips), " ")]
    return join(parts)


def example_rows(example: dict[str, list[str]]) -> list[tuple[str, str]]:
    return [(f"Example, {label}", " ".join(map(visible, tokens))) for label, tokens in example.items()]


def example_html(example: dict[str, list[str]]) -> Markup:
    return join(heading(f"Example, {label}") + join(map(chip, tokens), "<wbr>") for label, tokens in example.items())


def trained_html(name: str, report: Displayed) -> Markup:
    """Draws a report for the page, where the bench already shows the tokenizer's notes."""
    done = banner("good", tag("b", name), " is on the bench. Try it in Compare, and keep it with Export.")
    return join([view(done), Markup(as_html(report))])


@as_text.register
def split_text(preview: SplitPreview) -> str:
    return "\n".join([" ".join(map(visible, preview.words)), *preview.notes])


@as_html.register
def split_html(preview: SplitPreview) -> Markup:
    words = tag("div", join(map(chip, preview.words), " "))
    notes = banner("warning", " ".join(preview.notes)) if preview.notes else ""
    return view(muted("Tokens are learned inside these parts:"), words, notes)


def preview_html(documents: Sequence[str], notes: Sequence[str]) -> Markup:
    lines = map(_document_line, documents)
    return view(muted("The first documents, as they will be read:"), *lines, *map(muted, notes))


def _figures(report: Report) -> list[tuple[str, str]]:
    sample = report.sample
    where = "held-out text" if report.held_out else "the training text (not held out)"
    compression = f"{sample.bytes_per_token:.2f} bytes per token, on {format_bytes(sample.size)} of {where}"
    if report.is_estimate:
        compression += ", estimated by training without it"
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
        counts = f"{report.before.tokens:,} before, {sample.tokens:,} after: "
        counts += f"{abs(saved):.1%} {'more' if saved < 0 else 'fewer'}"
        if report.before.unknown:
            counts += f". Before, {report.before.unknown_rate:.1%} were unknown"
        rows.append(("Tokens on that text", counts))
    if old := report.old_language:
        which = "the built-in English sample" if old.is_built_in else "your text"
        share = f"{old.changed:.2%}" if old.changed else "none"
        rows.append(("Old language", f"{share} of its tokens changed, on {format_bytes(old.size)} of {which}"))
    return rows


def _learned_rows(report: Report) -> list[tuple[str, list[Chip]]]:
    shown = report.highlights
    if shown is None or not shown.first:
        return []
    noun = "new tokens" if report.before else "tokens"
    first = f"Commonest {noun}" if shown.by_frequency else f"First {noun}"
    rows = []
    for label, entries in ((first, shown.first), (f"Longest {noun}", shown.longest)):
        rows.append((label, [Chip((token,), token.text, token.kind) for token in _tokens(entries, shown.spelling)]))
    return rows


def _documents(report: Report) -> list[list[Chip]]:
    shown = report.highlights
    return [chips_of(_tokens(entries, shown.spelling)) for entries in shown.documents] if shown else []


def _tokens(entries: list[Entry], spelling: Spelling) -> list[Token]:
    registered = {entry.id: entry.kind for entry in entries if entry.kind}
    return [read_token(entry.id, entry.raw, spelling, registered) for entry in entries]


def _document_line(document: str) -> Markup:
    shown = visible(truncated(document, _PREVIEW_CHARACTERS)).replace("␣", " ")
    text = tag("code", shown, style=f"{CODE};background:none;white-space:pre")
    clipped = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap"
    return tag("div", text, style=f"padding:3px 0;border-bottom:1px solid {LINE};{clipped}")
