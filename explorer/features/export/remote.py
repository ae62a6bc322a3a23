"""The Hub's side of a push: its requests, and what to say when one fails or is cancelled."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError, RevisionNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from explorer.core import limits
from explorer.core.errors import Cancelled, ExplorerError
from explorer.features.export.ownership import NO_FILES, ExistingFiles
from explorer.sources.hub_address import Address
from explorer.sources.hub_connection import HubConnection
from explorer.sources.hub_failures import HUB_ERRORS, answer_behind, outage, status_of


@dataclass(frozen=True)
class Repository:
    name: str
    private: bool
    existing: ExistingFiles
    head: str | None = None
    lacks_branch: bool = False  # then the files and the head are those of main, where the branch will start


class Remote:
    """One push to one branch of a repository. Call its methods inside `connected`."""

    def __init__(self, address: Address, token: str) -> None:
        self._address, self._token = address, token
        self._name, self._branch = address.repo, address.revision
        self._root = f"{address.subfolder}/" if address.subfolder else ""  # the other methods' paths are below it
        self._api = hub.HfApi(token=token)
        self._connection = HubConnection()
        self._created = False
        self._branched = False

    @property
    def url(self) -> str:
        return f"{self._api.endpoint}/{self._address._replace(repo=self._name).path}"

    @contextmanager
    def connect(self) -> Iterator[None]:
        """Yields the repository. The client's own errors hold the request with its token, so none is chained."""
        try:
            with self._connection:
                yield
        except (Cancelled, KeyboardInterrupt) as stop:
            if left := self._left_behind(refused=False):
                raise type(stop)(f"Cancelled. {left}") from None
            raise
        except HUB_ERRORS as error:
            refused = 400 <= (status_of(error) or 0) < 500
            reason = _reason(error, self._name).replace(self._token, "…")
            sentences = [reason, self._left_behind(refused), "Your tokenizer is unchanged."]
            raise ExplorerError(" ".join(filter(None, sentences))) from None

    def open(self, private: bool) -> Repository:
        """Creates the repository if there is none."""
        call = self._connection.call
        try:
            self._name = call(self._api.create_repo, self._name, private=private).repo_id
            self._created = True
            return Repository(self._name, private, NO_FILES, lacks_branch=bool(self._branch))
        except HfHubHTTPError as refusal:
            # A token or a plan may allow writing to a repository, and not creating one.
            if status_of(refusal) not in (401, 402, 403, 409):
                raise
            if "/" not in self._name:
                self._name = f"{call(self._api.whoami)['name']}/{self._name}"
            try:
                info, lacks_branch = self._info()
            except HfHubHTTPError as error:
                if status_of(error) in (401, 403, 404):
                    raise refusal from None
                raise error from None
        paths = [file.rfilename for file in info.siblings or []]
        names = [path.removeprefix(self._root) for path in paths if path.startswith(self._root)]
        existing = ExistingFiles(names, partial(self._read, revision=info.sha or "main"))
        return Repository(self._name, bool(info.private), existing, info.sha, lacks_branch)

    def commit(self, target: Repository, files: Mapping[str, bytes], removed: Iterable[str], message: str) -> None:
        call, branch = self._connection.call, self._branch
        if branch and target.lacks_branch:
            call(self._api.create_branch, target.name, branch=branch, revision=target.head)
            self._branched = True
        additions = [hub.CommitOperationAdd(self._root + path, data) for path, data in files.items()]
        for addition in additions:  # together they would be uploaded by threads that a cancel does not reach
            call(self._api.preupload_lfs_files, target.name, [addition], revision=branch, free_memory=False)
        operations = [*(hub.CommitOperationDelete(self._root + path) for path in removed), *additions]
        # With the parent commit, the user's yes covers only what was there when we looked.
        commit = partial(self._api.create_commit, commit_message=message, revision=branch, parent_commit=target.head)
        call(commit, target.name, operations)

    def _info(self) -> tuple[hub.ModelInfo, bool]:
        """Returns what the Hub knows of the branch, or else of main, and whether the branch is missing."""
        try:
            return self._connection.call(self._api.model_info, self._name, revision=self._branch), False
        except RevisionNotFoundError:
            return self._connection.call(self._api.model_info, self._name), True

    def _read(self, name: str, revision: str) -> bytes:
        """Returns a file's bytes. `hf_hub_download` would leave a private file in the cache."""
        url = f"{self._api.endpoint}/{self._name}/resolve/{revision}/{quote(self._root + name)}"
        response = self._connection.call(hub.get_session().get, url, headers=build_hf_headers(token=self._token))
        if response.status_code == 404:
            return b""
        hf_raise_for_status(response)
        return response.content

    def _left_behind(self, refused: bool) -> str:
        """Returns what a push that ended early has done on the Hub.

        Only a refusal shows that the last request did nothing.
        """
        unanswered = "" if refused or not self._connection.sent else self._connection.sent[-1]
        if f"/{self._name}/commit/" in unanswered:
            created = " If it was not, the new repository is left empty." if self._created else ""
            return f"The commit had been sent, so it may have been made: look at the repository, {self.url}.{created}"
        if self._created:
            return f"Nothing was committed. The repository {self._name} was created, and is left empty."
        if self._branched or f"/{self._name}/branch/" in unanswered:
            verb = "was" if self._branched else "may have been"
            return f"Nothing was committed. The branch {self._branch} {verb} created."
        if unanswered.endswith("/repos/create"):
            return f"Nothing was committed. The repository {self._name} may have been created, and left empty."
        return ""


def _reason(error: Exception, repo: str) -> str:
    if isinstance(error, TimeoutError):
        return f"{error} {limits.HUB_ANSWER_TIME.advice}"
    status = status_of(error)
    if status == 401:
        return "The Hub refused the token: it is wrong, expired or revoked. Make a new one, or log in again."
    if status == 402:
        return f"Your plan on the Hub does not allow this push to {repo}. Look at its limits, or push as public."
    if status in (403, 404, 409):
        return (
            f"This token has no right to write to {repo}. "
            "Use a token with write access, and your own name or your organization's before the slash."
        )
    if status == 412:
        return f"Someone changed {repo} during the push, so nothing was committed. Look at it, and push again."
    if down := outage(answer_behind(error) or error):
        return f"{down} Or export a zip."
    said = getattr(error, "server_message", None) or "no reason given"
    return f"The Hub turned the push to {repo} down ({status}: {said[:300]})."
