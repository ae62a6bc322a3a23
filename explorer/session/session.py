"""One person's state as it is now, with their jobs and the results that they are looking at."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from explorer.core import hosting, limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.files import temporary_folder
from explorer.session.fingerprints import Inputs
from explorer.session.form import Form
from explorer.session.jobs import Job
from explorer.session.shelf import Item, first_to_leave
from explorer.session.state import Choice, State, StateChange, make_switch
from explorer.session.storage import Storage
from explorer.sources.calls import python_for
from explorer.tokenizer.value import Tokenizer

T = TypeVar("T")
_DOUBLE_CLICK_SECONDS = 1


class Stale(ExplorerError):
    """A button was drawn for something that is no longer there."""

    def __init__(self) -> None:
        super().__init__("That was out of date, so nothing was done. Check what is shown now, and try again.")


@dataclass(frozen=True)
class Result(Generic[T]):
    """A value that is on screen, kept for the buttons that are drawn in it."""

    value: T
    revision: str  # of the tokenizer that it is about; empty if it holds whichever is on the bench
    name: str  # of that tokenizer
    code: str = ""  # the Python that repeats it, where that is not the call that made the value
    question: object = None  # what was asked, where asking the same again should cost nothing
    inputs: Inputs = field(default_factory=Inputs)  # of a job's result, which is not made anew when they change
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def python(self) -> str:
        return self.code or python_for(self.value)


class Session:
    def __init__(self, state: State, storage: Storage | None = None, notice: str = "") -> None:
        self.state = state
        self.notice = notice  # what happened that the person did not ask for. Their next action clears it.
        self.save_failure = ""
        self.jobs: dict[str, Job] = {}  # the latest for each place where one can be started
        self.results: dict[str, Result[Any]] = {}  # likewise
        self.changed_at = time.time_ns()  # when the bench, the shelf or the history last changed
        self.filled_at: dict[str, int] = {}  # when an action last changed "form", "engines" or the choice of that name
        self.checking = threading.Lock()  # so that the bar and the health view share one check
        self._storage = storage or Storage()
        self._running_trainings: list[Job] = []
        self._lock = threading.RLock()

    @property
    def tokenizer(self) -> Tokenizer:
        return self.state.current.tokenizer

    def require_shown(self, revision: str) -> State:
        """Returns the state, and raises Stale unless that revision is on the bench. Every action starts here."""
        state = self.state
        if revision != state.current.revision:
            raise Stale
        return state

    def change(self, shown: str, change: StateChange) -> None:
        self.update(shown, lambda state: state.apply(change))

    def put(self, item: Item, form: Form | None = None, choices: Mapping[str, Choice] | None = None) -> None:
        """Puts a tokenizer that was loaded or trained on the bench. The one that was there stays on the shelf.

        On a full shelf, one that can be loaded again makes room.
        """
        self.follow_shelf()
        known = self.state
        is_full = item.revision not in known.shelf and len(known.shelf) >= limits.SHELF.value
        leaving = first_to_leave(known.spare) if is_full else None  # outside the lock, since it may load a path

        def following(state: State) -> State:
            switch = make_switch(state, item)
            state = state.apply(
                replace(switch, form=form or switch.form, choices={**switch.choices, **(choices or {})})
            )
            return state.without_item(leaving) if leaving else state

        notice = f"The shelf was full, so {leaving.full_name} left it. You can load it again." if leaving else ""
        with self._lock:
            self.update(self.state.current.revision, following, notice)

    def update(self, shown: str, following: Callable[[State], State], notice: str = "") -> None:
        """Replaces the state by what `following` makes of it. No action changes the state in any other way."""
        with self._lock:
            progress.raise_if_interrupted()  # a cancelled job changes nothing
            self.state, damage = self._storage.with_arrivals(self.require_shown(shown))
            before = self.state
            self.state = after = self._storage.admit(before, following(before))
            self.notice = " ".join([notice, *damage]).strip()
            self.changed_at = now = time.time_ns()
            if after.form.engines != before.form.engines:
                self.filled_at["engines"] = now
            if after.form.without_engines != before.form.without_engines:  # or typing would be void for no reason
                self.filled_at["form"] = now
            for name in {*before.choices, *after.choices}:
                if after.choices.get(name) != before.choices.get(name):
                    self.filled_at[name] = now
            self.save()

    def set_every_field(self) -> None:
        """Marks every field as set by an action, so that a screen that has just opened fills them all in."""
        with self._lock:
            self.changed_at = time.time_ns()
            self.filled_at = dict.fromkeys(["form", "engines", *self.state.choices], self.changed_at)

    def has_set(self, name: str, since: str) -> bool:
        """Returns whether an action has set that field since a screen last filled it in, at the `changed_at` `since`.

        If so, what the screen sends for the field is void.
        """
        return self.filled_at.get(name, 0) > int(since)

    def edit_form(self, **fields: Any) -> None:
        """Records typing in the form. That is no step in the history, and too frequent to be saved each time."""
        for name in ("text", "pair"):
            limits.TEXT.enforce(len(fields.get(name, "")), "This text")
        with self._lock:
            form = replace(self.state.form, **fields)
            _check_type(vars(form), Form)
            if form.engines != self.state.form.engines:
                form = replace(form, has_example_engines=False)
            self.state = replace(self.state, form=form)

    def choose(self, choices: Mapping[str, Choice]) -> None:
        """Remembers what controls hold. A hosted page refuses a text past the limit."""
        _check_type(choices, dict[str, Choice])
        too_long = [name for name in choices if hosting.is_hosted() and len(str(choices[name])) > limits.TEXT.value]
        with self._lock:
            before, self.state = self.state, self.state.with_choices({**choices, **dict.fromkeys(too_long)})
            if self.state.choices != before.choices:
                self.save()
        if too_long:
            raise ExplorerError(f"A shared server takes no more than {limits.TEXT} in a field. Upload it as a file.")

    def open_view(self, choices: Mapping[str, Choice]) -> None:
        """Opens a tab, and has the screen follow. That is no step in the history."""
        with self._lock:
            self.choose(choices)
            self.changed_at = time.time_ns()
            self.filled_at |= dict.fromkeys(choices, self.changed_at)

    def follow_shelf(self, *notices: str) -> None:
        """Takes in what other tabs have put on the shelf."""
        with self._lock:
            self.state, damage = self._storage.with_arrivals(self.state)
            self.notice = " ".join([*notices, *damage]) or self.notice
            self.changed_at = time.time_ns()

    def save(self) -> None:
        """Stores the state. If that fails for any reason, the work goes on in memory and the bench says so."""
        with self._lock:
            self._running_trainings = [job for job in self._running_trainings if not job.outcome.done()]
            try:
                self._storage.save(self.state, [job.label for job in self._running_trainings])
                failure = ""
            except Exception as error:
                reason = str(getattr(error, "strerror", None) or error).rstrip(".")
                failure = f"Your work is not being saved. {reason}. Export what you want to keep."
            if failure != self.save_failure:
                self.save_failure, self.changed_at = failure, time.time_ns()

    def start(self, place: str, label: str, work: Callable[[], Any], *, is_training: bool = False) -> Job:
        """Starts a job, unless one is running in that place: a Cancel button must stay its own job's."""
        with self._lock:
            job = self.jobs.get(place)
            if job and not job.outcome.done():
                if time.monotonic() - job.started < _DOUBLE_CLICK_SECONDS:
                    return job
                raise ExplorerError(f"“{job.label}” is still running, so nothing new was started. Wait, or cancel it.")
            job = self._register(place, Job(work, label, is_training=is_training))
            if is_training:
                self._running_trainings.append(job)
                self.save()
                job.outcome.add_done_callback(lambda _: self.save())
            return job

    def restart(self, place: str, label: str, work: Callable[[], Any]) -> Job:
        """Starts a job in the place of any that is running there, since the latest request is the one that counts."""
        with self._lock:
            if earlier := self.jobs.get(place):
                earlier.interrupt()
            return self._register(place, Job(work, label))

    def _register(self, place: str, job: Job) -> Job:
        self.jobs[place] = job
        self.results.pop(place, None)
        return job

    def dismiss(self, place: str) -> None:
        """Takes the outcome of that place's job off the screen, unless the job is still running."""
        with self._lock:
            if (job := self.jobs.get(place)) and job.outcome.done():
                del self.jobs[place]

    def cancel(self, job_id: str) -> None:
        job = next((job for job in list(self.jobs.values()) if job.id == job_id), None)
        if job is None:
            raise ExplorerError("That task is no longer running.")
        job.cancel()

    def keep(
        self,
        place: str,
        value: T,
        about: State | None,
        code: str = "",
        question: object = None,
        inputs: Inputs | None = None,
    ) -> Result[T]:
        """Returns the value as the result in that place.

        Its buttons work until another takes its place, and only while the tokenizer of `about` is on the bench.
        """
        revision, name = (about.current.revision, about.current_name) if about else ("", "")
        with self._lock:
            progress.raise_if_interrupted()
            result = self.results[place] = Result(value, revision, name, code, question, inputs or Inputs())
            return result

    def keep_done(self, place: str, value: T, about: State, inputs: Inputs | None = None) -> Result[T]:
        """Keeps the result of work that cannot be taken back, such as a commit, even after a late cancel."""
        result = self.results[place] = Result(
            value, about.current.revision, about.current_name, inputs=inputs or Inputs()
        )
        return result

    def get_or_make(self, place: str, about: State | None, question: object, make: Callable[[], T]) -> Result[T]:
        """Returns the result in that place if it answers this question, and else keeps what `make` returns."""
        kept = self.results.get(place)
        if kept and (kept.revision, kept.question) == (about.current.revision if about else "", question):
            return kept
        return self.keep(place, make(), about, question=question)

    def result(self, result_id: str) -> Result[Any]:
        """Returns the result in which a button was clicked, and raises Stale if it is gone or another tokenizer's."""
        result = self.any_result(result_id)
        if result.revision not in ("", self.state.current.revision):
            raise Stale
        return result

    def any_result(self, result_id: str) -> Result[Any]:
        """Returns that result, whichever tokenizer it is about, and raises Stale if it is gone."""
        for result in list(self.results.values()):
            if result.id == result_id:
                return result
        raise Stale

    @cached_property
    def _downloads(self) -> Path:
        return temporary_folder(owner=self)

    def download_path(self, name: str) -> Path:
        """Returns where to write a file for the person to download. It lasts until the next of that name."""
        return self._downloads / Path(name).name


def _check_type(value: object, kind: Any) -> None:
    """Raises unless the value is of that type. Any other could be stored, but not read back."""
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ExplorerError(f"A field holds a value of the wrong kind ({error}). Reload, and try again.") from None
