"""A measurement as a verdict and a table. Only a tokenizer that gives the text back can be best."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.core.wording import listed
from explorer.render.markup import Tone, banner, folded, join, muted, table, tag, text_table, view
from explorer.render.plots import figure_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_OPEN_ROWS = 12


@dataclass(frozen=True)
class Score:
    """One tokenizer on one corpus: a row of `to_frame()`. What does not apply is NaN."""

    tokenizer: str
    corpus: str
    tokens: int
    bytes_per_token: float
    fertility: float
    unknown_rate: float
    round_trip_rate: float
    utilisation: float
    renyi_efficiency: float
    premium: float
    renyi_efficiency_whole: float
    lossless: bool
    documents: int
    bytes: int


def percent(share: float) -> str:
    """Never rounds a little to none, or nearly all to all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{100 * share:.3g}%"


_COLUMNS: dict[str, tuple[str, Callable[[float], str], str]] = {
    "bytes_per_token": ("Bytes/token", "{:.2f}".format, "UTF-8 bytes per token. Higher is more compact."),
    "fertility": ("Fertility", "{:.2f}".format, "Tokens per word between spaces. Lower is more compact."),
    "unknown_rate": ("Unknown", percent, "The share of tokens that are the unknown token."),
    "round_trip_rate": ("Round trip", percent, "The share of documents that decode to exactly their text."),
    "utilisation": ("Utilisation", percent, "The share of the vocabulary in use. It grows with the text."),
    "renyi_efficiency": ("Rényi", "{:.3f}".format, "How evenly the observed tokens are used; α = 2.5."),
    "premium": ("Premium", "{:.2f}×".format, "Tokens, relative to the same text in the reference language."),
}


def best(scores: Sequence[Score]) -> list[Score]:
    """On each corpus that several tokenizers met, the lossless ones with the fewest tokens."""
    if len({score.tokenizer for score in scores}) < 2:
        return []
    fewest: dict[str, int] = {}
    for score in scores:
        if score.lossless:
            fewest[score.corpus] = min(score.tokens, fewest.get(score.corpus, score.tokens))
    return [score for score in scores if score.lossless and score.tokens == fewest[score.corpus]]


def _verdicts(scores: Sequence[Score]) -> dict[Tone, list[str]]:
    names, corpora = (list(dict.fromkeys(getattr(s, key) for s in scores)) for key in ("tokenizer", "corpus"))

    def where(some: list[str]) -> str:
        others = [corpus for corpus in corpora if corpus not in some]
        if len(some) <= 2 * len(others) + 1:
            return listed(some)
        return f"all but {listed(others)}" if others else "every corpus"

    won: dict[str, list[str]] = {}
    winners = best(scores)
    for corpus in corpora:
        if leaders := listed(score.tokenizer for score in winners if score.corpus == corpus):
            won.setdefault(leaders, []).append(corpus)
    wins = [f"Fewest tokens with no text lost on {where(some)}: {leaders}." for leaders, some in won.items()]
    losses = []
    for name in names:
        if lost := [score for score in scores if score.tokenizer == name and not score.lossless]:
            losses.append(f"{name} loses or alters text on {where([score.corpus for score in lost])}: {_damage(lost)}.")
    if not wins and not losses:
        wins = [f"{names[0]} gives every document back exactly."]
    verdicts: dict[Tone, list[str]] = {"good": wins, "warning": losses}
    return {tone: sentences for tone, sentences in verdicts.items() if sentences}


def _damage(lost: Sequence[Score]) -> str:
    altered = sum(score.documents * (1 - score.round_trip_rate) for score in lost)
    damage = f"{percent(altered / sum(score.documents for score in lost))} of documents come back altered"
    if unknown := [score for score in lost if score.unknown_rate > 0]:
        worst = max(unknown, key=lambda score: score.unknown_rate)
        return f"{damage}, and {percent(worst.unknown_rate)} of its tokens on {worst.corpus} are unknown"
    return damage


def _rows(scores: Sequence[Score], reference: str | None) -> list[list[object]]:
    """With a header, corpus by corpus, and those that lose text last."""
    names = [name for name in _COLUMNS if name != "premium" or reference is not None]
    corpora = list(dict.fromkeys(score.corpus for score in scores))
    winners = best(scores)
    rows: list[list[object]] = [["Corpus", "Tokenizer", "Tokens", *(_COLUMNS[name][0] for name in names), ""]]
    for score in sorted(scores, key=lambda s: (corpora.index(s.corpus), not s.lossless, s.tokens)):
        values = {name: getattr(score, name) for name in names}
        shown = ["–" if math.isnan(value) else _COLUMNS[name][1](value) for name, value in values.items()]
        mark = "★ best" if score in winners else "" if score.lossless else "✗ loses text"
        rows.append([score.corpus, score.tokenizer, score.tokens, *shown, mark])
    return rows


def measurement_html(scores: Sequence[Score], reference: str | None, notes: Sequence[str], figure: "Figure") -> Markup:
    header, *rows = _rows(scores, reference)
    numbers = table(header, ([*row[:-1], tag("span", row[-1], style="white-space:nowrap")] for row in rows))
    meanings = [(title, meaning) for title, _, meaning in _COLUMNS.values() if title in header]
    return view(
        *(banner(tone, join(sentences, "<br>")) for tone, sentences in _verdicts(scores).items()),
        figure_html(figure, figure.get_label()),  # type: ignore[arg-type]
        numbers if len(rows) <= _MOST_OPEN_ROWS else folded(f"All figures ({len(rows)} rows)", numbers),
        folded("What the figures mean", table([], meanings)),
        *map(muted, notes),
    )


def measurement_text(scores: Sequence[Score], reference: str | None, notes: Sequence[str]) -> str:
    verdicts = "\n".join(sentence for some in _verdicts(scores).values() for sentence in some)
    return "\n\n".join([verdicts, text_table(_rows(scores, reference)), "\n".join(notes)])
