"""One person's state as it is now, with their jobs and the results that they are looking at."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from explorer.core import hosting, limits, progress
from explorer.core.errors import ExplorerError
from explorer.core.temporary import temporary_folder
from explorer.core.wording import listed
from explorer.session.form import Form
from explorer.session.jobs import Job
from explorer.session.results import Result
from explorer.session.state import Change, Choice, Item, State, taking
from explorer.tokenizer.value import Tokenizer, files_of

T = TypeVar("T")
_DOUBLE_CLICK_SECONDS = 1
Save = Callable[[State, list[str]], None]  # takes the state, and the labels of the jobs that a restart would end


class Stale(ExplorerError):
    """A button was drawn for something that is no longer there."""

    def __init__(self) -> None:
        super().__init__("That was out of date, so nothing was done. Check what is shown now, and try again.")


class Session:
    def __init__(self, state: State, save: Save = lambda state, jobs: None, notice: str = "") -> None:
        self.state = state
        self.notice = notice  # what happened that the person did not ask for. Their next action clears it.
        self.save_failure = ""
        self.jobs: dict[str, Job] = {}  # the latest for each place where one can be started
        self.results: dict[str, Result[Any]] = {}  # likewise
        self.changed_at = time.time_ns()  # when the bench, the shelf or the history last changed
        self.filled_at: dict[str, int] = {}  # when an action last changed "form", or the choice of that name
        self._save = save
        self._running_trainings: list[Job] = []
        self._lock = threading.RLock()

    @property
    def tokenizer(self) -> Tokenizer:
        return self.state.current.tokenizer

    def showing(self, revision: str) -> State:
        """The state, if that is the tokenizer on the bench. Whatever acts on a tokenizer gets it from here."""
        state = self.state
        if revision != state.current.revision:
            raise Stale
        return state

    def change(self, shown: str, change: Change) -> None:
        self.update(shown, lambda state: state.after(change))

    def put(self, item: Item, form: Form | None = None, choices: Mapping[str, Choice] | None = None) -> None:
        """Put a tokenizer that was loaded or trained on the bench. The one that was there stays on the shelf."""
        with self._lock:
            change = replace(taking(self.state, item), form=form, choices=choices or {})
            gone = listed(each.tokenizer.name for each in change.removed)
            notice = f"The shelf was full, so {gone} left it. Undo brings that back." if gone else ""
            self.update(self.state.current.revision, lambda state: state.after(change), notice)

    def update(self, shown: str, following: Callable[[State], State], notice: str = "") -> None:
        """The one way in which an action changes the state."""
        with self._lock:
            progress.raise_if_interrupted()  # a cancelled job changes nothing
            before = self.showing(shown)
            self.state = after = _within_size(following(before), before)
            self.notice = notice
            self.changed_at = now = time.time_ns()
            if after.form != before.form:
                self.filled_at["form"] = now
            for name in {*before.choices, *after.choices}:
                if after.choices.get(name) != before.choices.get(name):
                    self.filled_at[name] = now
            self.save()

    def set_every_field(self) -> None:
        """For a screen that has just opened, whose fields are at their defaults."""
        with self._lock:
            self.changed_at = time.time_ns()
            self.filled_at = dict.fromkeys(["form", *self.state.choices], self.changed_at)

    def has_set(self, field: str, since: str) -> bool:
        """`since` is the `changed_at` for which a screen last filled in its fields.

        If an action has set that field since, what the screen sends for it is void.
        """
        return self.filled_at.get(field, 0) > int(since)

    def edit_form(self, **fields: Any) -> None:
        """For typing, which is no step in the history, and too frequent to be saved each time."""
        for name in ("text", "pair"):
            limits.TEXT.enforce(len(fields.get(name, "")), "This text")
        with self._lock:
            self.state = replace(self.state, form=replace(self.state.form, **fields))

    def choose(self, choices: Mapping[str, Choice]) -> None:
        """Remember what controls hold. A text past the limit is left to its field, and not stored."""
        kept = {name: None if len(str(value)) > limits.TEXT.value else value for name, value in choices.items()}
        with self._lock:
            before, self.state = self.state, self.state.with_choices(kept)
            if self.state.choices != before.choices:
                self.save()

    def add_to_shelf(self, items: list[Item], notice: str) -> None:
        with self._lock:
            self.state = self.state.with_items(items)
            self.notice = notice or self.notice
            self.changed_at = time.time_ns()

    def save(self) -> None:
        """If the disk refuses, the work goes on in memory and the bench says so."""
        with self._lock:
            self._running_trainings = [job for job in self._running_trainings if not job.outcome.done()]
            try:
                self._save(self.state, [job.label for job in self._running_trainings])
                failure = ""
            except OSError as error:
                failure = f"Your work is not being saved ({error.strerror or error}). Export what you want to keep."
            if failure != self.save_failure:
                self.save_failure, self.changed_at = failure, time.time_ns()

    def start(self, place: str, label: str, work: Callable[[], Any], *, is_training: bool = False) -> Job:
        """While a job runs in that place no other starts, so that its Cancel button stays its own."""
        with self._lock:
            job = self.jobs.get(place)
            if job and not job.outcome.done():
                if time.monotonic() - job.started < _DOUBLE_CLICK_SECONDS:
                    return job
                raise ExplorerError(f"“{job.label}” is still running, so nothing new was started. Wait, or cancel it.")
            job = self._started(place, Job(work, label, is_training=is_training))
            if is_training:
                self._running_trainings.append(job)
                self.save()
                job.outcome.add_done_callback(lambda _: self.save())
            return job

    def restart(self, place: str, label: str, work: Callable[[], Any]) -> Job:
        """For where the latest request is the one that counts."""
        with self._lock:
            if earlier := self.jobs.get(place):
                earlier.interrupt()
            return self._started(place, Job(work, label))

    def _started(self, place: str, job: Job) -> Job:
        self.jobs[place] = job
        self.results.pop(place, None)
        return job

    def cancel(self, job_id: str) -> None:
        job = next((job for job in list(self.jobs.values()) if job.id == job_id), None)
        if job is None:
            raise ExplorerError("That task is no longer running.")
        job.cancel()

    def keep(self, place: str, value: T, about: Item | None, question: object = None) -> Result[T]:
        """Its buttons work until another result takes its place, and only while `about` is on the bench."""
        with self._lock:
            progress.raise_if_interrupted()
            result = self.results[place] = Result(value, about.revision if about else "", question)
            return result

    def answered(self, place: str, about: Item | None, question: object, work: Callable[[], T]) -> Result[T]:
        """The result in that place if it answers this question, and else a new one."""
        kept = self.results.get(place)
        if kept and (kept.revision, kept.question) == (about.revision if about else "", question):
            return kept
        return self.keep(place, work(), about, question)

    def result(self, result_id: str) -> Result[Any]:
        """The one in which a button was clicked."""
        for result in list(self.results.values()):
            if result.id == result_id and result.revision in ("", self.state.current.revision):
                return result
        raise Stale

    @cached_property
    def _downloads(self) -> Path:
        return temporary_folder(owner=self)

    def download_path(self, name: str) -> Path:
        """Where to write a file for the person to download. It lasts until the next of that name."""
        return self._downloads / Path(name).name


def _within_size(state: State, before: State) -> State:
    """One visitor must not fill a shared server. Their oldest history goes first."""
    if not hosting.is_hosted():
        return state
    limit = limits.HOSTED_SHELF
    while _size(state) > limit.value and state.undos:
        state = replace(state, undos=state.undos[1:])
    if _size(state) > _size(before):
        limit.enforce(_size(state), "With this tokenizer, your shelf")
    return state


def _size(state: State) -> int:
    return sum(files.size for files in {files_of(item.tokenizer) for item in state.items})
