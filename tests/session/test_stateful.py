"""Random use of a session through a screen that is not always up to date."""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
import tokenizers
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from explorer import ExplorerError
from explorer.panels.compare import grid_html
from explorer.session import exports, loading
from explorer.session.actions import AddToken, Choose, Redo, Rename, SetOption, Undo
from explorer.session.documents import Documents
from explorer.session.form import Form
from explorer.session.perform import perform
from explorer.session.session import Stale
from explorer.session.sessions import Sessions
from explorer.session.shelf import Item
from tests.session.clicking import FORM, bench, button, buttons, finish

PROBE = "the <a> river<b> a<c>b \\n Ünï"
TOKENS = st.sampled_from(["<a>", "<b>", "<c>", r"\n", ""])


def essentials(state):
    """All that an action can change, apart from the history."""
    return state.current, state.form, dict(state.choices)


class Browser(RuleBasedStateMachine):
    def __init__(self, items):
        super().__init__()
        self.items, self.folder = items, TemporaryDirectory()
        self.restart()
        self.key = self.sessions.open("", is_copy=False)
        self.buttons, self.downloads = [], []
        self.earlier = []  # the states that Undo should bring back
        self.redraw()

    def teardown(self):
        self.folder.cleanup()

    @property
    def session(self):
        return self.sessions[self.key]

    def attempt(self, act, *, is_stale=False, is_history=False):
        before = self.session.state
        try:
            act()
        except ExplorerError as error:
            assert self.session.state == before
            assert isinstance(error, Stale) or not is_stale
            return
        assert not is_stale
        if not is_history and self.session.state.undos != before.undos:
            self.earlier.append(before)

    def send(self, action):
        before = self.session.state
        is_another_step = isinstance(action, Undo) and action.steps != len(before.undos)
        is_stale = action.shown != before.current.revision or is_another_step
        self.attempt(lambda: perform(self.session, action), is_stale=is_stale, is_history=isinstance(action, Undo))
        if isinstance(action, Undo) and not is_stale and before.undos:
            now, step = self.session.state, before.undos[-1]
            if step.label == step.texts.label or len(now.undos) == len(before.undos):
                # Steps that keep typing have their own tests, and this model knows nothing before them.
                self.earlier.clear()
            if not self.earlier:
                return
            expected = self.earlier.pop()
            assert (now.current, now.choices) == (expected.current, expected.choices)
            assert now.form.text in (expected.form.text, before.form.text)
            # What was loaded or trained since stays on the shelf.
            assert expected.shelf.items() <= now.shelf.items()
            perform(self.session, Redo(now.current.revision, len(now.redos)))
            assert essentials(self.session.state) == essentials(before)
            perform(self.session, Undo(before.current.revision, len(before.undos)))
            assert essentials(self.session.state) == essentials(now)

    @rule()
    def redraw(self):
        self.shown = self.session.state.current
        self.buttons = [each.action for each in buttons(bench(self.session))] + self.buttons[:8]

    @rule()
    def restart(self):
        self.sessions = Sessions(lambda: self.items[0], FORM, Path(self.folder.name), hosted=False)

    @rule(token=TOKENS, then_redraw=st.booleans())
    def add_a_token(self, token, then_redraw):
        self.send(AddToken(self.shown.revision, token))
        if then_redraw:
            self.redraw()

    @rule(typed=st.sampled_from(["add_prefix_space=True", "add_eos_token=True", "nonsense"]))
    def set_an_option(self, typed):
        self.send(SetOption(self.shown.revision, typed))

    @precondition(lambda self: self.buttons)
    @rule(number=st.integers(0, 40), then_redraw=st.booleans())
    def click_any_button(self, number, then_redraw):
        action = self.buttons[number % len(self.buttons)]
        self.send(msgspec.structs.replace(action, typed=f"name {number}") if isinstance(action, Rename) else action)
        if then_redraw:
            self.redraw()

    @rule()
    def undo(self):
        self.redraw()
        self.send(Undo(self.shown.revision, len(self.session.state.undos)))
        self.redraw()

    @rule(token=TOKENS)
    def open_the_spacing_grid(self, token):
        grid = grid_html(self.session, token)
        self.buttons = [each.action for each in buttons(grid) if isinstance(each.action, Choose)][:3] + self.buttons

    @rule(text=st.text(max_size=4))
    def type_and_pause(self, text):
        self.session.edit_form(text=text)
        self.session.save()

    @rule(number=st.integers(0, 2), text=st.none() | st.text(max_size=4))
    def a_job_puts_a_tokenizer_on_the_bench(self, number, text):
        filling = () if text is None else (Form(text), {"tab": text})
        self.attempt(lambda: self.session.put(self.items[number], *filling))

    @rule()
    def a_load_fails(self):
        before = self.session.state
        loading.start_loading_uploads(self.session, [str(Path(self.folder.name) / "missing.json")])
        assert isinstance(self.session.jobs["load"].outcome.exception(), ExplorerError)
        assert self.session.state == before

    @rule()
    def export_what_is_shown(self):
        def write():
            exports.start_zip(self.session, self.shown.revision, Documents())
            self.downloads.append((button(finish(self.session, "export"), "Download"), self.shown))

        self.attempt(write, is_stale=self.shown.revision != self.session.state.current.revision)

    @invariant()
    def a_download_is_refused_or_is_what_was_shown_and_still_is(self):
        for click, shown in self.downloads[-2:]:
            try:
                path = exports.file_to_download(self.session, click)
            except Stale:
                continue
            with zipfile.ZipFile(path) as archive:
                name = next(name for name in archive.namelist() if name.endswith("tokenizer.json"))
                written = tokenizers.Tokenizer.from_str(archive.read(name).decode())
            assert shown.revision == self.session.state.current.revision
            assert written.encode(PROBE).ids == shown.tokenizer.encode(PROBE).ids

    @invariant()
    def the_store_holds_the_state(self):
        stored = Sessions(lambda: self.items[0], FORM, Path(self.folder.name), hosted=False)[self.key]
        assert stored.state == self.session.state and not stored.notice


@pytest.mark.slow
def test_what_is_exported_was_shown_and_undo_restores(trained, no_proof):
    items = [Item.of(trained(style)) for style in ("bart", "gpt2", "bert")]
    # Shrinking a failure would take many minutes.
    chosen = settings(
        max_examples=20, stateful_step_count=30, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Browser(items), settings=chosen)
