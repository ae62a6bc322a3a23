"""The panels of the Train tab: the first documents of a corpus, the split of a line, and a training's report."""

from markupsafe import Markup

from explorer.core import progress
from explorer.core.display import as_html
from explorer.core.errors import ExplorerError
from explorer.core.wording import keywords
from explorer.features.embeddings import rebuilding_html, rebuilding_snippet
from explorer.features.train import preview_html, preview_split, split_html
from explorer.panels.parts import answer_html, line, session_button
from explorer.render.markup import banner, error_html, tag, view
from explorer.session.actions import OpenView
from explorer.session.documents import Documents
from explorer.session.session import Session
from explorer.session.training import LIKE, SplittingFields
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.value import files_of

_PREVIEWED = 3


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
    verdict = view(banner("good", tag("b", state.current_name), ": ", report.gain), line(step))
    fitting = view(rebuilding_html(rebuilding_snippet(files_of(item.tokenizer), "path/to/the/export")))
    return tag("div", verdict, answer_html(result, Markup(as_html(report)), fitting), data_for=item.revision)
