"""A tokenizer's files from the Hugging Face Hub, or from its cache when the Hub is out of reach."""

import re
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import httpx2
import huggingface_hub as hub
from huggingface_hub import errors, utils

from explorer.core import hosting, limits, progress
from explorer.core.errors import ExplorerError
from explorer.sources.hub_connection import HubConnection
from explorer.sources.tokenizers.disk import read_paths
from explorer.sources.tokenizers.names import tokenizer_names

_TIMEOUT_SECONDS = 15
_PAGE = re.compile(r"(?P<repo>.+?)/(?P<kind>tree|blob)/(?P<revision>refs/pr/\d+|[^/]+)(?:/(?P<inside>.+))?")


class Address(NamedTuple):
    repo: str
    revision: str | None = None  # None is the main branch
    subfolder: str | None = None


def hub_address(typed: str) -> Address:
    """Takes a name, or the address of a page of the repository.

    >>> hub_address("https://huggingface.co/me/tok/blob/try%2Fone/text/vocab.txt?download=true")
    Address(repo='me/tok', revision='try/one', subfolder='text')
    """
    path = re.sub(r"^https://(huggingface|hf)\.co/([^?#]*).*", r"\2", typed.strip()).removesuffix("/")
    page = _PAGE.fullmatch(path)
    name = page["repo"] if page else path
    try:
        utils.validate_repo_id(name)
    except errors.HFValidationError:
        raise ExplorerError(f"{typed[:200]!r} is not a Hub name. One looks like 'openai-community/gpt2'.") from None
    if not page:
        return Address(name)
    revision, inside = unquote(page["revision"]), unquote(page["inside"] or "")
    if page["kind"] == "blob":
        inside, _, _ = inside.rpartition("/")
    return Address(name, None if revision == "main" else revision, inside or None)


def download(repo: str, revision: str | None, subfolder: str | None, token: str | None) -> dict[str, bytes]:
    for part in (revision, subfolder):  # a link gives these too, and each becomes part of a path in the Hub's cache
        if part and (".." in part or "\\" in part):
            raise ExplorerError(f"{part[:200]!r} is no revision or subfolder. Write one like 'v1.0' or 'tokenizer'.")
    try:
        with progress.phase(f"Looking for {repo}"), HubConnection() as connection:
            return _download(connection, repo, revision, subfolder, token or hosting.hub_token())
    except errors.GatedRepoError:
        raise ExplorerError(
            f"{repo} is gated. Accept its terms at https://huggingface.co/{repo}, then log in with "
            "`hf auth login`. On a shared server, upload its tokenizer files instead."
        ) from None
    except errors.RepositoryNotFoundError:
        raise ExplorerError(
            f"The Hub has no repository {repo}, or it is private, and there is no such folder here. "
            "Check the spelling, or log in with `hf auth login`."
        ) from None
    except errors.RevisionNotFoundError:
        raise ExplorerError(f"{repo} has no revision {revision!r}. Check its branches and tags.") from None
    except (httpx2.HTTPError, OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403):
            raise ExplorerError(
                f"The Hub refused access to {repo} ({status}), and there is no such folder here. "
                "Check the name, and your token's rights."
            ) from None
        if cached := _cached(repo, revision, subfolder):
            return cached
        raise ExplorerError(
            f"The Hub is unreachable ({status or type(error).__name__}), and {repo} is not in its cache. "
            "Check the network, or load the tokenizer's files."
        ) from None


def _download(
    connection: HubConnection, repo: str, revision: str | None, subfolder: str | None, token: str | bool | None
) -> dict[str, bytes]:
    api = hub.HfApi(token=token)
    info = connection.call(api.model_info, repo, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS)
    if info.gated and token is False:  # or the host's cache would hand over what the visitor may not read
        connection.call(api.auth_check, repo)
    root = f"{subfolder.strip('/')}/" if subfolder else ""
    sizes = {
        file.rfilename.removeprefix(root): file.size or 0
        for file in info.siblings or []
        if file.rfilename.startswith(root)
    }
    names = tokenizer_names(sizes, repo)
    limits.UNPACKED.enforce(sum(sizes[name] for name in names.values()), repo)
    files = {}
    with progress.phase(f"Downloading {repo}", total=len(names)) as advance:
        for done, (usual, name) in enumerate(names.items()):
            advance(done)
            path = connection.call(
                partial(api.hf_hub_download, repo, root + name, revision=revision, tqdm_class=_Silent)
            )
            files[usual] = Path(str(path)).read_bytes()
    return files


class _Silent(utils.tqdm):
    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(*args, **kwargs | {"disable": True})


def _cached(repo: str, revision: str | None, subfolder: str | None) -> dict[str, bytes]:
    if hosting.is_hosted():  # the cache may hold the host's private repositories
        return {}
    for name in ("tokenizer_config.json", "tokenizer.json", "config.json"):
        path = hub.try_to_load_from_cache(
            repo, f"{subfolder.strip('/')}/{name}" if subfolder else name, revision=revision
        )
        if isinstance(path, str):
            return read_paths([Path(path).parent])
    return {}
