"""What a tokenizer feeds a model in one engine, in the forms that a lock holds."""

import hashlib
import heapq
import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from explorer.core import progress
from explorer.core.aspects import IDS, TYPE_IDS
from explorer.core.batches import batch_by_count, rejoin_documents
from explorer.core.encodings import Encoding, token_bytes
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Conversation, Input
from explorer.core.wording import truncated
from explorer.engines.client import Answer, Client
from explorer.engines.protocol import ListEntries
from explorer.features.lock.file import Hashes, Probe
from explorer.probing.conversations import VARIED
from explorer.probing.probes import structured_probes
from explorer.probing.samples import ordinary_texts, probe_texts
from explorer.sources.conversations import Conversations
from explorer.sources.corpora import Corpus
from explorer.tokenizer.value import Tokenizer, client, edits_of, files_of, profile_of

MOST_HASHES = 10_000
_IDS_IN_A_RANGE = 4096
_LONGEST_PROBE = 100  # characters
_AT_ONCE = 200
_NEW_YEAR = {"%Y": "2025", "%m": "01", "%d": "01", "%b": "Jan", "%B": "January"}
_STOPPED_CLOCK = "{%- macro strftime_now(form) %}{{- form"
_STOPPED_CLOCK += "".join(f" | replace('{code}', '{text}')" for code, text in _NEW_YEAR.items()) + " -}}{% endmacro %}"


class Fed(NamedTuple):
    """One document or conversation of the user's."""

    where: str
    input: Input
    input_hash: str
    ids_hash: str


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]


def open_engine(tokenizer: Tokenizer, engine: str) -> Client:
    """Returns the engine with the template's clock stopped, or one that writes the date would change each day."""
    template = profile_of(tokenizer).settings.get("chat_template")
    if "strftime_now" not in str(template):
        return client(tokenizer, engine)
    if isinstance(template, dict):
        return client(
            tokenizer.with_options(chat_template={name: _STOPPED_CLOCK + each for name, each in template.items()}),
            engine,
        )
    return client(tokenizer.with_options(chat_template=f"{_STOPPED_CLOCK}{template}"), engine)


def describe_setting(tokenizer: Tokenizer, engine: Client) -> dict[str, str]:
    description = engine.describe()
    edits = ", ".join(truncated(edit.label, 60) for edit in edits_of(tokenizer))
    own = {"engine": engine.engine.name.partition(":")[0], "class": description.implementation}
    return own | description.versions | ({"edits": truncated(edits, 500)} if edits else {})


def hash_files(tokenizer: Tokenizer) -> dict[str, str]:
    return {name: hashlib.sha256(data).hexdigest()[:12] for name, data in files_of(tokenizer).items()}


def hash_vocabulary(tokenizer: Tokenizer, engine: Client) -> dict[str, str]:
    """Returns hashes of what each token's own text is encoded to, which shows a change that no probe touches."""
    entries, spelling = client(tokenizer).ask(ListEntries()), profile_of(tokenizer).spelling
    texts = [
        raw if at in entries.registered else token_bytes(raw, spelling).decode(errors="ignore")
        for at, raw in zip(entries.ids, entries.raws, strict=True)
    ]
    with progress.phase("Encoding the vocabulary"):
        pairs = zip(entries.ids, zip(texts, engine.ids(texts, False), strict=True), strict=True)
    return {
        f"{number * _IDS_IN_A_RANGE}-{(number + 1) * _IDS_IN_A_RANGE - 1}": _hash(list(own))
        for number, own in groupby(pairs, lambda pair: pair[0] // _IDS_IN_A_RANGE)
    }


def choose_probes(tokenizer: Tokenizer) -> list[Input]:
    """Returns the plainest first, so that the first to change is easy to read."""
    texts = [
        text for text in ("Hello, world!", *probe_texts(tokenizer), *ordinary_texts()) if len(text) <= _LONGEST_PROBE
    ]
    structured = [each for each in structured_probes(tokenizer) if each.messages is None][::8]
    return list(dict.fromkeys([*map(Input, texts), *structured, *map(_as_input, VARIED)]))


def record_probes(engine: Client, inputs: list[Input]) -> Iterator[tuple[Probe, Answer]]:
    """Yields each input as a probe, with the engine's answer."""
    for given, answer in zip(inputs, engine.encode_each(inputs, (IDS, TYPE_IDS)), strict=True):
        probe = Probe(given.text if isinstance(given.argument, str) else [*given.argument], None, given.options)
        if isinstance(answer, Encoding):
            probe.ids = " ".join(map(str, answer.ids))
            probe.prompt = "" if given.messages is None else answer.text
            if "type_ids" in answer.optional and any(answer.type_ids or ()):
                probe.type_ids = "".join(map(str, answer.type_ids or ()))
        yield probe, answer


def feed_documents(engine: Client, corpus: Corpus) -> Iterator[Fed]:
    done = 0
    with progress.phase("Encoding your documents", unit="documents") as advance:
        for texts in rejoin_documents(corpus.batches()):
            for text, ids in zip(texts, engine.ids(texts, True), strict=True):
                done += 1
                yield Fed(f"document {done:,}", Input(text), _hash(text), _hash(ids))
            advance(done)


def feed_chats(engine: Client, rows: Conversations, unreadable: list[str]) -> Iterator[Fed]:
    """Yields each conversation, and adds the places of the rows that have none to `unreadable`."""
    with progress.phase("Encoding your conversations", unit="rows") as advance:
        for number, batch in enumerate(batch_by_count(rows, _AT_ONCE)):
            unreadable += [row.where for row in batch if row.problem]
            placed = [(row.where, _as_input(each)) for row in batch for each in row.conversations]
            for (where, given), answer in zip(
                placed, engine.encode_each((each for _, each in placed), [IDS]), strict=True
            ):
                if isinstance(answer, NotApplicable):
                    raise answer
                ids = answer.ids if isinstance(answer, Encoding) else None
                yield Fed(where, given, _hash([given.argument, given.options]), _hash(ids))
            advance(number * _AT_ONCE + len(batch))


def _as_input(conversation: Conversation) -> Input:
    if conversation.is_plain:
        return Input("".join(message["content"] for message in conversation.messages))
    return conversation.as_input()


def summarize(fed: Iterable[Fed]) -> Hashes:
    """Returns hashes of all, and of each of those with the lowest hashes, which an edit of the data hardly changes."""
    count = inputs = ids = 0
    each: dict[str, str] = {}
    for own in fed:
        count, inputs, ids = count + 1, inputs + int(own.input_hash, 16), ids + int(_hash(own[2:]), 16)
        each[own.input_hash] = own.ids_hash
        if len(each) > 2 * MOST_HASHES:
            each = dict(heapq.nsmallest(MOST_HASHES, each.items()))
    return Hashes(count, (_hash(inputs), _hash(ids)), dict(heapq.nsmallest(MOST_HASHES, each.items())))
