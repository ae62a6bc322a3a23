"""The edits that a tokenizer can hold. A new kind is one subclass of Edit.

Links and the HTTP endpoints carry edits as JSON with a section for each kind:

>>> edits = [LoadOption("legacy", False), AddedToken("<T>", lstrip=True)]
>>> edits_to_json(edits)
{'options': {'legacy': False}, 'added': [{'content': '<T>', 'lstrip': True}]}
>>> edits_from_json(edits_to_json(edits)) == edits
True
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Self

from explorer.core import limits
from explorer.core.display import visible
from explorer.core.encodings import FLAGS, STAGES, Json
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.core.options import check_option
from explorer.core.setup import NewToken, Setup
from explorer.core.wording import call, keywords, truncated

EditKey = tuple[str, str]
EDIT_KINDS: dict[str, type["Edit"]] = {}  # by section; a subclass adds itself


@dataclass(frozen=True)
class Edit(ABC):
    """One change to a tokenizer. A subclass refuses bad values when it is made, so no tokenizer holds one."""

    section: ClassVar[str]  # its key in the JSON

    def __init_subclass__(cls) -> None:
        if "section" in vars(cls):
            EDIT_KINDS[cls.section] = cls

    @property
    @abstractmethod
    def subject(self) -> str:
        """Returns what it edits. A tokenizer holds one edit of each kind for each subject."""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    @abstractmethod
    def python(self) -> str:
        """Returns the call of a Tokenizer's method that makes it."""

    @abstractmethod
    def apply(self, setup: Setup) -> None: ...

    @classmethod
    @abstractmethod
    def to_json(cls, edits: list[Self]) -> Any:
        """Returns the content of this kind's section."""

    @classmethod
    @abstractmethod
    def from_json(cls, section: Any) -> list[Self]: ...

    @classmethod
    def python_for_all(cls, edits: list[Self]) -> list[str]:
        """Returns the calls that make several edits of this kind in a row."""
        return [edit.python for edit in edits]

    @property
    def key(self) -> EditKey:
        return self.section, self.subject

    def after(self, earlier: Self | None) -> Self | None:
        """Returns what a tokenizer holds once this follows its earlier edit with the same key."""
        return self


@dataclass(frozen=True)
class _NamedValue(Edit):
    name: str
    value: Any

    @property
    def subject(self) -> str:
        return self.name

    @classmethod
    def to_json(cls, edits: list[Self]) -> Json:
        return {edit.name: edit.value for edit in edits}

    @classmethod
    def from_json(cls, section: Json) -> list[Self]:
        return [cls(name, value) for name, value in section.items()]


class LoadOption(_NamedValue):
    """An argument for `from_pretrained`. None unsets it."""

    section = "options"

    def __init__(self, name: str, value: Any) -> None:
        super().__init__(name, None if value is None else check_option(name, value))

    @property
    def label(self) -> str:
        return truncated(keywords({self.name: self.value}), 60)  # a chat template is a whole program

    @property
    def python(self) -> str:
        return call("with_options", **{self.name: self.value})

    def apply(self, setup: Setup) -> None:
        setup.options[self.name] = self.value

    def after(self, earlier: Self | None) -> Self | None:
        return None if self.value is None else self


@dataclass(frozen=True)
class AddedToken(Edit):
    """A token as it is given to `add_tokens`. A flag that is None is left to the library."""

    section = "added"

    content: str
    special: bool = False
    lstrip: bool | None = None
    rstrip: bool | None = None
    single_word: bool | None = None
    normalized: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.content, str) or not self.content:
            raise ExplorerError(
                f"A token needs some text, such as '<NEW_TOKEN>', not {truncated(repr(self.content), 40)}. "
                "Give its flags as arguments, such as lstrip=True, and give a list of tokens to with_tokens."
            )
        limits.TOKEN.enforce(len(checked_text(self.content)), "The token")
        if not all(isinstance(value, bool) for value in (self.special, *self.flags.values())):
            raise ExplorerError(f"special, {', '.join(FLAGS)} each take True or False.")

    @property
    def flags(self) -> dict[str, bool]:
        """Returns the flags that are set."""
        return {flag: getattr(self, flag) for flag in FLAGS if getattr(self, flag) is not None}

    @property
    def arguments(self) -> dict[str, bool]:
        """Returns the arguments of `with_token` that are not at their default."""
        special = {"special": True} if self.special else {}
        return special | self.flags

    @property
    def subject(self) -> str:
        return self.content

    @property
    def label(self) -> str:
        return f"+ {visible(self.content)} {keywords(self.arguments)}".rstrip()

    @property
    def python(self) -> str:
        return call("with_token", self.content, **self.arguments)

    @classmethod
    def python_for_all(cls, edits: list[Self]) -> list[str]:
        calls = []
        for arguments, run in groupby(edits, lambda token: token.arguments):
            first, *others = run
            if others:
                calls.append(call("with_tokens", [token.content for token in (first, *others)], **arguments))
            else:
                calls.append(first.python)
        return calls

    def apply(self, setup: Setup) -> None:
        setup.tokens[self.content] = NewToken(self.content, self.special, self.flags)

    @classmethod
    def to_json(cls, edits: list[Self]) -> list[Json]:
        return [{"content": token.content, **token.arguments} for token in edits]

    @classmethod
    def from_json(cls, section: list[Json]) -> list[Self]:
        return [cls(**token) for token in section]


class RenamedToken(_NamedValue):
    """A token of the files, by its text there, and the text that it has instead."""

    section = "renamed"

    def __init__(self, name: str, value: str) -> None:
        for text in (name, value):
            if not isinstance(text, str) or text.splitlines() != [text]:
                raise ExplorerError(f"Give the old and the new text, of one line each, not {text!r:.40}.")
            limits.TOKEN.enforce(len(checked_text(text)), "The token")
        super().__init__(name, value)

    @property
    def label(self) -> str:
        return f"{visible(self.name)} → {visible(self.value)}"

    @property
    def python(self) -> str:
        return call("with_renamed", self.name, self.value)

    def apply(self, setup: Setup) -> None:
        setup.renamed[self.name] = self.value

    def after(self, earlier: Self | None) -> Self | None:
        return None if self.value == self.name else self


class StageEdit(_NamedValue):
    """A stage of the pipeline, as tokenizer.json spells it, to set after loading.

    {"type": "First", "step": ...} stands for that step followed by the normalizer that is there.
    """

    section = "stages"

    def __init__(self, name: str, value: Json | None) -> None:
        if name not in STAGES or not (value is None or (isinstance(value, dict) and "type" in value)):
            raise ExplorerError(f"with_stage takes one of {', '.join(STAGES)}, and its JSON or None.")
        is_first = value is not None and value["type"] == "First"
        if is_first and not (name == "normalizer" and _step_to_put_first(value)):
            raise ExplorerError('"First" is for the normalizer, as in {"type": "First", "step": {"type": "NFC"}}.')
        super().__init__(name, check_option(name, value))

    @property
    def label(self) -> str:
        return f"{self.name} replaced"

    @property
    def python(self) -> str:
        return call("with_stage", self.name, self.value)

    def apply(self, setup: Setup) -> None:
        setup.stages[self.name] = self.value

    def after(self, earlier: Self | None) -> Self:
        step = _step_to_put_first(self.value)
        if earlier is None or step is None:
            return self
        if earlier_step := _step_to_put_first(earlier.value):
            return replace(self, value={"type": "First", "step": _put_ahead(step, earlier_step)})
        return replace(self, value=_put_ahead(step, earlier.value))


def _step_to_put_first(stage: Json | None) -> Json | None:
    if stage is not None and stage["type"] == "First" and isinstance(stage.get("step"), dict):
        return stage["step"]
    return None


def _put_ahead(step: Json, normalizer: Json | None) -> Json:
    """Returns the normalizer with that step first. A step that comes first already is not repeated."""
    if normalizer is None:
        return step
    if normalizer == step or normalizer.get("normalizers", [])[:1] == [step]:
        return normalizer
    return {"type": "Sequence", "normalizers": [step, normalizer]}


class DecodeOption(_NamedValue):
    """An argument for `decode`, in the transformers engines."""

    section = "decoding"
    _NAMES = ("clean_up_tokenization_spaces", "spaces_between_special_tokens")

    def __init__(self, name: str, value: bool) -> None:
        if name not in self._NAMES or not isinstance(value, bool):
            raise ExplorerError(f"with_decoding takes True or False for {' and '.join(self._NAMES)}.")
        super().__init__(name, value)

    @property
    def label(self) -> str:
        return call("decode", **{self.name: self.value})

    @property
    def python(self) -> str:
        return call("with_decoding", **{self.name: self.value})

    def apply(self, setup: Setup) -> None:
        setup.decoding[self.name] = self.value


def edits_to_json(edits: Iterable[Edit]) -> Json:
    by_kind: dict[type[Edit], list[Edit]] = {}
    for edit in edits:
        by_kind.setdefault(type(edit), []).append(edit)
    return {kind.section: kind.to_json(group) for kind, group in by_kind.items()}


def edits_from_json(sections: Json) -> list[Edit]:
    if unknown := sections.keys() - EDIT_KINDS.keys():
        raise ExplorerError(f"edits takes {', '.join(EDIT_KINDS)}, and not {min(unknown)!r}.")
    edits: list[Edit] = []
    try:
        for name, section in sections.items():
            edits += EDIT_KINDS[name].from_json(section)
    except (LookupError, TypeError, AttributeError):
        example = {"added": [{"content": "<T>", "lstrip": True}], "options": {"add_prefix_space": True}}
        raise ExplorerError(f"The edits are malformed. Write them like {example}.") from None
    return edits
