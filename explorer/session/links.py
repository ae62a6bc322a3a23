"""A comparison as the fragment of a link: '#v1=' and percent-encoded JSON. Released links must keep opening."""

import json
from urllib.parse import quote, unquote

from explorer.core.edits import EDIT_KINDS, edits_from_json, edits_to_json
from explorer.core.errors import ExplorerError
from explorer.core.validation import checked_text
from explorer.engines.table import engine_names
from explorer.features.compare.result import Comparison
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.value import Tokenizer, edits_of, origin_of, with_edits

_PREFIX = "#v1="
_LONGEST = 30_000  # beyond this, chat programs and some browsers cut a link


def link_to(result: Comparison) -> str | None:
    """None where the reader could not get the same files, or the text is too long for a link."""
    tokenizer = result.tokenizer
    origin = origin_of(tokenizer)
    if not origin.on_hub or len(result.text) > _LONGEST:
        return None
    content = {
        "tokenizer": origin.location,
        **origin.hub_arguments,
        **edits_to_json(edits_of(tokenizer)),
        "text": result.text,
        "engines": result.engines,
        "add_special_tokens": result.add_special_tokens,
    }
    link = _PREFIX + quote(json.dumps(content, ensure_ascii=False, separators=(",", ":")), safe="")
    return link if len(link) <= _LONGEST else None


def is_link(fragment: str) -> bool:
    return fragment.startswith(_PREFIX)


def open_link(fragment: str) -> tuple[Tokenizer, str, list[str], bool]:
    """(tokenizer, text, engines, add_special_tokens). A link comes from anyone, so it names no path."""
    try:
        content = json.loads(unquote(fragment.removeprefix(_PREFIX)))
        text, engines = checked_text(content["text"]), engine_names(content["engines"])
        edits = edits_from_json({name: content[name] for name in EDIT_KINDS if name in content})
        loaded = load_from_hub(
            content["tokenizer"], revision=content.get("revision"), subfolder=content.get("subfolder")
        )
        tokenizer = with_edits(loaded, edits)
        return tokenizer, text, engines, bool(content["add_special_tokens"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ExplorerError("This link is cut short or damaged. Ask for it again.") from None
