"""A boundary: where it is, how far that claim goes, and the comparison of its two sides."""

from markupsafe import Markup

from explorer.core.display import as_html, as_summary, as_text
from explorer.core.wording import counted, first_few, indented
from explorer.features.compare.bisect.result import Bisection
from explorer.features.compare.view import causes_part, comparison_summary, comparison_text
from explorer.render.encodings import tokens_html
from explorer.render.layout import Look, Paint, unpainted
from explorer.render.markup import banner, muted, prose, view


def _answer(result: Bisection) -> str:
    sentence = f"The {result.aspect.noun} changed between transformers {result.last_good} and {result.first_bad}."
    if not result.skipped:
        return sentence
    first, reason = next(iter(result.skipped.items()))
    between = first_few(result.skipped, 8, ", ")
    return f"{sentence} It may have been in one between them that could not run: {between}. In {first}: {reason}"


def _limits(result: Bisection) -> str:
    same, other = ([release for release, is_same in result.tried.items() if is_same == side] for side in (True, False))
    more = "That is one boundary. Behaviour can change back, so there may be others."
    if result.changes_again:
        more = f"That is one boundary, and there is another, since {result.bad.name} gives something else again."
    return (
        f"{more} Of the {counted(len(result.tried), 'release')} that ran, these do as {result.good.name} does: "
        f"{', '.join(same)}. These do not: {', '.join(other)}."
    )


@as_html.register
def bisection_html(result: Bisection, look: Look = Look()) -> Markup:
    return view(
        banner("warning" if result.skipped else "neutral", prose(_answer(result))),
        tokens_html(result.comparison.encodings, look),
        causes_part(result.comparison.causes),
        muted(_limits(result)),
    )


@as_summary.register
def _bisection_summary(result: Bisection) -> str:
    return "\n\n".join([indented(_answer(result), 0), comparison_summary(result.comparison)])


@as_text.register
def bisection_text(result: Bisection, look: Look = Look(), paint: Paint = unpainted) -> str:
    opening = "\n".join(indented(each, 0) for each in (_answer(result), _limits(result)))
    return f"{opening}\n\n{comparison_text(result.comparison, look, paint)}"
