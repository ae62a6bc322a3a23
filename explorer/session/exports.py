"""Exporting and pushing. Each takes the tokenizer that was on screen, or refuses."""

import re
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.export.export import export
from explorer.features.export.push import TokenizerExists, push
from explorer.features.export.result import Export
from explorer.features.export.snippets import loading_snippets
from explorer.features.export.view import confirm_html, download_html, export_html, pushed_html
from explorer.render.markup import tag
from explorer.session.actions import Choose
from explorer.session.documents import Documents
from explorer.session.engines import for_a_proof
from explorer.session.jobs import Job
from explorer.session.results import Answer, Result
from explorer.session.session import Session, Stale
from explorer.session.views.parts import download_button, drawn_for, python_html
from explorer.tokenizer.snippets import explorer_code


@dataclass(frozen=True)
class Destination:
    repository: str
    is_public: bool


def start_zip(
    session: Session, shown: str, documents: Documents, *, every_engine: bool = False, runtimes: bool = False
) -> Job:
    state = session.showing(shown)
    tokenizer = state.current.tokenizer

    def write() -> Markup:
        corpus = documents.corpus()
        path = session.download_path(_zip_name(tokenizer.name))
        engines = for_a_proof(installs=every_engine, runtimes=runtimes)
        written = export(tokenizer, path, overwrite=True, engines=engines, corpus=corpus)
        # The snippets are for the person's own disk, where the zip lies in the working folder.
        snippets = loading_snippets(written.contents, f"./{path.stem}", path.name)
        button = download_button(f"Download the zip ({path.name})", primary=True)
        code = explorer_code(tokenizer, "export", path.name, **({"engines": engines} if runtimes else {}))
        proof = button, download_html(written, snippets), python_html(code)
        result = session.keep("export", written, state.current)
        return drawn_for(state.current_name, result, tag("div", *proof, class_="unless-stale"))

    return session.start("export", "Exporting", write)


def file_to_download(session: Session, click: Choose) -> Path:
    """An export's zip, or a table, which is written only now."""
    match session.result(click.result).value:
        case Export(path=path):
            return path
        case Answer(result=Tabular() as table):
            return table.to_csv(session.download_path(f"{type(table).__name__.lower()}.csv"))
    raise Stale


def _zip_name(tokenizer_name: str) -> str:
    """
    >>> _zip_name("me/my tokenizer (2)"), _zip_name("???")
    ('my-tokenizer-2.zip', 'tokenizer.zip')
    """
    _, _, last_part = tokenizer_name.rpartition("/")
    stem = re.sub(r"[^\w-]+", "-", last_part).strip("-")[:60]
    return f"{stem or 'tokenizer'}.zip"


def start_saving(session: Session, shown: str, folder: str, overwrite: bool) -> Job:
    if hosting.is_hosted():
        raise ExplorerError("This server's folders are not open to visitors. Download the zip.")
    state = session.showing(shown)

    def write() -> Markup:
        written = export(state.current.tokenizer, folder.strip(), overwrite=overwrite)
        return drawn_for(state.current_name, Result(written, state.current.revision), export_html(written))

    return session.start("save", "Exporting", write)


def start_push(session: Session, shown: str, to: Destination, token: str, confirmation: Choose | None = None) -> Job:
    """A confirmation holds only for the tokenizer and the repository that it named. The token is kept nowhere."""
    state = session.showing(shown)
    if confirmation and session.result(confirmation.result).value != to:
        raise ExplorerError("That question was about another repository, or its other visibility. Push again.")

    def send() -> Markup:
        tokenizer, name = state.current.tokenizer, state.current_name
        try:
            pushed = push(
                tokenizer,
                to.repository,
                private=not to.is_public,
                overwrite=bool(confirmation),
                token=token,
                engines=for_a_proof(),
            )
        except TokenizerExists as error:
            question = confirm_html(error.repo, error.files, "replace", error.changes)
            return drawn_for(name, session.keep("push", to, state.current), question)
        # Not `keep`, which a late cancel would stop: a commit that was made is always reported.
        return drawn_for(name, Result(pushed, state.current.revision), tag("div", pushed_html(pushed), class_="pushed"))

    return session.start("push", "Pushing", send)
