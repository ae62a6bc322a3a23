"""A tokenizer on the shelf, and which ones may leave it unasked."""

import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from explorer.core.errors import ExplorerError
from explorer.core.wording import first_few, keywords, truncated
from explorer.sources.tokenizers import load
from explorer.tokenizer.value import Tokenizer, digest_of, edits_of, origin_of


@dataclass(frozen=True)
class Item:
    """A tokenizer on the shelf."""

    tokenizer: Tokenizer
    facts: str  # its kind and size, so that the shelf can be listed without loading it in an engine
    arrived: float  # when it was loaded or trained, in seconds since the epoch
    code: str = ""  # the Python that trained it
    path: str = ""  # where on this machine it was loaded from. An upload has none.
    unrepaired: str = ""  # the digest of its files before a repair or a fix first wrote them anew
    copies: int = 1  # more, where an edit has made another tokenizer of the shelf equal to this one
    revision: str = field(init=False)  # what views and actions name it by. Any edit, or a new name, gives another.

    def __post_init__(self) -> None:
        content = f"{digest_of(self.tokenizer)} {self.tokenizer.name!r}"
        object.__setattr__(self, "revision", hashlib.sha256(content.encode()).hexdigest()[:20])

    @classmethod
    def of(cls, tokenizer: Tokenizer, code: str = "", *, source: object = None) -> Self:
        """Returns a new item, and raises if the tokenizer does not load. `source` is what `load` was given."""
        origin = origin_of(tokenizer)
        is_named = isinstance(source, str | Path) and not origin.on_hub
        path = str(Path(origin.location).absolute()) if is_named and origin.location else ""
        return cls(tokenizer, f"{tokenizer.kind} · {tokenizer.vocab_size:,} tokens", time.time(), code, path)

    @property
    def edits_in_brief(self) -> str:
        labels = [truncated(edit.label.removeprefix("+ "), 40) for edit in edits_of(self.tokenizer)]
        return first_few(["repairs", *labels] if self.unrepaired else labels, 3, ", ")

    @property
    def full_name(self) -> str:
        """Returns its name, with all that sets it apart from what that name would load."""
        origin = origin_of(self.tokenizer)
        arguments = keywords(origin.hub_arguments | (origin.ranks_arguments or {})) if self.has_hub_name else ""
        name = f"{origin.name} ({truncated(arguments, 60)})" if arguments else origin.name
        return f"{name} with {self.edits_in_brief}" if self.edits_in_brief else name

    @property
    def has_hub_name(self) -> bool:
        origin = origin_of(self.tokenizer)
        return origin.on_hub and origin.name == origin.location

    @property
    def is_work(self) -> bool:
        """Returns whether it was trained, uploaded, edited, repaired or renamed, so that no load gives it back."""
        is_changed = edits_of(self.tokenizer) or self.unrepaired or origin_of(self.tokenizer).ranks_arguments
        return bool(is_changed) or not (self.has_hub_name or self.path)


def first_to_leave(items: Iterable[Item]) -> Item | None:
    """Returns the first that can be loaded again. A path may have been removed or written over, so it is tried."""
    return next((item for item in items if not item.is_work and (item.has_hub_name or _is_still_there(item))), None)


def _is_still_there(item: Item) -> bool:
    try:
        return load(Path(item.path)) == item.tokenizer
    except ExplorerError:
        return False
