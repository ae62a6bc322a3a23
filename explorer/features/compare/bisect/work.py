"""Run one input in releases of transformers, halving the range each time."""

from __future__ import annotations  # so that help() shows the types by their short names

import math
from collections.abc import Sequence
from itertools import combinations

from packaging.version import Version

from explorer.core import progress
from explorer.core.aspects import ASPECTS, COMPARED, Aspect, differing_aspects
from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError, InstallFailed
from explorer.core.inputs import Input, checked_input
from explorer.core.wording import argument, listed
from explorer.engines import pool
from explorer.engines.engine import Engine, Flavour
from explorer.engines.releases import releases
from explorer.engines.table import find_engine, release_engine
from explorer.features.compare.bisect.result import Bisection
from explorer.features.compare.bisect.search import find_boundary
from explorer.features.compare.result import Comparison
from explorer.features.compare.work import compare_input
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, client


def bisect(
    tokenizer: TokenizerSource,
    text: str | Sequence[str] | Sequence[Json],
    good: str = "4.44.2-fast",
    bad: str = "fast",
    aspect: str = "ids",
    *,
    add_special_tokens: bool = True,
    pair: str | Sequence[str] | None = None,
    max_length: int | None = None,
) -> Bisection:
    """Find a release of transformers at which one aspect of an input's encoding stops being that of `good`.

    It installs about eight releases, and steps over those that cannot run. The result has `last_good`, `first_bad`,
    and their `comparison` with its causes. Behaviour can change back, so there may be other boundaries too.

    >>> import explorer
    >>> tok = explorer.load("my-folder")  # doctest: +SKIP
    >>> explorer.bisect(tok, "Hello world", good="4.44.2-fast", bad="4.57-fast").first_bad  # doctest: +SKIP
    '4.48.0'
    """
    if not isinstance(aspect, str) or aspect not in ASPECTS:
        raise ExplorerError(f"There is no aspect {aspect!r}. Choose from: {', '.join(ASPECTS)}.")
    given = checked_input(text, add_special_tokens, pair, max_length)
    return bisect_input(load(tokenizer), given, find_engine(good), find_engine(bad), ASPECTS[aspect])


def bisect_input(tokenizer: Tokenizer, given: Input, good: Engine, bad: Engine, aspect: Aspect) -> Bisection:
    if reason := _why_not(good, bad):
        raise ExplorerError(reason)
    line = [good, *_between(good, bad), bad]
    with progress.shown():
        encodings = {engine: client(tokenizer, engine).encode_one(given) for engine in (good, bad)}
        _require_difference(encodings[good], encodings[bad], aspect)
        reasons: dict[Engine, str] = {}

        def is_good(engine: Engine) -> bool | None:
            step = len(encodings) - 1
            label = f"Trying {engine.version}, step {step} of about {max(step, math.ceil(math.log2(len(line))))}"
            try:
                with progress.shown() as show, progress.watched_by(lambda _: show(progress.Step(label))):
                    encoding = _encoded_once(tokenizer, given, engine)
            except InstallFailed:  # no other release would fare better
                raise
            except ExplorerError as error:
                reasons[engine] = str(error)
                return None
            if aspect.comparable(encodings[good], encoding) is None:
                reasons[engine] = f"It gives no {aspect.noun}."
                return None
            encodings[engine] = encoding
            return not aspect.differs([encodings[good], encoding])

        before, after = find_boundary(line, is_good)
        comparison = compare_input(tokenizer, given, [line[before].name, line[after].name])
        comparison.explain()
    ran = [engine for engine in line if engine in encodings]
    return Bisection(
        good,
        bad,
        aspect,
        last_good=line[before].version,
        first_bad=line[after].version,
        comparison=comparison,
        tried={engine.version: not aspect.differs([encodings[good], encodings[engine]]) for engine in ran},
        skipped={engine.version: reasons[engine] for engine in line[before + 1 : after]},
        changes_again=aspect.differs([encodings[line[after]], encodings[bad]]),
    )


def _encoded_once(tokenizer: Tokenizer, given: Input, engine: Engine) -> Encoding:
    with progress.phase("Encoding"), pool.used_once(engine):
        return client(tokenizer, engine).encode_one(given)


def _why_not(good: Engine, bad: Engine) -> str | None:
    for engine in (good, bad):
        if engine.library != "transformers":
            return f"A bisect runs between two releases of transformers, and {engine.name} is none."
    older, newer = sorted((good, bad), key=lambda engine: Version(engine.version))
    if older.version == newer.version:
        return f"{good.name} and {bad.name} both run transformers {good.version}, so no release lies between them."
    # Whoever asks for a slow class gets a fast one from 5 on, so that is one line of releases.
    if older.flavour != newer.flavour and Version(newer.version).major < 5:
        return f"One of {good.name} and {bad.name} is slow and the other fast. Name two of the same kind."
    return None


def _between(good: Engine, bad: Engine) -> list[Engine]:
    """Returns the releases between the two, in the order from `good` to `bad`."""
    start, end = Version(good.version), Version(bad.version)
    flavour: Flavour = "slow" if "slow" in (good.flavour, bad.flavour) else "fast"
    inside = [each for each in releases(up_to=max(start, end)) if min(start, end) < each < max(start, end)]
    return [release_engine(each, flavour if each.major < 5 else "fast") for each in sorted(inside, reverse=start > end)]


def _require_difference(good: Encoding, bad: Encoding, aspect: Aspect) -> None:
    if aspect.differs([good, bad]):
        return
    if aspect.comparable(good, bad) is None:
        problem = f"{good.engine} and {bad.engine} do not both give {aspect.noun}."
    else:
        problem = f"{good.engine} and {bad.engine} give the same {aspect.noun} for this input."
    advice = f"Behaviour can change and change back, so try a release between them as {argument('bad')}."
    if others := differing_aspects([good, bad]):
        advice += f" Or set {argument('aspect')} to one in which they differ: {listed(each.name for each in others)}."
    raise ExplorerError(f"{problem} {advice}")


def ends_to_bisect(comparison: Comparison) -> tuple[Engine, Engine, Aspect] | None:
    """Returns two of its engines that differ, the older first.

    The ids go before other aspects, and one flavour before two.
    """
    encodings = {find_engine(name): encoding for name, encoding in comparison.encodings.items()}
    pairs = [pair for pair in combinations(encodings, 2) if not _why_not(*pair)]
    for aspect in COMPARED:
        for pair in sorted(pairs, key=lambda pair: pair[0].flavour != pair[1].flavour):
            if aspect.differs(encodings[engine] for engine in pair):
                older, newer = sorted(pair, key=lambda engine: Version(engine.version))
                return older, newer, aspect
    return None
