"""A repository's files on the Hub, or in its cache: their list, whole files, and ranges of bytes."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, utils
from huggingface_hub.file_download import repo_folder_name

from explorer.core import hosting, progress
from explorer.core.errors import ExplorerError
from explorer.core.files import read_part
from explorer.core.wording import MB
from explorer.sources.hub_address import Address, checked_part
from explorer.sources.hub_connection import HubConnection
from explorer.sources.hub_failures import HUB_ERRORS, answer_behind, outage, refusal

_TIMEOUT_SECONDS = 15
_LARGEST_KEPT = MB  # of a range that is kept beside the cache, as a header is


def list_files(
    connection: HubConnection, address: Address, token: str | bool | None
) -> tuple[str | None, dict[str, int]]:
    """Returns the commit that the address stands for, and the size of each of its files."""
    api, repo = hub.HfApi(token=token), address.repo
    info = connection.call(
        api.model_info, repo, revision=address.revision, files_metadata=True, timeout=_TIMEOUT_SECONDS
    )
    if info.gated and token is False:  # or the host's cache would hand over what the visitor may not read
        connection.call(api.auth_check, repo)
    return info.sha, {file.rfilename: file.size or 0 for file in info.siblings or []}


def download_file(
    connection: HubConnection, at_commit: Address, name: str, size: int, token: str | bool | None
) -> Path:
    """Returns the file's path in the cache. For a branch, the library would answer an outage with any older commit."""

    class Counting(utils.tqdm):
        def __init__(self, *args: object, **kwargs: object) -> None:
            super().__init__(*args, **kwargs | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            connection.received += int(n or 0)

    fetch = partial(
        hub.hf_hub_download, at_commit.repo, name, revision=at_commit.revision, token=token, tqdm_class=Counting
    )
    path = Path(str(connection.call(fetch)))
    if size and path.stat().st_size != size:
        connection.call(fetch, force_download=True)
    return path


def cache_of(repo: str) -> Path:
    return Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=repo, repo_type="model"))


def listing_file(repo: str, commit: str) -> Path:
    return cache_of(repo) / "tokenizer-explorer" / f"{commit}.json"


def find_cached_commit(address: Address) -> str:
    ref = cache_of(address.repo) / "refs" / (address.revision or "main")
    return ref.read_text("utf-8").strip() if ref.is_file() else address.revision or "main"


def remember_listing(repo: str, revision: str | None, commit: str, sizes: dict[str, int]) -> None:
    """Writes down which files the commit has, so that a copy in the cache can later be known to be whole."""
    written = {listing_file(repo, commit): json.dumps(sizes)}
    if revision != commit:
        written[cache_of(repo) / "refs" / (revision or "main")] = commit
    with suppress(OSError):
        for path, text in written.items():
            if cache_of(repo).exists() and not (path.exists() and path.read_text("utf-8") == text):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, "utf-8")


class HubFolder:
    """A repository or a subfolder of one, at one commit."""

    def __init__(
        self,
        address: Address,
        token: str | bool | None = None,
        listing: tuple[str | None, dict[str, int]] | None = None,
    ) -> None:
        """Without a `listing`, it takes the one that was written down when the tokenizer was loaded."""
        self.name, self._address, self._token = address.repo, address, token or hosting.hub_token()
        subfolder = checked_part((address.subfolder or "").strip("/"))
        self._root = f"{subfolder}/" if subfolder else ""
        commit, self._sizes = listing or self._list()
        self._address = address._replace(revision=commit or address.revision)
        self.files: Collection[str] = {
            name.removeprefix(self._root) for name in self._sizes if name.startswith(self._root)
        }

    def _list(self) -> tuple[str | None, dict[str, int]]:
        with suppress(OSError, ValueError):
            if not hosting.is_hosted():  # a host's cache may hold its private repositories
                commit = find_cached_commit(self._address)
                return commit, json.loads(listing_file(self.name, commit).read_text("utf-8"))
        with self._connect() as connection:
            return list_files(connection, self._address, self._token)

    def size_of(self, name: str) -> int:
        """Returns the file's size, which a mirror's listing may not say."""
        if path := self.find_local(name):
            return path.stat().st_size
        if not self._sizes[self._root + name]:
            with self._connect() as connection:
                found = connection.call(hub.get_hf_file_metadata, self._url(name), token=self._token)
            self._sizes[self._root + name] = found.size or 0
        return self._sizes[self._root + name]

    def _url(self, name: str) -> str:
        return hub.hf_hub_url(self.name, self._root + name, revision=self._address.revision)

    def find_local(self, name: str) -> Path | None:
        path = cache_of(self.name) / "snapshots" / str(self._address.revision) / self._root / name
        return path if path.is_file() and self._sizes[self._root + name] in (0, path.stat().st_size) else None

    def fetch(self, name: str) -> Path:
        if path := self.find_local(name):
            return path
        inside = self._root + name
        with (
            progress.phase(f"Downloading {name}", self._sizes[inside] or None, unit="bytes") as advance,
            self._connect(advance) as connection,
        ):
            return download_file(connection, self._address, inside, self._sizes[inside], self._token)

    def read(self, name: str, start: int, length: int) -> bytes:
        if path := self.find_local(name):
            return read_part(path, start, length)
        length = min(length, self.size_of(name) - start)
        key = hashlib.sha256(repr((self._address, name, start, length)).encode()).hexdigest()
        kept = listing_file(self.name, "").with_name(key)
        if kept.is_file() and kept.stat().st_size == length:
            return kept.read_bytes()
        with self._connect() as connection:
            data = connection.call(self._request, name, start, length) if length > 0 else b""
        if length <= _LARGEST_KEPT and not hosting.is_hosted():  # visitors must not fill the disk
            with suppress(OSError):
                kept.write_bytes(data)
        return data

    def _request(self, name: str, start: int, length: int) -> bytes:
        headers = utils.build_hf_headers(token=self._token) | {"Range": f"bytes={start}-{start + length - 1}"}
        with hub.get_session().stream("GET", self._url(name), headers=headers, follow_redirects=True) as response:
            utils.hf_raise_for_status(response)
            is_range = response.status_code == 206
            if not is_range and start > _LARGEST_KEPT:
                raise ExplorerError(f"The Hub sends {name} only whole. Download {self.name}, and give its folder.")
            first, data = 0 if is_range else start, bytearray()
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) >= first + length:
                    break
        return bytes(data[first : first + length])

    @contextmanager
    def _connect(self, advance: Callable[[float], None] | None = None) -> Iterator[HubConnection]:
        try:
            with HubConnection(advance) as connection:
                yield connection
        except HUB_ERRORS as error:
            cause = answer_behind(error) or error
            raise ExplorerError(outage(cause) or refusal(cause, self.name, self._address.revision)) from None
