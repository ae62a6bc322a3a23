"""How two tokenizers are defined differently, in a sentence for each change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Prefix

from explorer.core.encodings import FLAGS, STAGES, Json, token_bytes
from explorer.core.wording import counted, first_few, keywords, quoted, stage_name
from explorer.engines.protocol import ListEntries
from explorer.formats.pipeline import how_stage_differs, merge_pairs, model_type, steps
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer, client, profile_of, running_pipeline, setup_of

_MOST_NAMED = 5
_MOST_TEXTS = 100  # of each kind of change
_CONTEXT = 20  # characters before the place where two templates part


class Side:
    """One of the two tokenizers, as its reference engine runs it."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.profile = tokenizer, profile_of(tokenizer)
        entries = client(tokenizer).ask(ListEntries())
        self.ids = dict(zip(entries.raws, entries.ids, strict=True))
        self.added = {token["content"]: token for token in self.profile.added}
        self.has_pipeline = self.profile.has_pipeline
        self.model: Json = running_pipeline(tokenizer)["model"] if self.has_pipeline else {}
        self.merges = merge_pairs(self.model) if "merges" in self.model else []
        self.scores = dict(self.model["vocab"]) if self.model and model_type(self.model) == "Unigram" else {}

    @cached_property
    def stored_stages(self) -> Json:
        """Those that other libraries would run, which a class of transformers 5 may replace."""
        return definition_of(self.tokenizer).pipeline if self.has_pipeline else {}

    def text_of(self, raw: str) -> str:
        return raw if raw in self.added else token_bytes(raw, self.profile.spelling).decode(errors="replace")


@dataclass(frozen=True)
class Change:
    sentence: str
    texts: tuple[str, ...] = ()  # on which it is likely to show


def changes_between(old: Side, new: Side) -> list[Change]:
    finders = (_model, _vocabulary, _merges, _flags, _roles, _stages, _template, _settings)
    return [change for find in finders for change in find(old, new)]


def _naming(sentence: str, side: Side, raws: list[str], labels: Mapping[str, str] | None = None) -> Iterator[Change]:
    if raws:
        texts = [side.text_of(raw) for raw in raws[:_MOST_TEXTS]]
        named = [f"{quoted(text)}{(labels or {}).get(raw, '')}" for raw, text in zip(raws, texts, strict=False)]
        yield Change(f"{sentence}: {first_few(named, _MOST_NAMED, ', ')}.", tuple(texts))


def _values(what: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Change]:
    def shown(value: object) -> str:
        return "not set" if value is None else quoted(value if isinstance(value, str) and value else repr(value), 60)

    for name in old.keys() | new.keys():
        if old.get(name) != new.get(name):
            yield Change(f"{what} `{name}` was {shown(old.get(name))}, and is now {shown(new.get(name))}.")


def _sorted(changes: Iterator[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: change.sentence)


def _model(old: Side, new: Side) -> Iterator[Change]:
    if old.tokenizer.kind != new.tokenizer.kind:
        yield Change(f"The model was {old.tokenizer.kind}, and is now {new.tokenizer.kind}.")
        return
    # An empty prefix and none at all mean the same.
    before, after = (
        {name: value for name, value in side.model.items() if name not in ("vocab", "merges") and value != ""}
        for side in (old, new)
    )
    yield from _sorted(_values("The model's", before, after))


def _vocabulary(old: Side, new: Side) -> Iterator[Change]:
    for verb, side, other in (("gained", new, old), ("lost", old, new)):
        own = [raw for raw in side.ids if raw not in other.ids]
        for noun, raws in (
            ("added token", [raw for raw in own if raw in side.added]),
            ("token", [raw for raw in own if raw not in side.added]),
        ):
            labels = {raw: f" ({side.ids[raw]})" for raw in raws}
            yield from _naming(f"The vocabulary {verb} {counted(len(raws), noun)}", side, raws, labels)
    moved = {raw: f" ({was} → {new.ids[raw]})" for raw, was in old.ids.items() if new.ids.get(raw, was) != was}
    yield from _naming(f"The id of {counted(len(moved), 'token')} changed", new, list(moved), moved)
    rescored = [raw for raw, score in old.scores.items() if abs(new.scores.get(raw, score) - score) > 1e-9]
    yield from _naming(f"The score of {counted(len(rescored), 'token')} changed", new, rescored)


def _merges(old: Side, new: Side) -> Iterator[Change]:
    shared = set(old.merges) & set(new.merges)
    for verb, side in (("gained", new), ("lost", old)):
        made = ["".join(pair) for pair in side.merges if pair not in shared]
        yield from _naming(f"The model {verb} {counted(len(made), 'merge')}, which would make", side, made)
    before, after = (dict.fromkeys(pair for pair in side.merges if pair in shared) for side in (old, new))
    moved = ["".join(ours) for ours, theirs in zip(before, after, strict=True) if ours != theirs]
    yield from _naming("The merges are in another order, at those that make", old, moved)


def _flags(old: Side, new: Side) -> Iterator[Change]:
    by_change: dict[str, list[str]] = {}
    for raw in old.added | new.added:
        if raw not in old.ids or raw not in new.ids:
            continue
        before, after = old.added.get(raw), new.added.get(raw)
        if not before or not after:
            what = "now" if after else "no longer"
            by_change.setdefault(f"These entries are {what} matched as added tokens", []).append(raw)
        elif flags := {flag: after[flag] for flag in (*FLAGS, "special") if after[flag] != before[flag]}:
            by_change.setdefault(f"The flags are now `{keywords(flags)}` on", []).append(raw)
    for sentence, raws in by_change.items():
        yield from _naming(sentence, new, raws)


def _roles(old: Side, new: Side) -> list[Change]:
    return _sorted(_values("The role", old.profile.roles, new.profile.roles))


def _stages(old: Side, new: Side) -> Iterator[Change]:
    for name in STAGES:
        noun = stage_name(name)
        places = {
            f"The {noun}": (old.profile.stages, new.profile.stages),
            f"The {noun} in tokenizer.json, which the class replaces,": (old.stored_stages, new.stored_stages),
        }
        for subject, (before, after) in places.items():
            if steps(before.get(name)) != steps(after.get(name)):
                yield Change(f"{subject} now {how_stage_differs(after.get(name), before.get(name), 'the')}.")
                break


def _template(old: Side, new: Side) -> Iterator[Change]:
    sources = (side.profile.settings.get("chat_template") or {} for side in (old, new))
    before, after = (each if isinstance(each, dict) else {"default": each} for each in sources)
    for name in before | after:
        noun = "chat template" if name == "default" else f"chat template {quoted(name)}"
        if name not in before or name not in after:
            yield Change(f"There is {'now a' if name in after else 'no longer a'} {noun}.")
        elif before[name] != after[name]:
            shared = before[name][: Prefix.similarity(before[name], after[name])]
            was, now = (quoted(each[name][max(0, len(shared) - _CONTEXT) :], 50) for each in (before, after))
            line = shared.count("\n") + 1
            yield Change(f"The {noun} changed, first at line {line}: {was} is now {now}.")


def _settings(old: Side, new: Side) -> Iterator[Change]:
    before, after = (
        side.profile.settings | setup_of(side.tokenizer).decoding | {"chat_template": None} for side in (old, new)
    )
    yield from _sorted(_values("The setting", before, after))
    if old.profile.class_name != new.profile.class_name:
        yield Change(f"The class was {old.profile.class_name}, and is now {new.profile.class_name}.")
