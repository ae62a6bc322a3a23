"""Write down what a model is fed, and later verify it, with only one environment at hand each time."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Prefix

from explorer.core import progress
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.files import user_path
from explorer.core.inputs import quoted_input
from explorer.core.wording import argument, counted, first_few, quoted
from explorer.engines.client import Client
from explorer.features.compare import model_reads_type_ids
from explorer.features.lock import recording
from explorer.features.lock.file import VERSION, Hashes, LockFile, Probe, read_lock, refuse_other_file, write_lock
from explorer.features.lock.recording import Fed
from explorer.features.lock.result import Locked, Tally, Verification
from explorer.sources.calls import recorded
from explorer.sources.conversations import Conversations, DataRows
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource

_NOUNS = {"corpus": "document", "chats": "conversation"}


@recorded()
def lock(
    tokenizer: TokenizerSource,
    path: str | os.PathLike[str],
    corpus: CorpusSource | None = None,
    chats: Any = None,
    engine: str = "fast",
) -> Locked:
    """Writes a file with the ids that the tokenizer gives today, for `verify`. It replaces an earlier lock.

    It holds some probes and conversations with their ids, and of `corpus` and `chats` only hashes.
    """
    target = _checked_path(path)
    refuse_other_file(target)
    with progress.shown():
        loaded = load(tokenizer)
        runner, notes = recording.open_engine(loaded, engine), list[str]()
        setting = recording.describe_setting(loaded, runner)
        answered = recording.record_probes(runner, recording.choose_probes(loaded))
        probes = [probe for probe, answer in answered if not isinstance(answer, NotApplicable)]
        data = {name: recording.summarize(fed) for name, fed in _feed(runner, corpus, chats, notes)}
        vocabulary = recording.hash_vocabulary(loaded, runner)
    files = recording.hash_files(loaded)
    write_lock(target, LockFile(VERSION, setting, files, vocabulary, probes, data.get("corpus"), data.get("chats")))
    documents, conversations = (data[name].count if name in data else 0 for name in _NOUNS)
    return Locked(target, runner.engine.name, len(probes), documents, conversations, notes)


@recorded()
def verify(
    tokenizer: TokenizerSource,
    path: str | os.PathLike[str],
    corpus: CorpusSource | None = None,
    chats: Any = None,
    engine: str = "fast",
) -> Verification:
    """Tells whether the tokenizer still gives the ids of a `lock`. Other versions or files alone are no failure.

    The result has `ok`, `changed` with a count for each kind of input, and `other_changes` in versions and files.
    """
    target = _checked_path(path)
    locked = read_lock(target)
    with progress.shown():
        loaded = load(tokenizer)
        runner, notes = recording.open_engine(loaded, engine), list[str]()
        setting = recording.describe_setting(loaded, runner)
        tallies = {
            name: _verify_data(runner, fed, getattr(locked, name), _NOUNS[name], notes)
            for name, fed in _feed(runner, corpus, chats, notes)
        }
        for name, noun in _NOUNS.items():
            if (hashes := getattr(locked, name)) and name not in tallies:
                notes.append(f"The lock has {counted(hashes.count, noun)}. Give {argument(name + '=')} to verify them.")
        of_probes = _verify_probes(runner, locked.probes, notes, model_reads_type_ids(loaded) is not False)
        of_vocabulary = _verify_vocabulary(locked.vocabulary, recording.hash_vocabulary(loaded, runner))
    others = list(_describe_changes(locked.setting, setting, with_values=True))
    others += _describe_changes(locked.files, recording.hash_files(loaded), with_values=False)
    return Verification(target, [*tallies.values(), of_probes, of_vocabulary], others, notes)


def _checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path).strip():
        raise ExplorerError("Give the path of the lock file, such as 'tokenizer.lock'.")
    return user_path(path)


def _feed(
    engine: Client, corpus: CorpusSource | None, chats: Any, notes: list[str]
) -> Iterator[tuple[str, Iterator[Fed]]]:
    """Yields each kind of data that was given. Once that has been read, the notes on its reading are added."""
    if corpus is not None:
        reader = Corpus(corpus)
        yield "corpus", recording.feed_documents(engine, reader)
        notes += reader.context.remarks
    if chats is not None:
        unreadable: list[str] = []
        yield "chats", recording.feed_chats(engine, Conversations(DataRows(chats)), unreadable)
        if unreadable:
            notes.append(f"Left out {counted(len(unreadable), 'row')} that cannot be read, first {unreadable[0]}.")


def _verify_data(engine: Client, fed: Iterable[Fed], locked: Hashes | None, noun: str, notes: list[str]) -> Tally:
    known = locked.each if locked else {}
    compared, changed, first = 0, 0, ""

    def compare(own: Fed) -> Fed:
        nonlocal compared, changed, first
        compared += own.input_hash in known
        if known.get(own.input_hash, own.ids_hash) != own.ids_hash:
            changed += 1
            first = first or f"The first is {own.where}, {quoted_input(own.input)}. {_describe_now(engine, own)}"
        return own

    now = recording.summarize(map(compare, fed))
    if locked and now.of_all[0] == locked.of_all[0]:
        if now.of_all == locked.of_all:
            return Tally(noun, now.count, 0)
        if not changed:
            return Tally(noun, now.count, 1, f"At least one {noun} changed, outside the sample that the lock has.")
        if compared < now.count:
            notes.append(f"The lock has a sample, so about {changed * now.count // compared:,} {noun}s changed in all.")
    elif compared < now.count:
        unknown = counted(now.count - compared, noun)
        notes.append(f"The lock has nothing on {unknown} of those given. Lock again to guard them.")
    return Tally(noun, compared, changed, first)


def _describe_now(engine: Client, fed: Fed) -> str:
    [answer] = engine.encode_each([fed.input])
    return f"Its ids are now {first_few(answer.ids, 12)}." if isinstance(answer, Encoding) else str(answer)


def _verify_probes(engine: Client, locked: list[Probe], notes: list[str], with_type_ids: bool) -> Tally:
    inputs = [probe.read_input() for probe in locked]
    compared, changes = 0, []
    for old, given, (new, answer) in zip(locked, inputs, recording.record_probes(engine, inputs), strict=True):
        if engine.takes(given):  # so a chat template that has gone counts as a change
            compared += 1
            if old.ids != new.ids or (with_type_ids and old.type_ids != new.type_ids):
                how = _describe_difference(old, new) if isinstance(answer, Encoding) else f"now fails. {answer}"
                changes.append(f"The probe{' ' if given.is_plain else ' with '}{quoted_input(given)} {how}")
    if compared < len(locked):
        notes.append(f"The {engine.engine.name} engine does not take {len(locked) - compared:,} of the probes.")
    return Tally("probe", compared, len(changes), changes[0] if changes else "")


def _describe_difference(old: Probe, new: Probe) -> str:
    if old.ids is None:
        return "failed, and now has ids."
    if old.prompt != new.prompt:
        at = Prefix.similarity(old.prompt, new.prompt)
        return (
            f"had {quoted(old.prompt[at:])} from character {at} of its prompt, and now has {quoted(new.prompt[at:])}."
        )
    if old.ids == new.ids:
        was, now = (first_few(each.type_ids, 20) or "none" for each in (old, new))
        return f"had the type ids {was}, and now has {now}."
    before, after = old.ids.split(), (new.ids or "").split()
    start = max(Prefix.similarity(before, after) - 2, 0)
    was, now = ("… " * bool(start) + (first_few(ids[start:], 10) or "none") for ids in (before, after))
    return f"had the ids {was}, and now has {now}."


def _verify_vocabulary(old: dict[str, str], new: dict[str, str]) -> Tally:
    changed = [ids for ids in old | new if old.get(ids) != new.get(ids)]
    first = (
        f"The tokens with the ids {changed[0]}, or what their texts are encoded to, have changed." if changed else ""
    )
    return Tally("vocabulary range", len(old | new), len(changed), first)


def _describe_changes(old: dict[str, str], new: dict[str, str], *, with_values: bool) -> Iterator[str]:
    for name in old | new:
        if old.get(name) == new.get(name):
            continue
        if with_values:
            yield f"{name} from {old.get(name, 'none')} to {new.get(name, 'none')}"
        elif name in old and name in new:
            yield f"the content of {name}"
        else:
            yield f"{name} is {'gone' if name in old else 'new'}"
