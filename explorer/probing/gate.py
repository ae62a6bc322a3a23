"""The gate that every repair, fix and export passes: what does a change do to the input of a trained model?

The same texts, pairs and conversations are encoded before and after the change, in each engine. A change may be
made unasked only if every encoding that it changes becomes the one that the tokenizer's own files state.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from explorer.core.aspects import DECODED, IDS, TYPE_IDS, Aspect
from explorer.core.encodings import Encoding, Json
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.files import Files
from explorer.core.inputs import Input
from explorer.core.wording import counted, quoted
from explorer.engines.client import Answer
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.protocol import GetProfile, Profile
from explorer.engines.table import CURRENT, FILE
from explorer.formats.folder import json_bytes
from explorer.probing.differences import CachingEncoder, Encoder
from explorer.probing.effect import Effect, TriedInput
from explorer.probing.samples import CONVERSATION, PROBE, around_changed_tokens, rendered_conversations, texts_and_pairs
from explorer.probing.survey import Survey, survey
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.stated import FORMS, release_4
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine, source_files_of, with_files

_ASPECTS = (IDS, DECODED, TYPE_IDS)
_BATCH_SETTINGS = ("model_max_length", "padding_side")


def effect_of(
    before: Tokenizer,
    after: Tokenizer,
    engines: Sequence[Engine] | None = None,
    add_special_tokens: bool = True,
    change_input: Callable[[Input], Input] | None = None,
) -> Effect:
    """Return what changes from one tokenizer to the other, by default in transformers 5 and 4.57 and in `file`.

    `change_input` is for a change of the call, such as stripping each text first.
    """
    if before == after and change_input is None:
        return Effect(before, Counter(), [], [], [])
    if _stored(source_files_of(before))["dropout"] == _stored(source_files_of(after))["dropout"]:
        before, after = without_dropout(before), without_dropout(after)
    profile = _profile_after(before, after)
    other_changes = tuple(_other_changes(before, after, profile))

    groups = texts_and_pairs(before, add_special_tokens)
    cases = [(group, given, given) for group, inputs in groups.items() for given in inputs]
    cases += [(PROBE, given, given) for given in around_changed_tokens(profile_of(before), profile)]
    # A template may write the time, so one that has not changed is rendered only once.
    olds, news = map(rendered_conversations, (before, after if other_changes else before))
    cases += [(CONVERSATION, old, new or Input()) for old, new in zip(olds, news, strict=True) if old]
    if change_input:
        cases = [(group, old, change_input(new)) for group, old, new in cases]
    chosen = engines or [engine for engine in (CURRENT, release_4(before), FILE) if engine]
    return _measure(before, after, tuple(chosen), tuple(cases), other_changes)


@dataclass(frozen=True)
class _ChangedCall:
    """An encoder that is given another input in place of each, as when the chat template or the call has changed."""

    encoder: Encoder
    new_inputs: Mapping[Input, Input]

    def encode_each(self, inputs: Iterable[Input], aspects: Iterable[Aspect] = ()) -> list[Answer]:
        return self.encoder.encode_each([self.new_inputs[given] for given in inputs], aspects)


@lru_cache(maxsize=16)  # the page asks again after every key
def _measure(
    before: Tokenizer,
    after: Tokenizer,
    engines: tuple[Engine, ...],
    cases: tuple[tuple[str, Input, Input], ...],
    other_changes: tuple[str, ...],
) -> Effect:
    new_inputs = {old: new for _, old, new in cases}

    def run(engine: Engine) -> Survey:
        changed = _ChangedCall(CachingEncoder(client(after, engine, is_trial=True), _ASPECTS), new_inputs)
        return survey([_unchanged(before, engine), changed], new_inputs, _ASPECTS, "Trying the change")

    able, failures = on_each(engines, lambda engine: client(before, engine).describe())
    surveys, lost = on_each(able, run)
    for error in [*failures.values(), *lost.values()]:
        if not isinstance(error, LoadFailed | NotApplicable):  # which says nothing about the change
            raise error
    differing = {given for found in surveys.values() for suspects in found.suspects.values() for given in suspects}
    samples = [TriedInput(given, group, {}, {}) for group, given, _ in cases if given in differing]
    for engine, found in surveys.items():
        for sample, (old, new) in zip(samples, found.comparer.answers([each.given for each in samples]), strict=True):
            if isinstance(old, Encoding):
                sample.before[engine] = old
                if isinstance(new, Encoding):
                    sample.after[engine] = new
    return Effect(before, Counter(group for group, _, _ in cases), samples, list(lost), list(other_changes))


@lru_cache(maxsize=6)
def _unchanged(tokenizer: Tokenizer, engine: Engine) -> CachingEncoder:
    return CachingEncoder(client(tokenizer, engine), _ASPECTS)


@lru_cache(maxsize=16)
def _profile_after(before: Tokenizer, after: Tokenizer) -> Profile:
    """Return the profile of `after` in the reference engine of `before`, so that the two can be compared."""
    try:
        return client(after, reference_engine(before), is_trial=True).ask(GetProfile())
    except (LoadFailed, NotApplicable):  # running the samples reports that
        return profile_of(before)


def _other_changes(before: Tokenizer, after: Tokenizer, new: Profile) -> Iterator[str]:
    """Yield a sentence for each change in what a trainer or a model reads beside the encodings."""
    old = profile_of(before)
    if (added := new.vocab_size - old.vocab_size) > 0:
        yield f"It adds {counted(added, 'id')}, so a trained model needs `resize_token_embeddings`."
    for role in sorted(old.roles.keys() | new.roles.keys()):
        if old.roles.get(role) != new.roles.get(role):
            was, now = (quoted(each.roles[role]) if role in each.roles else "not set" for each in (old, new))
            yield f"`{role}` was {was} and becomes {now}, which a model's own configs do not know."
    for name in _BATCH_SETTINGS:
        if old.settings.get(name) != new.settings.get(name):
            yield f"`{name}` becomes {new.settings.get(name)}, so batches are made in another way."
    if _stored(source_files_of(before))["truncation"] != _stored(source_files_of(after))["truncation"]:
        yield "Libraries that read only tokenizer.json no longer cut long texts as they did."
    if (template := old.settings.get("chat_template")) and template != new.settings.get("chat_template"):
        yield "The chat template is edited, and trainers such as TRL know one only by its exact text."


def without_dropout(tokenizer: Tokenizer) -> Tokenizer:
    """Return the tokenizer with BPE dropout off. Random ids would look like a change."""
    files = source_files_of(tokenizer)
    if not _stored(files)["dropout"]:
        return tokenizer
    pipeline = files.json("tokenizer.json")
    pipeline["model"]["dropout"] = None
    return with_files(tokenizer, Files({**files, "tokenizer.json": json_bytes(pipeline, indent=None)}))


@lru_cache(maxsize=8)
def _stored(files: Files) -> Json:
    """Return the settings of tokenizer.json whose effect short samples cannot show."""
    pipeline = files.json("tokenizer.json")
    return {"dropout": pipeline.get("model", {}).get("dropout"), "truncation": pipeline.get("truncation")}


def source_to_write(tokenizer: Tokenizer) -> Tokenizer:
    """Return the tokenizer from which to write new files, so that writing them passes the gate.

    That is the tokenizer itself, unless its files would then carry one release's misreading into the others.
    """
    for rewrite in (lambda source: source, *FORMS.values()):
        candidate = rewrite(tokenizer)
        if effect_of(tokenizer, rebuild(candidate, model_config=False)).only_restores:
            return candidate
    return tokenizer
