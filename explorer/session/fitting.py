"""Fitting a model to the tokenizer on the bench, which only the owner of the machine may do."""

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.features.embeddings import stored_map
from explorer.features.fit import fit
from explorer.session.documents import Documents
from explorer.session.fingerprints import Inputs
from explorer.session.jobs import Job
from explorer.session.session import Result, Session
from explorer.session.state import State
from explorer.tokenizer.value import files_of


def find_source_model(state: State) -> str | None:
    """Returns the Hub name or the path of the model that the bench's tokenizer was made from, if there is one."""
    stored = stored_map(files_of(state.current.tokenizer))
    if hosting.is_hosted() or not (stored and stored.model_size):
        return None
    paths = (item.path for item in state.shelf.values() if item.path and item.tokenizer.name == stored.source)
    return next(paths, stored.source)


def start_fitting(session: Session, shown: str, model: str, folder: str, python: str, overwrite: bool) -> Job:
    if hosting.is_hosted():
        raise ExplorerError("A shared server writes no models. Download the zip, and fit the model at home.")
    state = session.require_shown(shown)
    tokenizer, source = state.current.tokenizer, model.strip() or find_source_model(state) or ""
    engine = f"python:{python.strip().removeprefix('python:')}" if python.strip() else None

    def work() -> Result:
        corpora = {name: each.corpus() or [] for name, each in Documents.chosen(state).own.each_file()}
        fitted = fit(source, tokenizer, folder.strip(), corpora or None, engine, overwrite)
        return session.keep_done("fit", fitted, state, Inputs.of_data(state, "measured on"))

    return session.start("fit", "Fitting the model", work)
