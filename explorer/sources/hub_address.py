"""A Hub name, or the address of a page on the Hub."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from explorer.core.errors import ExplorerError

_SITE = re.compile(r"(https?://)?(www\.)?(huggingface|hf)\.co/|hf://", re.IGNORECASE)
_PAGE = re.compile(
    r"(?P<repo>[^/]+(/[^/]+)?)/(?P<kind>tree|blob|resolve|raw|blame|commits?)"
    r"/(?P<revision>refs/(pr|convert)/[^/]+|[^/]+)(/(?P<inside>.+))?"
)
_NAME = re.compile(r"(?!.*(--|\.\.|\.git$))(\b[\w.-]+\b/)?\b[\w.-]{1,96}\b")  # the Hub's own rule


class Address(NamedTuple):
    repo: str
    revision: str | None = None  # None is the main branch
    subfolder: str | None = None
    file: str | None = None

    @property
    def path(self) -> str:
        """Returns the address as it follows the name of the Hub's site.

        >>> Address("me/tok", subfolder="text").path
        'me/tok/tree/main/text'
        """
        if not (self.revision or self.subfolder or self.file):
            return self.repo
        page = [self.repo, "blob" if self.file else "tree", quote(self.revision or "main", safe="")]
        return "/".join([*page, *(quote(part) for part in (self.subfolder, self.file) if part)])


def is_hub_address(typed: str) -> bool:
    """Tells whether the text could be nothing but an address on the Hub, unless such a path exists.

    >>> [is_hub_address(typed) for typed in ("hf.co/me/tok", "me/tok/tree/v2", "my/own/folder")]
    [True, True, False]
    """
    return bool("://" in typed or _SITE.match(typed) or (_PAGE.fullmatch(typed.rstrip("/")) and typed[0].isalnum()))


def path_on_hub(typed: str) -> str:
    """Returns the address without the site, a query or a last slash."""
    path = typed.strip()
    if site := _SITE.match(path):
        path = re.split(r"[?#]", path[site.end() :])[0].removesuffix(".git")
    return path.removesuffix("/")


def hub_address(typed: str) -> Address:
    """Returns the parts of a Hub name, or of the address of a page on the Hub.

    >>> hub_address("https://huggingface.co/me/tok/blob/try%2Fone/text/vocab.txt?download=true")
    Address(repo='me/tok', revision='try/one', subfolder='text', file='vocab.txt')
    """
    path = path_on_hub(typed)
    page = _PAGE.fullmatch(path)
    name = page["repo"] if page else path
    if not _NAME.fullmatch(name):
        raise ExplorerError(f"{typed[:200]!r} is not a Hub name. One looks like 'openai-community/gpt2'.")
    if not page:
        return Address(name)
    revision, inside, file = unquote(page["revision"]), unquote(page["inside"] or ""), ""
    if page["kind"] != "tree":
        inside, _, file = inside.rpartition("/")
    return Address(name, None if revision == "main" else revision, inside or None, file or None)


def checked_part(part: str | None) -> str | None:
    """Returns a revision or a subfolder, once it is known to be safe in a path of the Hub's cache."""
    if part and (".." in part or "\\" in part or ":" in part or part.startswith("/")):
        raise ExplorerError(f"{part[:200]!r} is no revision or subfolder. Write one like 'v1.0' or 'tokenizer'.")
    return part
