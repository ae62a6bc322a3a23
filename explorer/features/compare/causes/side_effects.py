"""Whether a fix harms other texts than the one that it was found on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding, Token
from explorer.core.inputs import Input
from explorer.core.wording import counted
from explorer.engines.engine import Engine
from explorer.features.compare.causes.changes import Change, apply_changes, spaces_lost
from explorer.features.compare.causes.trials import Trial
from explorer.probing.effect import Effect, TriedInput, quote_example
from explorer.probing.gate import effect_of
from explorer.probing.samples import ORDINARY, PROBE
from explorer.tokenizer.value import profile_of

Characters = Counter[tuple[str, str]]


@dataclass(frozen=True)
class SideEffects:
    effect: Effect
    is_harmful: bool
    costs: tuple[str, ...] = ()  # sentences: how many inputs change, and what is lost


def side_effects(original: Trial, changes: Sequence[Change], engines: Sequence[Engine]) -> SideEffects:
    """Judges a change. It is harmful if it loses text that the files keep, or splits the engines on ordinary text."""
    tokenizer, fixed = original.tokenizer, apply_changes(original, changes).tokenizer
    of_inputs = [change for change in changes if change.changes_input]

    def change_input(given: Input) -> Input:
        return apply_changes(Trial(tokenizer, given), of_inputs).input

    effect = effect_of(tokenizer, fixed, engines, original.input.add_special_tokens, change_input)
    return _judge(effect, tuple(token for change in changes for token in change.tokens))


@lru_cache(maxsize=16)  # the page asks again after every key
def _judge(effect: Effect, stripping: tuple[str, ...]) -> SideEffects:
    if effect.lost or any(sample.after.keys() != sample.before.keys() for sample in effect.samples):
        return SideEffects(effect, is_harmful=True)
    added = profile_of(effect.source).added
    flagged = {token["id"]: token["content"] for token in added if token["content"] in stripping}
    texts = [sample for sample in effect.samples if sample.group in (ORDINARY, PROBE)]
    newly_differing = [each for each in texts if IDS.differs(each.after.values()) > IDS.differs(each.before.values())]
    losing = [sample for sample in texts if _loses(sample, sample.given.text, flagged)]
    lost = [each for each in losing if _loses(each, _without_spaces_beside(each.given.text, stripping), flagged)]
    # What the files themselves drop, the model never saw.
    is_as_stated = all(sample.changed_engines for sample in lost) and bool(lost) and effect.restores_ids
    if any(sample.group == ORDINARY for sample in newly_differing) or (lost and not is_as_stated):
        return SideEffects(effect, is_harmful=True)

    costs = [effect.extent, *effect.other_changes]
    if newly_differing:
        probes = counted(len(newly_differing), PROBE)
        costs.append(f"The engines newly differ on {probes}, such as {quote_example(newly_differing)}.")
    if lost:
        costs.append(f"Like the files, it then drops part of some texts, such as {quote_example(lost)}.")
    elif losing:
        costs.append(spaces_lost(stripping))
    return SideEffects(effect, False, tuple(costs))


def _loses(sample: TriedInput, written: str, flagged: dict[int, str]) -> bool:
    """Say whether any of `written` was kept before, and is not now. `flagged` are the changed tokens, by id."""
    for engine, new in sample.after.items():
        old = sample.before[engine]
        if (old.ids, old.decoded) == (new.ids, new.decoded):
            continue
        if old.ids != new.ids and _own_ids(old) == _own_ids(new):
            continue  # only the special tokens around the text changed
        characters, kept_now = characters_of(written), _kept(new, {})
        if not characters - kept_now:
            continue
        # Where the engines disagree one has to give way, except over the inside of an ordinary text.
        for keeper in sample.before.values():
            characters &= _kept(keeper, flagged)
        if sample.group == ORDINARY:
            characters |= characters_of(written.strip()) & _kept(old, flagged)
        if characters - kept_now:
            return True
    return False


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
    """Returns what is both in the tokens and in the decoded text. Either alone has spaces that the other lacks."""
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
