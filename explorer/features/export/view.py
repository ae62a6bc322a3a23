"""An export and a push."""

from collections.abc import Mapping

from markupsafe import Markup

from explorer.core.display import as_html, as_summary, as_text
from explorer.core.wording import counted, format_bytes, indented, listed
from explorer.engines.table import STANDARD
from explorer.features.embeddings import rebuilding_html, rebuilding_snippet
from explorer.features.export.ownership import FileChanges
from explorer.features.export.proof.view import change_notes, proof_html, proof_text, verdict
from explorer.features.export.result import Export, Pushed
from explorer.features.export.writing import is_zip
from explorer.render.markup import (
    SIGNS,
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


def _files_html(sizes: Mapping[str, int]) -> Markup:
    summary = f"{counted(len(sizes), 'file')}, {format_bytes(sum(sizes.values()))}"
    return folded(summary, table((), ((code(name), format_bytes(size)) for name, size in sizes.items())))


def _snippets_html(snippets: Mapping[str, str]) -> Markup:
    (_, first), *others = snippets.items()
    more = (join([muted(library), code_block(snippet)]) for library, snippet in others)
    return join([heading("Load it"), code_block(first), folded("In other libraries", *more) if others else ""])


def _rebuilding_html(export: Export, folder: object) -> Markup:
    return rebuilding_html(rebuilding_snippet(export.contents, str(folder)))


def _notes_html(notes: tuple[str, ...]) -> Markup:
    return join(muted(prose(note)) for note in notes)


def _beside_the_proof(result: Export | Pushed) -> tuple[str, ...]:
    """Returns the notes that the proof does not show itself."""
    shown = change_notes(result.proof)
    return tuple(note for note in result.notes if note not in shown)


@as_html.register
def export_html(export: Export) -> Markup:
    return view(
        proof_html(export.proof, tag("div", "Wrote ", code(str(export.path)))),
        _notes_html(_beside_the_proof(export)),
        _files_html(export.files),
        _snippets_html(export.snippets),
        _rebuilding_html(export, export.path.with_suffix("") if is_zip(export.path) else export.path),
    )


def download_html(export: Export, snippets: Mapping[str, str], button: Markup) -> Markup:
    """Draws an export for the page, where the path is the server's and so of no use."""
    waiting = [engine.name for engine in STANDARD if engine.name in export.proof.engines("not run")]
    return view(
        proof_html(export.proof, button),
        action(f"Install and run {listed(waiting)} too", "all") if waiting else "",
        _notes_html(_beside_the_proof(export)),
        _files_html(export.files),
        _snippets_html(snippets),
        _rebuilding_html(export, export.path.stem),
    )


def confirm_html(repo: str, files: list[str], value: str, changes: FileChanges | None = None) -> Markup:
    """`files` are those that would be replaced or removed. `changes` tells which is which, and adds the new ones."""
    effect = changes or f"changes or removes {listed(files)}"
    question = f" already has a tokenizer, so nothing was pushed. Replacing it {effect}. All other files stay. "
    return view(banner("warning", code(repo), question, action("Yes, replace it", value, primary=True)))


@as_text.register
def export_text(export: Export) -> str:
    wrote = f"Wrote {export.path}: {', '.join(export.files)}"
    return "\n\n".join([wrote, proof_text(export.proof, with_quirks=False), *_beside_the_proof(export), export.snippet])


@as_summary.register
def _export_summary(result: Export | Pushed) -> str:
    tone, conclusion = verdict(result.proof)
    proof = f"{SIGNS[tone]} {indented(conclusion, 2).lstrip()}" if result.ok else proof_text(result.proof)
    files = counted(len(result.files), "file")
    if isinstance(result, Export):
        done = f"Wrote {files} to {result.path}."
    else:
        done = f"Pushed {files} to {result.url} ({_visibility(result)})."
    return "\n".join([proof, done, *(indented(note, 0) for note in result.notes)])


def _visibility(pushed: Pushed) -> str:
    return "private" if pushed.private else "public"


@as_html.register
def pushed_html(pushed: Pushed) -> Markup:
    tone, conclusion = verdict(pushed.proof)
    link = tag("a", pushed.repo, href=pushed.url, target="_blank", rel="noopener")
    branch = ["the branch ", code(pushed.branch), " of "] if pushed.branch else []
    return view(
        banner(tone, "Pushed to ", *branch, link, f", which is {_visibility(pushed)}."),
        _notes_html(pushed.notes),
        code_block(pushed.snippet),
        folded(conclusion, proof_html(pushed.proof)),
        _files_html(pushed.files),
    )


@as_text.register
def pushed_text(pushed: Pushed) -> str:
    sent = f"Pushed to {pushed.url} ({_visibility(pushed)}): {', '.join(pushed.files)}"
    return "\n\n".join([sent, proof_text(pushed.proof, with_quirks=False), *_beside_the_proof(pushed), pushed.snippet])
