"""A pruning report."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.wording import counted, format_bytes
from explorer.features.prune.result import PruningReport
from explorer.features.train import example_html, example_rows, measurement_rows
from explorer.render.markup import table, text_table, view


@as_text.register
def pruning_text(report: PruningReport) -> str:
    return text_table([*_figures(report), *example_rows(report.example)])


@as_html.register
def pruning_html(report: PruningReport) -> Markup:
    return view(table([], _figures(report)), example_html(report.example))


def _figures(report: PruningReport) -> list[tuple[str, str]]:
    saved = f"{report.rows_saved:,} of {report.old_size:,} ({report.rows_saved / report.old_size:.1%})"
    if report.row_width:
        saved += f", which hold {report.rows_saved * report.row_width / 1e6:,.1f} million parameters"
    pieces = "split exactly as before" if report.same_pieces else "in places split into more pieces than before"
    return [
        ("Embedding rows saved", saved),
        *measurement_rows(report),
        ("Corpus", f"{counted(report.documents, 'document')}, {format_bytes(report.bytes)}, {pieces}"),
        ("Time", f"{report.seconds:.1f} s"),
    ]
