"""Probes: texts on which two engines are likely to differ. On random strings they almost never do."""

import random
import string
import unicodedata
from collections.abc import Iterator
from itertools import product

PROBES = 5200

_SPACES = ("", " ", "  ", "\n", "\t", "\r\n", " \n", "\xa0", "\u3000")
_RARE_SPACES = "\r\x0b\x0c\x1c\x1f\x85\u1680\u2002\u2009\u2028\u2029\u202f\u205f"
_INVISIBLE = "\0\x01\x08\x1b\x7f\x80\xad\u200b\u200c\u200d\u200e\u202e\u2060\ue000\ufe0f\ufeff\ufffd"
_ACCENTED = "éèêëñçöüåãőšžąęğйёΐάộếữặǖḉがパ한글क़"
_COMPATIBLE = "ﬁﬃ²½™…№℃ÅKΩµſẛǅĳＡ１ｶﾞ㍿㈱①ⅷ𝐀𝟗İıßẞΣςﷺำ"
# From Unicode 6 to 17: each Python's tables end somewhere among these.
_EMOJI = (*"😀🤗🥺🥲🫠🫨🩷🪿", "\U0001fae9", "\U0001faea", "❤️", "👍🏽", "🇯🇵", "👩‍💻", "1️⃣")
WORDS = (
    *("the", "The", "THE", "tokenizer", "don't", "DON'T", "we'll", "it’s", "e-mail", "a.b", "x_y", "C++"),
    *("3.14", "1,000", "2026", "100%", "$5", "#1", "(a)", '"a"', "--", "...", "?!", "\\n", "http://a.b/c"),
    *("▁", "Ġ", "##", "<0x41>", "Straße", "naïve", "Привет", "ΟΔΟΣ", "مرحبا", "שלום", "नमस्ते", "สวัสดี"),
    *("日本語", "中文", "한국어", "٣٤", "𠮷"),
)


def text_probes(tokens: list[str], seed: int = 0) -> list[str]:
    """Returns at least PROBES distinct texts: every planned one, then seeded mixtures of their parts."""
    planned = (_around_tokens(tokens), _ends(), _whitespace_runs(), _characters(), _repeats())
    probes = dict.fromkeys(text for family in planned for text in family)
    chance = random.Random(seed)
    pools = [WORDS, WORDS, _SPACES, (" ",), string.digits, string.punctuation, _ACCENTED, tokens or WORDS]
    wanted = max(PROBES, len(probes) + 1000)
    while len(probes) < wanted:
        probes["".join(chance.choice(pool) for pool in chance.choices(pools, k=chance.randint(2, 6)))] = None
    return list(probes)


def _around_tokens(tokens: list[str]) -> Iterator[str]:
    for token in tokens:
        for before, after in product(_SPACES, repeat=2):
            yield f"a{before}{token}{after}b"
        for space in _SPACES:
            yield from (space + token, token + space, f"a{space}{token}", f"{token}{space}b")
        for mark in ",.-_1é(":
            yield from (token + mark, mark + token)
        accented = token.translate(str.maketrans("aeou", "àéöü"))
        for spelling in (token.lower(), token.upper(), accented, token[:-1], unicodedata.normalize("NFD", token)):
            yield from (spelling, f"a {spelling} b")
    for first, space, second in product(tokens[:6], ("", " ", "\n"), tokens[:6]):
        yield first + space + second


def _ends() -> Iterator[str]:
    for before, word, after in product(_SPACES, ("", "a", "Hi.", "1"), _SPACES):
        yield before + word + after


def _whitespace_runs() -> Iterator[str]:
    for space, length, following in product((" ", "\n", "\t", "\n "), (1, 2, 3, 4, 5, 9), ("1", "42", "b", "!")):
        yield f"a{space * length}{following}"


def _characters() -> Iterator[str]:
    decomposed = [unicodedata.normalize("NFD", letter) for letter in _ACCENTED]
    unusual = (*_ACCENTED, *decomposed, *_COMPATIBLE, *_EMOJI, *_INVISIBLE, *_RARE_SPACES, "\u0301", *WORDS)
    for part in unusual:
        yield from (part, f"a{part}b", f"a {part}", f"{part} b")


def _repeats() -> Iterator[str]:
    for unit, times in product((*"0189aoz.-=*_#!", "ha", "ab"), (2, 3, 4, 5, 6, 7, 9, 13)):
        yield from (unit * times, f"a {unit * times}")
    yield from ("a" * 101, "7" * 101)  # WordPiece gives up on a word of over 100 characters
