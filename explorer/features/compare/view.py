"""A comparison: the verdict, the chips, the causes and the detail."""

from collections.abc import Iterator, Mapping, Sequence

import regex
from markupsafe import Markup
from rapidfuzz.distance import Indel

from explorer.core.aspects import ASPECTS, COMPARED, IDS, given_by
from explorer.core.display import as_html, as_summary, as_text, visible
from explorer.core.encodings import Encoding
from explorer.core.wording import counted, first_few, listed, truncated
from explorer.engines.table import by_full_name
from explorer.features.compare.causes.diagnosis import UNEXPLAINED
from explorer.features.compare.causes.explanation import Cause
from explorer.features.compare.result import Comparison
from explorer.features.compare.verdict import verdict
from explorer.probing.view import finding_html
from explorer.render.encodings import tokens_html, tokens_text
from explorer.render.grid import PER_TOKEN, Grid, grid_html, grid_of, grid_text
from explorer.render.layout import Look, Paint, unpainted
from explorer.render.markup import (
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
from explorer.sources.naming import failure_lines

_MOST_CHARACTERS = 600
_MOST_IDS = 200
DETAILS = "Ids, decoded text and offsets"
_WORDS = regex.compile(r"\w+|\X")
NO_FIX = "No fix: nothing that was tried makes the engines agree."


def chips_part(result: Comparison, look: Look) -> Markup:
    return view(
        banner(*verdict(result)),
        *map(finding_html, result.findings),
        tokens_html(by_full_name(result.encodings), look),
        failures_html(by_full_name(result.failures)),
    )


def cause_html(cause: Cause, apply_action: str = "") -> Markup:
    parts = [tag("div", tag("b", f"{ASPECTS[cause.affects].title}: "), prose(cause.explanation))]
    if cause.fix:
        button = action("Apply", apply_action, primary=True) if apply_action else ""
        tried = join([tag("b", "✓ Tried and works: "), prose(cause.fix.description), " ", button])
        parts += [tag("div", tried, style="margin-top:6px"), muted(prose(cause.fix.cost))]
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
    """Where the ids differ that comes first, and the other aspects are folded away."""
    of_ids: list[Markup] = []
    others: list[Markup] = []
    for index, cause in enumerate(causes):
        group = of_ids if cause.affects == IDS.name else others
        group.append(cause_html(cause, str(index) if buttons else ""))
    if of_ids and others:
        nouns = dict.fromkeys(ASPECTS[cause.affects].noun for cause in causes if cause.affects != IDS.name)
        return view(*of_ids, folded(f"More causes, for the {listed(nouns)}", *others))
    return view(*of_ids, *others)


def decoded_html(encoding: Encoding) -> Markup:
    """Draws the decoded text with its gains marked and, if it lost anything, the input with the losses marked."""
    text = "".join(encoding.texts)
    first, second = encoding.text[:_MOST_CHARACTERS], text[len(encoding.text) : _MOST_CHARACTERS]
    typed = _WORDS.findall(first) + _WORDS.findall(second)  # no word reaches from one text of a pair into the other
    boundary = len(_WORDS.findall(first)) if second else None
    given = _WORDS.findall(encoding.decoded[:_MOST_CHARACTERS])
    is_cut = max(len(text), len(encoding.decoded)) > _MOST_CHARACTERS
    steps = Indel.opcodes(typed, given).as_list()
    if is_cut:  # whatever follows the last match may differ only because of the cut
        steps = steps[: max((at + 1 for at, step in enumerate(steps) if step[0] == "equal"), default=len(steps))]
    above: list[object] = []
    below: list[object] = []
    for change, start, end, new_start, new_end in steps:
        halves = [typed[start:end]]
        if boundary is not None and start <= boundary < end:
            halves = [typed[start:boundary], typed[boundary:end]]
        lost = " │ ".join(visible("".join(half)) for half in halves)
        gained = visible("".join(given[new_start:new_end]))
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


def _not_given(encoding: Encoding, encodings: Mapping[str, Encoding]) -> str:
    """Names the aspects that only other engines give."""
    given = {aspect for other in encodings.values() for aspect in given_by(other)}
    missing = [aspect.noun for aspect in COMPARED if aspect in given and aspect.of(encoding) is None]
    return f"not given: {', '.join(missing)}" if missing else ""


def _grids(encodings: Mapping[str, Encoding]) -> Iterator[tuple[str, Grid]]:
    """Yields every aspect of the first tokens, once for all the engines that give the same ids."""
    alike: dict[tuple[int, ...], dict[str, Encoding]] = {}
    for name, encoding in encodings.items():
        alike.setdefault(tuple(encoding.ids), {})[name] = encoding
    for group in alike.values():
        grid = grid_of(group, PER_TOKEN, opening=True)
        if grid.rows:
            yield f"Token by token, in {listed(group)}", grid


def details_part(result: Comparison, look: Look = Look()) -> Markup:
    encodings = by_full_name(result.encodings)
    grids = [muted(title) + grid_html(grid, look, legend=False) for title, grid in _grids(encodings)]
    rows = []
    for name, encoding in encodings.items():
        summary = [counted(len(encoding.ids), "token"), encoding.provenance, _not_given(encoding, encodings)]
        facts = [
            muted(" · ".join(filter(None, summary))),
            _labelled("Ids", first_few(encoding.ids, _MOST_IDS)),
            decoded_html(encoding),
        ]
        rows.append([tag("b", name, style="white-space:nowrap"), join(facts)])
    return view(table([], rows), *grids, *map(muted, result.caveats))


@as_html.register
def comparison_html(result: Comparison) -> Markup:
    details = folded(DETAILS, details_part(result))
    return join([chips_part(result, Look()), causes_part(result.all_causes), details])


def cause_text(cause: Cause) -> str:
    fix = f"Tried and works: {cause.fix}" if cause.fix else NO_FIX
    return f"{cause.kind}: {cause.explanation}\n  {fix}"


def _opening(result: Comparison, look: Look, paint: Paint) -> list[str]:
    verdicts = "\n".join([verdict(result)[1], *(f"! {finding}" for finding in result.findings)])
    return [verdicts, tokens_text(by_full_name(result.encodings), look, paint)]


@as_summary.register
def comparison_summary(result: Comparison, look: Look = Look(), paint: Paint = unpainted) -> str:
    verdicts, tokens = _opening(result, look, paint)
    failures = "\n".join(failure_lines(by_full_name(result.failures)))
    causes = [each for each in result.all_causes if each.affects == IDS.name] or result.all_causes[:1]
    return "\n\n".join(filter(None, [verdicts, failures, *map(cause_text, causes), tokens]))


@as_text.register
def comparison_text(result: Comparison, look: Look = Look(), paint: Paint = unpainted, *, grids: bool = False) -> str:
    encodings, failures = by_full_name(result.encodings), by_full_name(result.failures)
    details = []
    for name, encoding in encodings.items():
        details.append(f"{name} ({encoding.provenance})")
        details.append(f"  ids      {first_few(encoding.ids, _MOST_IDS)}")
        details.append(f"  decoded  {visible(truncated(encoding.decoded, _MOST_CHARACTERS))}")
        if missing := _not_given(encoding, encodings):
            details.append(f"  {missing}")
    notes = [*failure_lines(failures), *result.caveats]
    parts = [*_opening(result, look, paint), *map(cause_text, result.all_causes), "\n".join([*details, *notes])]
    if grids:
        parts += [f"{title}\n{grid_text(grid, look, paint)}" for title, grid in _grids(encodings)]
    return "\n\n".join(filter(None, parts))
