"""Load options that only some engines act on, or that they read differently."""

from collections.abc import Iterator

from explorer.core.encodings import Encoding
from explorer.core.wording import quoted
from explorer.features.compare.causes.scene import Scene, Suspicion, matches, surrounding_ids
from explorer.features.compare.causes.trials import NO_SPECIAL_TOKENS, Change, leave_out, set_option

_SLOW_ONLY_SETTINGS = {"never_split": [], "do_basic_tokenize": True}  # with the values that switch them off


def _leading_whitespace(encoding: Encoding) -> int:
    spelled = b"".join(piece.data for piece in encoding.pieces if not piece.automatic)
    return len(spelled) - len(spelled.lstrip())


def _byte_level_prefix(scene: Scene) -> Iterator[tuple[Encoding, Encoding]]:
    """(the engine that prefixes the whole text, the other)"""
    if scene.spelling == "bytes" and scene.setting("add_prefix_space"):
        yield from scene.sides("slow")


def prefix_space_leading_whitespace(scene: Scene) -> Iterator[Suspicion]:
    """With `add_prefix_space`, engines disagree on a text that is empty or starts with whitespace."""
    for slow, fast in _byte_level_prefix(scene):
        if not scene.text[:1].strip() and _leading_whitespace(slow) != _leading_whitespace(fast):
            skipper, adder = sorted((slow, fast), key=_leading_whitespace)
            start = f"starts with {quoted(scene.text[0])}" if scene.text else "is empty"
            change = set_option("add_prefix_space", False)
            yield Suspicion(
                f"The text {start}. With `add_prefix_space=True`, {adder.engine} puts a space before it "
                f"all the same, and {skipper.engine} does not.",
                [change],
                [change],
            )


def prefix_space_per_segment(scene: Scene) -> Iterator[Suspicion]:
    """With `add_prefix_space`, slow engines prefix the whole text, fast ones each stretch between tokens."""
    for slow, fast in _byte_level_prefix(scene):
        for token in scene.tokens:
            unspaced = any(
                right not in ("", " ") or (right and token["rstrip"]) for _, right in scene.neighbours(token)
            )
            if unspaced or scene.text.startswith(token["content"]):
                change = set_option("add_prefix_space", False)
                yield Suspicion(
                    f"With `add_prefix_space=True`, {slow.engine} puts one space before the whole text, even "
                    f"ahead of a token such as {quoted(token['content'])}. {fast.engine} puts one before each "
                    "stretch of text between such tokens.",
                    [change, leave_out(*(token["content"] for token in scene.tokens))],
                    [change],
                )
                return


def sentencepiece_prefix_space_off(scene: Scene) -> Iterator[Suspicion]:
    """On a SentencePiece tokenizer, only some engines act on `add_prefix_space=False`."""
    if scene.spelling == "metaspace" and scene.setting("add_prefix_space") is False:
        dropper, keeper = sorted(scene.pair, key=lambda encoding: "".join(encoding.tokens).count("▁"))
        changes = [set_option("add_prefix_space", None), set_option("add_prefix_space", True)]
        yield Suspicion(
            f"{dropper.engine} acts on `add_prefix_space=False` and drops the word-start mark `▁` before "
            f"{quoted(''.join(scene.text.split()[:1]))}; {keeper.engine} keeps it.",
            changes,
            changes,
        )


def legacy_false_slow_only(scene: Scene) -> Iterator[Suspicion]:
    """`legacy=False` stops only slow engines from starting a new word after a special token."""
    if scene.setting("legacy") is False:
        slow, fast = next(scene.sides("slow"), scene.pair)
        place = f"after {quoted(scene.tokens[0]['content'])}" if scene.tokens else "at the start of the text"
        change = set_option("legacy", True)
        yield Suspicion(
            f"`legacy=False` changes where {slow.engine} puts the word-start mark `▁` {place}; "
            f"{fast.engine} does not follow it.",
            [change],
            [change],
        )


def _added_at_an_end(scene: Scene, role: str, end: int) -> Iterator[tuple[str, str, str, list[Change]]]:
    """(the token, the engine that obeys the option, the one that does not, what to try)"""
    wanted = scene.setting(f"add_{role}_token")
    fewer, more = sorted(scene.pair, key=lambda encoding: len(surrounding_ids(encoding)[end]))
    if wanted is not None and len(surrounding_ids(fewer)[end]) < len(surrounding_ids(more)[end]):
        obeys, ignores = (more, fewer) if wanted else (fewer, more)
        changes = [set_option(f"add_{role}_token", not wanted), set_option(f"add_{role}_token", None)]
        token = quoted(scene.profile.roles.get(f"{role}_token", role.upper()))
        yield token, obeys.engine, ignores.engine, changes


def add_bos_ignored_by_old_fast(scene: Scene) -> Iterator[Suspicion]:
    """Most fast classes of 4.x silently ignore `add_bos_token`."""
    for token, obeys, ignores, changes in _added_at_an_end(scene, "bos", 0):
        yield Suspicion(
            f"{ignores} silently ignores `add_bos_token`, while {obeys} acts on it, so only one of them "
            f"starts with {token}.",
            [*changes, NO_SPECIAL_TOKENS],
            changes,
        )


def add_eos_new_in_5(scene: Scene) -> Iterator[Suspicion]:
    """transformers 5 acts on `add_eos_token` for classes that ignored it in 4.x."""
    for token, obeys, ignores, changes in _added_at_an_end(scene, "eos", 1):
        yield Suspicion(
            f"{obeys} acts on `add_eos_token`, which {ignores} ignores for this class, so only one of them "
            f"ends with {token}.",
            [*changes, NO_SPECIAL_TOKENS],
            changes,
        )


def _split_special(scene: Scene, special: bool) -> Iterator[tuple[str, str, str, list[Change]]]:
    """(a token, the engine that still gives its id, the one that spells it out, what to try)"""
    if scene.setting("split_special_tokens"):
        for token in scene.tokens:
            # 4.33-fast ignores the option, so it is the finder even where the other finds the token too.
            counts = [(matches(encoding, token), encoding.engine == "4.33-fast") for encoding in scene.pair]
            speller, finder = scene.pair if counts[0] < counts[1] else scene.pair[::-1]
            differ = counts[0] != counts[1] if special else counts[0][0] != counts[1][0]
            if token["special"] == special and token["content"].lower() in scene.text.lower() and differ:
                changes = [set_option("split_special_tokens", False), leave_out(token["content"])]
                yield quoted(token["content"]), finder.engine, speller.engine, changes


def split_special_splits_all_added(scene: Scene) -> Iterator[Suspicion]:
    """With `split_special_tokens`, slow engines stop matching ordinary added tokens too."""
    for token, finder, speller, changes in _split_special(scene, special=False):
        yield Suspicion(
            f"With `split_special_tokens=True`, {speller} stops matching every added token, even {token}, "
            f"which is not special. {finder} still matches it.",
            changes,
            changes[:1],
        )


def split_special_unigram_rematches(scene: Scene) -> Iterator[Suspicion]:
    """A fast Unigram model holds special tokens as ordinary pieces, so it finds them despite the option."""
    if scene.profile.model == "Unigram":
        for token, finder, speller, changes in _split_special(scene, special=True):
            how = "ignores the option" if finder == "4.33-fast" else "holds it as an ordinary Unigram piece too"
            yield Suspicion(
                f"`split_special_tokens=True` should spell {token} out, but {finder} {how}, and so still "
                f"gives its id, unlike {speller}.",
                changes,
                changes[:1],
            )


def split_special_ignored_by_old_fast(scene: Scene) -> Iterator[Suspicion]:
    """4.33-fast ignores `split_special_tokens`."""
    for token, finder, speller, changes in _split_special(scene, special=True):
        if finder == "4.33-fast" and scene.profile.model != "Unigram":
            yield Suspicion(
                f"4.33-fast ignores `split_special_tokens=True` and still matches {token}; {speller} spells it out.",
                changes,
                changes[:1],
            )


def slow_only_option(scene: Scene) -> Iterator[Suspicion]:
    """Only slow classes read options such as `never_split` and `do_basic_tokenize`."""
    stored = {name: off for name, off in _SLOW_ONLY_SETTINGS.items() if scene.setting(name) not in (None, off)}
    for slow, fast in scene.sides("slow"):
        for name, off in (stored | dict.fromkeys(scene.trial.tokenizer.options)).items():
            change = set_option(name, off)
            without = scene.lab.run(change.apply(scene.trial), [fast.engine])
            if without and without[0].ids == fast.ids:
                value = quoted(f"{name}={scene.setting(name)!r}".replace(", ", ","), 60)
                yield Suspicion(
                    f"Only {slow.engine} reads {value}; {fast.engine} gives the same ids with or without it.",
                    [change],
                    [change],
                )
