"""What a sweep measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Point:
    size: int  # asked for
    vocab_size: int  # reached
    bytes_per_token: float
    unknown_rate: float
    corpus: str
    rare_share: float | None = None  # of the learned tokens. A baseline has none.
    baseline: str | None = None  # its name


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    points: list[Point]  # for each size and corpus, smallest first
    baselines: list[Point]  # for each of those tokenizers and corpus
    held_out: bool  # whether all that text was kept from training


def group_by_size(points: list[Point]) -> dict[int, list[Point]]:
    """Returns a point for each corpus at each size reached. Beyond what the corpus can teach, all sizes are alike."""
    first_asked: dict[int, int] = {}
    groups: dict[int, list[Point]] = {}
    for point in points:
        if first_asked.setdefault(point.vocab_size, point.size) == point.size:
            groups.setdefault(point.vocab_size, []).append(point)
    return groups
