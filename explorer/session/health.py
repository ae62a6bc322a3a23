"""The health check of the tokenizer on the bench, with any conversations that were given."""

from markupsafe import Markup

from explorer.core.encodings import Json
from explorer.engines.table import ENGINES
from explorer.features.health.view import health_html
from explorer.features.health.work import check
from explorer.session.documents import Documents
from explorer.session.session import Session
from explorer.session.views.parts import drawn, python_html
from explorer.tokenizer.snippets import explorer_code


def findings_html(session: Session, chats: Documents, max_length: int | None = None) -> Markup:
    """The check runs once for each tokenizer, whichever tab asks, and again when more engines can take part."""
    item, installed = session.state.current, [name for name, engine in ENGINES.items() if engine.installed]
    options: Json = {"max_length": max_length} if chats.is_given and max_length else {}
    result = session.answered(
        "health of chats" if chats.is_given else "health",
        item,
        (installed, chats.identity, options),
        lambda: check(item.tokenizer, chats.corpus(), **options),
    )
    checking = explorer_code(item.tokenizer, "check", **({"chats": chats.code} if chats.is_given else {}), **options)
    code = "\n".join([*chats.imports, checking])
    return drawn(result, health_html(result.value, buttons=True), python_html(code))
