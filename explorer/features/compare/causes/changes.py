"""The changes that experiments and fixes make to a trial."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Literal

import regex

from explorer.core.edits import AddedToken, DecodeOption, Edit, LoadOption, StageEdit
from explorer.core.encodings import FLAGS, Json
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.files import Files
from explorer.core.inputs import Input
from explorer.core.setup import NewToken
from explorer.core.wording import keywords, quoted, stage_name
from explorer.features.compare.causes.trials import Trial
from explorer.formats.definition import GENERIC_CLASSES
from explorer.tokenizer.stated import FORMS
from explorer.tokenizer.value import (
    Tokenizer,
    edits_of,
    setup_of,
    source_files_of,
    unedited,
    with_edits,
    with_files,
    without_edit,
)

_EXPORT_IT = "It changes the files, so export the result."


@dataclass(frozen=True, eq=False)
class Change:
    """Two changes are the same experiment if they lead to the same trial, whatever their labels."""

    label: str
    apply: Callable[[Trial], Trial]
    cost: str = ""
    changes_input: bool = False
    tokens: tuple[str, ...] = ()  # those whose matching it changes, which may cost the spaces beside them


def apply_changes(trial: Trial, changes: Iterable[Change]) -> Trial:
    for change in changes:
        trial = change.apply(trial)
    return trial


def _of_tokenizer(label: str, change: Callable[[Tokenizer], Tokenizer], cost: str = "") -> Change:
    return Change(label, lambda trial: replace(trial, tokenizer=change(trial.tokenizer)), cost)


def _edit(label: str, edit: Edit, cost: str = "") -> Change:
    return _of_tokenizer(label, lambda tokenizer: with_edits(tokenizer, [edit]), cost)


def flags_of(token: Json) -> dict[str, bool]:
    return {flag: token[flag] for flag in FLAGS}


def set_flags(token: Json, cost: str = "", /, **flags: bool) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        stored = NewToken(token["content"], token["special"], flags_of(token))
        present = setup_of(tokenizer).tokens.get(token["content"], stored)
        return tokenizer.with_token(present.content, present.special, **present.flags | flags)

    label = f"`{keywords(flags)}` on {quoted(token['content'])}"
    return replace(_of_tokenizer(label, change, cost), tokens=(token["content"],))


def match_as_written(token: Json) -> Change:
    return set_flags(token, "The token then matches only as it is written.", normalized=False)


def spaces_lost(tokens: Sequence[str]) -> str:
    return f"The spaces beside {quoted(tokens[0]) if len(set(tokens)) == 1 else 'those tokens'} are then lost."


def do_not_add(token: Json) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        return without_edit(tokenizer, (AddedToken.section, token["content"]))

    return _of_tokenizer(f"not adding {quoted(token['content'])}", change)


def respell(token: Json, spelling: str) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        edits = edits_of(tokenizer)
        for at, edit in enumerate(edits):
            if isinstance(edit, AddedToken) and edit.content == token["content"]:
                edits[at] = replace(edit, content=spelling)
        return with_edits(unedited(tokenizer), edits)

    return _of_tokenizer(f"adding the token as {quoted(spelling)}", change)


def set_option(name: str, value: object) -> Change:
    option = LoadOption(name, value)
    label = f"loading without `{name}`" if value is None else f"loading with `{option.label}`"
    return _edit(label, option, "" if value else "The option is merely switched off, not made to work.")


def set_decoding(name: str, value: bool) -> Change:
    cost = "It is an argument of every decode call, and no file stores it."
    return _edit(f"`decode(..., {name}={value})`", DecodeOption(name, value), cost)


def set_stage(label: str, name: str, stage: Json | None, cost: str = "") -> Change:
    return _edit(label, StageEdit(name, stage), cost)


def normalize_first(form: str) -> Change:
    label = f"an {form} normalizer first in the fast pipeline"
    return set_stage(label, "normalizer", {"type": "First", "step": {"type": form}})


def undo_stage(name: str) -> Change:
    label = f"leaving the {stage_name(name)} as it was loaded"
    return _of_tokenizer(label, lambda tokenizer: without_edit(tokenizer, (StageEdit.section, name)))


def together(label: str, changes: Sequence[Change], cost: str = "") -> Change:
    """Returns several changes of the tokenizer as one."""
    tokens = tuple(token for change in changes for token in change.tokens)
    return Change(label, partial(apply_changes, changes=changes), cost, tokens=tokens)


def edit_file(label: str, edit: Callable[[Files], Files]) -> Change:
    """A change is applied many times, so `edit` should keep its result."""

    def change(tokenizer: Tokenizer) -> Tokenizer:
        return with_files(tokenizer, edit(source_files_of(tokenizer)))

    return _of_tokenizer(label, change, _EXPORT_IT)


def set_in_file(label: str, path: tuple[str, ...], value: bool | None, file: str = "tokenizer.json") -> Change:
    """Returns the change that sets one value in a JSON file. None takes it out."""
    return edit_file(label, partial(_with_value, file=file, path=path, value=value))


@lru_cache(maxsize=4)
def _with_value(files: Files, file: str, path: tuple[str, ...], value: bool | None) -> Files:
    content = holder = files.json(file)
    for key in path[:-1]:
        holder = holder[key]
    if value is None:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = value
    return with_json(files, content, file)


def with_json(files: Files, content: Json, file: str = "tokenizer.json") -> Files:
    return Files({**files, file: json.dumps(content, ensure_ascii=False).encode()})


def leave_out_file(name: str) -> Change:
    return edit_file(f"leaving out {name}", lambda files: Files({own: files[own] for own in files if own != name}))


def use_generic_class() -> Change:
    def name_it(files: Files) -> Files:
        config = files.json("tokenizer_config.json")
        former = str(config.get("tokenizer_class")).removesuffix("Fast")
        slow_class = (
            {"explorer_slow_class": former} if former.endswith("Tokenizer") and "PreTrained" not in former else {}
        )
        return with_json(files, slow_class | config | {"tokenizer_class": GENERIC_CLASSES[0]}, "tokenizer_config.json")

    return edit_file(f"naming the class `{GENERIC_CLASSES[0]}`, which runs tokenizer.json as it stands", name_it)


def _as_stated(label: str, rewrite: Callable[[Tokenizer], Tokenizer]) -> Change:
    def change(tokenizer: Tokenizer) -> Tokenizer:
        try:
            return rewrite(tokenizer)
        except (LoadFailed, NotApplicable):
            return tokenizer

    return _of_tokenizer(f"writing {label}", change, _EXPORT_IT)


def of_input(label: str, change: Callable[[Input], Input], cost: str = "") -> Change:
    return Change(label, lambda trial: replace(trial, input=change(trial.input)), cost, changes_input=True)


def of_conversation(label: str, cost: str, variables: Json | None = None, **fields: Any) -> Change:
    """Returns the change that gives a conversation these fields, and these further variables."""

    def change(given: Input) -> Input:
        own = given.variables | (variables or {})
        return given if given.messages is None else replace(given, variables=own, **fields)

    return of_input(label, change, cost)


def rewrite_filter(template: str, name: str, replacement: str) -> Change:
    """Returns the change that writes something else wherever the chat template uses that filter."""
    edited = regex.sub(rf"\|\s*{name}\b", lambda _: replacement, template)
    label = f"`{replacement}` in place of `| {name}`" if replacement else f"leaving out `| {name}`"
    return _edit(f"{label} in the chat template", LoadOption("chat_template", edited), _EXPORT_IT)


def _of_text(label: str, change: Callable[[str], str]) -> Change:
    cost = "The tokenizer stays as it is, so every text needs this step."
    return of_input(label, lambda given: given.changed(change), cost)


def substitute(label: str, pattern: str, replacement: str) -> Change:
    return _of_text(label, lambda text: regex.sub(pattern, replacement, text))


def normalize_text(form: Literal["NFC", "NFKC"]) -> Change:
    return _of_text(f"{form}-normalizing the text", lambda text: unicodedata.normalize(form, text))


def leave_out(*parts: str) -> Change:
    def change(text: str) -> str:
        for part in parts:
            text = text.replace(part, "x")  # removed outright, its neighbours would meet and differ anew
        return text

    return _of_text(f"leaving {', '.join(map(quoted, parts[:3]))} out of the text", change)


STATED_FORMS = [_as_stated(label, rewrite) for label, rewrite in FORMS.items()]
NO_SPECIAL_TOKENS = of_input(
    "`add_special_tokens=False`",
    lambda given: replace(given, add_special_tokens=False),
    "You then write any special tokens in the text yourself.",
)
BY_PIECES = Change("comparing the pieces and not their ids", lambda trial: replace(trial, by_pieces=True))
