"""The few different things that a token's flags can do."""

import json

from markupsafe import Markup

from explorer.core.chips import Chip, marked_chips
from explorer.core.display import as_html, as_text, visible
from explorer.core.wording import counted, keywords, quoted
from explorer.features.spacing.result import (
    Outcome,
    Spacing,
    describe_settings,
    equivalent_settings,
    outcomes_of,
    present_setting,
    was_compared,
)
from explorer.features.spacing.settings import Setting, simplest
from explorer.probing.differences import any_broke
from explorer.render.chips import legend_html
from explorer.render.encodings import encodings_text, rows_html
from explorer.render.layout import Look
from explorer.render.markup import (
    SIGNS,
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
from explorer.sources.naming import failure_lines

_NOT_COMPARED = "nothing was compared"


@as_html.register
def spacing_html(result: Spacing, look: Look = Look(), *, buttons: bool = False) -> Markup:
    def cards(context: str) -> Markup:
        best_first = sorted(result.outcomes[context], key=lambda outcome: (not outcome.agree, not outcome.intact))
        return join(_outcome_card(result, outcome, look, buttons) for outcome in best_first)

    def how_many(context: str) -> str:
        return counted(len(result.outcomes[context]), "outcome")

    def folded_cards(context: str) -> Markup:
        summary = join([context, " ", code(visible(result.texts[context])), f" · {how_many(context)}"])
        return folded(summary, cards(context))

    first, *others = result.texts
    lacks_token = result.token.lower() not in result.texts[first].lower()
    return view(
        *(banner(tone, prose(sentence)) for tone, sentence in _verdicts(result)),
        _advice_html(result) if buttons else "",
        failures_html(result.failures),
        heading(f"{first.capitalize()}: {how_many(first)}"),
        muted(prose(f"This text does not hold {quoted(result.token)}.")) if lacks_token else "",
        cards(first),
        _legend(result.outcomes[first]),
        folded("Other contexts", tag("div", *map(folded_cards, others), style="padding-left:16px")),
        folded("Every setting, across all contexts", _overview(result, buttons)),
    )


@as_text.register
def spacing_text(result: Spacing) -> str:
    first = next(iter(result.texts))
    parts = ["\n".join(sentence for _, sentence in _verdicts(result))]
    parts += failure_lines(result.failures)
    for outcome in result.outcomes[first]:
        settings = " or ".join(describe_settings(result, outcome.settings))
        _, agreement = _agreement(result, outcome)
        title = f"{settings} ({agreement}, text {'intact' if outcome.intact else 'changed'})"
        parts.append(f"{title}\n{encodings_text(outcome.encodings)}\n{outcome.sentence}")
    parts.append(f"That is {first}. For the other contexts, see .outcomes or .to_frame().")
    return "\n\n".join(parts)


def _verdicts(result: Spacing) -> list[tuple[Tone, str]]:
    """Returns one verdict on the engines' agreement, and one on the whitespace."""

    def any_of(settings: list[Setting]) -> str:
        return " or ".join(f"`{condition}`" for condition in describe_settings(result, settings))

    verdicts: list[tuple[Tone, str]] = []
    if not was_compared(result):
        verdicts.append(("neutral", f"Only one engine answered, so {_NOT_COMPARED}."))
    elif any_broke(result.failures):
        verdicts.append(("warning", "An engine failed, so no setting is known to make them all agree."))
    elif agreeing := result.agreeing:
        verdicts.append(("good", f"The engines agree in every context with {any_of(agreeing)}."))
    else:
        verdicts.append(("bad", "No setting makes the engines agree in every context."))
    if intact := result.intact:
        verdicts.append(("good", f"All whitespace is kept with {any_of(intact)}."))
    else:
        verdicts.append(("warning", "No setting keeps all whitespace in every context and engine."))
    return verdicts


def _advice_html(result: Spacing) -> Markup:
    """Returns the button for the simplest setting that makes the engines agree, unless one of those is in use."""
    agreeing = result.agreeing if was_compared(result) and not any_broke(result.failures) else []
    best = [setting for setting in agreeing if setting in result.intact] or agreeing
    if not best or present_setting(result) in best:
        return Markup()
    chosen = simplest(best, special=result.special)
    return tag("div", action(f"Apply {keywords(chosen) or 'no flags'}", json.dumps(chosen), primary=True))


def _agreement(result: Spacing, outcome: Outcome) -> tuple[Tone, str]:
    if not was_compared(result):
        return "neutral", _NOT_COMPARED
    if outcome.agree:
        return "good", "engines agree"
    return "bad", "engines differ"


def _outcome_card(result: Spacing, outcome: Outcome, look: Look, buttons: bool) -> Markup:
    title = [
        _settings_html(result, outcome.settings),
        _badge(*_agreement(result, outcome)),
        _badge("good", "text intact") if outcome.intact else _badge("bad", "whitespace changed"),
        _apply_button(result, outcome.settings) if buttons else "",
    ]
    return card(
        tag("div", join(title, " ")),
        rows_html(outcome.encodings, look, legend=False),
        tag("div", outcome.sentence),
    )


def _badge(tone: Tone, label: str) -> Markup:
    style = f"background:{tint(tone, 0.14)};border-radius:10px;padding:1px 8px;font-size:13px;white-space:nowrap"
    return tag("span", f"{SIGNS[tone]} {label}", style=style)


def _settings_html(result: Spacing, settings: list[Setting]) -> Markup:
    return join(map(code, describe_settings(result, settings)), " or ")


def _apply_button(result: Spacing, settings: list[Setting]) -> Markup:
    if present_setting(result) in settings:
        return tag("b", "✓ In use", style="font-size:13px;white-space:nowrap", class_="in-use", role="status")
    chosen = simplest(settings, special=result.special)
    return action("Apply", json.dumps(chosen), description=f"Apply {keywords(chosen) or 'no flags'}")


def _legend(outcomes: list[Outcome]) -> Markup:
    chips: list[Chip] = []
    for outcome in outcomes:
        for encoding in outcome.encodings.values():
            chips += marked_chips(encoding)
    return legend_html(chips)


def _overview(result: Spacing, buttons: bool) -> Markup:
    def always_except(contexts: list[str]) -> str:
        if len(contexts) > 3:
            return f"✗ not in {len(contexts)} of {len(result.texts)} contexts"
        return f"✗ not for: {', '.join(contexts)}" if contexts else "✓ always"

    compared = was_compared(result)
    header = ["Setting", "Engines agree" if compared else "Engines", "Text intact"]
    if buttons:
        header.append("")
    rows = []
    for settings in equivalent_settings(result):
        outcomes = outcomes_of(result, settings[0])
        differing = [context for context, outcome in outcomes.items() if not outcome.agree]
        changed = [context for context, outcome in outcomes.items() if not outcome.intact]
        agreement = always_except(differing) if compared else _NOT_COMPARED
        row = [_settings_html(result, settings), agreement, always_except(changed)]
        if buttons:
            row.append(_apply_button(result, settings))
        rows.append(row)
    return table(header, rows)
