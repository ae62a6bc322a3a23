"""Fingerprints of what is chosen once for all views. By them, a result on screen is seen to be out of date."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from explorer.session.documents import Documents
from explorer.session.state import State

VARIABLES, LENGTH = "chat.variables", "chats.length"  # choices: the template's variables, and a training's limit
_NOT_IN_A_SWEEP = ("train.size", "train.new_tokens", "train.kept_tokens")


def fingerprint(state: State) -> dict[str, str]:
    """Returns a digest of each input, by its name."""
    choices = state.choices
    inputs = {
        "text": state.form.without_engines,
        "engines": state.form.engines,
        "data": Documents.chosen(state).own,
        "training": sorted((key, value) for key, value in choices.items() if _is_for_a_sweep(key)),
        "other": [choices.get(key) for key in ("compare.raw", "compare.ids", "width", VARIABLES, LENGTH)],
    }
    return {name: hashlib.sha256(ascii(value).encode()).hexdigest()[:10] for name, value in inputs.items()}


def _is_for_a_sweep(choice: str) -> bool:
    return choice.startswith("train.") and choice not in _NOT_IN_A_SWEEP


@dataclass(frozen=True)
class Inputs:
    """What a result was made from, beside its tokenizer."""

    description: str = ""  # such as "on news.txt"
    digests: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, state: State, description: str, *names: str) -> Self:
        return cls(description, {name: digest for name, digest in fingerprint(state).items() if name in names})

    @classmethod
    def of_data(cls, state: State, preposition: str, *others: str) -> Self:
        """Returns the inputs of a result that used the user's own data, if there is any."""
        data = Documents.chosen(state).own
        return cls.of(state, f"{preposition} {data.name}" if data.is_given else "", "data", *others)
