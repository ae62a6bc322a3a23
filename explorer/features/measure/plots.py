"""The three pictures of a measurement. A figure's label describes it for those who cannot see it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from markupsafe import Markup

from explorer.features.measure.scores import Score, best, corpus_names, percent, tokenizer_names
from explorer.render.markup import heading, join, muted, tag
from explorer.render.plots import INK, colour, finished, label, line_style, new_figure, plain_numbers, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MANY_UNKNOWN = 0.01
_PANEL = "display:inline-block;vertical-align:top;width:340px;max-width:100%;margin:0 18px 10px 0;font-size:13px"
_CELL = "display:inline-block;vertical-align:middle;white-space:nowrap"
_HATCHED = f"border:1px solid {INK};background:repeating-linear-gradient(135deg,{INK} 0 1px,transparent 1px 5px)"
_LONGEST_BAR = 70  # percent of its cell; the rest is for the figure
_MOST_PANELS_ACROSS = 4
_scores_by_figure: "WeakKeyDictionary[Figure, Sequence[Score]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Bar:
    score: Score
    length: float  # 0 where the bar is left out
    is_best: bool

    @property
    def text(self) -> str:
        score = self.score
        if score.lossless:
            return f"{self.length:.2f} ★" if self.is_best else f"{self.length:.2f}"
        if self.length:
            return f"{self.length:.2f} ✗"
        if score.unknown_rate >= _MANY_UNKNOWN:
            return f"✗ {percent(score.unknown_rate)} unknown"
        return f"✗ {score.bytes_per_token:.2f}, but loses text" if score.tokens else "✗ loses all text"


def bars_of(scores: Sequence[Score]) -> list[Bar]:
    winners = best(scores)
    return [Bar(score, score.bytes_per_token if _has_bar(score, scores) else 0, score in winners) for score in scores]


def _has_bar(score: Score, scores: Sequence[Score]) -> bool:
    """Tells whether to draw a bar. Losing text makes one long, so one that could pass for the best is left out."""
    rivals = [other.bytes_per_token for other in scores if other.lossless and other.corpus == score.corpus]
    is_modest = score.unknown_rate < _MANY_UNKNOWN and score.bytes_per_token < max(rivals, default=math.inf)
    return score.lossless or is_modest


def key_to(bars: Sequence[Bar]) -> list[str]:
    """Returns a line for each mark that these bars use."""
    key = ["A longer bar means fewer tokens."]
    if any(bar.is_best for bar in bars):
        key.append("★ The best of those that lose no text.")
    if any(bar.length and not bar.score.lossless for bar in bars):
        key.append("✗ with a hatched bar: it loses or alters text.")
    if any(not bar.length for bar in bars):
        key.append("✗ with no bar: it loses text, so a bar would flatter it.")
    return key


def bars_html(scores: Sequence[Score]) -> Markup:
    """Draws the bars as HTML, in a panel for each corpus, or in a single one if there is only one tokenizer."""
    tokenizers, bars = tokenizer_names(scores), bars_of(scores)
    longest = max([1, *(bar.length for bar in bars)])

    def row(name: str, bar: Bar) -> Markup:
        return _row_html(name, bar, longest, colour(tokenizers.index(bar.score.tokenizer)))

    panels = {}
    if len(tokenizers) == 1:
        panels[tokenizers[0]] = [row(bar.score.corpus, bar) for bar in bars]
    else:
        for corpus in corpus_names(scores):
            panels[corpus] = [row(bar.score.tokenizer, bar) for bar in bars if bar.score.corpus == corpus]
    drawn = [tag("div", tag("b", title), *rows, style=_PANEL) for title, rows in panels.items()]
    key = muted(join((tag("span", line, style="display:inline-block;margin-right:14px") for line in key_to(bars)), " "))
    return join([heading("Bytes per token"), key, tag("div", *drawn, class_="bars")])


def _row_html(name: str, bar: Bar, longest: float, bar_colour: str) -> Markup:
    label = tag("span", shortened(name, 20), title=name, style=f"{_CELL};width:42%;overflow:hidden")
    drawn: list[object] = []
    if bar.length:
        fill = f"background:{bar_colour}" if bar.score.lossless else _HATCHED
        size = f"width:{_LONGEST_BAR * bar.length / longest:.1f}%;height:13px;box-sizing:border-box"
        drawn += [tag("span", style=f"{_CELL};{size};{fill}"), " "]
    drawn.append(tag("b", bar.text) if bar.is_best else bar.text)
    return tag("div", label, tag("span", *drawn, style=f"{_CELL};width:58%"))


def compression(scores: Sequence[Score]) -> "Figure":
    """Draws panels of bars. Whichever there are fewer of, tokenizers or corpora, get a panel each."""
    tokenizers = tokenizer_names(scores)
    corpora = corpus_names(scores)
    by_corpus = len(corpora) <= len(tokenizers)
    titles, names = (corpora, tokenizers) if by_corpus else (tokenizers, corpora)
    down = math.ceil(len(titles) / _MOST_PANELS_ACROSS)
    across = math.ceil(len(titles) / down)
    bars = bars_of(scores)
    key = key_to(bars)
    size = (5.4 + 1.3 * across, 0.5 + 0.18 * len(key) + down * (0.6 + 0.27 * len(names)))
    figure, panels = new_figure(down, across, size=size, sharex=True, sharey=True)

    for bar in bars:
        score = bar.score
        title, name = (score.corpus, score.tokenizer) if by_corpus else (score.tokenizer, score.corpus)
        bar_colour = colour(tokenizers.index(score.tokenizer))
        axes = panels[titles.index(title)]
        _draw_bar(axes, names.index(name), bar, bar_colour)
    longest = max([1, *(bar.length for bar in bars)])
    for axes, title in zip(panels, titles, strict=False):
        axes.set_title(label(title, 34 - 4 * across), fontsize=10, fontweight="bold", loc="left")
        axes.set_yticks(range(len(names)), [label(name) for name in names])
        axes.set(xlim=(0, longest * (1.08 + 0.08 * across)), ylim=(len(names) - 0.4, -0.6))
        axes.set_xlabel("Bytes per token")
        axes.tick_params(labelbottom=True)
        axes.grid(False, axis="y")
    for axes in panels[::across]:  # the first of each row
        axes.set_ylabel("Tokenizer" if by_corpus else "Corpus")
    for axes in panels[len(titles) :]:
        axes.remove()
    figure.supxlabel("\n".join(key), fontsize=9, x=0.01, ha="left")
    _scores_by_figure[figure] = scores
    figure.set_label("Bars of bytes per token for each tokenizer and corpus. The table has the figures.")
    return finished(figure)


def drawn_scores(figure: "Figure") -> Sequence[Score]:
    """Returns the scores of a figure of bars, and of no other, so that a view can redraw them to fit the screen."""
    return _scores_by_figure.get(figure, ())


def _draw_bar(axes: "Axes", row: int, bar: Bar, bar_colour: str) -> None:
    if bar.score.lossless:
        axes.barh(row, bar.length, height=0.7, color=bar_colour)
    elif bar.length:
        axes.barh(row, bar.length, height=0.7, fill=False, edgecolor=INK, hatch="////", linewidth=0.6, alpha=0.7)
    axes.annotate(
        bar.text,
        (bar.length, row),
        (3, 0),
        textcoords="offset points",
        va="center",
        fontsize=9,
        fontweight="bold" if bar.is_best else "normal",
    )


def lengths(documents: Mapping[str, Counter[int]], limit: int, corpus: str, lossy: Collection[str]) -> "Figure":
    """Draws for every length the share of documents that are longer, which a limit there would cut."""
    figure, (axes,) = new_figure(size=(7.5, 3.6 + 0.22 * len(documents)))
    for index, (name, by_length) in enumerate(documents.items()):
        sizes, percent_longer = _percent_longer(by_length)
        cut = sum(count for length, count in by_length.items() if length > limit)
        total = by_length.total()
        entry = f"{_legend_name(name, lossy)}: {percent(cut / total)} cut ({cut:,} of {total:,})"
        # The line starts at 100%, a little before the shortest document. A logarithmic axis has no zero.
        steps = np.maximum([sizes[0] * 0.8, *sizes], 0.8)
        axes.step(steps, [100, *percent_longer], where="post", label=entry, **line_style(index))
    axes.axvline(limit, color=INK, linewidth=1)
    axes.set(xscale="log", xlabel="Tokens per document, with special tokens", ylabel="Documents longer (%)")
    plain_numbers(axes.xaxis)
    ticks_in_a_decade = (1, 2, 5) if _decades(axes) < 3.5 else (1,)
    axes.xaxis.get_major_locator().set_params(subs=ticks_in_a_decade)  # type: ignore[call-arg]
    figure.set_label(f"The share of documents over each length, and over the limit of {limit:,} tokens.")
    return _titled(figure, axes, f"Document lengths in {label(corpus)}, with a line at the limit of {limit:,}")


def ranks(counts: Mapping[str, Counter[int]], corpus: str, lossy: Collection[str]) -> "Figure":
    figure, (axes,) = new_figure(size=(7.5, 3.6 + 0.22 * len(counts)))
    axes.set(xscale="log", yscale="log", xlabel="Rank of the token", ylabel="Times used")
    for index, (name, by_id) in enumerate(counts.items()):
        used = np.array(sorted(by_id.values(), reverse=True))
        entry = f"{_legend_name(name, lossy)}: {len(used):,} tokens used, {(used == 1).sum():,} only once"
        axes.plot(np.arange(1, len(used) + 1), used, label=entry, **line_style(index))
    plain_numbers(axes.xaxis)
    plain_numbers(axes.yaxis)
    figure.set_label("How often each token is used against its rank, on logarithmic axes.")
    return _titled(figure, axes, f"Rank against frequency in {label(corpus)}")


def _percent_longer(by_length: Counter[int]) -> tuple[np.ndarray, np.ndarray]:
    """Returns each length that occurs, and the percentage of documents that are longer.

    >>> sizes, longer = _percent_longer(Counter([5, 2, 2, 9]))
    >>> sizes.tolist(), longer.tolist()
    ([2, 5, 9], [50.0, 25.0, 0.0])
    """
    sizes, counts = np.array(sorted(by_length.items())).T
    return sizes, 100 * (1 - counts.cumsum() / counts.sum())


def _decades(axes: "Axes") -> float:
    left, right = axes.get_xlim()
    return math.log10(right / left)


def _legend_name(name: str, lossy: Collection[str]) -> str:
    return f"{label(name)} (✗ loses text)" if name in lossy else label(name)


def _titled(figure: "Figure", axes: "Axes", title: str) -> "Figure":
    axes.set_title(title, fontsize=10, fontweight="bold", loc="left")
    figure.legend(loc="outside lower left", handlelength=3.5, fontsize=9)
    return finished(figure)
