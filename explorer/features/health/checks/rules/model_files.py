"""Whether the tokenizer agrees with a model's own files. No repair rewrites those."""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.core.rules import Example
from explorer.core.wording import call, listed
from explorer.features.chat import Chat
from explorer.features.embeddings import HOW_TO_FIT, model_size_of, why_unfit
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.formats.definition import EMBEDDING_MAP, MODEL_FILES
from explorer.formats.gguf_header import GGUF_FILE
from explorer.probing.conversations import TWO_EXCHANGES
from explorer.probing.findings import Finding, Severity
from explorer.tokenizer.special_ids import configured_ids, is_nested, named_ids, role_id, stop_tokens
from explorer.tokenizer.value import Tokenizer, files_of, origin_of, profile_of, without_added_tokens

_PRUNED = {"source": "gpt2", "source_size": 1200, "rows": [[old] for old in range(0, 1200, 2)]}


class _Mismatch(NamedTuple):
    file: str
    key: str
    named: list[int]
    missing: list[int]
    right: int | list[int]


@CHECKS.register(
    "model-does-not-fit",
    order=362,
    severity="error",
    example=Example("gpt2", patches={"config.json": {"vocab_size": 1200}, EMBEDDING_MAP: _PRUNED}, has_fix=False),
    hides=["model-names-other-ids", "beyond-the-model", "spare-rows"],
)
def model_does_not_fit(checked: CheckedTokenizer) -> Finding | None:
    """The model in the folder was made for another vocabulary, as when it was not fitted after pruning."""
    tokenizer = checked.tokenizer
    # One that was just pruned or extended is in no folder yet, and only remembers its source's config.
    if (
        tokenizer.report
        or model_size_of(tokenizer) is None
        or not (evidence := why_unfit(without_added_tokens(tokenizer)))
    ):
        return None
    return Finding(f"The model beside this tokenizer reads its ids as other tokens, or cannot. {HOW_TO_FIT}", evidence)


@CHECKS.register(
    "model-names-other-ids",
    order=365,  # the repairs before it may change a role
    severity="error",
    example=Example("gpt2", patches={"generation_config.json": {"eos_token_id": 7}}, has_fix=False),
    needs_pipeline=False,
)
def model_names_other_ids(checked: CheckedTokenizer) -> Finding | None:
    """config.json or generation_config.json names another end, start or padding id than the tokenizer."""
    tokenizer = checked.tokenizer
    turn_ends = _unheeded_turn_ends(checked)
    mismatches = [each for file in MODEL_FILES for each in _mismatches(tokenizer, file, turn_ends)]
    if not mismatches or GGUF_FILE in files_of(tokenizer):  # a GGUF has no such files to mend
        return None
    evidence = [
        f"In {each.file}, `{each.key}` is {named_ids(tokenizer, each.named) or 'not set'}, "
        f"and not {named_ids(tokenizer, each.missing)}."
        for each in mismatches
    ]
    consequence = "A model goes by its own files."
    if turn_ends:
        consequence = "`generate` goes by them, and would not stop at the end of the assistant's turn."
    milder: Severity = "note" if checked.generates_nothing else "warning"
    files = listed(dict.fromkeys(each.file for each in mismatches))
    return Finding(
        f"The ids in the model's {files} are not the tokenizer's. {consequence} "
        "No export changes those files: run the lines below, or give the tokenizer the same roles.",
        " ".join(evidence),
        severity="error" if turn_ends else milder,
        snippet=_snippet(tokenizer, mismatches),
    )


def _unheeded_turn_ends(checked: CheckedTokenizer) -> list[int]:
    """Returns the added tokens that end an assistant's turn, and at which the model's files have `generate` go on."""
    chat = checked.read(TWO_EXCHANGES) if checked.template else None
    if not isinstance(chat, Chat) or not chat.unstopped or stop_tokens(checked.tokenizer).source == "eos_token":
        return []
    template = chat.layout.template
    return [
        each for each in dict.fromkeys(chat.last_ids) if each in template.added and each not in template.stop_tokens.ids
    ]


def _mismatches(tokenizer: Tokenizer, file: str, turn_ends: list[int]) -> Iterator[_Mismatch]:
    for role in ("eos_token", "bos_token", "pad_token"):
        key, own = f"{role}_id", role_id(tokenizer, role)
        named = configured_ids(tokenizer, file, key)
        wanted = [own] if named and own is not None else []
        if role == "eos_token" and file == stop_tokens(tokenizer).source:
            wanted += turn_ends
        if missing := [each for each in dict.fromkeys(wanted) if each not in named]:
            right = [*_still_stopping(tokenizer, named), *missing] if role == "eos_token" else missing
            yield _Mismatch(file, key, named, missing, right[0] if len(right) == 1 else right)


def _still_stopping(tokenizer: Tokenizer, named: list[int]) -> list[int]:
    """Returns the stop ids to keep. A further one harms only if it is an ordinary token's or the start token's."""
    harmless = {token["id"] for token in profile_of(tokenizer).added if token["special"]}
    harmless.discard(role_id(tokenizer, "bos_token"))
    return [each for each in named if each in harmless or each == role_id(tokenizer, "eos_token")]


def _snippet(tokenizer: Tokenizer, mismatches: list[_Mismatch]) -> str:
    origin = origin_of(tokenizer)
    folder = origin.location if origin.location and not origin.on_hub else "my-model"
    lines = ["import json, pathlib", "", f"folder = {call('pathlib.Path', folder)}  # where the model's files are"]
    for file in dict.fromkeys(each.file for each in mismatches):
        lines.append(f"config = json.loads((folder / {file!r}).read_text('utf-8'))")
        for each in mismatches:
            if each.file == file:
                holder = "config['text_config']" if is_nested(files_of(tokenizer).json(file), each.key) else "config"
                lines.append(f"{holder}[{each.key!r}] = {each.right}")
        lines.append(f"(folder / {file!r}).write_text(json.dumps(config, indent=2), 'utf-8')")
    return "\n".join(lines)
