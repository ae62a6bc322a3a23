"""The look that every figure shares.

The background is transparent and the ink mid-grey, so that one picture suits a light page and a dark
one. Nothing here touches pyplot or rcParams, which are the user's and are not safe across threads.
"""

import base64
import io
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from explorer.render.markup import muted, tag

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

INK = "#787878"  # about 4.4:1 against both white and near-black
# Okabe and Ito's palette, without the black and the yellow that vanish in one theme.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
_DASHES = ("solid", (0, (5, 2)), (0, (1, 1.2)), (0, (6, 2, 1, 2)), (0, (10, 3)))
_DASH_SAMPLES = ("━━━━", "- - -", "•••••", "━ • ━", "━━ ━━")  # the same dashes as text
_TICK = "position:absolute;width:60px;font-size:12px;line-height:20px;white-space:nowrap"
_SAMPLE = "display:inline-block;width:46px;white-space:nowrap"
_LEAST_TICK_GAPS = (0.13, 0.08)  # as shares of the x and the y axis
_FONT = "DejaVu Sans"  # comes with matplotlib
_PIXELS_PER_INCH = 96


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def line_style(index: int) -> dict[str, Any]:
    """Returns the options of `axes.plot` for that line. Lines differ in their dashes too, and not only in colour."""
    return {"color": colour(index), "linestyle": _DASHES[index % len(_DASHES)], "linewidth": 2.5}


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (7.5, 3.6), **sharing: Any
) -> tuple["Figure", list["Axes"]]:
    """Returns a figure that shows itself in a notebook, and its axes row by row. End with `finished`."""
    figure = _figure_class()(figsize=size, layout="constrained", facecolor="none")
    panels = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for axes in panels:
        axes.set_facecolor("none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(INK)
        axes.tick_params(which="both", colors=INK)
        axes.grid(color=INK, alpha=0.2)
        axes.set_axisbelow(True)
    return figure, panels


def plain_numbers(axis: "Axis") -> None:
    """Labels the axis with 1,000 and not 10³. Call it after setting a log scale."""
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_formatter("")


def shortened(name: str, longest: int) -> str:
    """Returns the end of a long name, where names differ most.

    >>> shortened("FacebookAI/xlm-roberta-base", 20), shortened("FacebookAI/xlm-roberta-base", 8)
    ('xlm-roberta-base', '…ta-base')
    """
    if len(name) > longest:
        name = name.rpartition("/")[2] or name
    return name if len(name) <= longest else "…" + name[1 - longest :]


def label(text: str, longest: int = 32) -> str:
    """Returns users' text for a figure: never read as maths, and with a code for what no installed font has."""
    drawn = "".join(c if c.isprintable() and _font_with(c) else f"⟨{ord(c):04X}⟩" for c in shortened(text, longest))
    if drawn.startswith("_"):  # a legend would leave it out
        drawn = " " + drawn
    return drawn.replace("$", r"\$")


def finished(figure: "Figure") -> "Figure":
    """Returns the figure, after giving all its text the shared colour and the fonts that it needs."""
    from matplotlib.legend import Legend
    from matplotlib.text import Text

    for legend in figure.findobj(Legend):
        legend.set_frame_on(False)
    for text in figure.findobj(Text):
        needed = {_font_with(character) for character in text.get_text() if character.isprintable()}
        text.set_fontfamily([_FONT, *sorted(font for font in needed if font and font != _FONT)])
        text.set_color(INK)
    return figure


def figure_html(figure: "Figure", description: str) -> Markup:
    """Returns a figure of lines on one pair of axes. Its words are HTML, so they keep their size and colour.

    The lines are a PNG, which an untrusted notebook keeps where it would drop SVG.
    """
    (axes,) = figure.axes
    encoded = base64.b64encode(_lines_png(figure, axes)).decode()
    style = f"display:block;width:100%;min-height:190px;margin:0;border:solid {INK};border-width:0 0 1px 1px"
    parts = [Markup('<img src="data:image/png;base64,{}" alt="{}" style="{}">').format(encoded, description, style)]
    for share, text in _ticks(axes.xaxis, 0):
        place = f"left:{share:.1%};top:100%;margin-left:-30px;text-align:center"
        parts.append(tag("div", text, style=f"{_TICK};{place}"))
    for share, text in _ticks(axes.yaxis, 1):
        place = f"left:-65px;top:{1 - share:.1%};margin-top:-10px;text-align:right"
        parts.append(tag("div", text, style=f"{_TICK};{place}"))
    return tag(
        "div",
        tag("b", _unescape(axes.get_title("left"))),
        muted(axes.get_ylabel()),
        tag("div", *parts, style="position:relative;margin:8px 16px 22px 52px"),
        tag("div", muted(axes.get_xlabel()), style="text-align:center"),
        *_legend_html(figure),
        style=f"width:{_width(figure)}px;max-width:100%;margin:10px 0",
    )


def _lines_png(figure: "Figure", axes: "Axes") -> bytes:
    for legend in figure.legends:
        legend.set_visible(False)  # it would follow the corner of the cropped picture
    try:
        figure.draw_without_rendering()
        return _png(figure, bbox_inches=axes.get_window_extent().transformed(figure.dpi_scale_trans.inverted()))
    finally:
        for legend in figure.legends:
            legend.set_visible(True)


def _ticks(axis: "Axis", dimension: int) -> list[tuple[float, str]]:
    """Returns how far along the axis each tick is, and its text. Those that would touch on a phone are left out."""
    to_share = axis.axes.transData + axis.axes.transAxes.inverted()
    ticks: list[tuple[float, str]] = []
    for value, text in zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True):
        share = float(to_share.transform((value, value))[dimension])
        if 0 <= share <= 1 and (not ticks or share - ticks[-1][0] > _LEAST_TICK_GAPS[dimension]):
            ticks.append((share, text.get_text()))
    return ticks


def _legend_html(figure: "Figure") -> list[Markup]:
    entries = []
    for legend in figure.legends:
        for index, text in enumerate(legend.get_texts()):
            sample = tag("b", _DASH_SAMPLES[index % len(_DASHES)], style=f"{_SAMPLE};color:{colour(index)}")
            entries.append(tag("div", sample, " ", _unescape(text.get_text()), style="font-size:14px"))
    return entries


def _unescape(text: str) -> str:
    return text.replace(r"\$", "$")


def _png(figure: "Figure", **cropping: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=1.5 * _PIXELS_PER_INCH, **cropping)
    return picture.getvalue()


def _width(figure: "Figure") -> int:
    return round(figure.get_figwidth() * _PIXELS_PER_INCH)


@cache
def _figure_class() -> type["Figure"]:
    from matplotlib.figure import Figure

    class Plot(Figure):
        def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
            return _png(self), {"width": _width(self)}

    return Plot


@cache
def _font_with(character: str) -> str | None:
    if _has_glyph(_FONT, character):
        return _FONT
    return next((family for family in _other_fonts() if _has_glyph(family, character)), None)


def _has_glyph(family: str, character: str) -> bool:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    upright = FontProperties(family=[family], style="normal", weight=400)
    return get_font(findfont(upright)).get_char_index(ord(character)) != 0


@cache
def _other_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    names = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # "Last Resort" claims every character and draws a box for it; colour fonts cannot be scaled.
    usable = (name for name in names if "LastResort" not in name.replace(" ", "") and "Color" not in name)
    return sorted(usable, key=lambda name: ("Sans" not in name, name))
