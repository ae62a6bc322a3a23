"""Checking, repairing and exporting a visitor's current tokenizer."""

import re
from pathlib import Path

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.features.export.export import export
from explorer.features.export.result import Export
from explorer.features.export.snippets import loading_snippets
from explorer.features.health.result import Health
from explorer.features.health.view import ALL
from explorer.features.health.work import check
from explorer.session.visits import Visit


def health_of(visit: Visit) -> Health:
    """Worked out once for each tokenizer, whichever tab asks."""
    tokenizer, health = visit.tokenizer, visit.memo.get("health")
    if not (health and health.tokenizer == tokenizer):
        health = visit.memo["health"] = check(tokenizer)
    return health


def repair(visit: Visit, code: str) -> None:
    """Make one finding's repair or, given ALL, all that are not optional."""
    visit.put(health_of(visit).repaired(None if code == ALL else code))


def export_zip(visit: Visit, every_engine: bool, corpus: list[str] | None, column: str) -> Export:
    tokenizer = visit.tokenizer
    if earlier := visit.memo.pop("export", None):
        earlier.path.unlink(missing_ok=True)
    result = visit.memo["export"] = export(
        tokenizer,
        visit.download_path(_zip_name(tokenizer.name)),
        overwrite=True,
        engines="all" if every_engine else None,
        corpus=[Path(path) for path in corpus] if corpus else None,
        column=column or None,
    )
    return result


def _zip_name(tokenizer_name: str) -> str:
    """
    >>> _zip_name("me/my tokenizer (2)"), _zip_name("???")
    ('my-tokenizer-2.zip', 'tokenizer.zip')
    """
    _, _, last_part = tokenizer_name.rpartition("/")
    stem = re.sub(r"[^\w-]+", "-", last_part).strip("-")[:60]
    return f"{stem or 'tokenizer'}.zip"


def download_snippets(result: Export) -> dict[str, str]:
    """For the visitor's own disk, where the zip lies in the working folder."""
    return loading_snippets(result.contents, f"./{result.path.stem}", result.path.name)


def export_folder(visit: Visit, path: str, overwrite: bool) -> Export:
    if hosting.is_hosted():
        raise ExplorerError("This server's folders are not open to visitors. Download the zip.")
    return export(visit.tokenizer, path.strip(), overwrite=overwrite)
