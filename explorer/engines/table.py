"""The engines, and the one place that reads an engine's name. A new library is one entry in ENGINES."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeVar

from packaging.version import Version

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.files import Files, user_path
from explorer.engines.engine import Engine, Flavour
from explorer.engines.environments import PYTHON, Environment, LockedPackages, NodePackage, TransformersRelease
from explorer.engines.programs import LLAMA_SERVER, NODE, NPM, ProgramFailed, run
from explorer.engines.protocol import Capability
from explorer.engines.releases import find_release
from explorer.formats.ranks import tiktoken_files

EngineNames = Iterable[str] | str | None
Value = TypeVar("Value")

TRANSFORMERS_4_57 = LockedPackages("transformers-4.57")
TRANSFORMERS_4_33 = LockedPackages("transformers-4.33", newest_python="3.11")
TOKENIZERS_1 = LockedPackages("tokenizers-1")

_RELEASE_NAME = re.compile(r"(?P<number>[0-9]{1,3}(?:\.[0-9]{1,3}){0,2})(?:-(?P<flavour>slow|fast))?")
_OWN_PYTHON_NAME = re.compile(r"python(?P<slow>-slow)?:(?P<path>.*)", re.IGNORECASE)
_PRESET_NAME = re.compile(r"llama\.cpp:(?P<preset>[a-z0-9][a-z0-9._-]{0,40})")
_TOKENS = Capability.SPECIAL_TOKENS | Capability.ADDED_TOKENS | Capability.TOKEN_FLAGS
_INPUTS = Capability.PAIRS | Capability.WORDS | Capability.TRUNCATION
_FILE_ONLY = "Reads tokenizer.json alone, so load options and tokenizer_config.json have no effect."
FILE = Engine(
    "file",
    "tokenizer.json as it stands, in the installed tokenizers",
    library="tokenizers",
    version=version("tokenizers"),
    flavour=None,
    capabilities=_TOKENS | _INPUTS | Capability.PIPELINE | Capability.INSPECTION,
    adapter="file",
    caveat=_FILE_ONLY,
)
LLAMA_CPP = Engine(
    "llama.cpp",
    "a GGUF of the vocabulary, in your llama-server",
    library="llama.cpp",
    version="",
    flavour=None,
    capabilities=Capability.SPECIAL_TOKENS | Capability.ADDED_TOKENS | Capability.PRESETS | Capability.CHAT,
    adapter="llama.cpp",
    program=LLAMA_SERVER,
    time_limit=limits.LLAMA_CPP_TIME,
    caveat="llama.cpp runs no tokenizer.json: it has steps of its own. It reads no token flags, "
    "and of the load options only the roles, the chat template, add_bos_token and add_eos_token.",
)
ALIASES = {"fast": "5-fast", "slow": "4.57-slow"}
DEFAULT_PAIR = ("slow", "fast")
OLDEST_PYTHON = (3, 10)  # that the worker runs in
_QUESTION = """
import json, sys
sys.path = [folder for folder in sys.path if folder]
try:
    from importlib.metadata import version
    release = version("transformers")
except ImportError:
    release = None
print(json.dumps([sys.version_info[:2], release, sys.path]))
"""


def _transformers(
    name: str, description: str, release: str, flavour: Flavour, environment: Environment | None = None
) -> Engine:
    capabilities = _TOKENS | _INPUTS | Capability.LOAD_OPTIONS | Capability.CHAT | Capability.CHAT_DETAILS
    capabilities |= Capability.PIPELINE if flavour == "fast" else Capability.PYTHON
    return Engine(name, description, "transformers", release, flavour, capabilities, flavour, environment)


@lru_cache(maxsize=2)
def _with_ranks(files: Files) -> Files:
    """Returns the folder's own ranks if it has them, or else the ones that an export would write."""
    if "ranks.tiktoken" in files and "tiktoken.json" in files:
        return files
    return Files(tiktoken_files(files.json("tokenizer.json")))


CURRENT = _transformers("5-fast", "AutoTokenizer of the installed transformers 5", version("transformers"), "fast")
CURRENT = replace(CURRENT, capabilities=CURRENT.capabilities | Capability.INSPECTION)
_ALL = (
    CURRENT,
    _transformers(
        "4.57-slow", "transformers 4.57.6, the last with slow tokenizers", "4.57.6", "slow", TRANSFORMERS_4_57
    ),
    _transformers("4.57-fast", "transformers 4.57.6, fast", "4.57.6", "fast", TRANSFORMERS_4_57),
    _transformers(
        "4.33-slow", "transformers 4.33.3, before added tokens were reworked", "4.33.3", "slow", TRANSFORMERS_4_33
    ),
    _transformers("4.33-fast", "transformers 4.33.3, fast", "4.33.3", "fast", TRANSFORMERS_4_33),
    FILE,
    Engine(
        "tokenizers-1",
        "tokenizer.json in tokenizers 1.0",
        library="tokenizers",
        version="1.0.0",
        flavour=None,
        capabilities=_TOKENS,
        adapter="compiled",
        environment=TOKENIZERS_1,
        caveat=_FILE_ONLY,
    ),
    Engine(
        "sentencepiece",
        "the SentencePiece model, in sentencepiece",
        library="sentencepiece",
        version=version("sentencepiece"),
        flavour=None,
        capabilities=Capability(0),
        adapter="sentencepiece",
        caveat="SentencePiece matches no added or control tokens in text, adds no special tokens "
        "and reads no load options.",
    ),
    Engine(
        "tiktoken",
        "the byte-level ranks, in tiktoken",
        library="tiktoken",
        version=version("tiktoken"),
        flavour=None,
        capabilities=Capability.ADDED_TOKENS,
        adapter="tiktoken",
        convert=_with_ranks,
        caveat="tiktoken matches added tokens exactly as written, with no lstrip, rstrip, single_word "
        "or prefix space, and adds no special tokens.",
    ),
    Engine(
        "transformers.js",
        "tokenizer.json in @huggingface/tokenizers, in your Node",
        library="transformers.js",
        version="0.2.0",
        flavour=None,
        capabilities=_TOKENS | Capability.CHAT,
        adapter="transformers.js",
        environment=NodePackage("transformers.js", "@huggingface/tokenizers/dist/tokenizers.mjs"),
        program=NODE,
        caveat="Transformers.js runs tokenizer.json in JavaScript, and reads no single_word. "
        "Load options reach only its chat template.",
    ),
    LLAMA_CPP,
)
ENGINES = {engine.name: engine for engine in _ALL}
STANDARD = [engine for engine in _ALL if engine.program is None]  # they need no program of the user's


def find_engine(name: str | Engine) -> Engine:
    if isinstance(name, Engine):
        return name
    typed = str(name).strip().lower()
    if engine := ENGINES.get(ALIASES.get(typed, typed)):
        return engine
    if match := _RELEASE_NAME.fullmatch(typed):
        return release_engine(find_release(match["number"]), "slow" if match["flavour"] == "slow" else "fast")
    if match := _PRESET_NAME.fullmatch(typed):
        return replace(LLAMA_CPP, name=typed, preset=match["preset"])
    if match := _OWN_PYTHON_NAME.fullmatch(str(name).strip()):
        return _own_python(_find_interpreter(match["path"].strip()), "slow" if match["slow"] else "fast")
    raise ExplorerError(
        f"There is no engine {name!r}. Choose from: {', '.join([*ALIASES, *ENGINES])}, "
        "or name a release of transformers, as in 4.44.2-fast."
    )


def list_runnable_engines() -> list[Engine]:
    """Returns what "all" means: every engine but those that need a program which this machine lacks."""
    return [
        engine
        for engine in _ALL
        if engine.installed or engine.program is None or (engine.program is NODE and NODE.path and NPM.path)
    ]


def names_an_interpreter(name: str) -> bool:
    """Tells whether `find_engine` would run a program of that name. Only the user's own code may give one."""
    return bool(_OWN_PYTHON_NAME.fullmatch(str(name).strip()))


def release_engine(release: Version, flavour: Flavour) -> Engine:
    """Returns the engine of that release of transformers, which is a standard one if there is such.

    >>> release_engine(Version("4.44.2"), "slow").name, release_engine(Version("4.57.6"), "slow").name
    ('4.44.2-slow', '4.57-slow')
    """
    if flavour == "slow" and release.major >= 5:
        raise ExplorerError(f"transformers {release} has no slow classes. The nearest that has is 4.57-slow.")
    for engine in _ALL:
        if (engine.version, engine.flavour) == (str(release), flavour):
            return engine
    description = f"transformers {release}, {flavour}"
    return _transformers(f"{release}-{flavour}", description, str(release), flavour, TransformersRelease.of(release))


def _own_python(python: str, flavour: Flavour) -> Engine:
    name = f"python-slow:{python}" if flavour == "slow" else f"python:{python}"
    engine = _transformers(name, f"AutoTokenizer in {python}", _find_release_in(python), flavour)
    return replace(engine, python=python, adapter="slow" if flavour == "slow" else "auto")


def engine_names(names: EngineNames) -> list[str]:
    """Returns the names as given, once they are known to name engines, or slow and fast if none are given."""
    if names is None:
        return list(DEFAULT_PAIR)
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    given = [str(name) for name in names] if is_several else [str(names)]
    if not given:
        raise ExplorerError("Choose at least one engine, such as 'slow' and 'fast'.")
    for name in given:
        find_engine(name)
    return given


def by_full_name(by_given_name: Mapping[str, Value]) -> dict[str, Value]:
    """Returns the values under the engines' full names, as a report's causes and errors have them.

    >>> by_full_name({"fast": 1, "file": 2})
    {'5-fast': 1, 'file': 2}
    """
    return {find_engine(name).name: value for name, value in by_given_name.items()}


def distinct_engines(names: Iterable[str]) -> list[Engine]:
    """Returns the engines of these names, each once.

    >>> [engine.name for engine in distinct_engines(["fast", "5-fast", "file"])]
    ['5-fast', 'file']
    """
    return list(dict.fromkeys(map(find_engine, names)))


class _Seen(NamedTuple):
    release: str
    folders: dict[str, float]  # on its path, each with the time of its last change


_seen: dict[str, _Seen] = {}


def _find_interpreter(typed: str) -> str:
    """Returns the Python at a path, on the PATH or in an environment. It keeps a link, as a venv's is one."""
    path = user_path(typed)
    if found := typed and (shutil.which(path / PYTHON) or shutil.which(typed) or shutil.which(path)):
        return os.path.abspath(found)  # noqa: PTH100
    raise ExplorerError(f"There is no Python at {typed!r}. Name one as in python:.venv/bin/python.")


def _find_release_in(python: str) -> str:
    """Returns the release of transformers in that Python. It asks again once a package was installed there."""
    seen = _seen.get(python)
    if seen is None or _changed_at(list(seen.folders)) != seen.folders:
        seen = _seen[python] = _ask(python)
    return seen.release


def _ask(python: str) -> _Seen:
    try:
        version, release, folders = json.loads(run(python, "-B", "-c", _QUESTION).splitlines()[-1])
    except (ProgramFailed, ValueError, IndexError, TypeError):
        raise ExplorerError(f"{python} does not run as a Python. Name the interpreter itself.") from None
    if tuple(version) < OLDEST_PYTHON:
        own, oldest = (".".join(map(str, each)) for each in (version, OLDEST_PYTHON))
        same = f" The engine '{release}-fast' runs the same release of transformers." if release else ""
        raise ExplorerError(f"{python} is Python {own}, and an engine needs {oldest} or later.{same}")
    if release is None:
        raise ExplorerError(f"{python} has no transformers. Name the Python that your program runs in.")
    return _Seen(release, _changed_at(folders))


def _changed_at(folders: list[str]) -> dict[str, float]:
    return {folder: Path(folder).stat().st_mtime for folder in folders if Path(folder).is_dir()}
