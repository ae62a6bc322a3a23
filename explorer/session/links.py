"""A comparison as the fragment of a link: '#v1=' and percent-encoded JSON. Released links must keep opening."""

import json
import re
from urllib.parse import quote, unquote

from explorer.core.edits import EDIT_KINDS, edits_from_json, edits_to_json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_input
from explorer.engines.table import engine_names
from explorer.features.compare import Comparison
from explorer.session.engines import check_offered
from explorer.session.form import Form, form_for
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.value import Tokenizer, edits_of, origin_of, with_edits

_PREFIX = "#v1="
_LONGEST = 30_000  # beyond this, chat programs and some browsers cut a link
_NOT_OPENED = "What you see below is not what was shared."


def link_to(result: Comparison) -> str | None:
    """Returns the link's fragment, or None if its reader could not get the same files or it would be too long."""
    tokenizer, given = result.tokenizer, result.input
    origin = origin_of(tokenizer)
    if not origin.on_hub or sum(map(len, given.parts)) > _LONGEST:
        return None
    content = {
        "tokenizer": origin.location,
        **origin.hub_arguments,
        **({"ranks": origin.ranks_arguments} if origin.ranks_arguments else {}),
        **edits_to_json(edits_of(tokenizer)),
        "text": given.argument,
        "engines": result.engines,
        "add_special_tokens": given.add_special_tokens,
        **given.options,
    }
    link = _PREFIX + quote(json.dumps(content, ensure_ascii=False, separators=(",", ":")), safe="")
    return link if len(link) <= _LONGEST else None


def is_link(fragment: str) -> bool:
    """Returns whether the fragment is a link of any version, whole or not."""
    return bool(re.match(r"#v\d", fragment))


def open_link(fragment: str) -> tuple[Tokenizer, Form]:
    """Returns the link's tokenizer and form. A link comes from anyone, so it may name no path and no interpreter."""
    if re.match(r"#v\d+=", fragment) and not fragment.startswith(_PREFIX):
        raise ExplorerError(f"This link was made by a later release of Tokenizer Explorer. {_NOT_OPENED}")
    try:
        content = json.loads(unquote(fragment.removeprefix(_PREFIX)))
        engines = engine_names(check_offered(content["engines"]))
        specials, pair, max_length = content["add_special_tokens"], content.get("pair"), content.get("max_length")
        form = form_for(checked_input(content["text"], specials, pair, max_length), engines)
        edits = edits_from_json({name: content[name] for name in EDIT_KINDS if name in content})
        where = {name: content.get(name) for name in ("revision", "subfolder")}
        ranks = {name: content.get("ranks", {}).get(name) for name in ("pattern", "special_tokens")}
        loaded = load_from_hub(content["tokenizer"], **where, **ranks)
        return with_edits(loaded, edits), form
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ExplorerError(f"This link is cut short or damaged. Ask for it again. {_NOT_OPENED}") from None
    except ExplorerError as error:
        raise ExplorerError(f"This link could not be opened. {error} {_NOT_OPENED}") from None
