"""A diff: the verdict, the changes in words, and the smallest inputs that show them."""

from textwrap import indent

from markupsafe import Markup

from explorer.core.aspects import ASPECTS, IDS
from explorer.core.display import as_html, as_text
from explorer.core.encodings import Encoding
from explorer.core.inputs import quoted_input
from explorer.core.wording import counted, first_few, indented, listed
from explorer.features.diff.result import Diff, DiffExample
from explorer.render.encodings import tokens_html, tokens_text
from explorer.render.layout import Look, Paint, unpainted
from explorer.render.markup import SIGNS, Tone, banner, card, folded, heading, muted, prose, tag, view

_MOST_EXAMPLES = 4


def verdict(result: Diff) -> tuple[Tone, str]:
    probes, documents = counted(result.probes, "probe"), counted(result.documents, "document")
    tried = f"{probes} and {documents}" if result.documents else probes
    if result.same and not result.probes:
        found = "The GGUF has the fields of a right conversion" if result.is_conversion else "Their files are the same"
        return "warning", f"{found}, but no ids were compared, so a fault may remain."
    if result.is_conversion and result.same:
        return "good", f"The GGUF has the fields of a right conversion, and the same ids in llama.cpp on {tried}."
    if result.same:
        return "good", f"They are the same: nothing in their files or edits differs, and they encode {tried} alike."
    opening = f"They differ in {counted(len(result.changes), 'way')}." if result.changes else "They differ."
    if result.is_conversion:
        opening = "The GGUF is no right conversion."
    if not result.probes:
        return "bad", opening
    aspects = list(dict.fromkeys(ASPECTS[example.aspect] for example in result.examples))
    if IDS not in aspects:
        others = f", but not the same {listed(each.noun for each in aspects)}" if aspects else ""
        return "warning", f"{opening} In {result.engine} they give the same ids on {tried}{others}."
    share = ""
    if result.documents:
        share = f", and on {result.affected_documents:,} of {documents} ({result.affected_share:.1%})"
    return "bad", f"{opening} The ids differ on {result.affected_probes:,} of {probes}{share}."


def _describe_remedy(result: Diff) -> list[str]:
    if result.remedy:
        template = " That file is the source's template." if "--chat-template-file" in result.remedy else ""
        return [f"Tried and works: start llama.cpp with `{result.remedy}`.{template}"]
    return ["No flag mends this. Convert an export of the source."] if result.is_conversion and not result.same else []


def _title(example: DiffExample) -> str:
    raising = "" if example.old and example.new else f", on which the {'new' if example.old else 'old'} one raises"
    return f"{ASPECTS[example.aspect].title} of {quoted_input(example.input)}{raising}"


def _encodings(example: DiffExample) -> dict[str, Encoding]:
    return {name: side for name, side in (("old", example.old), ("new", example.new)) if side}


def _choose_shown(result: Diff) -> tuple[list[DiffExample], list[DiffExample]]:
    """Returns the examples to show first, among them the first of each aspect, and then the others."""
    firsts = {example.aspect: example for example in reversed(result.examples)}.values()
    shown = [each for at, each in enumerate(result.examples) if at < _MOST_EXAMPLES or each in firsts]
    return shown, [each for each in result.examples if each not in shown]


@as_html.register
def diff_html(result: Diff, look: Look = Look(ids=True)) -> Markup:
    def draw(example: DiffExample) -> Markup:
        return card(tag("div", prose(_title(example))), tokens_html(_encodings(example), look))

    shown, others = _choose_shown(result)
    changes = (tag("li", prose(change)) for change in result.changes)
    return view(
        banner(*verdict(result)),
        *map(muted, result.notes),
        tag("ul", *changes, style="margin:8px 0;padding-left:24px;list-style:disc"),
        *(tag("p", prose(each)) for each in _describe_remedy(result)),
        heading("The smallest inputs that show it") if shown else "",
        *map(draw, shown),
        folded(f"{len(others)} more", *map(draw, others)) if others else "",
    )


def _example_text(example: DiffExample, look: Look, paint: Paint) -> str:
    encodings = _encodings(example)
    lines = [tokens_text(encodings, look, paint)]
    if example.aspect == IDS.name:
        lines.append("ids  " + " → ".join(first_few(each.ids, 12) or "none" for each in encodings.values()))
    return f"{_title(example)}:\n" + indent("\n".join(lines), "  ")


@as_text.register
def diff_text(result: Diff, look: Look = Look(ids=True), paint: Paint = unpainted) -> str:
    tone, sentence = verdict(result)
    shown, others = _choose_shown(result)
    parts = [
        "\n".join(indented(line, 0) for line in [f"{SIGNS[tone]} {sentence}", *result.notes]),
        "\n".join(f"- {indented(change, 2).lstrip()}" for change in result.changes),
        *_describe_remedy(result),
        *(_example_text(each, look, paint) for each in shown),
        f"{counted(len(others), 'more example')} not shown." if others else "",
    ]
    return "\n\n".join(filter(None, parts))
