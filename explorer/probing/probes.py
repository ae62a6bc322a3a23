"""The probes for one tokenizer: texts round its own tokens, pairs, lists of words and conversations."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from explorer.core.encodings import FLAGS
from explorer.core.inputs import Input
from explorer.core.probes import WORDS, text_probes
from explorer.probing.conversations import ONE_QUESTION, WITH_TOOLS
from explorer.tokenizer.value import Tokenizer, profile_of, setup_of

_MOST_TOKENS = 12


def input_probes(tokenizer: Tokenizer, seed: int = 0) -> list[Input]:
    """Returns the texts of `build_probes`, and then `structured_probes`."""
    return [*map(Input, build_probes(tokenizer, seed)), *structured_probes(tokenizer, seed)]


def structured_probes(tokenizer: Tokenizer, seed: int = 0) -> list[Input]:
    """Returns a few hundred pairs, lists of words, truncated inputs and, if there is a chat template, conversations.

    The first of each kind is the plainest.
    """
    chance = random.Random(seed)
    tokens = representative_tokens(tokenizer)[:6]
    parts = ["a", " a", "a ", "\n", "Hello world.", "naïve 😀", *tokens]
    mixed = [*parts, *WORDS]
    probes = [*_pairs(parts, mixed, chance), *_word_lists(parts, mixed, chance), *_list_truncated()]
    if profile_of(tokenizer).settings.get("chat_template"):
        probes += _conversations(parts)
    return list(dict.fromkeys(probes))


def _pairs(parts: list[str], mixed: list[str], chance: random.Random) -> Iterator[Input]:
    for part in parts:
        yield from (Input(part, "b"), Input("b", part))
    yield Input("a", "b", add_special_tokens=False)
    for _ in range(40):
        yield Input(chance.choice(mixed), chance.choice(mixed))


def _word_lists(parts: list[str], mixed: list[str], chance: random.Random) -> Iterator[Input]:
    for part in parts:
        yield from (Input(words=(part, "b")), Input(words=("b", part)))
    for _ in range(40):
        yield Input(words=tuple(chance.choices(mixed, k=chance.randint(1, 4))))


def _list_truncated() -> Iterator[Input]:
    """Yields truncated inputs. Each length leaves room for a pair's special tokens, and a token of each text."""
    short, middling, long = "a b", "a b c d e", "a b c d e f g h i"
    for max_length in (6, 7, 8):
        for given in (Input(long), Input("naïve 😀😀 日本語"), Input(words=tuple(long.split()))):
            yield replace(given, max_length=max_length)
        for first, second in product((short, middling, long), repeat=2):
            yield Input(first, second, max_length=max_length)


def _conversations(parts: list[str]) -> Iterator[Input]:
    for roles in (["user"], ["user", "assistant"], ["system", "user"], ["user", "assistant", "user"]):
        for part in parts:
            yield Input(messages=tuple({"role": role, "content": part} for role in roles))
    # These are what a server is asked.
    yield replace(ONE_QUESTION, add_generation_prompt=True).as_input()
    yield replace(WITH_TOOLS, messages=WITH_TOOLS.messages[:-1], add_generation_prompt=True).as_input()


def build_probes(tokenizer: Tokenizer, seed: int = 0) -> list[str]:
    """Returns over 5,000 awkward texts, many of which hold the tokenizer's own added tokens."""
    return text_probes(representative_tokens(tokenizer), seed)


def representative_tokens(tokenizer: Tokenizer) -> list[str]:
    """Returns the user's own added tokens, those with a role, and one of each other kind."""
    profile = profile_of(tokenizer)
    kinds = {}
    for token in reversed(profile.added):
        text = token["content"]
        flags = tuple(token[flag] for flag in (*FLAGS, "special"))
        kinds[flags, text.isalnum(), text.isspace(), text.isascii()] = text
    own = list(setup_of(tokenizer).tokens)
    tokens = list(dict.fromkeys([*own[:_MOST_TOKENS], *profile.roles.values(), *kinds.values()]))
    return tokens[: 2 * _MOST_TOKENS]
