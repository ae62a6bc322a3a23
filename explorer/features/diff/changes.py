"""The differences between two tokenizers, in a sentence for each change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz.distance import Levenshtein

from explorer.core.encodings import Spelling, token_bytes
from explorer.core.wording import counted, first_few, keywords, listed, quoted, stage_name
from explorer.features.diff.differences import FieldChange, find_differences
from explorer.tokenizer.value import Tokenizer, profile_of

_MOST_NAMED = 5
_MOST_TEXTS = 100  # of each kind of change
_MOST_SENTENCES = 12  # for the settings of one file, or the places in one text; the others share one
_CONTEXT = 20  # characters before a place where two texts part
_NEAREST = 4  # two changes in a text are one if fewer words and signs stand between them
_WORD = re.compile(r"\w+|.", re.DOTALL)

_ByKind = Mapping[str, list[FieldChange]]


@dataclass(frozen=True)
class DescribedChange:
    sentence: str
    texts: tuple[str, ...] = ()  # on which it is likely to show


def describe_changes(old: Tokenizer, new: Tokenizer) -> list[DescribedChange]:
    changes = []
    for places, differences in find_differences(old, new).items():
        by_kind = defaultdict(list)
        for difference in differences:
            by_kind[difference.kind].append(difference)
        tokens = _TokenChanges(by_kind, profile_of(old).spelling, profile_of(new).spelling)
        for change in (*tokens.changes(), *map(DescribedChange, _describe_others(by_kind))):
            sentence = change.sentence
            if places:
                sentence = f"In {listed(places)}, {sentence[0].lower()}{sentence[1:]}"
            changes.append(replace(change, sentence=sentence))
    return changes


@dataclass(frozen=True)
class _TokenChanges:
    by_kind: _ByKind
    old_spelling: Spelling
    new_spelling: Spelling

    def changes(self) -> Iterator[DescribedChange]:
        yield from self._vocabulary()
        rescored = {each.name: "" for each in self.by_kind["score"]}
        yield from self._name_tokens(f"The score of {counted(len(rescored), 'token')} changed", rescored)
        for verb, is_lost in (("gained", False), ("lost", True)):
            made = ["".join(each.name) for each in self.by_kind["merge"] if (each.new is None) == is_lost]
            sentence = f"The model {verb} {counted(len(made), 'merge')}, which would make"
            yield from self._name_tokens(sentence, dict.fromkeys(made, ""), is_lost)
        moved = {"".join(each.name): "" for each in self.by_kind["order"]}
        yield from self._name_tokens("The merges are in another order, at those that make", moved)
        yield from self._flags()

    def _vocabulary(self) -> Iterator[DescribedChange]:
        ids, added = ({each.name: each for each in self.by_kind[kind]} for kind in ("id", "added"))
        for verb, is_lost in (("gained", False), ("lost", True)):
            own = [each for each in ids.values() if (each.new if is_lost else each.old) is None]
            for noun, is_added in (("added token", True), ("token", False)):
                labels = {
                    each.name: f" ({each.old if is_lost else each.new})"
                    for each in own
                    if (each.name in added) == is_added
                }
                yield from self._name_tokens(f"The vocabulary {verb} {counted(len(labels), noun)}", labels, is_lost)
        both = (each for each in (added | ids).values() if None not in (each.old, each.new))
        moved = {each.name: f" ({each.old} → {each.new})" for each in both}
        yield from self._name_tokens(f"The id of {counted(len(moved), 'token')} changed", moved)
        for what, is_lost in (("now", False), ("no longer", True)):
            raws = [
                raw for raw, each in added.items() if (each.new if is_lost else each.old) is None and raw not in ids
            ]
            yield from self._name_tokens(f"These entries are {what} matched as added tokens", dict.fromkeys(raws, ""))

    def _flags(self) -> Iterator[DescribedChange]:
        by_token: dict[str, dict[str, Any]] = defaultdict(dict)
        for _, (token, flag), _, value in self.by_kind["flags"]:
            by_token[token][flag] = value
        by_flags: dict[str, dict[str, str]] = defaultdict(dict)
        for token, flags in by_token.items():
            by_flags[keywords(flags)][token] = ""
        for stated, tokens in by_flags.items():
            yield from self._name_tokens(f"The flags are now `{stated}` on", tokens)

    def _name_tokens(
        self, sentence: str, labels: Mapping[str, str], is_lost: bool = False
    ) -> Iterator[DescribedChange]:
        """Yields the sentence with these entries after it, each followed by its label. None gives nothing."""
        if not labels:
            return
        spelling = self.old_spelling if is_lost else self.new_spelling
        added = {each.name for each in self.by_kind["added"]} | {each.name[0] for each in self.by_kind["flags"]}
        raws = list(labels)[:_MOST_TEXTS]
        texts = [raw if raw in added else token_bytes(raw, spelling).decode(errors="replace") for raw in raws]
        named = [f"{quoted(text)}{labels[raw]}" for raw, text in zip(raws, texts, strict=True)]
        yield DescribedChange(f"{sentence}: {first_few(named, _MOST_NAMED, ', ')}.", tuple(texts))


def _describe_others(by_kind: _ByKind) -> Iterator[str]:
    for _, name, old, new in sorted(by_kind["role"]):
        yield f"The role {quoted(name)} {_describe_value_change(old, new)}."
    by_stage = defaultdict(list)
    for _, (stage, how), _, _ in by_kind["stage"]:
        by_stage[stage].append(how)
    for stage, hows in by_stage.items():
        yield f"The {stage_name(stage)} now {listed(hows)}."
    for _, name, old, new in by_kind["template"]:
        yield from _describe_text_changes(
            "chat template" if name == "default" else f"chat template {quoted(name)}", old, new
        )
    for _, _, old, new in by_kind["text"]:
        yield from _describe_text_changes("text", old, new)
    settings = sorted(by_kind["setting"], key=lambda each: each.name)
    for _, name, old, new in settings[:_MOST_SENTENCES]:
        yield f"The setting {quoted(name, 100)} {_describe_value_change(old, new)}."
    if others := [quoted(each.name, 100) for each in settings[_MOST_SENTENCES:]]:
        yield f"The same goes for {counted(len(others), 'more setting')}: {first_few(others, _MOST_TEXTS, ', ')}."
    for _, _, old, new in by_kind["class"]:
        yield f"The class was {old or 'not set'}, and is now {new or 'not set'}."
    if edited := [quoted(each.name) for each in by_kind["edit"]]:
        yield f"Something else is done to {first_few(edited, _MOST_NAMED, ', ')}, which some engines may heed."
    for side, is_new in (("new", True), ("old", False)):
        if names := [each.name for each in by_kind["file"] if each.new == is_new]:
            yield f"Only the {side} one has {listed(names)}."


def _describe_value_change(old: Any, new: Any) -> str:
    """Returns the end of a sentence on how a value changed.

    >>> _describe_value_change(None, 512), _describe_value_change([1, 2], [2, 3])
    ('was not set, and is now `512`', 'gained `3` and lost `1`')
    """
    if isinstance(old, list) and isinstance(new, list):
        sides = {"gained": [each for each in new if each not in old], "lost": [each for each in old if each not in new]}
        said = (f"{verb} {first_few(map(_show_value, own), _MOST_NAMED, ', ')}" for verb, own in sides.items() if own)
        return listed(said) or "has its entries in another order or number"
    return (
        "changed" if _show_value(old) == _show_value(new) else f"was {_show_value(old)}, and is now {_show_value(new)}"
    )


def _show_value(value: Any) -> str:
    if isinstance(value, dict):
        return f"`{keywords(value)[:120].replace('`', 'ˋ')}`"
    return "not set" if value is None else quoted(value if isinstance(value, str) and value else repr(value), 60)


def _describe_text_changes(noun: str, old: str | None, new: str | None) -> Iterator[str]:
    if old is None or new is None:
        yield f"There is {'now a' if old is None else 'no longer a'} {noun}."
        return
    before, after = _WORD.findall(str(old)), _WORD.findall(str(new))
    places: list[list[int]] = []  # where each starts and ends, in the old text and in the new one
    for step in Levenshtein.opcodes(before, after, score_hint=8):
        if step.tag == "equal":
            continue
        if places and step.src_start - places[-1][1] < _NEAREST:
            places[-1][1::2] = step.src_end, step.dest_end
        else:
            places.append([step.src_start, step.src_end, step.dest_start, step.dest_end])
    lines = [before[:start].count("\n") + 1 for start, *_ in places[: _MOST_SENTENCES + _MOST_TEXTS]]
    for line, (start, end, new_start, new_end) in zip(lines[:_MOST_SENTENCES], places, strict=False):
        context = "".join(before[:start]).rpartition("\n")[2][-_CONTEXT:]
        was, now = (quoted(context + "".join(words), 80) for words in (before[start:end], after[new_start:new_end]))
        yield f"The {noun} changed at line {line}: {was} is now {now}."
    if others := len(places[_MOST_SENTENCES:]):
        where = first_few(dict.fromkeys(lines[_MOST_SENTENCES:]), _MOST_TEXTS, ", ")
        yield f"The {noun} changed in {counted(others, 'more place')}, at line {where}."
