"""What a fix does to other texts than the one that it was found on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from explorer.core.aspects import DECODED, IDS
from explorer.core.encodings import Encoding, Token
from explorer.core.errors import WorkerDied
from explorer.core.inputs import Input
from explorer.core.wording import counted, quoted
from explorer.engines.client import Answer
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.features.compare.causes.changes import Change, applied, spaces_lost
from explorer.features.compare.causes.samples import ordinary_texts, probe_texts
from explorer.features.compare.causes.trials import Trial
from explorer.tokenizer.value import Tokenizer, client, profile_of

Characters = Counter[tuple[str, str]]


@dataclass(frozen=True)
class SideEffects:
    is_harmful: bool
    changed_engines: frozenset[Engine] = frozenset()  # whose ids change on any text
    costs: tuple[str, ...] = ()  # sentences: how many texts that is, and what is lost


@dataclass(frozen=True)
class _Sample:
    """One text, with what each engine gave before and after the fix."""

    text: str
    is_ordinary: bool
    before: dict[Engine, Encoding]
    after: dict[Engine, Encoding]

    @property
    def changed_engines(self) -> set[Engine]:
        return {engine for engine, new in self.after.items() if new.ids != self.before[engine].ids}

    @property
    def newly_differs(self) -> bool:
        return IDS.differs(self.after.values()) and not IDS.differs(self.before.values())

    def loses(self, written: str, flagged: dict[int, str]) -> bool:
        """Whether any of `written` was kept before, and is not now. `flagged` are the changed tokens, by id."""
        for engine, new in self.after.items():
            old = self.before[engine]
            if (old.ids, old.decoded) == (new.ids, new.decoded):
                continue
            if old.ids != new.ids and _own_ids(old) == _own_ids(new):
                continue  # only the special tokens around the text changed
            characters, kept_now = characters_of(written), _kept(new, {})
            if not characters - kept_now:
                continue
            # Where the engines disagree on a probe one has to give way, so only what all of them kept counts there.
            keepers = [old] if self.is_ordinary else self.before.values()
            for keeper in keepers:
                characters &= _kept(keeper, flagged)
            if characters - kept_now:
                return True
        return False


def side_effects(original: Trial, changes: Sequence[Change], engines: Sequence[Engine]) -> SideEffects:
    """It is harmful if it loses text that was kept before, or makes the engines differ on an ordinary text."""
    tokenizer = original.tokenizer
    texts = (*ordinary_texts(), *probe_texts(tokenizer))
    inputs = tuple(Input(text, add_special_tokens=original.input.add_special_tokens) for text in texts)
    of_inputs = [change for change in changes if change.changes_input]
    fixed = tuple(applied(Trial(tokenizer, given), of_inputs).input for given in inputs)
    stripping = tuple(token for change in changes for token in change.tokens)
    return _compared(tokenizer, inputs, applied(original, changes).tokenizer, fixed, tuple(engines), stripping)


@lru_cache(maxsize=16)  # the page asks again after every key
def _compared(
    tokenizer: Tokenizer,
    inputs: tuple[Input, ...],
    fixed: Tokenizer,
    fixed_inputs: tuple[Input, ...],
    engines: tuple[Engine, ...],
    stripping: tuple[str, ...],
) -> SideEffects:
    def run(engine: Engine) -> tuple[Sequence[Answer], Sequence[Answer]]:
        trying = client(fixed, engine, is_trial=fixed != tokenizer)
        return _unfixed(tokenizer, inputs, engine), trying.encode_each(fixed_inputs, (IDS, DECODED))

    answers, failures = on_each(engines, run)
    if failures:
        error = next(iter(failures.values()))
        if isinstance(error, WorkerDied):  # which says nothing about the fix
            raise error
        return SideEffects(is_harmful=True)
    samples = []
    for at, given in enumerate(inputs):
        before = {engine: one for engine, (old, _) in answers.items() if isinstance(one := old[at], Encoding)}
        after = {engine: one for engine in before if isinstance(one := answers[engine][1][at], Encoding)}
        samples.append(_Sample(given.text, at < len(ordinary_texts()), before, after))
    flagged = {token["id"]: token["content"] for token in profile_of(tokenizer).added if token["content"] in stripping}
    loses_spaces = False
    for sample in samples:
        if sample.after.keys() != sample.before.keys() or (sample.is_ordinary and sample.newly_differs):
            return SideEffects(is_harmful=True)
        if sample.loses(sample.text, flagged):
            if sample.loses(_without_spaces_beside(sample.text, stripping), flagged):
                return SideEffects(is_harmful=True)
            loses_spaces = True
    costs = (_shares(samples), spaces_lost(stripping)) if loses_spaces else (_shares(samples),)
    changed = frozenset(engine for sample in samples for engine in sample.changed_engines)
    return SideEffects(False, changed, costs)


@lru_cache(maxsize=6)
def _unfixed(tokenizer: Tokenizer, inputs: tuple[Input, ...], engine: Engine) -> list[Answer]:
    return client(tokenizer, engine).encode_each(inputs, (IDS, DECODED))


def _shares(samples: list[_Sample]) -> str:
    ordinary = [sample for sample in samples if sample.is_ordinary]
    probes = [sample for sample in samples if not sample.is_ordinary]
    changed = [sample for sample in samples if sample.changed_engines]
    if not changed:
        return f"The ids of {len(ordinary)} ordinary texts and {counted(len(probes), 'probe')} stay as they are."
    example = min(changed, key=_plainness).text
    sentence = (
        f"That affects {_share(ordinary)} of {len(ordinary)} ordinary texts and {_share(probes)} of "
        f"{counted(len(probes), 'probe')}, such as {quoted(example)}."
    )
    if differing := [sample for sample in probes if sample.newly_differs]:
        example = min(differing, key=_plainness).text
        sentence += f" The engines newly differ on {counted(len(differing), 'probe')}, such as {quoted(example)}."
    return sentence


def _share(samples: list[_Sample]) -> str:
    """Rounding never makes some into none or all."""
    count = sum(bool(sample.changed_engines) for sample in samples)
    if count in (0, len(samples)):
        return "100%" if count else "0%"
    return f"{min(max(count / len(samples), 0.01), 0.99):.0%}"


def _plainness(sample: _Sample) -> tuple[object, ...]:
    text = sample.text
    return not sample.is_ordinary, not text.isascii(), not any(map(str.isalpha, text)), len(text)


def characters_of(text: str) -> Characters:
    """Whitespace goes with the character before it, so that a space which is invented elsewhere hides no lost one.

    Neither a letter's case nor the way that it is composed counts.

    >>> characters_of("a b") - characters_of(" ab")
    Counter({('a', ' '): 1})
    """
    found: Characters = Counter()
    previous = ""
    for character in unicodedata.normalize("NFD", text.casefold()):
        if character.isspace():
            found[previous, character] += 1
        else:
            found["", character] += 1
            previous = character
    return found


def _own_ids(encoding: Encoding) -> list[int]:
    return [encoding.ids[at] for span in encoding.spans for at in span]


def _kept(encoding: Encoding, flagged: dict[int, str]) -> Characters:
    """What is both in the tokens and in the decoded text. Either alone has spaces that the other lacks."""
    own = [piece for piece in encoding.pieces if not piece.automatic]
    known = [piece for piece in own if piece.kind != "unknown" or piece.raw in encoding.text]
    decoded = encoding.decoded
    for raw in encoding.tokens[: encoding.automatic[0]]:
        decoded = decoded.removeprefix(raw)
    # A normalizer can turn a line break that was added as a token into one that matches every space.
    meant = _spelled([piece for piece in known if flagged.get(piece.id, piece.raw) == piece.raw])
    mistaken = _spelled(known) - meant
    return meant & (characters_of(decoded) - mistaken)


def _spelled(pieces: list[Token]) -> Characters:
    return characters_of(b"".join(piece.data for piece in pieces).decode(errors="ignore"))


def _without_spaces_beside(text: str, tokens: Sequence[str]) -> str:
    """A flag on a token may cost the spaces beside it."""
    return regex.sub(r"\s*(\L<tokens>)\s*", r"\1", text, flags=regex.IGNORECASE, tokens=tokens) if tokens else text
