"""Exporting and pushing. Each takes the tokenizer that was on screen, or refuses."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.tables import Tabular
from explorer.features.export import Export, TokenizerExists, export, push
from explorer.features.report import save_report
from explorer.session.actions import Choose
from explorer.session.documents import Documents
from explorer.session.engines import proof_engines
from explorer.session.fingerprints import Inputs
from explorer.session.jobs import Job
from explorer.session.session import Result, Session, Stale
from explorer.sources.calls import python_for

DOWNLOAD, REPORT = DOWNLOADS = "download", "report"  # the values of the buttons that give a file


@dataclass(frozen=True)
class Destination:
    repository: str
    is_public: bool


@dataclass(frozen=True)
class Download:
    export: Export  # a zip


@dataclass(frozen=True)
class PendingPush:
    """A push that would replace a tokenizer, and waits for the person's consent."""

    to: Destination
    refusal: TokenizerExists


def start_zip(
    session: Session, shown: str, documents: Documents, *, every_engine: bool = False, runtimes: bool = False
) -> Job:
    state = session.require_shown(shown)
    tokenizer = state.current.tokenizer

    def write() -> Result:
        corpus = documents.corpus()
        path = session.download_path(_zip_name(tokenizer.name))
        engines = proof_engines(installs=every_engine, runtimes=runtimes)
        written = export(tokenizer, path, overwrite=True, engines=engines, corpus=corpus)
        code = python_for(written).replace(repr(str(path)), repr(path.name))  # the server's path is of no use
        return session.keep("export", Download(written), state, code, inputs=Inputs.of_data(state, "also proven on"))

    return session.start("export", "Exporting", write)


def file_to_download(session: Session, click: Choose) -> Path:
    """Returns the path of an export's zip, or of a table or a report, which is written only now."""
    if click.value == REPORT:
        result = session.any_result(click.result)
        shown = result.value
        if isinstance(shown, Download):
            shown = replace(shown.export, path=Path(shown.export.path.name))
        name = f"{Path(_zip_name(result.name)).stem}-{type(shown).__name__.lower()}.html"
        return save_report([(shown, result.python)], session.download_path(name))
    match session.result(click.result).value:
        case Download(export=written):
            return written.path
        case Tabular() as table:
            return table.to_csv(session.download_path(f"{type(table).__name__.lower()}.csv"))
    raise Stale


def _zip_name(tokenizer_name: str) -> str:
    """Returns a file name for that tokenizer's zip.

    >>> _zip_name("me/my tokenizer (2)"), _zip_name("???")
    ('my-tokenizer-2.zip', 'tokenizer.zip')
    """
    _, _, last_part = tokenizer_name.rpartition("/")
    stem = re.sub(r"[^\w-]+", "-", last_part).strip("-")[:60]
    return f"{stem or 'tokenizer'}.zip"


def start_saving(session: Session, shown: str, folder: str, overwrite: bool) -> Job:
    if hosting.is_hosted():
        raise ExplorerError("This server's folders are not open to visitors. Download the zip.")
    state = session.require_shown(shown)

    def write() -> Result:
        corpus = Documents.chosen(state).own.corpus()
        written = export(state.current.tokenizer, folder.strip(), overwrite=overwrite, corpus=corpus)
        return session.keep_done("save", written, state, Inputs.of_data(state, "also proven on"))

    return session.start("save", "Exporting", write)


def start_push(session: Session, shown: str, to: Destination, token: str, confirmation: Choose | None = None) -> Job:
    """Starts a push. A confirmation holds only for the tokenizer and the repository that it named."""
    state = session.require_shown(shown)
    if confirmation and session.result(confirmation.result).value.to != to:
        raise ExplorerError("That question was about another repository, or its other visibility. Push again.")

    def send() -> Result:
        try:
            pushed = push(
                state.current.tokenizer,
                to.repository,
                private=not to.is_public,
                overwrite=bool(confirmation),
                token=token,
                engines=proof_engines(),
            )
        except TokenizerExists as error:
            return session.keep("push", PendingPush(to, error), state)
        return session.keep_done("push", pushed, state)

    return session.start("push", "Pushing", send)
