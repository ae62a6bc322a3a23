"""What an engine needs that cannot be installed beside this package. Each is built in the cache on first use."""

import hashlib
import json
import os
import sys
import tempfile
import textwrap
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from explorer.core import progress
from explorer.core.errors import ExplorerError, InstallFailed
from explorer.engines import cache
from explorer.engines.programs import NPM, ProgramFailed, run, run_uv
from explorer.engines.releases import nearest_releases

PYTHON = Path("Scripts/python.exe" if os.name == "nt" else "bin/python")
_LOCKS = Path(__file__).parent / "locks"
_RETRY_AFTER_SECONDS = 60  # or a page with no network would try again on every keystroke
_NO_PYTHON = "no such Python"
_recent_failures: dict[Path, tuple[float, ExplorerError]] = {}
_background_installs: dict[Path, threading.Thread] = {}


def _shorten(reason: str) -> str:
    """Cuts a long reason between words, so that no address is cut in two."""
    return textwrap.shorten(reason, 400, placeholder=" …", break_on_hyphens=False)


@dataclass(frozen=True)
class Environment:
    name: str

    @property
    def requirements(self) -> str:
        raise NotImplementedError

    @property
    def entry(self) -> Path:
        """Returns what an engine runs of it, inside its folder."""
        raise NotImplementedError

    def _fill(self, folder: Path) -> None:
        raise NotImplementedError

    def _explain_failure(self, reason: str) -> ExplorerError:
        raise NotImplementedError

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.requirements.encode()).hexdigest()[:10]

    @property
    def folder(self) -> Path:
        return cache.cache_folder() / f"{self.name}-{self._digest}"

    @property
    def ready(self) -> bool:
        # The folder appears whole or not at all. A Python in it is a link, which an upgrade can break.
        return (self.folder / self.entry).exists()

    def install(self) -> Path:
        """Builds it unless it is there, and returns its entry."""
        cache.mark_used(self.folder)
        if not self.ready:
            self._raise_recent_failure()
            with progress.phase(f"Installing {self.name}, once"), cache.locked(self.name):
                if not self.ready:
                    self._build()
                    cache.trim()
        return self.folder / self.entry

    def install_in_background(self) -> None:
        self._raise_recent_failure()

        def install_quietly() -> None:
            with suppress(ExplorerError):  # whoever uses the engine next is told
                self.install()

        running = _background_installs.get(self.folder)
        if not (self.ready or (running and running.is_alive())):
            _background_installs[self.folder] = threading.Thread(target=install_quietly, daemon=True)
            _background_installs[self.folder].start()

    def remove(self) -> None:
        with cache.locked(self.name):
            cache.discard(self.name, [each for each in cache.installed_folders() if cache.name_of(each) == self.name])

    def _build(self) -> None:
        cache.discard(self.name, [self.folder])
        with tempfile.TemporaryDirectory(prefix=f".{self.name}-", dir=cache.cache_folder()) as scratch:
            draft = Path(scratch, "environment")
            try:
                self._fill(draft)
            except ProgramFailed as failed:
                error = self._explain_failure(" ".join(str(failed).split()))
                _recent_failures[self.folder] = (time.monotonic(), error)
                raise error from None
            draft.rename(self.folder)

    def _raise_recent_failure(self) -> None:
        when, error = _recent_failures.get(self.folder, (0.0, None))
        if error and time.monotonic() - when < _RETRY_AFTER_SECONDS:
            raise error


@dataclass(frozen=True)
class LockedPackages(Environment):
    """A virtual environment with pinned versions and hashes."""

    newest_python: str | None = None  # that its packages have wheels for

    @property
    def requirements(self) -> str:
        return (_LOCKS / f"{self.name}.txt").read_text("utf-8")

    @property
    def entry(self) -> Path:
        return PYTHON

    @property
    def ready(self) -> bool:
        """Tells whether it is built, and holds the version that its name says."""
        packages = "Lib/site-packages" if os.name == "nt" else "lib/*/site-packages"
        return super().ready and any(self.folder.glob(f"{packages}/{self.name}.*dist-info"))

    @property
    def _python(self) -> str:
        """Returns our own Python, or else a version for uv to find or download."""
        own = Version(f"{sys.version_info.major}.{sys.version_info.minor}")
        return self.newest_python if self.newest_python and own > Version(self.newest_python) else sys.executable

    def _fill(self, folder: Path) -> None:
        try:
            run_uv("venv", "--no-project", "--relocatable", "--python", self._python, folder)
        except ProgramFailed:
            if self._python == sys.executable:
                raise
            raise ProgramFailed(_NO_PYTHON) from None
        self._install_packages(folder / PYTHON)

    def _install_packages(self, python: Path) -> None:
        run_uv("pip", "sync", "--require-hashes", "--python", python, "-", given=self.requirements)

    def _explain_failure(self, reason: str) -> ExplorerError:
        if reason == _NO_PYTHON:
            return InstallFailed(
                f"Could not install {self.name}: it needs Python {self._python}. There is none on this machine, and "
                f"none could be downloaded from GitHub. Install one so that `python{self._python}` is on the PATH."
            )
        if "certificate" in reason.lower():
            return InstallFailed(
                f"Could not install {self.name}: the package index's certificate is not trusted. Behind a company's "
                "certificate authority, name its file in SSL_CERT_FILE, or set UV_SYSTEM_CERTS=1 to trust the system's."
            )
        return InstallFailed(
            f"Could not install {self.name}: {_shorten(reason)} "
            "It needs the network once. Name a package mirror in pip's settings, or in UV_DEFAULT_INDEX."
        )


@dataclass(frozen=True)
class TransformersRelease(LockedPackages):
    """A release with the dependencies that pip would give it today, as wheels, so no code runs in a build."""

    @classmethod
    def of(cls, version: Version) -> "TransformersRelease":
        # Before 4.47 it needs a release of tokenizers that has a wheel for each Python.
        pythons = {"4.34": "3.11", "4.45": "3.12", "4.47": "3.13"}
        return cls(f"transformers-{version}", next((pythons[at] for at in pythons if version < Version(at)), None))

    @classmethod
    def installed(cls) -> list["TransformersRelease"]:
        names = (cache.name_of(folder) for folder in cache.installed_folders())
        found = [cls(name) for name in names if cache.ANY_RELEASE.fullmatch(name)]
        return sorted(found, key=lambda release: release.version)

    @property
    def version(self) -> Version:
        return Version(self.name.removeprefix("transformers-"))

    @property
    def requirements(self) -> str:
        return f"transformers[sentencepiece]=={self.version}\njinja2\n"

    def _install_packages(self, python: Path) -> None:
        run_uv("pip", "install", "--only-binary", ":all:", "--python", python, "-r", "-", given=self.requirements)

    def _explain_failure(self, reason: str) -> ExplorerError:
        if "No solution found" not in reason and reason != _NO_PYTHON:
            return super()._explain_failure(reason)
        others = (TransformersRelease.of(version) for version in nearest_releases(self.version))
        nearest = next((other for other in others if other.ready or other._resolves()), None)
        if nearest is None:
            return super()._explain_failure(reason)
        why = f"it needs Python {self._python}, and there is none." if reason == _NO_PYTHON else _shorten(reason)
        return ExplorerError(
            f"transformers {self.version} cannot be installed on this machine: {why} "
            f"The nearest release that can is {nearest.version}."
        )

    def _resolves(self) -> bool:
        try:
            run_uv("pip", "compile", "--only-binary", ":all:", "--python", sys.executable, "-", given=self.requirements)
        except ProgramFailed:
            return False
        return True


@dataclass(frozen=True)
class NodePackage(Environment):
    """One npm package, with its pinned version and hash."""

    module: str

    @property
    def requirements(self) -> str:
        return (_LOCKS / f"{self.name}.json").read_text("utf-8")

    @property
    def entry(self) -> Path:
        return Path("node_modules", self.module)

    def _fill(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "package-lock.json").write_text(self.requirements, "utf-8")
        (folder / "package.json").write_text(json.dumps(json.loads(self.requirements)["packages"][""]), "utf-8")
        run(NPM.require(), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", folder=folder)

    def _explain_failure(self, reason: str) -> ExplorerError:
        return InstallFailed(
            f"Could not install {self.name}: {_shorten(reason)} "
            "It needs the network once; name a mirror with `npm config set registry`."
        )
