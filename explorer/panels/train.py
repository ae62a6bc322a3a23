"""The panels of the Train tab: the first documents of a corpus, the split of a line, and a training's report."""

from markupsafe import Markup

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.features.embeddings import rebuilding_html, rebuilding_snippet
from explorer.features.train import preview_html, preview_split, split_html, trained_html
from explorer.panels.parts import python_html
from explorer.render.markup import banner, error_html, tag, view
from explorer.session.documents import Documents
from explorer.session.session import Session
from explorer.session.training import LIKE, SplittingFields
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.value import files_of

_PREVIEWED = 5


def preview(documents: Documents) -> tuple[Markup, dict[str, str]]:
    """Returns the first documents or what is in their way, and the columns to choose from, each with a sample."""
    reader = Corpus(None)
    try:
        if source := documents.corpus():
            reader = Corpus(source)
            with progress.phase("Reading"):
                return preview_html(reader.first(_PREVIEWED), reader.context.remarks), reader.context.columns
        return Markup(), {}
    except ColumnNeeded as error:
        asking = f"{error.problem} Choose the text column, or several."
        return view(banner("warning", asking)), dict.fromkeys(error.columns, "") | reader.context.columns
    except ExplorerError as error:
        return error_html(str(error)), reader.context.columns


def split_preview_html(session: Session, line: str, fields: SplittingFields) -> Markup:
    if not fields.makes_a_new_vocabulary:
        return Markup()
    like = session.tokenizer if fields.style == LIKE else None
    return split_html(preview_split(line, like=like, **fields.options()))


def report_html(session: Session) -> Markup:
    """Returns the report of the tokenizer on the bench, if it was trained or pruned."""
    state = session.state
    item = state.current
    if not item.tokenizer.report:
        return Markup()
    code = python_html(item.code) if item.code else ""
    fitting = view(rebuilding_html(rebuilding_snippet(files_of(item.tokenizer), "path/to/the/export")))
    return tag("div", trained_html(state.current_name, item.tokenizer.report), fitting, code, data_for=item.revision)
