"""Send a proven export to the Hugging Face Hub, in one commit."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Collection

import huggingface_hub as hub

from explorer.core import hosting, progress
from explorer.core.errors import ExplorerError
from explorer.engines.table import EngineNames
from explorer.features.export.card import model_card
from explorer.features.export.proof.work import chosen_engines, prove
from explorer.features.export.remote import Remote, Repository
from explorer.features.export.result import Pushed
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.tokenizers.hub import repo_name
from explorer.sources.types import CorpusSource
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.value import files_of


class TokenizerExists(ExplorerError):
    """The repository has a tokenizer, and replacing it needs a yes."""

    def __init__(self, repo: str, files: list[str]) -> None:
        super().__init__(
            f"{repo} already has a tokenizer ({', '.join(files)}). Choose another name, or allow it with overwrite."
        )
        self.repo, self.files = repo, files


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

    remote = Remote(name, secret)
    with progress.phase(f"Pushing to {name}"), remote.connected():
        target = remote.open(private)
        _refuse_unasked(target, files_of(written), private, overwrite)
        files = {**files_of(written), target.card_name: model_card(loaded, written, proof, target.name)}
        # A stale file, such as chat_template.jinja, would win over ours.
        stale = [old for old in target.tokenizer_files if old not in files]
        remote.commit(target, files, stale, "Replace the tokenizer" if target.tokenizer_files else "Add the tokenizer")
    notes = written.notes
    if "config.json" in target.files:
        notes += ("The repository's config.json can make AutoTokenizer choose another class: load it and compare.",)
    sizes = {path: len(files[path]) for path in sorted(files)}
    return Pushed(target.name, remote.url, target.private, sizes, proof, notes)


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


def _refuse_unasked(target: Repository, ours: Collection[str], private: bool, overwrite: bool) -> None:
    if private and not target.private:
        raise ExplorerError(
            f"{target.name} exists and is public, so nothing was pushed. "
            "Push as public to publish there, or choose another name."
        )
    taken = sorted({*target.tokenizer_files, *(name for name in ours if name in target.files)})
    if taken and not overwrite:
        raise TokenizerExists(target.name, taken)
