"""The three pictures of a measurement. A figure's label describes it for those who cannot see it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from explorer.features.measure.scores import Score, best, corpus_names, percent, tokenizer_names
from explorer.render.plots import INK, colour, finished, label, line_style, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS_ACROSS = 4
_MANY_UNKNOWN = 0.01


def compression(scores: Sequence[Score]) -> "Figure":
    """Panels of bars: whichever there are fewer of, tokenizers or corpora, get a panel each."""
    tokenizers = tokenizer_names(scores)
    corpora = corpus_names(scores)
    by_corpus = len(corpora) <= len(tokenizers)
    titles, names = (corpora, tokenizers) if by_corpus else (tokenizers, corpora)
    down = math.ceil(len(titles) / _MOST_PANELS_ACROSS)
    across = math.ceil(len(titles) / down)
    size = (5.4 + 1.3 * across, 0.7 + down * (0.6 + 0.27 * len(names)))
    figure, panels = new_figure(down, across, size=size, sharex=True, sharey=True)

    winners = best(scores)
    for score in scores:
        title, name = (score.corpus, score.tokenizer) if by_corpus else (score.tokenizer, score.corpus)
        bar_colour = colour(tokenizers.index(score.tokenizer))
        axes = panels[titles.index(title)]
        _draw_bar(axes, names.index(name), score, bar_colour, has_bar=_has_bar(score, scores), is_best=score in winners)
    longest = max([1, *(score.bytes_per_token for score in scores if _has_bar(score, scores))])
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
    key = ["A longer bar means fewer tokens"]
    if winners:
        key.append("★ best of those that lose nothing")
    if not all(score.lossless for score in scores):
        key.append("✗ loses text")
    figure.supxlabel("    ".join(key), fontsize=9)
    figure.set_label("Bars of bytes per token for each tokenizer and corpus. The table has the figures.")
    return finished(figure)


def _has_bar(score: Score, scores: Sequence[Score]) -> bool:
    """Losing text makes a bar long, so one that could pass for the winner's is left out."""
    rivals = [other.bytes_per_token for other in scores if other.lossless and other.corpus == score.corpus]
    is_modest = score.unknown_rate < _MANY_UNKNOWN and score.bytes_per_token < max(rivals, default=math.inf)
    return score.lossless or is_modest


def _draw_bar(axes: "Axes", row: int, score: Score, bar_colour: str, *, has_bar: bool, is_best: bool) -> None:
    length = score.bytes_per_token if has_bar else 0
    if score.lossless:
        axes.barh(row, length, height=0.7, color=bar_colour)
        text = f"{length:.2f} ★" if is_best else f"{length:.2f}"
    elif has_bar:
        axes.barh(row, length, height=0.7, fill=False, edgecolor=INK, hatch="////", linewidth=0.6, alpha=0.7)
        text = f"{length:.2f} ✗"
    elif score.unknown_rate >= _MANY_UNKNOWN:
        text = f"✗ {percent(score.unknown_rate)} unknown"
    else:
        text = f"✗ {score.bytes_per_token:.2f}, but loses text" if score.tokens else "✗ loses all text"
    axes.annotate(
        text,
        (length, row),
        (3, 0),
        textcoords="offset points",
        va="center",
        fontsize=8,
        fontweight="bold" if is_best else "normal",
    )


def lengths(documents: Mapping[str, Counter[int]], limit: int, corpus: str, lossy: Collection[str]) -> "Figure":
    """For every length, the share of documents that are longer: what a limit there would cut."""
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
    axes.annotate(f"limit {limit:,}", (limit, 100), (-4, 0), textcoords="offset points", ha="right", va="top")
    axes.set(xscale="log", xlabel="Tokens per document, with special tokens", ylabel="Documents longer (%)")
    plain_numbers(axes.xaxis)
    ticks_in_a_decade = (1, 2, 5) if _decades(axes) < 3.5 else (1,)
    axes.xaxis.get_major_locator().set_params(subs=ticks_in_a_decade)  # type: ignore[call-arg]
    figure.set_label(f"The share of documents over each length, and over the limit of {limit:,} tokens.")
    return _titled(figure, axes, f"Document lengths in {label(corpus)}")


def ranks(counts: Mapping[str, np.ndarray], corpus: str, lossy: Collection[str]) -> "Figure":
    figure, (axes,) = new_figure(size=(7.5, 3.6 + 0.22 * len(counts)))
    axes.set(xscale="log", yscale="log", xlabel="Rank of the token", ylabel="Times used")
    for index, (name, by_id) in enumerate(counts.items()):
        used = _by_rank(by_id)
        entry = f"{_legend_name(name, lossy)}: {len(used):,} tokens used, {(used == 1).sum():,} only once"
        axes.plot(np.arange(1, len(used) + 1), used, label=entry, **line_style(index))
    plain_numbers(axes.xaxis)
    plain_numbers(axes.yaxis)
    figure.set_label("How often each token is used against its rank, on logarithmic axes.")
    return _titled(figure, axes, f"Rank against frequency in {label(corpus)}")


def _percent_longer(by_length: Counter[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each length that occurs, and the percentage of documents that are longer.

    >>> sizes, longer = _percent_longer(Counter([5, 2, 2, 9]))
    >>> sizes.tolist(), longer.tolist()
    ([2, 5, 9], [50.0, 25.0, 0.0])
    """
    sizes, counts = np.array(sorted(by_length.items())).T
    return sizes, 100 * (1 - counts.cumsum() / counts.sum())


def _by_rank(counts: np.ndarray) -> np.ndarray:
    """
    >>> _by_rank(np.array([2, 0, 7, 1])).tolist()
    [7, 2, 1]
    """
    return np.sort(counts[counts > 0])[::-1]


def _decades(axes: "Axes") -> float:
    left, right = axes.get_xlim()
    return math.log10(right / left)


def _legend_name(name: str, lossy: Collection[str]) -> str:
    return f"{label(name)} (✗ loses text)" if name in lossy else label(name)


def _titled(figure: "Figure", axes: "Axes", title: str) -> "Figure":
    axes.set_title(title, fontsize=10, fontweight="bold", loc="left")
    figure.legend(loc="outside lower left", handlelength=3.5, fontsize=9)
    return finished(figure)
