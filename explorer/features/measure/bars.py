"""The bars of bytes per token and their key, and both as HTML that fits any width and theme."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from explorer.features.measure.scores import Score, best, corpus_names, percent, tokenizer_names
from explorer.render.markup import heading, join, muted, tag
from explorer.render.plots import INK, colour, shortened

_MANY_UNKNOWN = 0.01
_PANEL = "display:inline-block;vertical-align:top;width:340px;max-width:100%;margin:0 18px 10px 0;font-size:13px"
_CELL = "display:inline-block;vertical-align:middle;white-space:nowrap"
_HATCHED = f"border:1px solid {INK};background:repeating-linear-gradient(135deg,{INK} 0 1px,transparent 1px 5px)"
_LONGEST_BAR = 70  # percent of its cell; the rest is for the figure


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
    """Losing text makes a bar long, so one that could pass for the winner's is left out."""
    rivals = [other.bytes_per_token for other in scores if other.lossless and other.corpus == score.corpus]
    is_modest = score.unknown_rate < _MANY_UNKNOWN and score.bytes_per_token < max(rivals, default=math.inf)
    return score.lossless or is_modest


def key_to(bars: Sequence[Bar]) -> list[str]:
    """A line for each mark that these bars use."""
    key = ["A longer bar means fewer tokens."]
    if any(bar.is_best for bar in bars):
        key.append("★ The best of those that lose no text.")
    if any(bar.length and not bar.score.lossless for bar in bars):
        key.append("✗ with a hatched bar: it loses or alters text.")
    if any(not bar.length for bar in bars):
        key.append("✗ with no bar: it loses text, so a bar would flatter it.")
    return key


def bars_html(scores: Sequence[Score]) -> Markup:
    """A panel for each corpus, or a single one if there is only one tokenizer."""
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
