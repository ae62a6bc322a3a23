"""Send a proven export to the Hugging Face Hub, in one commit."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError

from explorer.core import hosting, progress
from explorer.core.errors import ExplorerError
from explorer.engines.table import EngineNames
from explorer.features.export.card import model_card
from explorer.features.export.proof.work import chosen_engines, prove
from explorer.features.export.result import Pushed
from explorer.features.export.writing import CARD, SIDE_CARD, is_tokenizer_file
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.tokenizers.hub import repo_name
from explorer.sources.types import CorpusSource
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import files_of

_TIMEOUT_SECONDS = 15
_KEPT = "Your tokenizer is unchanged."


class TokenizerExists(ExplorerError):
    """The repository has a tokenizer, and replacing it needs a yes."""

    def __init__(self, repo: str, files: list[str]) -> None:
        super().__init__(
            f"{repo} already has a tokenizer ({', '.join(files)}). Choose another name, or allow it with overwrite."
        )
        self.repo, self.files = repo, files


@dataclass(frozen=True)
class _Repository:
    name: str
    private: bool
    files: tuple[str, ...] = ()
    head: str | None = None

    @property
    def tokenizer_files(self) -> list[str]:
        return sorted(filter(is_tokenizer_file, self.files))

    @property
    def card_name(self) -> str:
        """A README is replaced only with the tokenizer that it describes, never a model's own."""
        if CARD not in self.files:
            return CARD
        others = set(self.files) - {*self.tokenizer_files, CARD, ".gitattributes"}
        describes_tokenizer = self.tokenizer_files and not others and SIDE_CARD not in self.files
        return CARD if describes_tokenizer else SIDE_CARD


def push(
    tokenizer: TokenizerSource,
    repo: str,
    *,
    private: bool = True,
    overwrite: bool = False,
    token: str | None = None,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    column: str | None = None,
) -> Pushed:
    """Prove the files as `export` does, and commit them to `repo`, such as "me/my-tokenizer".

    A new repository is private unless `private=False`, which a public one needs too. One that has a
    tokenizer needs `overwrite=True`. `token` is used for this call alone, in place of your login.
    The result has the `url`, the `files` and the `proof`.

    The name and the token are checked before anything is proven or sent:

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> explorer.push(tok, "me/my tokenizer", private=False)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    explorer.core.errors.ExplorerError: 'me/my tokenizer' is not a valid repository name. Write it as 'me/my-tok...
    """
    if not isinstance(repo, str):
        raise ExplorerError("Give the repository's name, such as 'me/my-tokenizer'.")
    name, secret = _checked_name(repo), _checked_token(token)
    chosen = chosen_engines(engines)
    loaded = load(tokenizer)
    written = rebuild(loaded, model_config=False)
    proof = prove(loaded, written, chosen, corpus, column)
    if proof.broken:
        raise ExplorerError(f"Nothing was pushed, because the files do not give this tokenizer's ids.\n{proof}")

    api = hub.HfApi(token=secret)
    with progress.phase(f"Pushing to {name}"), _explained(name, secret):
        target = _open_repository(api, name, private)
        _refuse_unasked(target, files_of(written), private, overwrite)
        files = {**files_of(written), target.card_name: model_card(loaded, written, proof, target.name)}
        # A stale file, such as chat_template.jinja, would win over ours.
        stale = [hub.CommitOperationDelete(old) for old in target.tokenizer_files if old not in files]
        new = [hub.CommitOperationAdd(path, data) for path, data in files.items()]
        api.create_commit(
            target.name,
            [*stale, *new],
            commit_message="Replace the tokenizer" if target.tokenizer_files else "Add the tokenizer",
            parent_commit=target.head,  # so that the yes covers only what was there when we looked
        )
    notes = written.notes
    if "config.json" in target.files:
        notes += ("The repository's config.json can make AutoTokenizer choose another class: load it and compare.",)
    sizes = {path: len(files[path]) for path in sorted(files)}
    return Pushed(target.name, f"{api.endpoint}/{target.name}", target.private, sizes, proof, notes)


def _checked_name(typed: str) -> str:
    if typed.strip().startswith("hf_") and "/" not in typed:
        raise ExplorerError("That name looks like a token. Give a name such as 'me/my-tokenizer'.")
    try:
        return repo_name(typed)
    except ExplorerError:
        raise ExplorerError(
            f"{typed[:200]!r} is not a valid repository name. Write it as 'me/my-tokenizer', "
            "with letters, digits, '-', '_' and '.', in at most 96 characters."
        ) from None


def _checked_token(given: str | None) -> str:
    """On a shared server the host's login is never used for a visitor."""
    token = given.strip() if isinstance(given, str) else None
    if not token and not hosting.is_hosted():
        token = hub.get_token()
    if not token:
        how = "Sign in, or give" if hosting.is_hosted() else "Log in with `hf auth login`, or give"
        raise ExplorerError(
            f"Pushing needs a Hugging Face login. {how} a token that may write, "
            "from https://huggingface.co/settings/tokens."
        )
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ExplorerError("That token has spaces or unusual characters in it. Copy it again.")
    return token


def _open_repository(api: hub.HfApi, name: str, private: bool) -> _Repository:
    try:
        return _Repository(api.create_repo(name, private=private).repo_id, private)
    except HfHubHTTPError as refusal:
        # A token may have the right to write to a repository, and not to create one.
        if refusal.response.status_code not in (403, 409):
            raise
        full_name = name if "/" in name else f"{api.whoami()['name']}/{name}"
        try:
            info = api.model_info(full_name, timeout=_TIMEOUT_SECONDS)
        except HfHubHTTPError as error:
            if error.response.status_code in (401, 403, 404):
                raise refusal from None
            raise error from None
    files = tuple(file.rfilename for file in info.siblings or [])
    return _Repository(full_name, bool(info.private), files, info.sha)


def _refuse_unasked(target: _Repository, ours: Collection[str], private: bool, overwrite: bool) -> None:
    if private and not target.private:
        raise ExplorerError(
            f"{target.name} exists and is public, so nothing was pushed. "
            "Push as public to publish there, or choose another name."
        )
    taken = sorted({*target.tokenizer_files, *(name for name in ours if name in target.files)})
    if taken and not overwrite:
        raise TokenizerExists(target.name, taken)


@contextmanager
def _explained(repo: str, secret: str) -> Iterator[None]:
    """The client's own errors hold the request with its token, so none is chained."""
    try:
        yield
    # Xet raises RuntimeError, and an HTML error page arrives as a JSON ValueError.
    except (httpx2.HTTPError, OSError, ValueError, RuntimeError, KeyError) as error:
        raise ExplorerError(f"{_reason(error, repo).replace(secret, '…')} {_KEPT}") from None


def _reason(error: Exception, repo: str) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status == 401:
        return "The Hub refused the token: it is wrong, expired or revoked. Make a new one, or log in again."
    if status in (403, 404, 409):
        return (
            f"This token has no right to write to {repo}. "
            "Use a token with write access, and your own name or your organization's before the slash."
        )
    if status == 412:
        return f"Someone changed {repo} during the push, so nothing was committed. Look at it, and push again."
    if status == 429:
        return "The Hub is limiting your requests. Wait a few minutes, and push again."
    if status and status < 500:
        said = getattr(error, "server_message", None) or "no reason given"
        return f"The Hub turned the push to {repo} down ({status}: {said[:300]})."
    sign = status or type(error).__name__
    return f"The Hub is unreachable or out of order ({sign}). Try again later, or export a zip."
