"""The health of the tokenizer on the bench, for the bar on top and for the health view."""

import time

from explorer.core import progress
from explorer.core.wording import argument
from explorer.engines.table import ENGINES
from explorer.features.health import Health, check
from explorer.session import comparing
from explorer.session.chatting import read_variables
from explorer.session.documents import Documents
from explorer.session.fields import read_number
from explorer.session.fingerprints import LENGTH, VARIABLES
from explorer.session.session import Result, Session

BADGE = "badge"  # the place of the job
_SECONDS_FOR_THE_VIEW = 0.7  # the open view is drawn first, and a further click may replace this tokenizer


def start_checking(session: Session) -> None:
    def work() -> Result[Health]:
        time.sleep(_SECONDS_FOR_THE_VIEW)
        with comparing.precomputing:
            progress.raise_if_interrupted()
        return check_bench(session)

    session.restart(BADGE, "Checking", work)


def check_bench(session: Session) -> Result[Health]:
    """Returns the health of the tokenizer. It is checked once, and again when more engines can take part."""
    while not session.checking.acquire(timeout=0.1):
        progress.raise_if_interrupted()
    try:
        state = session.state
        return session.get_or_make("health", state, _list_installed(), lambda: check(state.current.tokenizer))
    finally:
        session.checking.release()


def check_with_data(session: Session, chats: Documents) -> Result[Health]:
    """Returns the health of the tokenizer on those conversations, if any, and under the template's variables."""
    state = session.state
    variables = read_variables(str(state.choices.get(VARIABLES, "")))
    if not (chats.is_given or variables):
        return check_bench(session)
    length = read_number(str(state.choices.get(LENGTH, "")), argument("max_length")) if chats.is_given else None
    return session.get_or_make(
        "health of chats",
        state,
        (_list_installed(), chats.identity, length, variables),
        lambda: check(state.current.tokenizer, chats.corpus(), length, variables=variables or None),
    )


def _list_installed() -> list[str]:
    return [name for name, engine in ENGINES.items() if engine.installed]
