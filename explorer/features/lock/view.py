"""A lock and a verification, in a few sentences."""

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.wording import counted, indented, listed
from explorer.features.lock.result import Locked, Verification
from explorer.render.markup import SIGNS, Tone, banner, prose, tag, view


def _describe(result: Locked | Verification) -> tuple[Tone, str, list[str]]:
    """Returns the verdict, and the sentences that follow it."""
    if isinstance(result, Locked):
        counts = {"probe": result.probes, "document": result.documents, "conversation": result.conversations}
        held = listed(["the vocabulary", *(counted(count, noun) for noun, count in counts.items() if count)])
        return "good", f"Wrote {result.path}, with the ids of {held} in {result.engine}.", result.notes
    changed = [tally for tally in result.tallies if tally.changed]
    others = f"Changed since the lock: {'; '.join(result.other_changes)}." if result.other_changes else ""
    if result.ok:
        tried = listed(counted(tally.compared, tally.noun) for tally in result.tallies if tally.compared)
        tone: Tone = "warning" if result.notes else "good"
        return tone, f"The model is fed the same, on {tried}.", list(filter(None, [others, *result.notes]))
    shares = listed(f"{tally.changed:,} of {counted(tally.compared, tally.noun)}" for tally in changed)
    # The lock has no ids for the user's own data, so a probe follows that shows them from before.
    firsts = [tally.first for tally in changed if tally is changed[0] or tally.noun == "probe"]
    others = others or "No version, file or edit has changed since the lock."
    return (
        "bad",
        f"The model is fed other ids for {shares}.",
        [*firsts, others, *result.notes, "To accept it, lock again."],
    )


@as_text.register
def lock_text(result: Locked | Verification) -> str:
    tone, verdict, sentences = _describe(result)
    return "\n".join([indented(f"{SIGNS[tone]} {verdict}", 2).lstrip(), *(indented(each, 2) for each in sentences)])


@as_html.register
def lock_html(result: Locked | Verification) -> Markup:
    tone, verdict, sentences = _describe(result)
    return view(banner(tone, verdict), *(tag("p", prose(each)) for each in sentences))
