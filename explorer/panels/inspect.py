"""The panels of the Inspect tab."""

from markupsafe import Markup

from explorer.core.encodings import Json
from explorer.core.inputs import Input
from explorer.features.diff import diff_html
from explorer.features.health import health_html
from explorer.features.measure import Measurement, measurement_html
from explorer.features.side_by_side import side_by_side_html
from explorer.features.trace import trace_html
from explorer.features.vocabulary import Vocabulary, overlap_html, vocabulary_html
from explorer.panels.parts import download_button, result_html, width_of
from explorer.render.layout import Look
from explorer.render.markup import empty_html
from explorer.session import inspecting
from explorer.session.documents import Documents
from explorer.session.session import Result, Session


def stages_html(session: Session, given: Input, *, raw: bool = False) -> Markup:
    result, word = inspecting.trace_input(session, given)
    return result_html(result, trace_html(result.value, word, raw=raw, buttons=True))


def findings_html(
    session: Session, chats: Documents, max_length: int | None = None, variables: Json | None = None
) -> Markup:
    result = inspecting.check_bench(session, chats, max_length, variables)
    return result_html(result, health_html(result.value, buttons=True))


def listing_html(result: Result[Vocabulary], page: int) -> Markup:
    return _table_html(result, vocabulary_html(result.value, page, buttons=True))


def shared_tokens_html(session: Session, name: str) -> Markup:
    if not name:
        return Markup()
    result = inspecting.find_overlap(session, name)
    return _table_html(result, overlap_html(result.value))


def splits_html(session: Session, names: list[str], text: str, *, raw: bool, ids: bool) -> Markup:
    if not text:
        return empty_html("Type a text to see how each tokenizer splits it.")
    result = inspecting.line_up(session, names, text)
    picture = side_by_side_html(result.value, Look(raw, ids, width_of(session.state) - 4))
    invitation = empty_html("Pick another tokenizer above, or train one.") if len(names) < 2 else ""
    return _table_html(result, picture, invitation)


def changes_html(session: Session, old: str, new: str, documents: Documents) -> Markup:
    if not old or not new:
        return empty_html("Pick an old and a new tokenizer.")
    result = inspecting.diff_picked(session, old, new, documents)
    return result_html(result, diff_html(result.value, Look(ids=True, width=width_of(session.state) - 8)))


def scores_html(result: Result[Measurement], plot: str, corpus: str, limit: int | None) -> Markup:
    figure, result = inspecting.plot(result, plot, corpus, limit)
    return _table_html(result, measurement_html(result.value, figure))


def _table_html(result: Result, *parts: object) -> Markup:
    return result_html(result, *parts, download_button("Download as CSV"))
