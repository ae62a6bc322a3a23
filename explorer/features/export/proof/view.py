"""A proof: its verdict, and a row for each engine."""

from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from explorer.core.aspects import ASPECTS, IDS
from explorer.core.display import as_html, as_text
from explorer.core.wording import counted, first_few, indented, listed, quoted
from explorer.features.export.proof.result import Mismatch, Proof, ProofRow
from explorer.render.markup import SIGNS, Tone, banner, folded, join, prose, table, tag, view

_INPUTS = {
    "pair of texts": "pairs",
    "list of words": "word lists",
    "conversation": "conversations",
    "max_length": "truncated inputs",
}


def verdict(proof: Proof) -> tuple[Tone, str]:
    if not proof.engines("identical", "differs", "fails"):
        return "bad" if proof.engines("not applicable") else "neutral", "Not proven: no engine reloaded the files."
    if proof.broken:
        wrong = [name for name in proof.engines("differs", "fails") if not proof.rows[name].stopped]
        return "bad", f"The files do not give this tokenizer's ids in {listed(wrong)}."
    if not proof.ok:
        return "bad", " ".join(_name_failures(proof))
    return "good", " ".join(_name_successes(proof))


def _name_successes(proof: Proof) -> Iterator[str]:
    same = proof.engines("identical")
    where = (
        f"all {len(same)} engines that ran" if len(same) > 2 and not proof.engines("differs", "fails") else listed(same)
    )
    yield f"The files give this tokenizer's ids in {where}." if same else "No engine does worse than with the source."
    differing = [row for row in proof.rows.values() if row.weight and row.weight.harmed]
    if weights := [replace(row.weight, example="") for row in differing if row.weight]:
        opening = "As with the source, they" if all(row.as_in_source for row in differing) else "They"
        extent = f"{'up to ' if len(set(weights)) > 1 else ''}{max(weights, key=lambda weight: weight.share)}"
        yield f"{opening} differ in {listed(row.engine for row in differing)}, on {extent}."
    if failing := proof.engines("fails"):
        yield f"Like the source, the files do not load in {listed(failing)}."
    for row in proof.rows.values():
        if row.preset:
            yield f"For {row.engine}, use the preset `{row.preset}`."
    if missing := [row.engine for row in _shown_rows(proof) if row.status == "not run"]:
        yield f"Not run: {listed(missing)}."
    if by_name := {proof.rows[name].class_to_name for name in same} - {""}:
        yield f"The slow class loads only by its name, {listed(by_name)}."


def _name_failures(proof: Proof) -> Iterator[str]:
    if worse := [name for name, row in proof.rows.items() if row.is_worse]:
        yield f"The export does worse than the source in {listed(worse)}."
    if stopped := [name for name, row in proof.rows.items() if row.stopped]:
        yield f"{listed(stopped)} did not finish, so nothing is proven there."
    if not (worse or stopped):
        yield f"The files do not load in {listed(proof.engines('fails'))}."


def _subjects(mismatches: list[Mismatch]) -> str:
    subjects = [ASPECTS[each.aspect].noun for each in mismatches if each.aspect != IDS.name]
    if inputs := [_INPUTS[each.feature] for each in mismatches if each.feature]:
        subjects.append(f"ids for {listed(dict.fromkeys(inputs))}")
    return listed(dict.fromkeys(subjects))


def change_notes(proof: Proof) -> list[str]:
    """Returns a note for each way in which the export behaves otherwise than the source, with its releases."""
    releases: dict[str, list[str]] = {}
    for row in proof.rows.values():
        for change in row.changes:
            before_and_after = f"{change.example} gave {change.expected} before the export, and gives {change.got} now"
            sentence = f"the export changes the {ASPECTS[change.aspect].noun}: {before_and_after}"
            if change.is_mended:
                sentence += ", as its files state"
            releases.setdefault(sentence, []).append(row.release)
        if row.is_lost:
            sentence = f"the source loads, and the export does not. {row.remark}".rstrip(". ")
            releases.setdefault(sentence, []).append(row.release)
    return [f"In {listed(names)}, {sentence}." for sentence, names in releases.items()]


def outcome(row: ProofRow, *, with_quirks: bool = True) -> str:
    """Returns the row in a few words. Only what the export is to blame for gets a cross."""
    probes = counted(row.probes, "probe")
    sign = SIGNS["bad"] if row.is_worse or row.stopped else "–"
    if row.status == "identical":
        by_name = f", as {row.class_to_name}" if row.class_to_name else ""
        others = f", but for other {_subjects(row.mismatches)}" if row.mismatches and with_quirks else ""
        return f"{sign if row.is_worse else SIGNS['good']} identical on {probes}{by_name}{others}"
    if row.status == "differs":
        return f"{sign} differs on {row.differing:,} of {probes}{', as before the export' if row.as_in_source else ''}"
    return f"{sign} {'did not finish' if row.stopped else row.status}"


def details(row: ProofRow) -> Iterator[str]:
    own = [difference for difference in row.differences if not difference.first_in]
    shared = [difference for difference in row.differences if difference.first_in]
    for difference in own:
        ids = f"gives {_ids(difference.got)} in place of {_ids(difference.expected)}"
        fix = f" Tried and works: {difference.fix.removesuffix('.')}." if difference.fix else ""
        yield f"{quoted(difference.text)} {ids}. {difference.cause}{fix} {difference.cost}".rstrip()
    if shared:
        engines = listed(dict.fromkeys(difference.first_in for difference in shared))
        yield f"As in {engines}, on {listed(quoted(difference.text) for difference in shared)}."
    if row.mismatches and row.status == "differs":
        yield f"It also gives other {_subjects(row.mismatches)}."
    if row.changes:
        shares = (f"{ASPECTS[each.aspect].noun} on {counted(each.probes, 'probe')}" for each in row.changes)
        yield f"Changed by the export: {listed(shares)}."
    if row.remark:
        yield row.remark


def mismatch_lines(proof: Proof) -> list[str]:
    """Returns an example of each difference beyond the ids of single texts, once for all the engines that show it."""
    engines: dict[str, list[str]] = {}
    for row in proof.rows.values():
        for each in row.mismatches:
            example = f"{each.example} gives {each.got} in place of {each.expected}"
            line = f"{ASPECTS[each.aspect].noun} on {counted(each.probes, 'probe')}: {example}."
            engines.setdefault(line, []).append(row.engine)
    return [f"In {listed(names)}, other {line}" for line, names in engines.items()]


def _ids(ids: list[int] | None) -> str:
    if ids is None:
        return "an exception"
    return first_few(ids, 10) or "no ids"


def _shown_rows(proof: Proof) -> list[ProofRow]:
    """Returns the rows, less those of the engines that the caller left out."""
    left_out = {engine.name for engine in proof.not_chosen}
    return [row for row in proof.rows.values() if row.engine not in left_out]


def _cells(row: ProofRow) -> list[Markup]:
    is_bad = row.is_worse or row.stopped
    headline = tag("div", outcome(row), style="font-weight:600" if is_bad else "")
    lines = [tag("div", prose(line), style="" if is_bad else "opacity:.75") for line in details(row)]
    return [
        tag("b", row.engine, title=row.ran, style="white-space:nowrap"),
        join([headline, tag("div", *lines, style="font-size:13px")]),
    ]


@as_html.register
def proof_html(proof: Proof, next_step: str = "") -> Markup:
    """Draws the verdict and the next step. Under a green one, the engines and their own quirks are folded away."""
    rows = _shown_rows(proof)
    changes = (banner("neutral", prose(note)) for note in change_notes(proof))
    examples = [tag("div", prose(line), style="font-size:13px;margin:4px 0") for line in mismatch_lines(proof)]
    engines = join(
        [
            table(("Engine", "Result"), map(_cells, rows)) if rows else "",
            folded("Examples of the other differences", *examples) if examples else "",
        ]
    )
    tone, conclusion = verdict(proof)
    summary = "Each engine, and the libraries' own quirks" if proof.differences else "Each engine"
    detail = folded(summary, engines) if proof.ok else engines
    return view(banner(tone, prose(conclusion)), next_step, *changes, detail)


@as_text.register
def proof_text(proof: Proof, *, with_quirks: bool = True) -> str:
    tone, conclusion = verdict(proof)
    with_quirks = with_quirks or not proof.ok
    lines = [f"{SIGNS[tone]} {indented(conclusion, 2).lstrip()}"]
    for row in _shown_rows(proof):
        lines.append(f"  {row.engine:<15} {outcome(row, with_quirks=with_quirks)}")
        shown = details(row) if with_quirks else [row.remark] if row.preset else []
        lines += [indented(line, 22) for line in shown]
    examples = "\n".join(indented(line, 2) for line in mismatch_lines(proof) if with_quirks)
    return "\n\n".join(filter(None, ["\n".join(lines), examples, *change_notes(proof)]))
