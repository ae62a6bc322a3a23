"""Serve the page: inline in a notebook, or until Ctrl-C in a script."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from explorer.core import hosting, limits, progress
from explorer.core.errors import ExplorerError
from explorer.engines.pool import workload
from explorer.features.compare.work import compare
from explorer.page.layout import build_page
from explorer.render.chips import STYLESHEET
from explorer.session.stories import OPENING_ENGINES, OPENING_TEXT, opening_tokenizer
from explorer.sources.tokenizers import load
from explorer.tokenizer.value import Tokenizer

_THEME = gr.themes.Default(
    primary_hue="sky", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(
    button_primary_background_fill="#0b63a8",
    button_primary_background_fill_dark="#0b63a8",
    button_primary_background_fill_hover="#094f86",
    layout_gap="10px",
)


@dataclass(frozen=True)
class Server:
    url: str
    close: Callable[[], None]

    def __repr__(self) -> str:
        return f"Tokenizer Explorer is at {self.url} until you call .close() on this."


def launch(
    tokenizer: Any = None, *, host: str | None = None, port: int | None = None, share: bool = False, block: bool = True
) -> Server:
    """Open the page on `tokenizer`, or on an example. A notebook is never blocked.

    A public link is made only with `share=True`. Then, as on a Space or beyond loopback, visitors count as
    strangers: they cannot name this machine's paths or use its Hub login.
    """
    chosen = None if tokenizer is None else load(tokenizer)
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    stopped = hosting.serve_on("0.0.0.0" if share else host)
    first_use = threading.Lock()

    def opening() -> Tokenizer:
        with first_use:
            return chosen or opening_tokenizer()

    threading.Thread(target=_warm_up, args=(opening,), daemon=True).start()
    blocks = build_page(opening).queue(max_size=200)
    try:
        _, url, public_url = blocks.launch(
            server_name=host,
            server_port=port,
            share=share,
            prevent_thread_lock=not block,
            height=900,
            max_threads=120,
            max_file_size=limits.UPLOAD.value,
            theme=_THEME,
            css=STYLESHEET,
            css_paths=Path(__file__).parent / "page.css",
            footer_links=["api", "settings"],
            run_history=False,
            ssr_mode=False,
            enable_monitoring=False,
        )
    except OSError as error:
        stopped()
        raise ExplorerError(f"Could not listen on {host}, port {port or 'any'}. Choose another port.") from error

    def close() -> None:
        blocks.close(verbose=False)
        stopped()

    return Server(public_url or url, close)


def _warm_up(opening: Callable[[], Tokenizer]) -> None:
    """Install and start the engines ahead of the first visitor, who is told of any failure."""
    with suppress(ExplorerError, RuntimeError), progress.watched_by(lambda _: None):
        result = compare(opening(), OPENING_TEXT, OPENING_ENGINES)
        with workload("background"):
            _ = result.causes
