"""A measurement as a verdict, a plot and a table."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.wording import listed
from explorer.features.measure.plots import bars_html, drawn_scores
from explorer.features.measure.result import Measurement
from explorer.features.measure.scores import Score, best, corpus_names, percent, tokenizer_names
from explorer.render.markup import banner, folded, join, muted, table, tag, text_table, view
from explorer.render.plots import figure_html
from explorer.sources.naming import failure_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Metric(NamedTuple):
    title: str
    format: Callable[[float], str]
    meaning: str


def _tenths(share: float) -> str:
    """Returns a percentage with one decimal, so that a column lines up.

    >>> [_tenths(share) for share in (0, 0.0001, 0.25)]
    ['0.0%', '<0.1%', '25.0%']
    """
    written = percent(share)
    return written if written[0] in "<>" else f"{share:.1%}"


_METRICS = {  # by the field of Score
    "bytes_per_token": _Metric("Bytes/token", "{:.2f}".format, "UTF-8 bytes per token. Higher is more compact."),
    "fertility": _Metric("Fertility", "{:.2f}".format, "Tokens per word between spaces. Lower is more compact."),
    "unknown_rate": _Metric("Unknown", _tenths, "The share of tokens that are the unknown token."),
    "round_trip_rate": _Metric("Round trip", _tenths, "The share of documents that decode to exactly their text."),
    "utilisation": _Metric("Utilisation", _tenths, "The share of the vocabulary in use. It grows with the text."),
    "renyi_efficiency": _Metric("Rényi", "{:.3f}".format, "How evenly the observed tokens are used; α = 2.5."),
    "premium": _Metric("Premium", "{:.2f}×".format, "Tokens, relative to the same text in the reference language."),
}


@as_html.register(Measurement)  # named here, since Figure is imported only for type checking
def measurement_html(result: Measurement, figure: "Figure | None" = None) -> Markup:
    """Draws the measurement. `figure` is one of the result's plots, and by default that of compression."""
    if figure is None:
        picture = bars_html(result._scores)
    elif scores := drawn_scores(figure):
        picture = bars_html(scores)
    else:
        picture = figure_html(figure, str(figure.get_label()))
    header, *rows = ([_unbroken(cell) for cell in row] for row in _table(result))
    numbers = table(header, rows, figures=range(2, len(header) - 1))
    meanings = [(metric.title, metric.meaning) for metric in _metrics(result).values()]
    wins, losses = _verdicts(result._scores)
    return view(
        join(banner("bad", line) for line in failure_lines(result.failures)),
        banner("good", join(wins, "<br>")) if wins else "",
        banner("warning", join(losses, "<br>")) if losses else "",
        picture,
        folded("All figures, and what they mean", numbers, table([], meanings)),
        *map(muted, result.notes),
    )


@as_text.register
def measurement_text(result: Measurement) -> str:
    wins, losses = _verdicts(result._scores)
    verdicts = "\n".join([*failure_lines(result.failures), *wins, *losses])
    return "\n\n".join([verdicts, text_table(_table(result)), "\n".join(result.notes)])


def _unbroken(cell: object) -> object:
    return tag("span", cell, style="white-space:nowrap") if isinstance(cell, str) else cell


def _verdicts(scores: Sequence[Score]) -> tuple[list[str], list[str]]:
    """Returns sentences on which tokenizers are best, and sentences on which lose text."""
    corpora = corpus_names(scores)
    winners = best(scores)
    corpora_won: dict[str, list[str]] = {}
    for corpus in corpora:
        if names := listed(score.tokenizer for score in winners if score.corpus == corpus):
            corpora_won.setdefault(names, []).append(corpus)
    wins = [
        f"Fewest tokens with no text lost on {_which(won, corpora)}: {names}." for names, won in corpora_won.items()
    ]
    losses = []
    for name in tokenizer_names(scores):
        if lossy := [score for score in scores if score.tokenizer == name and not score.lossless]:
            where = _which(corpus_names(lossy), corpora)
            losses.append(f"{name} loses or alters text on {where}: {_loss_summary(lossy)}.")
    if not wins and not losses:
        wins.append(f"{scores[0].tokenizer} gives every document back exactly.")
    return wins, losses


def _which(some: list[str], corpora: list[str]) -> str:
    """Returns the shortest way to name some of the corpora in a sentence.

    >>> _which(["a", "b"], list("abcde")), _which(list("abcd"), list("abcde"))
    ('a and b', 'all but e')
    """
    others = [corpus for corpus in corpora if corpus not in some]
    if len(some) <= 2 * len(others) + 1:
        return listed(some)
    return f"all but {listed(others)}" if others else "every corpus"


def _loss_summary(lossy: Sequence[Score]) -> str:
    altered = sum(score.documents * (1 - score.round_trip_rate) for score in lossy)
    summary = f"{percent(altered / sum(score.documents for score in lossy))} of documents come back altered"
    if unknown := [score for score in lossy if score.unknown_rate > 0]:
        worst = max(unknown, key=lambda score: score.unknown_rate)
        return f"{summary}, and {percent(worst.unknown_rate)} of its tokens on {worst.corpus} are unknown"
    return summary


def _metrics(result: Measurement) -> dict[str, _Metric]:
    return {name: metric for name, metric in _METRICS.items() if name != "premium" or result.reference is not None}


def _table(result: Measurement) -> list[list[object]]:
    """Returns a header, and then the rows corpus by corpus. Tokenizers that lose text come last."""
    metrics = _metrics(result)
    corpora = result.corpora
    winners = best(result._scores)
    rows: list[list[object]] = [["Corpus", "Tokenizer", "Tokens", *(metric.title for metric in metrics.values()), ""]]
    for score in sorted(result._scores, key=lambda each: (corpora.index(each.corpus), not each.lossless, each.tokens)):
        row: list[object] = [score.corpus, score.tokenizer, score.tokens]
        for name, metric in metrics.items():
            value = getattr(score, name)
            row.append("–" if math.isnan(value) else metric.format(value))
        if score in winners:
            row.append("★ best")
        else:
            row.append("" if score.lossless else "✗ loses text")
        rows.append(row)
    return rows
