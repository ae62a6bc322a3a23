"""The named endpoints, for gradio_client. They keep nothing between calls."""

from collections.abc import Callable

import gradio as gr

from explorer.core.edits import edits_from_json
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.features.compare import compare
from explorer.features.compare.hunt import hunt
from explorer.features.health import check
from explorer.session.engines import check_offered
from explorer.session.fields import without_surrogates
from explorer.session.jobs import Job
from explorer.session.loading import load_typed
from explorer.tokenizer.value import Tokenizer, with_edits


def _answer(name: str, edits: dict | None, work: Callable[[Tokenizer], Json]) -> dict:
    def load_and_work() -> Json:
        return work(with_edits(load_typed(checked_text(name)), edits_from_json(edits or {})))

    try:
        return without_surrogates(Job(load_and_work, "Working").outcome.result())
    except ExplorerError as error:
        raise gr.Error(without_surrogates(str(error)), print_exception=False) from None
    except Exception as error:
        raise gr.Error(f"Something went wrong ({type(error).__name__}). The server's log has more.") from error


def _compare(
    tokenizer: str,
    text: str,
    engines: list[str] | None = None,
    add_special_tokens: bool = True,
    edits: dict | None = None,
) -> dict:
    """Encode a text with several engines, and explain where they differ."""
    return _answer(
        tokenizer, edits, lambda loaded: compare(loaded, text, check_offered(engines), add_special_tokens).to_dict()
    )


def _hunt(tokenizer: str, engines: list[str] | None = None, seed: int = 0, edits: dict | None = None) -> dict:
    """Look for texts on which engines give different ids."""
    return _answer(tokenizer, edits, lambda loaded: hunt(loaded, check_offered(engines), seed=seed).to_dict())


def _check(tokenizer: str, edits: dict | None = None) -> dict:
    """Look for the faults that tokenizers really have."""
    return _answer(tokenizer, edits, lambda loaded: check(loaded).to_dict())


def build() -> None:
    for name, endpoint in {"compare": _compare, "hunt": _hunt, "check": _check}.items():
        gr.api(endpoint, api_name=name, concurrency_limit=2)
