"""The building blocks of every view.

Styles are inline and colours translucent, because an untrusted notebook drops <style> and var(), and
one palette has to suit light and dark. Users' text goes inside <code>, where MathJax leaves it alone
and where token boundaries show even with no CSS.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Literal

from markupsafe import Markup, escape

Tone = Literal["good", "bad", "warning", "neutral"]

LINE = "rgba(128,128,128,.3)"
MONO = "font-family:ui-monospace,SFMono-Regular,Menlo,Consolas,monospace"
CODE = f"{MONO};font-size:13px;color:inherit;border:0;white-space:pre-wrap;unicode-bidi:isolate"
# From the Okabe-Ito palette, which colour-blind readers can tell apart.
RGB = {
    "good": "0,158,115",
    "bad": "213,94,0",
    "warning": "230,159,0",
    "neutral": "128,128,128",
    "blue": "0,114,178",
    "pink": "204,121,167",
}
SIGNS: dict[Tone, str] = {"good": "✓", "bad": "✗", "warning": "!", "neutral": "•"}


def tint(colour: str, alpha: float) -> str:
    return f"rgba({RGB[colour]},{alpha})"


def hatching(colour: str, alpha: float) -> str:
    return f"background:repeating-linear-gradient(135deg,{tint(colour, alpha)} 0 2px,transparent 2px 6px)"


def tag(name: str, *children: object, style: str = "", **attributes: object) -> Markup:
    """Returns an element. It escapes every child that is not Markup already, and leaves out empty attributes.

    >>> print(tag("b", "<s>", class_="token", title=""))
    <b class="token">&lt;s&gt;</b>
    """
    pairs = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()} | {"style": style}
    opening = "".join(f' {key}="{escape(value)}"' for key, value in pairs.items() if value)
    return Markup(f"<{name}{opening}>{''.join(escape(child) for child in children)}</{name}>")


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator).join(map(escape, parts))


def view(*children: object) -> Markup:
    """Returns the outermost element of a view."""
    style = "line-height:1.5;text-align:left;overflow-wrap:anywhere"
    return tag("div", *children, class_="explorer mathjax_ignore tex2jax_ignore", style=style)


def code(text: object) -> Markup:
    return tag("code", text, style=f"{CODE};background:{tint('neutral', 0.14)};padding:1px 4px;border-radius:4px")


def prose(sentence: str) -> Markup:
    """Returns the sentence with its `quoted` parts drawn as code."""
    return join(code(part) if index % 2 else part for index, part in enumerate(sentence.split("`")))


def muted(*children: object) -> Markup:
    return tag("div", *children, style="opacity:.75;font-size:13px;margin:4px 0")


def heading(text: str) -> Markup:
    return tag("div", tag("b", text), style="margin:14px 0 4px")


def banner(tone: Tone, *children: object) -> Markup:
    """Returns a verdict. Its sign carries the meaning, and its colour repeats it."""
    style = f"background:{tint(tone, 0.11)};border-left:4px solid {tint(tone, 0.9)};padding:8px 12px;margin:6px 0"
    return tag("div", tag("b", SIGNS[tone]), " ", *children, class_="verdict", style=f"{style};border-radius:4px")


def error_html(message: str) -> Markup:
    return view(tag("div", banner("bad", message), role="alert"))


def empty_html(invitation: str) -> Markup:
    return view(tag("div", invitation, style=f"border:1px dashed {LINE};border-radius:8px;padding:18px;opacity:.8"))


def folded(summary: object, *children: object) -> Markup:
    return tag("details", tag("summary", summary, style="cursor:pointer"), *children, style="margin:8px 0")


def code_block(source: str) -> Markup:
    style = f"background:{tint('neutral', 0.1)};padding:8px 12px;border-radius:6px;margin:6px 0;overflow-x:auto"
    return tag("pre", tag("code", source, style=f"{CODE};background:none"), style=style)


def table(header: Sequence[object], rows: Iterable[Sequence[object]], *, figures: Container[int] = ()) -> Markup:
    """Returns a table that scrolls on a narrow screen. Numbers and the columns in `figures` are set flush right."""

    def cell(name: str, column: int, value: object) -> Markup:
        side = "right" if column in figures or isinstance(value, int | float) else "left"
        style = f"text-align:{side};vertical-align:top;padding:5px 10px;border:0;border-bottom:1px solid {LINE}"
        return tag(name, f"{value:,}" if isinstance(value, int) else value, style=f"{style};overflow-wrap:normal")

    def row(name: str, values: Sequence[object]) -> Markup:
        return tag(
            "tr", *(cell(name, column, value) for column, value in enumerate(values)), style="background:none;border:0"
        )

    body = [row("th", header)] if header else []
    body += [row("td", values) for values in rows]
    style = "border-collapse:collapse;border:0;margin:4px 0;font-size:14px;table-layout:auto"
    return tag("div", tag("table", *body, style=style), style="overflow-x:auto", tabindex="0")


def text_table(rows: Iterable[Sequence[object]]) -> str:
    """Returns the rows as text in aligned columns.

    >>> print(text_table([["token", "count"], ["a", 1200]]))
    token  count
    a      1,200
    """
    cells = [[f"{value:,}" if isinstance(value, int) else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def action(label: object, value: str, *, primary: bool = False, description: str = "") -> Markup:
    """Returns a button that sends `value` to the session. A result that draws itself in a notebook has none."""
    kind = "action primary" if primary else "action"
    return tag("button", label, type="button", class_=kind, data_action=value, aria_label=description)


def card(*children: object) -> Markup:
    return tag("div", *children, style=f"border:1px solid {LINE};border-radius:8px;padding:8px 14px;margin:8px 0")


def failures_html(failures: Mapping[str, Exception]) -> Markup:
    return join(muted(tag("b", name), " gave no answer. ", str(error)) for name, error in failures.items())
