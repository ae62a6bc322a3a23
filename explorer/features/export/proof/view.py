"""A proof: its verdict, and a row for each engine."""

from collections.abc import Iterator

from markupsafe import Markup

from explorer.core.display import as_html, as_text
from explorer.core.wording import counted, first_few, indented, listed, quoted
from explorer.features.export.proof.result import Proof, ProofRow
from explorer.render.markup import SIGNS, Tone, banner, join, prose, table, tag, view


def verdict(proof: Proof) -> tuple[Tone, str]:
    same, differing, failing = proof.engines("identical"), proof.engines("differs"), proof.engines("fails")
    if not (same or differing or failing):
        return "neutral", "Not proven: no engine reloaded the files."
    if proof.broken:
        return "bad", f"The files do not give this tokenizer's ids in {listed(differing + failing)}."
    sentences = []
    if proof.ok and len(same) > 2:
        sentences.append(f"The same ids in all {len(same)} engines that reloaded the files.")
    elif same:
        sentences.append(f"The same ids in {listed(same)}.")
    if differing:
        sentences.append(f"Some ids differ in {listed(differing)}.")
    if failing:
        sentences.append(f"The files do not load in {listed(failing)}.")
    if not_run := proof.engines("not run"):
        sentences.append(f"Not run: {listed(not_run)}.")
    return "good" if proof.ok else "warning", " ".join(sentences)


def outcome(row: ProofRow) -> str:
    if row.status == "identical":
        return f"{SIGNS['good']} identical on {counted(row.probes, 'probe')}"
    if row.status == "differs":
        return f"{SIGNS['bad']} differs on {row.differing:,} of {counted(row.probes, 'probe')}"
    if row.status == "fails":
        return f"{SIGNS['bad']} fails"
    return f"– {row.status}"


def details(row: ProofRow) -> Iterator[str]:
    own = [difference for difference in row.differences if not difference.first_in]
    shared = [difference for difference in row.differences if difference.first_in]
    for difference in own:
        ids = f"gives {_ids(difference.got)} in place of {_ids(difference.expected)}"
        fix = f" Tried and works: {difference.fix.removesuffix('.')}." if difference.fix else ""
        yield f"{quoted(difference.text)} {ids}. {difference.cause}{fix}"
    if shared:
        engines = listed(dict.fromkeys(difference.first_in for difference in shared))
        yield f"As in {engines}, on {listed(quoted(difference.text) for difference in shared)}."
    if row.remark:
        yield row.remark


def _ids(ids: list[int] | None) -> str:
    if ids is None:
        return "an exception"
    return first_few(ids, 10) or "no ids"


def _shown_rows(proof: Proof) -> list[ProofRow]:
    """An engine that was not chosen needs no row, since the verdict names it."""
    left_out = {engine.name for engine in proof.not_chosen}
    return [row for row in proof.rows.values() if row.engine not in left_out]


def _cells(row: ProofRow) -> list[Markup]:
    is_bad = row.status in ("differs", "fails")
    headline = tag("div", outcome(row), style="font-weight:600" if is_bad else "")
    lines = [tag("div", prose(line), style="" if is_bad else "opacity:.75") for line in details(row)]
    return [
        tag("b", row.engine, title=row.ran, style="white-space:nowrap"),
        join([headline, tag("div", *lines, style="font-size:13px")]),
    ]


@as_html.register
def proof_html(proof: Proof) -> Markup:
    rows = _shown_rows(proof)
    return view(banner(*verdict(proof)), table(("Engine", "Result"), map(_cells, rows)) if rows else "")


@as_text.register
def proof_text(proof: Proof) -> str:
    tone, conclusion = verdict(proof)
    lines = [f"{SIGNS[tone]} {conclusion}"]
    for row in _shown_rows(proof):
        lines.append(f"  {row.engine:<14} {outcome(row)}")
        lines += [indented(line, 21) for line in details(row)]
    return "\n".join(lines)
