"""The panels of the Train tab: the first documents of a corpus, the split of a line, and a training's report."""

from markupsafe import Markup

from explorer.core import progress
from explorer.core.display import as_html
from explorer.core.errors import ExplorerError
from explorer.core.wording import keywords
from explorer.features.embeddings import rebuilding_html, rebuilding_snippet
from explorer.features.train import Report, preview_html, preview_split, split_html
from explorer.panels.parts import answer_html, line, session_button
from explorer.render.markup import banner, error_html, muted, tag, view
from explorer.session.actions import OpenView
from explorer.session.documents import Documents
from explorer.session.session import Session
from explorer.session.training import LIKE, SplittingFields
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.value import files_of

_PREVIEWED = 3
_MOST_RARE = 0.5


def preview(documents: Documents) -> tuple[Markup, dict[str, str]]:
    """Returns the first documents or what is in their way, and the columns to choose from, each with a sample."""
    reader = Corpus(None)
    try:
        if source := documents.own.corpus():
            reader = Corpus(source)
            with progress.phase("Reading"):
                first = reader.first(_PREVIEWED)
            options = [f"Read with {keywords(documents.reading)}."] if documents.reading else []
            return preview_html(first, [*options, *reader.context.remarks]), reader.context.columns
        return Markup(), {}
    except ColumnNeeded as error:
        asking = f"{error.problem} Choose the text column, or several."
        return view(banner("warning", asking)), dict.fromkeys(error.columns, "") | reader.context.columns
    except ExplorerError as error:
        return error_html(str(error)), reader.context.columns


def split_preview_html(session: Session, text: str, fields: SplittingFields) -> Markup:
    if not fields.makes_a_new_vocabulary:
        return Markup()
    like = session.tokenizer if fields.style == LIKE else None
    return split_html(preview_split(text, like=like, **fields.options()))


def report_html(session: Session) -> Markup:
    """Returns the report of the tokenizer on the bench and the next step, or an invitation if it was not trained."""
    state = session.state
    item, data = state.current, Documents.chosen(state)
    if not (report := item.tokenizer.report):
        source = (
            f"It learns from {data.name}, as “Data” says."
            if data.is_given
            else "First give it some text, under “Data”."
        )
        return view(banner("neutral", f"Train a tokenizer of your own, in a few seconds. {source}"))
    result = session.keep("trained", item.tokenizer, state, item.code)
    step = session_button("Next: compare slow and fast", OpenView("", "Compare"), primary=True)
    rare = report.rare.share if isinstance(report, Report) and report.rare and report.rare.learned else 0
    doubt = f" {rare:.0%} of the tokens are too rare to learn, so it needs more text." if rare > _MOST_RARE else ""
    notes = map(muted, item.tokenizer.notes) if item.tokenizer.notes[1:] else ()  # the bar shows a single one
    opening = banner("warning" if doubt else "good", tag("b", state.current_name), ": ", report.gain, doubt)
    verdict = view(opening, line(step), *notes)
    fitting = view(rebuilding_html(rebuilding_snippet(files_of(item.tokenizer), "path/to/the/export")))
    return tag("div", verdict, answer_html(result, Markup(as_html(report)), fitting), data_for=item.revision)
