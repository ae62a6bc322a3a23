"""The named endpoints, for gradio_client. They keep nothing between calls."""

from collections.abc import Callable
from html import escape
from typing import Any

import gradio as gr

import explorer
from explorer.core.edits import edits_from_json
from explorer.core.errors import ExplorerError
from explorer.session.edits import load_typed
from explorer.session.jobs import Job
from explorer.tokenizer.value import Tokenizer, with_edits


def _answer(name: str, edits: dict | None, work: Callable[[Tokenizer], Any]) -> dict:
    try:
        return Job(
            lambda: work(with_edits(load_typed(name), edits_from_json(edits or {}))).to_dict(), "Working"
        ).outcome.result()
    except ExplorerError as error:
        raise gr.Error(escape(str(error), quote=False), print_exception=False) from None


def compare(
    tokenizer: str,
    text: str,
    engines: list[str] | None = None,
    add_special_tokens: bool = True,
    edits: dict | None = None,
) -> dict:
    """Encode a text with several engines, and explain where they differ."""
    return _answer(tokenizer, edits, lambda loaded: explorer.compare(loaded, text, engines, add_special_tokens))


def hunt(tokenizer: str, engines: list[str] | None = None, seed: int = 0, edits: dict | None = None) -> dict:
    """Look for texts on which engines give different ids."""
    return _answer(tokenizer, edits, lambda loaded: explorer.hunt(loaded, engines, seed=seed))


def check(tokenizer: str, edits: dict | None = None) -> dict:
    """Look for the faults that tokenizers really have."""
    return _answer(tokenizer, edits, explorer.check)


def build() -> None:
    for endpoint in (compare, hunt, check):
        gr.api(endpoint, api_name=endpoint.__name__, concurrency_limit=2)
