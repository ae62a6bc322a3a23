"""A corpus that was uploaded, with the fields that say how to read it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.core.wording import call


@dataclass(frozen=True)
class Documents:
    uploads: list[str] | None = None
    column: str = ""
    encoding: str = "utf-8"

    @property
    def paths(self) -> list[Path]:
        return [Path(upload) for upload in self.uploads or []]

    @property
    def corpus(self) -> Path | list[Path] | None:
        return self.paths[0] if len(self.paths) == 1 else self.paths or None

    @property
    def reading(self) -> dict[str, Any]:
        """The reading options that are not at their defaults."""
        chosen = {"column": self.column, "encoding": self.encoding.strip()}
        return {name: value for name, value in chosen.items() if self.uploads and value not in ("", "utf-8")}

    @property
    def code(self) -> str:
        """The corpus in Python, for whoever has the files in their working folder."""
        paths = [call("pathlib.Path", path.name) for path in self.paths]
        return paths[0] if len(paths) == 1 else f"[{', '.join(paths)}]"
