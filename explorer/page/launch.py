"""Serving the page: inline in a notebook, or until Ctrl-C in a script."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from numbers import Integral

from explorer.core import hosting
from explorer.core.errors import ExplorerError
from explorer.core.wording import given
from explorer.engines.start import collection_paused
from explorer.session.demos import OPENING_FORM, PLAIN_FORM, opening_tokenizer
from explorer.session.engines import limit_to_offer
from explorer.session.opening import Opening
from explorer.session.sessions import Sessions
from explorer.session.shelf import Item
from explorer.session.store import data_folder
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer, digest_of

_TIDY_SECONDS = 60
_HIGHEST_PORT = 65535


@dataclass(frozen=True)
class Server:
    url: str
    close: Callable[[], None]
    _sessions: Sessions = field(kw_only=True)

    @property
    def tokenizer(self) -> Tokenizer:
        """Returns the current tokenizer, in the browser tab that was used last."""
        return self._sessions.latest_tokenizer()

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
    visitors count as strangers: they cannot name this machine's paths or use its Hub login. Any other page
    answers only this machine, and a notebook's proxy whose address ends with the secret that is printed.

    The result's `.tokenizer` is the page's current one. The first launch installs two older releases of
    transformers, in the background.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> server = explorer.launch(tok, host="127.0.0.1", block=False)  # doctest: +SKIP
    * Running on local URL:  http://127.0.0.1:...
    * Through a notebook's proxy, end the address with this secret: /owner-.../
    >>> server.close()  # doctest: +SKIP
    """
    if port is not None and not (isinstance(port, Integral) and 0 <= port <= _HIGHEST_PORT):
        raise ExplorerError(f"{given('port', port)} is no port. Give a number up to {_HIGHEST_PORT}, such as 7860.")
    chosen = None if tokenizer is None else load(tokenizer)
    host = host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1")
    hosted = share or hosting.on_space() or not hosting.is_loopback(host)
    with hosting.serving(hosted=hosted):
        form = limit_to_offer(PLAIN_FORM if chosen else OPENING_FORM)
        opening = Opening(lambda: Item.of(chosen or opening_tokenizer(), source=tokenizer), form)
        opening.prepare()
        sessions = Sessions(opening.item, opening.form, data_folder(), hosted=hosted, is_example=chosen is None)
        with collection_paused():
            # Only now, so that the engines start during the seconds that Gradio takes to import.
            from explorer.page.layout import build_page
            from explorer.page.server import WebServer

            blocks = build_page(sessions, form, digest_of(chosen) if chosen else "")
        server = WebServer(blocks, host, port, hosted=hosted)
        stopped = threading.Event()
        threading.Thread(target=copy_context().run, args=(_keep_tidy, sessions, stopped), daemon=True).start()

    def close() -> None:
        server.close()
        stopped.set()

    url = server.announce(share=share)
    if block and not _is_interactive():
        with suppress(KeyboardInterrupt):
            server.wait()
        close()
    return Server(url, close, _sessions=sessions)


def _is_interactive() -> bool:
    """Returns whether this is a notebook or Python's prompt, either of which sets `ps1`."""
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)


def _keep_tidy(sessions: Sessions, stopped: threading.Event) -> None:
    while not stopped.wait(_TIDY_SECONDS):
        sessions.tidy()
