"""What a hunt found: the different ids by cause, and then each other aspect."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from explorer.core.aspects import ASPECTS, COMPARED, IDS, TYPE_IDS
from explorer.core.display import as_html, as_summary, as_text
from explorer.core.errors import NotApplicable
from explorer.core.inputs import quoted_input
from explorer.core.wording import counted, listed, quoted
from explorer.engines.table import by_full_name, distinct_engines
from explorer.features.compare.causes.explanation import Cause
from explorer.features.compare.hunt.result import Hunt
from explorer.features.compare.result import Comparison
from explorer.features.compare.verdict import compared_aspects, left_out, nouns, where_given
from explorer.features.compare.view import NO_FIX, cause_text
from explorer.render.encodings import tokens_html, tokens_text
from explorer.render.layout import Look
from explorer.render.markup import (
    Tone,
    action,
    banner,
    card,
    failures_html,
    folded,
    heading,
    join,
    muted,
    prose,
    tag,
    view,
)

_MOST_EXAMPLES = 6
_PLURALS = {"pair of texts": "pairs", "list of words": "lists of words", "conversation": "conversations"}


class _Group(NamedTuple):
    """Examples with one cause."""

    title: str
    cause: Cause | None
    account: str  # for where there is no cause
    examples: list[Comparison]


def verdict(result: Hunt) -> tuple[Tone, str]:
    engines = listed(engine.name for engine in distinct_engines(result.engines))
    probes = f"{result.probes:,} probes"
    if not result.differences:
        by_all, by_some = compared_aspects(result.coverage.aspects)
        sentences = [f"{engines} gave the same {nouns(by_all)} on all {probes}.", where_given(by_some)]
    elif result.agree and result.harms_model:
        sentences = [f"{engines} give this pair model different type ids, though the same ids on all {probes}."]
    elif result.agree:
        sentences = [f"{engines} gave the same ids on all {probes}."]
    else:
        causes = counted(len(result.by_cause), "cause")
        sentences = [f"{engines} give different ids on {result.differing_probes:,} of {probes}, from {causes}."]
        sentences.append(f"That affects {result.weight}.")
    if following := [each for each in COMPARED if each.name in result.differences - result.by_aspect.keys()]:
        sentences.append(f"Where the ids differ, they also differ in {nouns(following)}.")
    said = TYPE_IDS if result.agree and result.harms_model else IDS
    if others := [ASPECTS[name] for name in result.by_aspect if name != said.name]:
        sentences.append(f"{'Apart from that, they' if result.harms_model else 'But they'} differ in {nouns(others)}.")
    sentences += [f"{engine} raises on {_PLURALS.get(feature, feature)}." for engine, feature in result.lost_inputs]
    if result.affected_share is not None:
        sentences.append(
            f"{result.affected_documents:,} of your {counted(result.documents, 'document')} "
            f"({result.affected_share:.1%}) get different ids."
        )
    tone: Tone = "bad" if not result.ok else "warning" if result.differences else "good"
    return tone, " ".join(filter(None, sentences))


def _notes(result: Hunt) -> list[str]:
    """Says which inputs were tried, and which of them an engine did not take."""
    coverage = result.coverage
    notes = [f"The probes cover {listed(['texts', *(_PLURALS.get(each, each) for each in coverage.features)])}."]
    untaken: dict[str, list[str]] = {}
    for (engine, feature), error in coverage.left_out.items():
        inputs = _PLURALS.get(feature, feature)
        if isinstance(error, NotApplicable):
            untaken.setdefault(engine, []).append(inputs)
        else:
            notes.append(f"{engine} was left out for {inputs}, as it refuses even the plainest. {error}")
    return notes + [f"{engine} was left out for {listed(inputs)}." for engine, inputs in untaken.items()] + result.notes


def _groups(result: Hunt) -> Iterator[_Group]:
    for kind, examples in result.by_cause.items():
        cause = next((cause for cause in examples[0].causes if cause.kind == kind), None)
        yield _Group("", cause, f"{kind}: {' '.join(map(str, examples[0].failures.values()))}", examples)
    for name, difference in result.by_aspect.items():
        if name == IDS.name:
            continue
        place = counted(difference.probes, "probe") if difference.probes else "your documents"
        title = f"{ASPECTS[name].title}: different on {place}."
        by_kind: dict[str | None, _Group] = {}
        for example in difference.examples:
            cause = next((cause for cause in example.causes if cause.affects == name), None)
            account = left_out(by_full_name(example.encodings)) if name == TYPE_IDS.name else ""
            group = _Group("" if by_kind else title, cause, account, [])
            by_kind.setdefault(cause.kind if cause else None, group).examples.append(example)
        yield from by_kind.values()


def _decoded_lines(group: _Group) -> list[str]:
    """Equal ids look alike as chips, so it takes the decoded texts to show that difference."""
    first = group.examples[0]
    if first.ids_differ or not first.decoded_differ:
        return []
    return [f"{name} decodes {quoted(each.decoded, 80)}" for name, each in by_full_name(first.encodings).items()]


@as_html.register
def hunt_html(result: Hunt, look: Look = Look(), *, buttons: bool = False) -> Markup:
    """A button's value is the index of its example in `all_examples`."""

    def label(example: Comparison) -> Markup:
        text = prose(quoted_input(example.input))
        return action(text, str(result.all_examples.index(example))) if buttons else text

    cards = []
    for group in _groups(result):
        cause, examples = group.cause, group.examples[:_MOST_EXAMPLES]
        account, fix = tag("div", group.account), Markup()
        if cause:
            account = tag("div", tag("b", cause.kind)) + tag("div", prose(cause.explanation))
            fix = muted(join(["✓ Tried and works: ", prose(str(cause.fix))]) if cause.fix else NO_FIX)
        tokens = tokens_html(by_full_name(examples[0].encodings), look, legend=False)
        decoded = [tag("div", prose(line)) for line in _decoded_lines(group)]
        opening = "Open: " if buttons else "Smallest inputs: "
        smallest = tag("div", opening, join(map(label, examples), " " if buttons else ", "))
        cards.append(card(heading(group.title) if group.title else "", account, tokens, *decoded, fix, smallest))
    return view(
        banner(*verdict(result)),
        failures_html(by_full_name(result.failures)),
        *cards[:1],
        folded(counted(len(cards) - 1, "more cause"), *cards[1:]) if cards[1:] else "",
        folded("What was tried", *map(muted, _notes(result))),
    )


def _group_text(group: _Group) -> str:
    inputs = ", ".join(quoted_input(example.input) for example in group.examples[:_MOST_EXAMPLES])
    lines = [
        group.title,
        cause_text(group.cause) if group.cause else group.account,
        f"  Smallest inputs: {inputs}",
        tokens_text(by_full_name(group.examples[0].encodings)),
        *_decoded_lines(group),
    ]
    return "\n".join(filter(None, lines))


def _verdict_text(result: Hunt) -> str:
    failures = [f"{name} took no part. {error}" for name, error in by_full_name(result.failures).items()]
    return "\n".join([verdict(result)[1], *failures])


@as_summary.register
def _hunt_summary(result: Hunt) -> str:
    return "\n\n".join([_verdict_text(result), *map(_group_text, islice(_groups(result), 1))])


@as_text.register
def hunt_text(result: Hunt) -> str:
    return "\n\n".join([_verdict_text(result), *map(_group_text, _groups(result)), "\n".join(_notes(result))])
