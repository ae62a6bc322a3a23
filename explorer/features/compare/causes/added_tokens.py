"""How engines find an added token in a text."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import permutations

from explorer.core.encodings import Json
from explorer.core.wording import listed, quoted
from explorer.features.compare.causes.scene import Scene, Suspicion, matches
from explorer.features.compare.causes.trials import Change, applied, do_not_add, leave_out, set_flags, substitute
from explorer.formats.pipeline import steps

_MATCHES_INSIDE_WORDS = "The token then matches inside longer words too."


def existing_word_added(scene: Scene) -> Iterator[Suspicion]:
    """4.33 ignores a request to add a piece that the vocabulary has; later releases cut it out of words."""
    for old, new in scene.sides("4.33"):
        for token in scene.tokens:
            if scene.was_added(token) and not token["special"] and token["id"] < scene.original.unedited.vocab_size:
                change = do_not_add(token)
                yield Suspicion(
                    f"{quoted(token['content'])} was in the vocabulary already. {old.engine} ignores the request "
                    f"to add it, while {new.engine} now cuts it out wherever it stands, even inside a word.",
                    [change],
                    [change],
                )


def old_slow_ignores_single_word(scene: Scene) -> Iterator[Suspicion]:
    """4.33-slow does not implement `single_word`, so the token matches inside longer words."""
    for old, other in scene.sides("4.33-slow"):
        for token in scene.tokens:
            in_a_word = any(re.search(r"\w", left + right) for left, right in scene.neighbours(token))
            if token["single_word"] and in_a_word and matches(old, token) > matches(other, token):
                change = set_flags(token, _MATCHES_INSIDE_WORDS, single_word=False)
                yield Suspicion(
                    f"4.33-slow does not implement `single_word`, so it matches {quoted(token['content'])} "
                    f"inside a longer word, which {other.engine} leaves whole.",
                    [change, leave_out(token["content"])],
                    [change],
                )


def single_word_boundary(scene: Scene) -> Iterator[Suspicion]:
    """For `single_word`, 4.57-slow takes only a plain space as the edge of a word."""
    for _, other in scene.sides("4.57-slow"):
        for token in filter(lambda token: token["single_word"], scene.tokens):
            touching = [(left + right).replace(" ", "") for left, right in scene.neighbours(token)]
            edges = [near for near in touching if near and not re.search(r"\w", near)]
            if edges:
                story = f"so the {quoted(edges[0][0])} beside {quoted(token['content'])} blocks a match that "
                story += f"{other.engine} makes"
            elif any(touching) and other.engine != "4.33-slow":
                story = f"and where it rejects {quoted(token['content'])} it still cuts the word there"
            else:
                continue
            change = set_flags(token, _MATCHES_INSIDE_WORDS, single_word=False)
            yield Suspicion(
                f"For `single_word`, 4.57-slow takes only a plain space as the edge of a word, {story}.",
                [change, leave_out(token["content"])],
                [change],
            )


def slow_lowercases_before_match(scene: Scene) -> Iterator[Suspicion]:
    """A slow, uncased tokenizer lower-cases the text first, even for a token with `normalized=False`."""
    first, second = scene.pair
    normalizers = steps(scene.profile.stages["normalizer"])
    uncased = any(step.get("lowercase") or step["type"] == "Lowercase" for step in normalizers)
    if not (uncased and (scene.has("4.57-slow") or scene.has("4.33-slow"))):
        return
    for token in scene.tokens:
        content = token["content"]
        spellings = set(re.findall(re.escape(content), scene.text, re.IGNORECASE))
        in_capitals = any(spelling != spelling.lower() for spelling in spellings)
        if in_capitals and not token["normalized"] and matches(first, token) != matches(second, token):
            change = set_flags(token, "The token then matches in any letter case.", normalized=True)
            finder, misser = sorted(scene.pair, key=lambda encoding: -matches(encoding, token))
            yield Suspicion(
                f"Slow tokenizers lower-case the text before they look for {quoted(content)}, though it has "
                f"`normalized=False`. So {finder.engine} finds it here and {misser.engine} does not.",
                [change, leave_out(*sorted(spellings))],
                [change],
            )


def fast_normalizes_added_token(scene: Scene) -> Iterator[Suspicion]:
    """Fast engines normalize both the text and a `normalized` token before they match; slow ones do not."""
    if not (scene.profile.stages["normalizer"] or scene.stored_stages.get("normalizer")):
        return
    for slow, fast in scene.sides("slow"):
        for token in filter(lambda token: token["normalized"], scene.tokens):
            change = set_flags(token, "The token then matches only as it is written.", normalized=False)
            counts = matches(fast, token), matches(slow, token)
            blunt = [do_not_add(token), leave_out(token["content"])] if counts[0] != counts[1] else []
            effect = (
                f"So the first finds it {counts[0]}× here, and the second {counts[1]}×."
                if blunt
                else "That changes the spaces round it."
            )
            yield Suspicion(
                f"{fast.engine} runs the normalizer over the text and over {quoted(token['content'])} before "
                f"matching them; {slow.engine} matches first. {effect}",
                [change, *blunt],
                [change],
            )


def slow_strips_separators(scene: Scene) -> Iterator[Suspicion]:
    """To `lstrip` and `rstrip` in Python, the separators U+001C to U+001F are whitespace; in Rust not."""
    found = re.search(r"[\x1c-\x1f]", scene.text)
    for slow, fast in scene.sides("slow"):
        if found and (stripping := [token for token in scene.tokens if token["lstrip"] or token["rstrip"]]):
            yield Suspicion(
                f"{slow.engine} takes {quoted(found[0])} for whitespace and strips it beside "
                f"{quoted(stripping[0]['content'])}; {fast.engine} keeps it.",
                [leave_out(*"\x1c\x1d\x1e\x1f")],
            )


def old_slow_always_strips(scene: Scene) -> Iterator[Suspicion]:
    """4.33-slow deletes the whitespace on both sides of an added token, whatever its flags say."""
    for old, other in scene.sides("4.33-slow"):
        tokens = [
            token
            for token in scene.tokens
            if matches(old, token) and any(left.isspace() or right.isspace() for left, right in scene.neighbours(token))
        ]
        # One whose flags already say so, such as a <mask>, is not blamed beside the others.
        if not (tokens := [token for token in tokens if not _explained_by_flags(scene, token)] or tokens):
            return
        contents = [token["content"] for token in tokens]
        names = listed([*map(quoted, contents[:4]), *[f"{len(contents) - 4} more"] * (len(contents) > 4)])
        own = [added.flags for added in scene.trial.tokenizer.added if added.content in contents]
        ignored = [f"`{flag}=False`" for flag in ("lstrip", "rstrip") if any(f.get(flag) is False for f in own)]
        despite = f", ignoring {listed(ignored)}" if ignored else ""
        stripping = Change(
            f"`lstrip=True, rstrip=True` on {names}",
            partial(applied, changes=[set_flags(token, lstrip=True, rstrip=True) for token in tokens]),
            f"The spaces beside {'it' if len(tokens) == 1 else 'them'} are then lost.",
        )
        closed_up = substitute(f"no spaces beside {names}", rf"\s*({'|'.join(map(re.escape, contents))})\s*", r"\1")
        yield Suspicion(
            f"4.33-slow deletes the whitespace on both sides of {names}{despite}; "
            f"{other.engine} strips only where a flag says so.",
            [stripping, closed_up],
            [stripping, closed_up],
        )


def _explained_by_flags(scene: Scene, token: Json) -> bool:
    return all(
        (token["lstrip"] or not left.isspace()) and (token["rstrip"] or not right.isspace())
        for left, right in scene.neighbours(token)
    )


def fast_matches_in_two_passes(scene: Scene) -> Iterator[Suspicion]:
    """Fast engines cut out tokens with `normalized=False` first, even from inside a longer added token."""
    for slow, fast in scene.sides("slow"):
        for inner, outer in permutations(scene.tokens, 2):
            nested = inner["content"] in outer["content"] and outer["normalized"] and not inner["normalized"]
            if nested and matches(slow, outer) > matches(fast, outer):
                change = set_flags(outer, "The token then matches only as it is written.", normalized=False)
                yield Suspicion(
                    f"{fast.engine} cuts out {quoted(inner['content'])} first, since it has `normalized=False`, and "
                    f"so never finds {quoted(outer['content'])} round it. {slow.engine} takes the longest match.",
                    [change],
                    [change],
                )
