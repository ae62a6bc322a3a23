"""Send a proven export to the Hugging Face Hub, in one commit."""

from __future__ import annotations  # so that help() shows the types by their short names

import re
from collections.abc import Iterator

import huggingface_hub as hub

from explorer.core import hosting, progress
from explorer.core.errors import ExplorerError
from explorer.engines.table import EngineNames
from explorer.features.export.card import model_card
from explorer.features.export.draft import draft_and_prove
from explorer.features.export.ownership import NO_FILES, FileChanges
from explorer.features.export.proof.work import chosen_engines
from explorer.features.export.refusals import refuse_failed, refuse_harm
from explorer.features.export.remote import Remote, Repository
from explorer.features.export.result import Pushed
from explorer.sources.calls import recorded
from explorer.sources.hub_address import Address, checked_part, hub_address
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource


class TokenizerExists(ExplorerError):
    """The repository has a tokenizer, and replacing it needs a yes."""

    def __init__(self, repo: str, changes: FileChanges) -> None:
        super().__init__(
            f"{repo} already has a tokenizer. This push {changes}. Choose another name, or allow it with overwrite."
        )
        self.repo, self.files, self.changes = repo, changes.lost, changes


@recorded("token")
def push(
    tokenizer: TokenizerSource,
    repo: str,
    *,
    private: bool = True,
    overwrite: bool = False,
    token: str | None = None,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    column: Columns = None,
) -> Pushed:
    """Prove the files as `export` does, and commit them to `repo`, such as "me/my-tokenizer".

    "me/my-tokenizer/tree/experiment" is the branch `experiment`, which is created if need be, and
    "me/my-model/tree/main/tokenizer" is a subfolder.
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
    address, secret = _checked_address(repo), _checked_token(token)
    chosen = chosen_engines(engines)
    draft = draft_and_prove(load(tokenizer), chosen, corpus, column, NO_FILES)
    refuse_failed(draft.proof, replaces=False)  # before a repository is created

    branch = address.revision
    remote = Remote(address, secret)
    with progress.phase(f"Pushing to {address.repo}"), remote.connect():
        target = remote.open(private)
        if private and not target.private:
            raise ExplorerError(
                f"{target.name} exists and is public, so nothing was pushed. "
                "Push as public to publish there, or choose another name."
            )
        existing, pushed_to = target.existing, address._replace(repo=target.name)
        files = existing.writable(draft.files) | {existing.card_name: model_card(draft, pushed_to)}
        changes = existing.changes(files)
        refuse_harm(draft.tokenizer, draft.files, existing)
        refuse_failed(draft.proof, replaces=bool(changes.lost))
        if changes.lost and not overwrite:
            raise TokenizerExists(pushed_to.path, changes)
        remote.commit(target, files, changes.removed, "Replace the tokenizer" if changes.lost else "Add the tokenizer")
    notes = (*draft.notes, *draft.proof.corpus_notes, *existing.notes(draft.files), *_notes_on(target, branch, private))
    sizes = {path: len(files[path]) for path in sorted(files)}
    return Pushed(target.name, remote.url, target.private, sizes, draft.proof, notes, branch, address.subfolder)


def _notes_on(target: Repository, branch: str | None, private: bool) -> Iterator[str]:
    if target.private and not private:
        yield f"{target.name} was private already, and stays private. Make it public in its settings on the Hub."
    if target.lacks_branch:
        yield f"Created the branch {branch} from main."


def _checked_address(typed: str) -> Address:
    if typed.strip().startswith("hf_") and "/" not in typed:
        raise ExplorerError("That name looks like a token. Give a name such as 'me/my-tokenizer'.")
    try:
        address = hub_address(typed)
    except ExplorerError:
        raise ExplorerError(
            f"{typed[:200]!r} is not a valid repository name. Write it as 'me/my-tokenizer', "
            "with letters, digits, '-', '_' and '.', in at most 96 characters."
        ) from None
    if address.file:
        raise ExplorerError(
            f"That address names the file {address.file[:200]!r}. Give that of a repository or a folder."
        )
    if checked_part(address.subfolder) and not re.fullmatch(r"\w[\w. +-]*(/\w[\w. +-]*)*", address.subfolder or ""):
        raise ExplorerError(f"{address.subfolder!r:.200} is not a folder's name. One looks like 'tokenizer'.")
    if address.revision and not re.fullmatch(r"\w[\w./+-]*", address.revision):
        raise ExplorerError(f"{address.revision[:200]!r} is not a branch's name. One looks like 'experiment'.")
    return address


def _checked_token(given: str | None) -> str:
    """Returns the token to push with. On a shared server the host's login is never used for a visitor."""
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
