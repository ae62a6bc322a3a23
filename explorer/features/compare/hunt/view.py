"""What a hunt found, by cause."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.visible import visible
from explorer.core.wording import counted, listed, quoted
from explorer.engines.table import by_full_name, distinct_engines
from explorer.features.compare.causes.explanation import Cause
from explorer.features.compare.hunt.result import Hunt
from explorer.features.compare.result import Comparison
from explorer.features.compare.view import NO_FIX, cause_text
from explorer.render.encodings import Look, encodings_text, rows_html
from explorer.render.markup import Tone, action, banner, card, code, failures_html, join, muted, prose, tag, view

_MOST_EXAMPLES = 6


def verdict(result: Hunt) -> tuple[Tone, str]:
    engines = listed(engine.name for engine in distinct_engines(result.engines))
    corpus = ""
    if result.affected_share is not None:
        corpus = (
            f" {result.affected_documents:,} of your {counted(result.documents, 'document')} "
            f"({result.affected_share:.1%}) get different ids."
        )
    if result.agree:
        return "good", f"{engines} gave the same ids on all {result.probes:,} probes.{corpus}"
    causes = counted(len(result.by_cause), "cause")
    return (
        "bad",
        f"{engines} differ on {result.differing_probes:,} of {result.probes:,} probes, from {causes}.{corpus}",
    )


def _cause(example: Comparison, kind: str) -> Cause | None:
    return next((cause for cause in example.causes if cause.kind == kind), None)


@as_html.register
def hunt_html(result: Hunt, look: Look = Look(), *, buttons: bool = False) -> Markup:
    def label(example: Comparison) -> Markup:
        text = code(visible(example.text[:40]) or "(empty)")
        return action(text, str(result.examples.index(example))) if buttons else text

    cards = []
    for kind, examples in result.by_cause.items():
        first, cause = examples[0], _cause(examples[0], kind)
        fix = join(["✓ Tried and works: ", prose(cause.fix.description)]) if cause and cause.fix else NO_FIX
        cards.append(
            card(
                tag("div", tag("b", kind)),
                tag("div", prose(cause.explanation)) if cause else failures_html(by_full_name(first.failures)),
                rows_html(by_full_name(first.encodings), look, legend=False),
                muted(fix),
                tag(
                    "div", "Open: " if buttons else "Smallest texts: ", join(map(label, examples[:_MOST_EXAMPLES]), " ")
                ),
            )
        )
    return view(banner(*verdict(result)), failures_html(by_full_name(result.failures)), *cards)


@as_text.register
def hunt_text(result: Hunt) -> str:
    parts = [
        verdict(result)[1],
        *(f"{name} took no part. {error}" for name, error in by_full_name(result.failures).items()),
    ]
    for kind, examples in result.by_cause.items():
        first, cause = examples[0], _cause(examples[0], kind)
        account = cause_text(cause) if cause else f"{kind}: {' '.join(map(str, first.failures.values()))}"
        texts = ", ".join(quoted(example.text) for example in examples[:_MOST_EXAMPLES])
        parts.append(f"{account}\n  Smallest texts: {texts}\n{encodings_text(by_full_name(first.encodings))}")
    return "\n\n".join(parts)
