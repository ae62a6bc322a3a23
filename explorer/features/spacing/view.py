"""The few different things that a token's flags can do."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.core.alignment import marked_chips
from explorer.core.visible import visible
from explorer.core.wording import counted, quoted
from explorer.features.compare.result import any_broke
from explorer.render.chips import legend_html
from explorer.render.encodings import Look, encodings_text, rows_html
from explorer.render.markup import (
    Tone,
    action,
    banner,
    card,
    code,
    failures_html,
    folded,
    heading,
    join,
    muted,
    prose,
    table,
    tag,
    tint,
    view,
)

if TYPE_CHECKING:
    from explorer.features.spacing.work import Outcome, Setting, Spacing


def verdicts(result: Spacing) -> list[tuple[Tone, str]]:
    def either(settings: list[Setting]) -> str:
        return " or ".join(f"`{condition}`" for condition in result.describe(settings))

    agree: tuple[Tone, str] = ("bad", "No setting makes the engines agree in every context.")
    if len(result.answered) < 2:
        agree = ("neutral", "Only one engine answered, so nothing was compared.")
    elif any_broke(result.failures):
        agree = ("warning", "An engine failed, so no setting is known to make them all agree.")
    elif result.agreeing:
        agree = ("good", f"The engines agree in every context with {either(result.agreeing)}.")
    if result.intact:
        return [agree, ("good", f"All whitespace is kept with {either(result.intact)}.")]
    return [agree, ("warning", "No setting keeps all whitespace in every context and engine.")]


def _badge(good: bool, yes: str, no: str) -> Markup:
    style = f"background:{tint('good' if good else 'bad', 0.14)};border-radius:10px;padding:1px 8px;font-size:13px"
    return tag("span", f"✓ {yes}" if good else f"✗ {no}", style=f"{style};white-space:nowrap")


def _conditions(result: Spacing, settings: list[Setting]) -> Markup:
    return join(map(code, result.describe(settings)), " or ")


def _apply(result: Spacing, settings: list[Setting]) -> Markup:
    chosen = result.simplest(settings)
    flags = ", ".join(f"{flag}={value}" for flag, value in chosen.items()) or "no flags"
    return action("Apply", json.dumps(chosen), description=f"Apply {flags}")


def _outcome_html(result: Spacing, outcome: Outcome, look: Look, buttons: bool) -> Markup:
    badges = [_badge(outcome.agree, "engines agree", "engines differ")] if len(result.answered) > 1 else []
    badges.append(_badge(outcome.intact, "text intact", "whitespace changed"))
    button = _apply(result, outcome.settings) if buttons else ""
    return card(
        tag("div", join([_conditions(result, outcome.settings), *badges, button], " ")),
        rows_html(outcome.encodings, look, legend=False),
        tag("div", outcome.sentence),
    )


def _overview(result: Spacing, buttons: bool) -> Markup:
    def exceptions(settings: list[Setting], quality: str) -> str:
        failing = [c for c in result.texts if not getattr(result.outcome(c, settings[0]), quality)]
        if len(failing) > 3:
            return f"✗ not in {len(failing)} of {len(result.texts)} contexts"
        return f"✗ not for: {', '.join(failing)}" if failing else "✓ always"

    rows = [
        [_conditions(result, group), exceptions(group, "agree"), exceptions(group, "intact")]
        + [_apply(result, group)] * buttons
        for group in result.alike
    ]
    return table(["Setting", "Engines agree", "Text intact", *[""] * buttons], rows)


def spacing_html(result: Spacing, look: Look = Look(), *, buttons: bool = False) -> Markup:
    def outcomes(context: str) -> Markup:
        return join(_outcome_html(result, outcome, look, buttons) for outcome in result.outcomes[context])

    first, *others = result.texts
    marks = [chip for o in result.outcomes[first] for e in o.encodings.values() for chip in marked_chips(e)]
    absent = result.token.lower() not in result.texts[first].lower()
    return view(
        *(banner(tone, prose(sentence)) for tone, sentence in verdicts(result)),
        failures_html(result.failures),
        heading(f"{first.capitalize()}: {counted(len(result.outcomes[first]), 'outcome')}"),
        muted(prose(f"This text does not hold {quoted(result.token)}.")) if absent else "",
        outcomes(first),
        legend_html(marks),
        heading("Other contexts"),
        *(
            folded(
                join([c, " ", code(visible(result.texts[c])), f" · {counted(len(result.outcomes[c]), 'outcome')}"]),
                outcomes(c),
            )
            for c in others
        ),
        folded("Every setting, across all contexts", _overview(result, buttons)),
    )


def spacing_text(result: Spacing) -> str:
    first = next(iter(result.texts))
    parts = ["\n".join(sentence for _, sentence in verdicts(result))]
    parts += [f"{name} gave no answer. {error}" for name, error in result.failures.items()]
    for outcome in result.outcomes[first]:
        marks = f"engines {'agree' if outcome.agree else 'differ'}, text {'intact' if outcome.intact else 'changed'}"
        title = f"{' or '.join(result.describe(outcome.settings))} ({marks})"
        parts.append(f"{title}\n{encodings_text(outcome.encodings)}\n{outcome.sentence}")
    return "\n\n".join([*parts, f"That is {first}. For the other contexts, see .outcomes or .to_frame()."])
