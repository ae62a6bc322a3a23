"""A fitted model: whether it is ready, and its figures before and after."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.wording import argument, indented
from explorer.features.fit.result import Fitted
from explorer.render.markup import SIGNS, Tone, banner, folded, muted, prose, table, text_table, view


def _verdict(fitted: Fitted) -> tuple[Tone, str]:
    tone: Tone = "warning" if fitted.needs_training else "good"
    return tone if fitted.ok else "bad", f"Wrote the model to {fitted.path}. {fitted.verdict}"


def list_figures(fitted: Fitted) -> list[tuple[str, str, str, str]]:
    figures: dict[str, tuple[float, float]] = {"Rows": fitted.rows, "Parameters": fitted.parameters}
    figures |= {f"Tokens of {name}": pair for name, pair in fitted.tokens.items()}
    figures |= {f"Bits per byte on {name}": pair for name, pair in fitted.bits_per_byte.items()}
    return [
        (
            name,
            *(f"{each:,}" if isinstance(each, int) else f"{each:.2f}" for each in (before, after)),
            f"{after / (before or 1) - 1:+.1%}",
        )  # type: ignore[misc]
        for name, (before, after) in figures.items()
    ]


def describe_run(fitted: Fitted) -> str:
    if not fitted.run:
        return f"The model was not run. To prove its logits, name a Python that has PyTorch in {argument('engine=')}."
    if fitted.run.failure:
        return f"The source model does not run in that engine, so no logits were compared: {fitted.run.failure}"
    return f"Both models ran, and the kept tokens have the same logits, to within {fitted.run.difference:.1g}."


def _describe_proof(fitted: Fitted) -> str:
    return f"Its tokenizer {'passed' if fitted.ok else 'did not pass'} the proof of an export."


@as_html.register
def fitted_html(fitted: Fitted) -> Markup:
    return view(
        banner(*_verdict(fitted)),
        table(["", "Before", "After", "Change"], list_figures(fitted), figures=(1, 2, 3)),
        *(muted(prose(sentence)) for sentence in (describe_run(fitted), *fitted.remarks)),
        folded(_describe_proof(fitted), as_html(fitted.proof)),
    )


@as_text.register
def fitted_text(fitted: Fitted) -> str:
    tone, verdict = _verdict(fitted)
    figures = text_table([("", "before", "after", "change"), *list_figures(fitted)])
    sentences = [f"{describe_run(fitted)} {_describe_proof(fitted)}", *fitted.remarks]
    lines = [
        indented(f"{SIGNS[tone]} {verdict}", 2).lstrip(),
        "",
        figures,
        "",
        *(indented(each, 0) for each in sentences),
    ]
    return "\n".join(lines if fitted.ok else [*lines, "", str(fitted.proof)])
