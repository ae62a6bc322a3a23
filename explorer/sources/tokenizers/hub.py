"""A tokenizer's files from the Hugging Face Hub, or from its cache when the Hub is out of reach."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors

from explorer.core import hosting, progress
from explorer.core.errors import ExplorerError
from explorer.core.files import read_part
from explorer.sources.hub_address import Address, checked_part
from explorer.sources.hub_connection import HubConnection
from explorer.sources.hub_failures import HUB_ERRORS, answer_behind, outage, refusal
from explorer.sources.hub_files import (
    HubFolder,
    cache_of,
    download_file,
    find_cached_commit,
    list_files,
    listing_file,
    remember_listing,
)
from explorer.sources.tokenizers.selection import Listing, Selection, select, select_alone

_CONFIG = "tokenizer_config.json"


def download(address: Address, token: str | None) -> Selection:
    repo, revision = address.repo, checked_part(address.revision)
    subfolder = checked_part((address.subfolder or "").strip("/"))
    root = f"{subfolder}/" if subfolder else ""
    try:
        with progress.phase(f"Downloading {repo}"), HubConnection() as connection:
            return _download(connection, address, root, token or hosting.hub_token())
    except HUB_ERRORS as error:
        cause = answer_behind(error) or error
        if not (reason := outage(cause)):
            raise ExplorerError(refusal(cause, repo, revision)) from None
    try:
        cached = _cached(address, root)
    except _NotCached as lacking:
        raise ExplorerError(f"{reason} {repo} {lacking}.") from None
    return replace(cached, notes=[f"This is the copy in the Hub's cache, which may be out of date. {reason}"])


def _download(connection: HubConnection, address: Address, root: str, token: str | bool | None) -> Selection:
    commit, sizes = list_files(connection, address, token)
    at_commit = address._replace(revision=commit or address.revision)

    def read(name: str) -> bytes:
        return download_file(connection, at_commit, name, sizes[name], token).read_bytes()

    ranges = HubFolder(at_commit._replace(subfolder=None), token, (commit, dict(sizes)))
    selection = _selected(Listing(address.repo, sizes, read, ranges.read), root, address.file)
    if commit:
        remember_listing(address.repo, address.revision, commit, sizes)
    return selection


def _selected(whole: Listing, root: str, file: str | None) -> Selection:
    sizes = {name.removeprefix(root): size for name, size in whole.sizes.items() if name.startswith(root)}
    if root and not sizes:
        raise ExplorerError(f"{whole.where} has no subfolder {root.rstrip('/')[:200]!r}. Check its list of files.")
    inside = Listing(f"{whole.where}/{root}".rstrip("/"), sizes, lambda name: whole.read(root + name))
    if read_inside := whole.read_part:
        inside = replace(inside, read_part=lambda name, *part: read_inside(root + name, *part))
    return select_alone(inside, file) or select(inside)


class _NotCached(Exception):
    """The cache has no whole copy. The exception's text follows the repository's name in a sentence."""


def _cached(address: Address, root: str) -> Selection:
    repo = address.repo
    if hosting.is_hosted():  # a host's cache may hold its private repositories
        raise _NotCached("could not be loaded")
    commit = find_cached_commit(address)
    snapshot = cache_of(repo) / "snapshots" / commit
    if not (snapshot / root).is_dir():
        raise _NotCached("is not in its cache")
    sizes = _cached_sizes(repo, commit, snapshot, root)

    def read(name: str) -> bytes:
        path = snapshot / name
        if not path.is_file() or (sizes[name] and path.stat().st_size != sizes[name]):
            raise _NotCached(f"is only partly in its cache: {name} is missing or cut short")
        return path.read_bytes()

    def read_start(name: str, start: int, length: int) -> bytes:
        if not (snapshot / name).is_file():
            raise _NotCached(f"is only partly in its cache: {name} is missing")
        return read_part(snapshot / name, start, length)

    selection = _selected(Listing(repo, sizes, read, read_start), root, address.file)
    if not (selection.has_vocabulary or selection.base_model or listing_file(repo, commit).exists()):
        raise _NotCached("is only partly in its cache: the vocabulary is missing")
    return selection


def _cached_sizes(repo: str, commit: str, snapshot: Path, root: str) -> dict[str, int]:
    """Returns the sizes of the files that the commit has, as far as anyone has written those down."""
    with suppress(OSError, ValueError):
        return json.loads(listing_file(repo, commit).read_text("utf-8"))
    with suppress(errors.CachedRepoTreeNotFoundError):
        return {file.path: file.size for file in hub.get_cached_repo_tree(repo, revision=commit)}
    sizes = {path.relative_to(snapshot).as_posix(): 0 for path in snapshot.rglob("*") if not path.is_dir()}
    if hub.try_to_load_from_cache(repo, root + _CONFIG, revision=commit) is None:  # neither there nor known absent
        sizes[root + _CONFIG] = 0
    return sizes
