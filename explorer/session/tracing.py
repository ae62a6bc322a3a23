"""The trace of a text, in which a click on a word explains that word."""

from typing import Any

from markupsafe import Markup

from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.core.wording import call
from explorer.features.trace.result import Trace
from explorer.features.trace.view import trace_html
from explorer.features.trace.work import trace
from explorer.session.session import Session
from explorer.session.views.parts import drawn, python_html
from explorer.tokenizer.snippets import Variable, explorer_lines

WORD = "trace.word"  # the choice that holds the word that was clicked


def stages_html(session: Session, given: Input, *, raw: bool = False) -> Markup:
    if given.words is not None:
        raise ExplorerError("The trace follows a text, a pair or a conversation, and not a list of words.")
    item, options = session.state.current, _options(given)
    subject = given.text if given.messages is None else list(given.messages)
    result = session.answered("trace", item, given, lambda: trace(item.tokenizer, subject, **options))
    word = _chosen_word(session, result.value)
    tracing = call("explorer.trace", Variable("tok"), subject, **options)
    lines = ["import explorer", "", *explorer_lines(item.tokenizer), f"traced = {tracing}", "print(traced)"]
    if result.value.words:
        lines.append(f"print({call('traced.why', word) if word else 'traced.why()'})")
    return drawn(result, trace_html(result.value, word, raw=raw, buttons=True), python_html("\n".join(lines)))


def _options(given: Input) -> dict[str, Any]:
    """The arguments of `trace` that are not at their defaults."""
    options: dict[str, Any] = {"pair": given.pair} if given.pair else {}
    specials_by_default = given.messages is None
    if given.add_special_tokens != specials_by_default:
        options["add_special_tokens"] = given.add_special_tokens
    if given.add_generation_prompt:
        options["add_generation_prompt"] = True
    return options


def _chosen_word(session: Session, traced: Trace) -> str | None:
    """None if this text does not have it."""
    return next((word for word in traced.words if word == session.state.choices.get(WORD)), None)
