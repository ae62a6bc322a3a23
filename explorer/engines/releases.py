"""Which releases of transformers there are. A list comes with this package, and the index is asked for later ones."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version as installed_version
from itertools import groupby
from pathlib import Path

from packaging.version import Version

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import listed
from explorer.engines.cache import cache_folder
from explorer.engines.programs import ProgramFailed, run_uv

_YANKED = "!"


@cache
def _read_list() -> dict[Version, bool]:
    """Returns the releases on the package's own list, and for each whether it is yanked."""
    _, *lines = (Path(__file__).parent / "locks" / "transformers-releases.txt").read_text("utf-8").splitlines()
    return {Version(word.rstrip(_YANKED)): word.endswith(_YANKED) for line in lines for word in line.split()}


def _found_later() -> Path:
    return cache_folder() / "later-releases.txt"


def releases(up_to: Version | None = None) -> list[Version]:
    """Returns the releases that are not yanked, in order. Only an `up_to` beyond them has the index asked."""
    known = {version for version, is_yanked in _read_list().items() if not is_yanked}
    with suppress(OSError, ValueError):
        known |= set(map(Version, _found_later().read_text("utf-8").split()))
    if up_to and up_to > max(known) and (later := list(_ask_the_index(max(known)))):
        known |= set(later)
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            _found_later().write_text(" ".join(map(str, sorted(known - _read_list().keys()))), "utf-8")
    return sorted({*known, Version(installed_version("transformers"))})


def _ask_the_index(after: Version) -> Iterator[Version]:
    """Yields each later release. It asks uv, which knows the user's mirror."""
    options = ["--no-deps", "--no-header", "--no-annotate", "--resolution", "lowest", "--prerelease", "disallow"]
    with suppress(ProgramFailed):
        while not hosting.is_hosted():
            pinned = run_uv("pip", "compile", *options, "-", given=f"transformers>{after}")
            after = Version(pinned.strip().removeprefix("transformers=="))
            yield after


def find_release(number: str) -> Version:
    """Returns the release of that number. Without a patch number, that is the last of its series.

    >>> str(find_release("4.44")), str(find_release("4.46.0"))
    ('4.44.2', '4.46.0')
    """
    wanted = Version(number)
    if len(wanted.release) == 3 and wanted in _read_list():
        return wanted
    known = releases(up_to=wanted)
    if series := [each for each in known if each.release[: len(wanted.release)] == wanted.release]:
        return series[-1]
    if wanted < known[0]:
        raise ExplorerError(f"transformers {number} is too old to be an engine. The nearest that is one is {known[0]}.")
    earlier, later = [each for each in known if each < wanted], [each for each in known if each > wanted]
    around = earlier[-1:] + later[:1]
    nearest = f"The nearest {'are' if len(around) > 1 else 'is'} {listed(map(str, around))}."
    raise ExplorerError(f"There is no release {number} of transformers. {nearest}")


def nearest_releases(version: Version) -> list[Version]:
    """Returns the others of its series, and the closest of each other series, starting with the nearest."""
    known = sorted({*releases(), version})
    others = []
    for series, members in groupby(known, lambda each: each.release[:2]):
        own = [each for each in members if each != version]
        if series == version.release[:2]:
            others += own
        else:
            others.append(own[-1] if own[0] < version else own[0])
    return sorted(others, key=lambda each: (abs(known.index(each) - known.index(version)), each < version))
