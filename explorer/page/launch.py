"""Serve the page: inline in a notebook, or until Ctrl-C in a script."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from explorer.core import hosting, limits, progress
from explorer.core.errors import ExplorerError
from explorer.engines.pool import workload
from explorer.features.compare.work import compare
from explorer.page.layout import build_page
from explorer.render.chips import STYLESHEET
from explorer.session.demos import OPENING_ENGINES, OPENING_TEXT, opening_tokenizer
from explorer.sources.tokenizers import TokenizerSource, load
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
    tokenizer: TokenizerSource | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    block: bool = True,
) -> Server:
    """Open the page on `tokenizer`, or on an example. A notebook is never blocked.

    A public link is made only with `share=True`. Then, as on a Space or on a `host` that other machines can reach,
    visitors count as strangers: they cannot name this machine's paths or use its Hub login.

    The first launch installs two older releases of transformers, in the background.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> server = explorer.launch(tok, host="127.0.0.1", block=False)  # doctest: +SKIP
    * Running on local URL:  http://127.0.0.1:...
    >>> server.close()  # doctest: +SKIP
    """
    chosen = None if tokenizer is None else load(tokenizer)
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    mark_stopped = hosting.serve_on("0.0.0.0" if share else host)
    first_use = threading.Lock()

    def first_tokenizer() -> Tokenizer:
        with first_use:
            return chosen or opening_tokenizer()

    threading.Thread(target=_warm_up, args=(first_tokenizer,), daemon=True).start()
    blocks = build_page(first_tokenizer).queue(max_size=200)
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
        mark_stopped()
        raise ExplorerError(f"Could not listen on {host}, port {port or 'any'}. Choose another port.") from error

    def close() -> None:
        blocks.close(verbose=False)
        mark_stopped()

    return Server(public_url or url, close)


def _warm_up(first_tokenizer: Callable[[], Tokenizer]) -> None:
    """Install and start the engines ahead of the first visitor, who is told of any failure."""
    with suppress(ExplorerError, RuntimeError), progress.watched_by(lambda _: None):
        result = compare(first_tokenizer(), OPENING_TEXT, OPENING_ENGINES)
        with workload("background"):
            _ = result.causes
