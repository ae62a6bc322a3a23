"""What a trainer's rows come to: their shares, what is learned, and their lengths against the limit."""

from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from explorer.core.wording import counted
from explorer.features.ids.tally import BatchTally
from explorer.render.plots import INK, colour, figure_html, finished, new_figure, plain_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = " ▁▂▃▄▅▆▇█"
_MOST_BINS = 40
_TASKS = {
    "masked tokens": "The labels are those of masked tokens.",
    "classes": "The labels are classes of tokens.",
    "unlabelled": "There is no label for each token.",
}


def summarize_batches(tally: BatchTally) -> str:
    learned = (
        "" if tally.tasks["unlabelled"] == tally.rows else f"{tally.learned_share:.0%} of the tokens are learned, and "
    )
    return f"{counted(tally.rows, 'row')}: {learned}{tally.padding_share:.0%} of what is fed is padding."


def describe_batches(tally: BatchTally) -> str:
    """Returns the choices that the rows show, which are no faults."""
    [(task, _)] = tally.tasks.most_common(1)
    if task in _TASKS:
        return _TASKS[task]
    if not tally.has_labels:
        sentences = ["There are no labels, so every token is taken to be learned, as a collator would have it."]
    elif tally.learns_everything:
        sentences = [
            f"Every token is learned{', also those of the user' if tally.knows_turns else ''}. That is a choice."
        ]
    else:
        sentences = ["Prompts are masked."]
        if not tally.knows_turns:
            sentences.append("The rows show no turns of this tokenizer's template, so who speaks was not checked.")
    if tally.is_stream:
        sentences.append("The rows are cut from one long text, so they may end anywhere.")
    return " ".join(sentences)


def _count_in_bins(tally: BatchTally) -> tuple[np.ndarray, np.ndarray]:
    longest = max(*tally.lengths, tally.limit or 0)
    width = -(-longest // _MOST_BINS)
    edges = np.arange(0, longest + width, width) + 0.5
    return np.histogram(list(tally.lengths), edges, weights=list(tally.lengths.values()))


def _describe_lengths(tally: BatchTally) -> str:
    shortest = f"{min(tally.lengths):,} to " if len(tally.lengths) > 1 else ""
    sentence = f"The rows have {shortest}{counted(max(tally.lengths), 'token')}"
    if not tally.limit:
        return f"{sentence}, and no limit was given."
    reaching = sum(count for length, count in tally.lengths.items() if length >= tally.limit)
    return f"{sentence}, and {reaching or 'none':{',' if reaching else ''}} reach the limit of {tally.limit:,}."


def lengths_text(tally: BatchTally) -> list[str]:
    counts, edges = _count_in_bins(tally)
    bars = [_BARS[int(np.ceil(count / counts.max() * 8))] for count in counts]
    if tally.limit:
        bars.insert(int(np.searchsorted(edges, tally.limit)), "┃")
    return [
        _describe_lengths(tally),
        f"0 ▕{''.join(bars)}{'' if bars[-1] == '┃' else '▏'} {max(*tally.lengths, tally.limit or 0):,}",
    ]


def plot_lengths(tally: BatchTally) -> "Figure":
    counts, edges = _count_in_bins(tally)
    figure, (axes,) = new_figure(size=(7.5, 1.9))
    axes.stairs(counts, edges, fill=True, color=colour(0))
    if tally.limit:
        axes.axvline(tally.limit + 0.5, color=INK, linestyle="dashed", linewidth=2)
    axes.set(xlim=(0, edges[-1] * 1.04), ylabel="Rows")
    axes.set_xlabel("Tokens in a row" + (". The dashed line is the limit." if tally.limit else ""))
    axes.set_title(_describe_lengths(tally), loc="left", fontsize=11)
    axes.yaxis.get_major_locator().set_params(integer=True, nbins=4)  # type: ignore[call-arg]
    plain_numbers(axes.xaxis)
    plain_numbers(axes.yaxis)
    return finished(figure)


def lengths_html(tally: BatchTally) -> Markup:
    return figure_html(plot_lengths(tally), _describe_lengths(tally))
