"""How Unigram and WordPiece spell a token with other tokens, in plain Python so that the vocabulary may change."""

import math
from collections.abc import Container, Mapping


def best_split(token: str, scores: Mapping[str, float]) -> list[str]:
    """The two or more pieces whose scores have the highest sum (Viterbi). Empty if it cannot be spelled.

    >>> best_split("abc", {"a": -3, "b": -3, "c": -3, "ab": -5, "bc": -4, "abc": -1})
    ['a', 'bc']
    """
    best: list[tuple[float, list[str]]] = [(0, [])]
    for end in range(1, len(token) + 1):
        found: tuple[float, list[str]] = (-math.inf, [])
        for start in range(1 if end == len(token) else 0, end):
            piece = token[start:end]
            score, pieces = best[start]
            if piece in scores and score + scores[piece] > found[0]:
                found = score + scores[piece], [*pieces, piece]
        best.append(found)
    return best[-1][1]


def greedy_split(token: str, vocabulary: Container[str], prefix: str) -> list[str]:
    """The two or more pieces that taking the longest each time gives. Empty if it cannot be spelled.

    >>> greedy_split("##abc", {"##a", "##ab", "##bc", "##c", "##abc"}, prefix="##")
    ['##ab', '##c']
    """
    pieces: list[str] = []
    rest = token
    while True:
        shortest = len(prefix) + 1 if rest.startswith(prefix) and rest != prefix else 1
        longest = len(rest) if pieces else len(rest) - 1
        end = next((end for end in range(longest, shortest - 1, -1) if rest[:end] in vocabulary), None)
        if end is None:
            return []
        pieces.append(rest[:end])
        if end == len(rest):
            return pieces
        rest = prefix + rest[end:]
