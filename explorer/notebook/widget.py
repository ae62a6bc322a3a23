"""The widget: a session of its own, and the messages that pass between it and widget.js."""

from __future__ import annotations  # so that help() shows the types by their short names

import secrets
import threading
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import msgspec
import traitlets
from IPython.display import display, update_display

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input, checked_text
from explorer.engines.table import engine_names
from explorer.panels import SCRIPT, STYLESHEET
from explorer.panels.bench import bench_html, options_html, stale_style
from explorer.panels.jobs import job_html, running_html
from explorer.panels.parts import failure_html
from explorer.panels.shelf import shelf_html
from explorer.panels.widget import VIEW, first_view, picture, second_view
from explorer.session.actions import Cancel, Choose, from_json
from explorer.session.exports import DOWNLOADS, file_to_download
from explorer.session.fields import answering, without_surrogates
from explorer.session.form import Form, form_for
from explorer.session.jobs import POLL_SECONDS, Job
from explorer.session.perform import perform
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.session.state import State, StateChange
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import Tokenizer

_HERE = Path(__file__).parent


class _Typed(msgspec.Struct, tag=True):
    """A keystroke, or a click on a switch."""

    filled: str
    text: str
    escapes: bool
    add_special_tokens: bool


class _Paused(msgspec.Struct, tag=True):
    """The typing has stopped, or one of these has changed."""

    view: str
    width: int


class _Acted(msgspec.Struct, tag=True):
    action: str


class Widget(anywidget.AnyWidget):
    """What `explorer.widget` returns."""

    _esm = SCRIPT + (_HERE / "widget.js").read_text("utf-8")
    _css = STYLESHEET + (_HERE / "widget.css").read_text("utf-8")
    _scope = traitlets.Unicode().tag(sync=True)  # a class that this widget's elements alone have
    _fields = traitlets.Dict().tag(sync=True)
    _bench = traitlets.Unicode().tag(sync=True)
    _options = traitlets.Unicode().tag(sync=True)
    _first = traitlets.Unicode().tag(sync=True)  # follows each keystroke
    _second = traitlets.Unicode().tag(sync=True)  # follows once the typing pauses
    _drawn = traitlets.Int().tag(sync=True)  # counts the drawings of `_second`, which may equal the one before
    _status = traitlets.Unicode().tag(sync=True)
    _refusal = traitlets.Unicode().tag(sync=True)

    @traitlets.validate("_fields", "_bench", "_options", "_first", "_second", "_status", "_refusal")
    def _make_sendable(self, proposal: Any) -> Any:
        return without_surrogates(proposal["value"])

    def __init__(self, session: Session) -> None:
        super().__init__(_scope=f"explorer-{secrets.token_hex(6)}")
        self._session = session
        self._picture: dict[str, str] = {}
        self._is_displayed = False
        self._drawing = threading.RLock()
        self.on_msg(self._receive)
        self._draw_for_python()

    @property
    def tokenizer(self) -> Tokenizer:
        """Returns the tokenizer that is shown, with all that was clicked together.

        It can be set to whatever `load` takes.
        """
        return self._session.tokenizer

    @tokenizer.setter
    def tokenizer(self, source: TokenizerSource) -> None:
        self._session.put(Item.of(load(source), source=source))
        self._draw_for_python()

    @property
    def text(self) -> str:
        """Returns what is in the text box, with its escapes read if that switch is on."""
        return self._session.state.form.input().text

    @text.setter
    def text(self, text: str) -> None:
        state = self._session.state
        given = Input(checked_text(text), add_special_tokens=state.form.add_special_tokens)
        change = StateChange("setting the text", form=form_for(given, list(state.form.engines)))
        self._session.change(state.current.revision, change)
        self._draw_for_python()

    def __repr__(self) -> str:
        return f"A live widget on {self.tokenizer.name}. Run this cell to use it."

    def _ipython_display_(self) -> None:
        """Shows the widget and, for a saved notebook that cannot run it, a picture that the live one hides."""
        if live := self._repr_mimebundle_():
            display(live[0], raw=True, metadata=live[1])
        display(self._picture, raw=True, display_id=self._scope)
        self._is_displayed = True

    def _receive(self, _: object, content: Any, buffers: object) -> None:
        message = msgspec.convert(content, _Typed | _Paused | _Acted)
        with answering():
            match message:
                case _Typed():
                    self._follow_typing(message)
                case _Paused():
                    self._session.choose({VIEW: message.view, "width": message.width})
                    self._draw_in_background()
                case _Acted():
                    self._act(message.action)
        self.send({"to": type(message).__name__})

    def _follow_typing(self, typed: _Typed) -> None:
        try:
            if not self._session.has_set("form", typed.filled):
                fields = {"escapes": typed.escapes, "add_special_tokens": typed.add_special_tokens}
                self._session.edit_form(text=typed.text, **fields)
            self._first = first_view(self._session)
        except Exception as error:
            self._first = failure_html(error)

    def _act(self, sent: str) -> None:
        action = None
        try:
            action = from_json(sent)
            if isinstance(action, Choose) and action.value in DOWNLOADS:
                path = file_to_download(self._session, action)
                self.send({"file": path.name, "text": path.read_text("utf-8")})
            else:
                perform(self._session, action)
            self._refusal = ""
        except Exception as error:
            self._refusal = failure_html(error)
        if not isinstance(action, Cancel):  # or what was cancelled would start again
            self._draw_in_background()

    def _draw_for_python(self) -> None:
        """Draws all and waits for it, so that a notebook that is run without a browser is saved with its picture."""
        self._draw_at_once()
        with progress.shown():
            self._show(*self._make_views())

    def _draw_in_background(self) -> None:
        self._draw_at_once()
        job = self._session.restart("view", "Working", self._make_views)
        threading.Thread(target=self._follow, args=(job,), daemon=True).start()

    def _follow(self, job: Job) -> None:
        while not wait([job.outcome], POLL_SECONDS).done:
            self._status = running_html(job)
        with self._drawing:
            if job is not self._session.jobs["view"]:
                return
            if job.outcome.exception():
                self._status, self._second = job_html(job, self._session.state), ""
                self._drawn += 1
            else:
                self._show(*job.outcome.result())

    def _make_views(self) -> tuple[State, str | None, dict[str, str]]:
        state = self._session.state
        try:
            return state, second_view(self._session), picture(self._session)
        except ExplorerError as error:
            return state, failure_html(error), {"text/plain": str(error)}

    def _draw_at_once(self) -> None:
        session = self._session
        with self._drawing, self.hold_sync():
            state, form = session.state, session.state.form
            self._bench = bench_html(session, state) + shelf_html(state) + stale_style(state, f".{self._scope}")
            self._options = options_html(state.current)
            self._fields = {
                "filled": str(session.filled_at.get("form", 0)),
                "text": form.text,
                "escapes": form.escapes,
                "add_special_tokens": form.add_special_tokens,
                "view": state.choices.get(VIEW, "Compare"),
            }
            try:
                self._first = first_view(session)
            except ExplorerError as error:
                self._first = failure_html(error)

    def _show(self, asked: State, second: str | None, still: dict[str, str]) -> None:
        now = self._session.state
        with self._drawing:
            self._status = ""
            if second is None or replace(now, choices={}) != replace(asked, choices={}):
                return  # another drawing is on its way
            self._draw_at_once()  # an engine may have been installed meanwhile
            self._second, self._picture = second, _mark_picture(still, self._scope)
            self._drawn += 1
            if self._is_displayed:
                update_display(self._picture, raw=True, display_id=self._scope)


def _mark_picture(bundle: dict[str, str], scope: str) -> dict[str, str]:
    if "text/html" not in bundle:
        return bundle
    # With no kernel behind it, JupyterLab shows an error in the place of the live widget above.
    dead = f".jp-OutputArea-child:has(+ * .{scope}-picture):not(:has(.explorer-widget)) {{ display: none }}"
    return bundle | {"text/html": f'<div class="{scope}-picture"><style>{dead}</style>{bundle["text/html"]}</div>'}


def widget(
    tokenizer: TokenizerSource,
    text: str = "The ferry leaves the harbour at dawn.",
    engines: Sequence[str] | None = None,
) -> Widget:
    """Returns a live view for a notebook: type a text, add tokens, read a cause, apply its fix, and undo.

    Its `.tokenizer` and `.text` can be read and set. It needs no port, and a saved notebook keeps a picture of it.
    `engines` are those of `compare`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> w = explorer.widget(tok, text="low", engines=["fast"])
    >>> w.tokenizer = w.tokenizer.with_token("<T>")
    >>> w.text += "<T>"
    >>> w.tokenizer.encode(w.text).tokens
    ['low', '<T>']
    """
    names = list(Form().engines) if engines is None else engine_names(engines)
    return Widget(Session(State.opening(Item.of(load(tokenizer)), form_for(Input(checked_text(text)), names))))
