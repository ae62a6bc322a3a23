"""Tokens as chips. Each kind has a border of its own, so colour never carries the meaning alone."""

from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup

from explorer.core.chips import Chip
from explorer.core.display import visible
from explorer.render.markup import CODE, join, muted, tag, tint

_BOX = (
    f"{CODE};display:inline-block;padding:0 4px;margin:1px;border-radius:4px;"
    "vertical-align:top;line-height:22px;direction:ltr"
)
_KIND_STYLES = {
    "plain": f"background:{tint('neutral', 0.13)};border:1px solid {tint('neutral', 0.3)}",
    "special": f"background:{tint('blue', 0.16)};border:1px solid {tint('blue', 0.9)};border-radius:12px",
    "added": f"background:{tint('good', 0.16)};border:1px solid {tint('good', 0.9)};font-weight:700",
    "unknown": f"background:{tint('bad', 0.2)};border:1px dashed {tint('bad', 1)};font-style:italic",
    "partial": f"background:{tint('pink', 0.18)};border:2px dotted {tint('pink', 1)}",
    "swallowed": f"background:none;border:1px dashed {tint('bad', 0.9)};text-decoration:line-through",
    "cut": f"background:none;border:1px dotted {tint('neutral', 0.9)};opacity:.7",
}
_IDS = "display:block;font-size:10px;line-height:14px;font-weight:400;opacity:.8;text-align:center;white-space:nowrap"
_STYLES = {f".chip.{kind}": f"{_BOX};{look}" for kind, look in _KIND_STYLES.items()} | {".chip small": _IDS}
STYLESHEET = "\n".join(f".explorer {selector} {{ {style} }}" for selector, style in _STYLES.items())
_INVENTED = f"background:{tint('warning', 0.45)};text-decoration:none"
_MEANINGS = {
    "special": "special",
    "added": "added",
    "unknown": "unknown",
    "partial": "bytes of one character",
    "swallowed": "swallowed: in the text, in no token",
    "invented": "invented: in a token, not in the text",
    "cut": "cut by max_length",
}


def chip(text: str, kind: str = "plain", *, title: str = "") -> Markup:
    return chip_markup(visible(text), kind=kind, title=title)


def chip_markup(*children: object, kind: str = "plain", title: str = "") -> Markup:
    return tag("code", *children, class_=f"chip {kind}", title=title, style=f"{_BOX};{_KIND_STYLES[kind]}")


def _wordpiece_prefix(drawn: Chip) -> str:
    first = drawn.tokens[0]
    return "##" if first.raw == "##" + first.text else ""


@lru_cache(maxsize=4096)  # a keystroke changes few chips
def chip_html(drawn: Chip, *, raw: bool = False, ids: bool = False) -> Markup:
    if drawn.kind == "cut":
        return chip_markup("✂", tag("del", visible(drawn.text)), kind="cut", title=_MEANINGS["cut"])
    if not drawn.tokens:
        return tag("del", chip(drawn.text, "swallowed", title=_MEANINGS["swallowed"]))
    numbers = " ".join(str(token.id) for token in drawn.tokens)
    spelled = " ".join(token.raw for token in drawn.tokens)
    if raw:
        label: list[object] = [" ".join(visible(token.raw) for token in drawn.tokens)]
    elif drawn.invented:
        label = [_invented_html(c) if at in drawn.invented else visible(c) for at, c in enumerate(drawn.text)]
    else:
        label = [_wordpiece_prefix(drawn) + visible(drawn.text)]
    if len(drawn.tokens) > 1 and not (raw or ids):
        label.append(tag("sub", f"×{len(drawn.tokens)}", style="font-size:10px;line-height:0;unicode-bidi:isolate"))
    if ids:
        label.append(tag("small", " ", numbers, style=_IDS))
    return chip_markup(*label, kind=drawn.kind, title=f"{drawn.kind} · id {numbers} · {visible(spelled)}")


def _invented_html(character: str) -> Markup:
    return tag("ins", "⁺", visible(character), title=_MEANINGS["invented"], style=_INVENTED)


def chip_text(drawn: Chip, *, raw: bool = False) -> str:
    if drawn.kind == "cut":
        return f"[✂{visible(drawn.text)}]"
    if not drawn.tokens:
        return f"[-{visible(drawn.text)}]"
    if raw:
        return " ".join(visible(token.raw) for token in drawn.tokens)
    label = visible(drawn.text)
    if drawn.invented:
        label = "".join(f"[+{visible(c)}]" if at in drawn.invented else visible(c) for at, c in enumerate(drawn.text))
    if len(drawn.tokens) > 1:
        label += f"×{len(drawn.tokens)}"
    return _wordpiece_prefix(drawn) + label


def chips_html(chips: Iterable[Chip], *, raw: bool = False, ids: bool = False) -> Markup:
    return join((chip_html(drawn, raw=raw, ids=ids) for drawn in chips), "<wbr>")


def unstyled(html: str) -> str:
    """Returns the HTML without the chips' inline styles. A page that has STYLESHEET draws that far sooner."""
    for style in _STYLES.values():
        html = html.replace(f' style="{style}"', "")
    return html


def legend_html(chips: Iterable[Chip], *first: Markup) -> Markup:
    """Returns a key to the marks that these chips use, and to no others. A view's own entries come `first`."""
    used = set()
    for drawn in chips:
        used.add(drawn.kind)
        if drawn.invented:
            used.add("invented")
    samples = {
        "swallowed": join([chip(" ", "swallowed"), " ", _MEANINGS["swallowed"]]),
        "invented": join([chip_markup(_invented_html(" ")), " ", _MEANINGS["invented"]]),
        "cut": join([chip("✂", "cut"), " ", _MEANINGS["cut"]]),
    }
    entries = [samples.get(mark) or chip_markup(_MEANINGS[mark], kind=mark) for mark in _MEANINGS if mark in used]
    entries = [*first, *entries]
    return muted(tag("span", join(entries, " &ensp; "), style="line-height:26px")) if entries else Markup()
