"""Fitting a model to the tokenizer on the bench, which only the owner of the machine may do."""

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import call
from explorer.features.embeddings import stored_map
from explorer.features.fit import fit
from explorer.session.jobs import Job
from explorer.session.session import Result, Session
from explorer.session.state import State
from explorer.tokenizer.snippets import Variable, explorer_lines, script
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
    options = {"engine": f"python:{python.strip().removeprefix('python:')}"} if python.strip() else {}

    def work() -> Result:
        fitted = fit(source, tokenizer, folder.strip(), engine=options.get("engine"), overwrite=overwrite)
        fitting = call("explorer.fit", source, Variable("tok"), folder.strip(), **options)
        return Result(fitted, shown, state.current_name, script(*explorer_lines(tokenizer), f"print({fitting})"))

    return session.start("fit", "Fitting the model", work)
