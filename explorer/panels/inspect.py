"""The panels of the Inspect tab."""

from dataclasses import replace

from markupsafe import Markup

from explorer.core.inputs import Input
from explorer.features.diff import diff_html
from explorer.features.health import health_html
from explorer.features.measure import Measurement, measurement_html
from explorer.features.side_by_side import side_by_side_html
from explorer.features.trace import trace_html
from explorer.features.vocabulary import Vocabulary, overlap_html, vocabulary_html
from explorer.panels.parts import answer_html, look_of
from explorer.render.markup import action, banner, empty_html, folded, heading, join, muted, view
from explorer.session import inspecting
from explorer.session.checking import check_with_data
from explorer.session.documents import Documents
from explorer.session.exports import DOWNLOAD
from explorer.session.session import Result, Session
from explorer.sources.naming import failure_lines


def stages_html(session: Session, given: Input) -> Markup:
    result, word = inspecting.trace_input(session, given)
    return answer_html(result, trace_html(result.value, word, raw=look_of(session.state).raw, buttons=True))


def findings_html(session: Session) -> Markup:
    data = Documents.chosen(session.state).own
    has_chats = data.holds_conversations()
    result = check_with_data(session, data if has_chats else Documents())
    if has_chats:
        scope = f"The conversations of {data.name} were checked too. The badge in the bar leaves them out."
    elif data.is_given:
        scope = f"No conversation could be read from {data.name}, so only the tokenizer was checked."
    else:
        scope = "To check a fine-tune, choose its conversations under “Data”."
    return answer_html(result, health_html(result.value, buttons=True), view(muted(scope)))


def listing_html(result: Result[Vocabulary], page: int) -> Markup:
    return _table_html(result, vocabulary_html(result.value, page, buttons=True))


def splits_html(session: Session, names: list[str]) -> Markup:
    form, look = session.state.form, look_of(session.state)
    if not form.text:
        return empty_html("Type a text to see how each tokenizer splits it.")
    tokenizers, failures = inspecting.pick(session, names)
    result = inspecting.line_up(session, tokenizers, form.read(form.text))
    return _table_html(
        result,
        view(join(banner("bad", each) for each in failure_lines(failures))),
        side_by_side_html(result.value, replace(look, width=look.width - 4)),
        view(muted("Pick another tokenizer above, or train one.")) if len(names) < 2 else "",
    )


def changes_html(session: Session, old: str, new: str) -> Markup:
    if not old or not new:
        return empty_html("Pick an old and a new tokenizer.")
    look = look_of(session.state)
    result = inspecting.diff_picked(session, old, new, Documents.chosen(session.state).own)
    overlap = inspecting.find_overlap(session, old, new)
    shared = view(folded("The tokens that they share", _table_html(overlap, overlap_html(overlap.value))))
    subject = view(muted("From {} to {}.".format(*(inspecting.name_picked(session, each) for each in (old, new)))))
    return answer_html(result, subject, diff_html(result.value, replace(look, width=look.width - 8)), shared)


def scores_html(result: Result[Measurement], data: Documents, plot: str, corpus: str, limit: int | None) -> Markup:
    figure, result = inspecting.plot(result, plot, corpus, limit)
    title = view(heading(f"On {data.name if data.is_given else 'the built-in sample in eleven languages'}"))
    return _table_html(result, title, measurement_html(result.value, figure))


def _table_html(result: Result, *parts: object) -> Markup:
    return answer_html(result, *parts, buttons=[action("Download as CSV", DOWNLOAD)])
