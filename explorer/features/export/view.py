"""An export, a push, and their proof."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from markupsafe import Markup

from explorer.core.wording import counted, format_bytes, indented, listed, quoted
from explorer.render.markup import (
    SIGNS,
    Tone,
    action,
    banner,
    code,
    code_block,
    folded,
    heading,
    join,
    muted,
    prose,
    table,
    tag,
    view,
)

if TYPE_CHECKING:
    from explorer.features.export.export import Export
    from explorer.features.export.proof import Proof, Row
    from explorer.features.export.push import Pushed

_SIGNS = {"identical": SIGNS["good"], "differs": SIGNS["bad"], "fails": SIGNS["bad"]}


def verdict(proof: "Proof") -> tuple[Tone, str]:
    same, differing, failing = (proof.engines(status) for status in ("identical", "differs", "fails"))
    if not (same or differing or failing):
        return "neutral", "Not proven: no engine reloaded the files."
    if proof.broken:
        return "bad", f"The files do not give this tokenizer's ids in {listed(differing + failing)}."
    alike = f"all {len(same)} engines that reloaded the files" if proof.ok and len(same) > 2 else listed(same)
    sentences = [
        f"The same ids in {alike}." * bool(same),
        f"Some ids differ in {listed(differing)}." * bool(differing),
        f"The files do not load in {listed(failing)}." * bool(failing),
        f"Not run: {listed(proof.engines('not run'))}." * bool(proof.engines("not run")),
    ]
    return "good" if proof.ok else "warning", " ".join(filter(None, sentences))


def outcome(row: "Row") -> str:
    words = {
        "identical": f"identical on {counted(row.probes, 'probe')}",
        "differs": f"differs on {row.differing:,} of {counted(row.probes, 'probe')}",
    }
    return f"{_SIGNS.get(row.status, '–')} {words.get(row.status, row.status)}"


def details(row: "Row") -> Iterator[str]:
    for difference in (difference for difference in row.differences if not difference.first_in):
        ids = f"gives {_ids(difference.got)} in place of {_ids(difference.expected)}"
        fix = f" Tried and works: {difference.fix.removesuffix('.')}." if difference.fix else ""
        yield f"{quoted(difference.text)} {ids}. {difference.cause}{fix}"
    if shared := [difference for difference in row.differences if difference.first_in]:
        engines = listed(dict.fromkeys(difference.first_in for difference in shared))
        yield f"As in {engines}, on {listed(quoted(difference.text) for difference in shared)}."
    if row.remark:
        yield row.remark


def _ids(ids: list[int] | None) -> str:
    if not ids:
        return "an exception" if ids is None else "no ids"
    return " ".join(map(str, ids[:10])) + " …" * (len(ids) > 10)


def _shown(proof: "Proof") -> list["Row"]:
    """The verdict names the engines that were not chosen."""
    return [row for row in proof.rows.values() if row.status != "not run" or row.remark != "Not chosen."]


def proof_html(proof: "Proof") -> Markup:
    def cells(row: "Row") -> list[Markup]:
        is_bad = row.status in ("differs", "fails")
        said = [tag("div", prose(line), style="" if is_bad else "opacity:.75") for line in details(row)]
        return [
            tag("b", row.engine, title=row.ran, style="white-space:nowrap"),
            join(
                [tag("div", outcome(row), style="font-weight:600" * is_bad), tag("div", *said, style="font-size:13px")]
            ),
        ]

    rows = _shown(proof)
    return view(banner(*verdict(proof)), table(("Engine", "Result"), map(cells, rows)) if rows else "")


def proof_text(proof: "Proof") -> str:
    tone, conclusion = verdict(proof)
    lines = [f"{SIGNS[tone]} {conclusion}"]
    for row in _shown(proof):
        lines += [f"  {row.engine:<14} {outcome(row)}", *(indented(line, 21) for line in details(row))]
    return "\n".join(lines)


def files_html(sizes: Mapping[str, int]) -> Markup:
    summary = f"{counted(len(sizes), 'file')}, {format_bytes(sum(sizes.values()))}"
    return folded(summary, table((), ((code(name), format_bytes(size)) for name, size in sizes.items())))


def snippets_html(snippets: Mapping[str, str]) -> Markup:
    (_, first), *others = snippets.items()
    more = (join([muted(library), code_block(snippet)]) for library, snippet in others)
    return join([heading("Load it"), code_block(first), folded("In other libraries", *more) if others else ""])


def notes_html(notes: tuple[str, ...]) -> Markup:
    return join(banner("neutral", prose(note)) for note in notes)


def export_html(export: "Export") -> Markup:
    return view(
        tag("div", "Wrote ", code(str(export.path))),
        proof_html(export.proof),
        notes_html(export.notes),
        files_html(export.files),
        snippets_html(export.snippets),
    )


def download_html(export: "Export", snippets: Mapping[str, str]) -> Markup:
    """For the page, where the path is the server's and so of no use."""
    waiting = export.proof.engines("not run")
    return view(
        proof_html(export.proof),
        action(f"Install and run {listed(waiting)} too", "all") if waiting else "",
        notes_html(export.notes),
        files_html(export.files),
        snippets_html(snippets),
    )


def confirm_html(repo: str, files: list[str], value: str) -> Markup:
    question = f" already has a tokenizer, so nothing was pushed. Replacing it changes or removes {listed(files)}. "
    return view(banner("warning", code(repo), question, action("Yes, replace it", value, primary=True)))


def export_text(export: "Export") -> str:
    wrote = f"Wrote {export.path}: {', '.join(export.files)}"
    return "\n\n".join([wrote, proof_text(export.proof), *export.notes, export.snippet])


def _visibility(pushed: "Pushed") -> str:
    return "private" if pushed.private else "public"


def pushed_html(pushed: "Pushed") -> Markup:
    link = tag("a", pushed.repo, href=pushed.url, target="_blank", rel="noopener")
    return view(
        banner("good", "Pushed to ", link, f", which is {_visibility(pushed)}."),
        notes_html(pushed.notes),
        code_block(pushed.snippet),
        folded(verdict(pushed.proof)[1], proof_html(pushed.proof)),
        files_html(pushed.files),
    )


def pushed_text(pushed: "Pushed") -> str:
    sent = f"Pushed to {pushed.url} ({_visibility(pushed)}): {', '.join(pushed.files)}"
    return "\n\n".join([sent, proof_text(pushed.proof), *pushed.notes, pushed.snippet])
