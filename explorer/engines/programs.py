"""The programs that install or run an engine, and that are not ours."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import uv

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.files import scratch_folder
from explorer.engines.uv_settings import kept_settings, kept_variables


class ProgramFailed(Exception):
    """Its text is what the program said."""


@dataclass(frozen=True)
class Program:
    name: str
    how_to_get_it: str

    @property
    def path(self) -> str | None:
        return shutil.which(self.name)

    def require(self) -> str:
        if not (path := self.path):
            raise ExplorerError(self.why_missing)
        return os.path.abspath(path)  # noqa: PTH100 (a link must stay one)

    @property
    def why_missing(self) -> str:
        return f"`{self.name}` is not on the PATH. {self.how_to_get_it}"


NODE = Program("node", "Install Node.js 18 or later, from nodejs.org or with your package manager.")
NPM = Program("npm", "It comes with Node.js, from nodejs.org or your package manager.")
LLAMA_SERVER = Program(
    "llama-server",
    "Install llama.cpp, as with `brew install llama.cpp`, `winget install llama.cpp` or `conda install llama.cpp`.",
)


def run(
    *command: str | Path, folder: Path | None = None, given: str = "", environment: dict[str, str] | None = None
) -> str:
    """What it prints. The task that runs it can be cancelled meanwhile."""
    with (
        tempfile.TemporaryFile("w+") as source,
        tempfile.TemporaryFile("w+", errors="replace") as output,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        source.write(given)
        source.seek(0)
        try:
            process = subprocess.Popen(command, cwd=folder, env=environment, stdin=source, stdout=output, stderr=log)
        except OSError as error:
            raise ProgramFailed(error.strerror) from None
        try:
            while process.poll() is None:
                progress.still_waiting()
                time.sleep(0.02)
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        log.seek(0)
        if process.returncode:
            raise ProgramFailed(log.read().strip())
        return output.read()


def run_uv(*arguments: str | Path, given: str = "") -> str:
    """It runs away from the user's project, and with none of their settings that choose versions."""
    with scratch_folder() as folder:
        settings = folder / "uv.toml"
        try:
            settings.write_text(kept_settings(), "utf-8")
        except ValueError as error:
            raise ProgramFailed(str(error)) from None
        command = (uv.find_uv_bin(), "--quiet", "--config-file", settings, *arguments)
        return run(*command, folder=folder, given=given, environment=kept_variables())
