"""The failures that users are expected to meet. Each message says what to do next."""

import copyreg
from typing import Any

from explorer.core.display import without_controls


class ExplorerError(Exception):
    """Something was refused or failed in a way that the user can act on."""

    def __str__(self) -> str:
        return without_controls(super().__str__())  # it may quote a file's name, and end up in a terminal

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle would call the constructor with the finished message, and a subclass may take other arguments.
        return copyreg.__newobj__, (type(self), *self.args), vars(self)  # type: ignore[attr-defined]


class Cancelled(Exception):
    """A task was cancelled. This is no ExplorerError, so that nothing takes it for an engine's failure."""


class NotApplicable(ExplorerError):
    """An engine has nothing to run for this tokenizer, such as no slow class."""


class LoadFailed(ExplorerError):
    """A library refused this tokenizer's files or options, and will again."""


class MissingCompanion(ExplorerError):
    """Only one of vocab.json and merges.txt was given. `missing` names the other."""

    def __init__(self, missing: str, found: str) -> None:
        super().__init__(f"{found} needs its {missing}. Give both files, or put both in one folder.")
        self.missing = missing


class WorkerDied(ExplorerError):
    """An engine's process ended in mid-request. The same request may well work again."""


class StillInstalling(ExplorerError):
    """An engine is being installed, and the caller would rather not wait for it."""


class InstallFailed(ExplorerError):
    """An engine could not be installed for a reason that any other would meet too, such as no network."""
