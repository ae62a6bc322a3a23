"""A comparison as the fragment of a link: '#v1=' and percent-encoded JSON. Released links must keep opening."""

import json
from dataclasses import asdict
from urllib.parse import quote, unquote

from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.engines.table import engine_names
from explorer.features.compare.work import Comparison
from explorer.sources.tokenizers import load_from_hub
from explorer.tokenizer.value import Tokenizer

_PREFIX = "#v1="
_EDITS = ("options", "added", "stages", "decoding")
_LONGEST = 30_000  # beyond this, chat programs and some browsers cut a link


def link_to(result: Comparison) -> str | None:
    """None where the reader could not get the same files, or the text is too long for a link."""
    tokenizer = result.tokenizer
    if not tokenizer.origin.on_hub or len(result.text) > _LONGEST:
        return None
    edits = {
        "options": tokenizer.options,
        "added": [{k: v for k, v in asdict(token).items() if v is not None} for token in tokenizer.added],
        "stages": tokenizer.stages,
        "decoding": tokenizer.decode_options,
    }
    content = {
        "tokenizer": tokenizer.origin.location,
        **{name: value for name, value in edits.items() if value},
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
        edits = {name: content[name] for name in _EDITS if name in content}
        tokenizer = with_edits(load_from_hub(content["tokenizer"]), edits)
        return tokenizer, text, engines, bool(content["add_special_tokens"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ExplorerError("This link is cut short or damaged. Ask for it again.") from None


def with_edits(tokenizer: Tokenizer, edits: Json) -> Tokenizer:
    if unknown := edits.keys() - set(_EDITS):
        raise ExplorerError(f"edits takes {', '.join(_EDITS)}, and not {min(unknown)!r}.")
    try:
        tokenizer = tokenizer.with_options(**edits.get("options", {})).with_decoding(**edits.get("decoding", {}))
        for name, stage in edits.get("stages", {}).items():
            tokenizer = tokenizer.with_stage(name, stage)
        for token in edits.get("added", []):
            flags = {name: value for name, value in token.items() if name != "content"}
            tokenizer = tokenizer.with_token(token["content"], **flags)
    except (LookupError, TypeError, AttributeError):
        example = {"added": [{"content": "<T>", "lstrip": True}], "options": {"add_prefix_space": True}}
        raise ExplorerError(f"The edits are malformed. Write them like {example}.") from None
    return tokenizer
