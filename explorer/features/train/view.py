"""A training report, and the first documents of a corpus."""

from collections.abc import Sequence
from itertools import chain

from markupsafe import Markup

from explorer.core.chips import Chip, chips_of
from explorer.core.display import as_html, as_text, visible
from explorer.core.encodings import Spelling, Token, read_token
from explorer.core.wording import counted, for_python, format_bytes, truncated
from explorer.features.learner import RARE, RareTokens
from explorer.features.train.result import Entry, MeasuredReport, Report, SplitPreview, name_corpus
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
    return view(table([], rows), folded("What it learned", _learned_html(report)))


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


def measurement_rows(report: MeasuredReport) -> list[tuple[str, str]]:
    """Returns a row of figures for each corpus."""
    rows = []
    for name, each in report.each_corpus.items():
        sample, before = each.sample, each.before
        figures = f"{sample.bytes_per_token:.2f} bytes per token"
        if before:
            figures = f"{before.tokens:,} tokens before and {sample.tokens:,} after, {figures}"
        figures += (
            f", on {format_bytes(sample.size)} of {'held-out text' if each.held_out else 'text that was not held out'}"
        )
        if each.is_estimate:
            figures += ", estimated by a run without it"
        if sample.unknown or (before and before.unknown):
            figures += f"; {sample.unknown_rate:.2%} are unknown" + (
                f" ({before.unknown_rate:.2%} before)" if before else ""
            )
        rows.append((f"Measured{name_corpus(name)}", figures))
    return rows


def _figures(report: Report) -> list[tuple[str, str]]:
    rows = measurement_rows(report)
    if old := report.old_language:
        which = "the built-in English sample" if old.is_built_in else "your text"
        share = f"{old.changed:.2%}" if old.changed else "none"
        rows.append(("Old language", f"{share} of its tokens changed, on {format_bytes(old.size)} of {which}"))
    if (rare := report.rare) and rare.learned:
        rows.append(("Rare tokens", _describe_rare(report, rare)))
    exact = "all counted exactly" if report.share_kept == 1 else f"a sample of about {report.share_kept:.1%}"
    corpus = f"{counted(report.documents, 'document')}, {format_bytes(report.bytes)}"
    memory = f"{format_bytes(report.peak_memory)} of a budget of {format_bytes(report.max_memory)}"
    return [
        *rows,
        ("Corpus", f"{corpus}, {report.words:,} distinct words, {exact}"),
        ("Time and memory", f"{report.seconds:.1f} s, {memory}"),
    ]


def _describe_rare(report: Report, rare: RareTokens) -> str:
    said = f"{rare.count:,} of {rare.learned:,} ({rare.share:.0%}) are used fewer than {RARE} times, too few to learn"
    if rare.stops_at is None:
        return said + ("; they are steps to longer ones" if rare.count else "")
    old_size = rare.size - len(report.new_tokens)
    limit = counted(rare.stops_at - old_size, "new token") if report.new_tokens else f"a size of {rare.stops_at:,}"
    return f"{said}; past {limit}, all are"


def _learned_rows(report: Report) -> list[tuple[str, list[Chip]]]:
    shown = report.highlights
    if shown is None or not shown.first:
        return []
    noun = "new tokens" if report.old_language else "tokens"
    first = f"Commonest {noun}" if shown.by_frequency else f"First {noun}"
    rows = []
    for label, entries in ((first, shown.first), (f"Longest {noun}", shown.longest), ("Some rare ones", shown.rare)):
        rows.append((label, [Chip((token,), token.text, token.kind) for token in _tokens(entries, shown.spelling)]))
    return [row for row in rows if row[1]]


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
