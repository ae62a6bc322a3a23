"""An embedding map at a glance, and the PyTorch for it."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text, visible
from explorer.features.embeddings.result import EmbeddingMap
from explorer.render.chips import chip
from explorer.render.markup import code_block, folded, join, table, tag, text_table, view


def _headline(found: EmbeddingMap) -> str:
    return f"From {found.old_name} ({found.old_size:,} rows) to {found.new_name} ({len(found.rows):,} rows)"


def _figures(found: EmbeddingMap) -> list[tuple[str, str]]:
    rows = [("Keep their row", f"{found.kept:,}")]
    if others := len(found.rows) - found.kept:
        rows.append(("Start from their old pieces", f"{others:,}"))
    if found.unknown:
        rows.append(("Of those, partly unknown before", f"{found.unknown:,}"))
    return rows


@as_text.register
def map_text(found: EmbeddingMap) -> str:
    examples = [(visible(each.token), " ".join(map(visible, each.pieces))) for each in found.examples]
    return f"{_headline(found)}\n{text_table([*_figures(found), *examples])}"


@as_html.register
def map_html(found: EmbeddingMap) -> Markup:
    examples = [(chip(each.token), join(map(chip, each.pieces))) for each in found.examples]
    return view(
        tag("b", _headline(found)),
        table([], _figures(found)),
        table(["New token", "Starts from"], examples) if examples else "",
        rebuilding_html(found.snippet),
    )


def rebuilding_html(snippet: str | None) -> Markup:
    return folded("The PyTorch that fits a model in memory to it", code_block(snippet)) if snippet else Markup()
