"""A proof: its verdict, and a row for each engine."""

from collections.abc import Collection, Iterator

from markupsafe import Markup

from explorer.core.aspects import ASPECTS, COMPARED, IDS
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
        return "neutral", "Not proven: no engine reloaded the files."
    if proof.broken:
        wrong = [name for name in proof.engines("differs", "fails") if not proof.rows[name].stopped]
        return "bad", f"The files do not give this tokenizer's ids in {listed(wrong)}."
    sentences = [*_on_agreement(proof), *_on_differences(proof), *_on_failures(proof)]
    if proof.changed:
        sentences.append(f"The export behaves otherwise than the source did in {listed(proof.changed)}.")
    if not_run := proof.engines("not run"):
        sentences.append(f"Not run: {listed(not_run)}.")
    is_good = proof.ok and not proof.differences and not proof.changed
    return "good" if is_good else "warning", " ".join(sentences)


def _on_agreement(proof: Proof) -> Iterator[str]:
    same = proof.engines("identical")
    if not same:
        return
    rows = [proof.rows[name] for name in same]
    where = f"all {len(same)} engines that reloaded the files" if proof.ok and len(same) > 2 else listed(same)
    differing = {mismatch.aspect for row in rows for mismatch in row.mismatches}
    yield f"The same ids{' for single texts' if IDS.name in differing else ''} in {where}."
    others = {name for row in rows for name in row.compared} - {IDS.name} - proof.differences
    if others and not proof.differences:
        yield f"The same {_nouns(others)} where given."
    if by_name := {row.class_to_name for row in rows} - {""}:
        yield f"The slow class loads only by its name, {listed(by_name)}."


def _on_differences(proof: Proof) -> Iterator[str]:
    if differing := proof.engines("differs"):
        was_so = all(proof.rows[name].as_in_source for name in differing)
        yield f"Some ids differ in {listed(differing)}{', as they did before the export' if was_so else ''}."
    if mismatches := [mismatch for row in proof.rows.values() for mismatch in row.mismatches]:
        yield f"Some engines differ in {_subjects(mismatches)}."


def _subjects(mismatches: list[Mismatch]) -> str:
    subjects = [ASPECTS[each.aspect].noun for each in mismatches if each.aspect != IDS.name]
    if inputs := [_INPUTS[each.feature] for each in mismatches if each.feature]:
        subjects.append(f"the ids of {listed(dict.fromkeys(inputs))}")
    return listed(dict.fromkeys(subjects))


def _on_failures(proof: Proof) -> Iterator[str]:
    failing = [proof.rows[name] for name in proof.engines("fails")]
    if refusing := [row.engine for row in failing if not row.stopped]:
        yield f"The files do not load in {listed(refusing)}."
    if stopped := [row.engine for row in failing if row.stopped]:
        yield f"{listed(stopped)} did not finish, so nothing is proven there."


def _nouns(names: Collection[str]) -> str:
    return listed(aspect.noun for aspect in COMPARED if aspect.name in names)


def change_notes(proof: Proof) -> list[str]:
    """One for each way in which the export behaves otherwise than the source, with the releases that show it."""
    releases: dict[str, list[str]] = {}
    for row in proof.rows.values():
        for change in row.changes:
            before_and_after = f"{change.example} gave {change.expected} before the export, and gives {change.got} now"
            sentence = f"the export changes the {ASPECTS[change.aspect].noun}: {before_and_after}"
            if change.is_mended:
                sentence += ", as its files state"
            releases.setdefault(sentence, []).append(row.release)
        if row.is_lost:
            releases.setdefault("the source loads, and the export does not", []).append(row.release)
    return [f"In {listed(names)}, {sentence}." for sentence, names in releases.items()]


def outcome(row: ProofRow) -> str:
    probes = counted(row.probes, "probe")
    if row.status == "identical" and row.mismatches:
        return f"{SIGNS['warning']} the same ids for single texts, but differs in {_subjects(row.mismatches)}"
    if row.status == "identical":
        by_name = f", as {row.class_to_name}" if row.class_to_name else ""
        return f"{SIGNS['good']} identical on {probes}{by_name}"
    if row.status == "differs" and row.as_in_source:
        return f"{SIGNS['warning']} differs on {row.differing:,} of {probes}, as before the export"
    if row.status == "differs":
        return f"{SIGNS['bad']} differs on {row.differing:,} of {probes}"
    if row.status == "fails":
        return f"{SIGNS['bad']} {'did not finish' if row.stopped else 'fails'}"
    return f"– {row.status}"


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
        yield f"It also differs in {_subjects(row.mismatches)}."
    if row.changes:
        shares = (f"{ASPECTS[each.aspect].noun} on {counted(each.probes, 'probe')}" for each in row.changes)
        yield f"Changed by the export: {listed(shares)}."
    if row.remark:
        yield row.remark


def mismatch_lines(proof: Proof) -> list[str]:
    """An example of each difference beyond the ids of single texts, once for all the engines that show it."""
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
    changes = (banner("warning", prose(note)) for note in change_notes(proof))
    examples = [tag("div", prose(line), style="font-size:13px;margin:4px 0") for line in mismatch_lines(proof)]
    return view(
        banner(*verdict(proof)),
        *changes,
        table(("Engine", "Result"), map(_cells, rows)) if rows else "",
        folded("Examples of the other differences", *examples) if examples else "",
    )


@as_text.register
def proof_text(proof: Proof) -> str:
    tone, conclusion = verdict(proof)
    lines = [f"{SIGNS[tone]} {conclusion}"]
    for row in _shown_rows(proof):
        lines.append(f"  {row.engine:<15} {outcome(row)}")
        lines += [indented(line, 22) for line in details(row)]
    examples = "\n".join(indented(line, 2) for line in mismatch_lines(proof))
    return "\n\n".join(filter(None, ["\n".join(lines), examples, *change_notes(proof)]))
