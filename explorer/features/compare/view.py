"""A comparison: the verdict, the chips, the causes and the detail."""

from collections.abc import Callable, Sequence

import regex
from markupsafe import Markup
from rapidfuzz.distance import Indel

from explorer.core.aspects import ASPECTS, IDS
from explorer.core.chips import Chip
from explorer.core.display import as_html, as_text
from explorer.core.encodings import Encoding
from explorer.core.visible import visible
from explorer.core.wording import counted, first_few, listed, truncated
from explorer.engines.table import by_full_name
from explorer.features.compare.causes.diagnosis import UNEXPLAINED
from explorer.features.compare.causes.explanation import Cause
from explorer.features.compare.result import Comparison
from explorer.render.encodings import Look, encodings_text, rows_html
from explorer.render.markup import (
    Tone,
    action,
    banner,
    card,
    code,
    code_block,
    failures_html,
    folded,
    join,
    muted,
    prose,
    table,
    tag,
    tint,
    view,
)

_MOST_CHARACTERS = 600
_MOST_IDS = 200
_WORDS = regex.compile(r"\w+|\X")
NO_FIX = "No fix: nothing that was tried makes the engines agree."


def verdict(result: Comparison) -> tuple[Tone, str]:
    counts = {name: len(encoding.ids) for name, encoding in by_full_name(result.encodings).items()}
    names = list(counts)
    if not names:
        return "bad", "No engine could encode this."
    if result.ids_differ:
        sizes = ", ".join(f"{counted(count, 'token')} in {name}" for name, count in counts.items())
        if len(set(counts.values())) == 1:
            sizes = f"{listed(names)} each give {counted(counts[names[0]], 'token')}, but not the same ones"
        return "bad", f"The ids differ: {sizes}."
    size = counted(counts[names[0]], "token")
    if len(names) == 1:
        sentences = [f"{names[0]} gives {size}."]
        if result.failures:
            sentences.append("No other engine answered, so nothing was compared.")
        elif len(result.engines) > 1:
            sentences.append(f"{listed(result.engines)} name the same engine, so nothing was compared.")
        return "neutral", " ".join(sentences)
    if result.decoded_differ:
        return ("warning", f"The ids agree: {listed(names)} give the same {size}. They decode them differently.")
    return "good" if result.agree else "warning", f"The ids agree: {listed(names)} give the same {size}."


def chips_part(result: Comparison, look: Look) -> Markup:
    rows = rows_html(by_full_name(result.encodings), look)
    return view(banner(*verdict(result)), rows, failures_html(by_full_name(result.failures)))


def cause_html(cause: Cause, apply_action: str = "") -> Markup:
    parts = [tag("div", tag("b", f"{ASPECTS[cause.affects].title}: "), prose(cause.explanation))]
    if cause.fix:
        button = action("Apply", apply_action, primary=True) if apply_action else ""
        tried = join([tag("b", "✓ Tried and works: "), prose(cause.fix.description), " ", button])
        parts += [tag("div", tried, style="margin-top:6px"), muted(cause.fix.cost)]
    elif cause.kind != UNEXPLAINED:
        parts.append(tag("div", NO_FIX, style="margin-top:6px"))
    evidence = [muted("Cause ", code(cause.kind), ", confirmed by ", prose(cause.confirmed_by), ".")]
    if cause.fix:
        evidence.append(code_block(cause.fix.snippet))
    if cause.confirmed_by:
        parts.append(
            folded("The experiment, and the fix in transformers" if cause.fix else "The experiment", *evidence)
        )
    return card(*parts)


def causes_part(causes: Sequence[Cause], *, buttons: bool = False) -> Markup:
    """Where the ids differ that comes first, and the decoded text is folded away."""
    of_ids: list[Markup] = []
    others: list[Markup] = []
    for index, cause in enumerate(causes):
        group = of_ids if cause.affects == IDS.name else others
        group.append(cause_html(cause, str(index) if buttons else ""))
    if of_ids and others:
        return view(*of_ids, folded("They also decode differently", *others))
    return view(*of_ids, *others)


def decoded_html(encoding: Encoding) -> Markup:
    """The decoded text, with what it gained marked. If it lost anything, the input stands above with that marked."""
    text = "".join(encoding.texts)
    typed, given = (_WORDS.findall(each[:_MOST_CHARACTERS]) for each in (text, encoding.decoded))
    is_cut = max(len(text), len(encoding.decoded)) > _MOST_CHARACTERS
    steps = Indel.opcodes(typed, given).as_list()
    if is_cut:  # whatever follows the last match may differ only because of the cut
        steps = steps[: max((at + 1 for at, step in enumerate(steps) if step[0] == "equal"), default=len(steps))]
    above: list[object] = []
    below: list[object] = []
    for change, start, end, new_start, new_end in steps:
        lost, gained = visible("".join(typed[start:end])), visible("".join(given[new_start:new_end]))
        if change == "equal":
            above.append(lost)
            below.append(gained)
        elif change == "delete":
            above.append(tag("del", lost, style=f"background:{tint('bad', 0.25)}"))
        else:
            below.append(tag("ins", gained, style=f"background:{tint('warning', 0.4)}"))
    ending = "…" if is_cut else ""
    decoded = _labelled("Decoded", join([*below, ending]), " same as the input" if encoding.decoded == text else "")
    if any(step[0] == "delete" for step in steps):
        return _labelled("Input", join([*above, ending])) + decoded
    return decoded


def _labelled(label: str, value: str, remark: str = "") -> Markup:
    name = tag("small", label, " ", style="flex:0 0 64px")
    return tag("div", name, tag("span", code(value), tag("small", remark), dir="auto"), style="display:flex")


def details_part(result: Comparison) -> Markup:
    rows = []
    for name, encoding in by_full_name(result.encodings).items():
        facts = [
            muted(f"{counted(len(encoding.ids), 'token')} · {encoding.provenance}"),
            _labelled("Ids", first_few(encoding.ids, _MOST_IDS)),
            decoded_html(encoding),
        ]
        rows.append([tag("b", name, style="white-space:nowrap"), join(facts)])
    return view(table([], rows), *map(muted, result.caveats))


@as_html.register
def comparison_html(result: Comparison) -> Markup:
    details = folded("Ids and decoded text", details_part(result))
    return join([chips_part(result, Look()), causes_part(result.causes), details])


def cause_text(cause: Cause) -> str:
    fix = f"Tried and works: {cause.fix}" if cause.fix else NO_FIX
    return f"{cause.kind}: {cause.explanation}\n  {fix}"


@as_text.register
def comparison_text(
    result: Comparison, look: Look = Look(), paint: Callable[[str, Chip], str] = lambda text, _: text
) -> str:
    encodings, failures = by_full_name(result.encodings), by_full_name(result.failures)
    details = []
    for name, encoding in encodings.items():
        details.append(f"{name} ({encoding.provenance})")
        details.append(f"  ids      {first_few(encoding.ids, _MOST_IDS)}")
        details.append(f"  decoded  {visible(truncated(encoding.decoded, _MOST_CHARACTERS))}")
    notes = [*(f"{name} gave no answer. {error}" for name, error in failures.items()), *result.caveats]
    parts = [
        verdict(result)[1],
        encodings_text(encodings, look, paint),
        *map(cause_text, result.causes),
        "\n".join([*details, *notes]),
    ]
    return "\n\n".join(filter(None, parts))
