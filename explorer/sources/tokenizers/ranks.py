"""tiktoken ranks carry no split pattern and no special tokens. These are given, found beside them, or assumed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import checked_regex
from explorer.core.wording import argument, first_few
from explorer.formats.ranks import RANKS, RANKS_SETTINGS, for_oniguruma, ranks_pipeline, read_ranks
from explorer.formats.styles import GPT2_PATTERN, LLAMA3_PATTERN, O200K_PATTERN

SpecialTokens = Sequence[str] | Mapping[str, int]

PATTERNS = {
    "gpt2": GPT2_PATTERN,
    "cl100k": LLAMA3_PATTERN.replace(r"|\s*[\r\n]+", r"|\s+$|\s*[\r\n]"),
    "o200k": O200K_PATTERN,
    "llama3": LLAMA3_PATTERN,
    "qwen": LLAMA3_PATTERN.replace(r"\p{N}{1,3}", r"\p{N}"),
}
# Published files, by their number of ranks.
_KNOWN = {
    50_256: ("GPT-2", "gpt2"),
    50_280: ("p50k_base", "gpt2"),
    100_256: ("cl100k_base", "cl100k"),
    128_000: ("Llama 3", "llama3"),
    151_643: ("Qwen", "qwen"),
    199_998: ("o200k_base", "o200k"),
    200_000: ("Llama 4", "o200k"),
}


@dataclass(frozen=True)
class RanksOptions:
    pattern: str | None = None
    special_tokens: SpecialTokens | None = None

    @property
    def given(self) -> Json:
        return {name: value for name, value in vars(self).items() if value}


def typed_special_tokens(words: Sequence[str]) -> SpecialTokens | None:
    """Returns the special tokens that were typed, with their ids if any has one.

    >>> typed_special_tokens(["<a>", "<b>"]), typed_special_tokens(["<a>=300", "<b>"])
    (['<a>', '<b>'], {'<a>': 300, '<b>': 301})
    """
    parts = [re.fullmatch(r"(.+)=(\d{1,10})", word) for word in words]
    if not any(parts):
        return list(words) or None
    if not parts[0]:
        raise ExplorerError(
            f"In {argument('special_tokens=')}, give the first token an id too, as in {words[0]}=100257."
        )
    numbered, at = {}, 0
    for word, part in zip(words, parts, strict=True):
        at = int(part[2]) if part else at + 1
        numbered[part[1] if part else word] = at
    return numbered


def from_ranks(files: Files, options: RanksOptions) -> tuple[Json, list[str]]:
    """Returns a pipeline for the ranks, and notes on what was assumed."""
    ranks, beside = read_ranks(files[RANKS]), files.json(RANKS_SETTINGS)
    limits.VOCABULARY.enforce(max(ranks.values(), default=0), "A rank")
    notes = [f"Read as {len(ranks):,} tiktoken ranks."]
    pattern = options.pattern or beside.get("pat_str")
    if not pattern:
        maker, pattern = _KNOWN.get(len(ranks), (None, "llama3"))
        why = f"since {maker} has as many ranks" if maker else "which is only a guess"
        notes.append(
            f"Ranks carry no split pattern. Assumed {pattern!r}, {why}. "
            f"Give {argument('pattern=')} a regex, or one of {', '.join(PATTERNS)}."
        )
        if maker == "Qwen":
            notes.append("Qwen's own tokenizer first normalizes a text to NFC. Ranks do not, so this does not either.")
    given = options.special_tokens or beside.get("special_tokens") or _declared(files)
    special = _numbered(given, ranks)
    if special:
        notes.append(
            f"Registered as special tokens: {first_few((f'{token} {at}' for token, at in special.items()), 6)}. "
            "None is added to a text by itself."
        )
    else:
        notes.append(
            f"Ranks carry no special tokens, and none was assumed. Give them in {argument('special_tokens=')}."
        )
    return ranks_pipeline(ranks, _regex(pattern), special), notes


def _regex(pattern: object) -> str:
    if not isinstance(pattern, str) or (
        pattern.replace("-", "_").isidentifier() and pattern_name(pattern) not in PATTERNS
    ):
        raise ExplorerError(f"{argument('pattern=')} takes a regex, or one of {', '.join(PATTERNS)}.")
    return PATTERNS.get(pattern_name(pattern)) or checked_regex(for_oniguruma(pattern), argument("pattern="))


def pattern_name(typed: str) -> str:
    return typed.lower().removesuffix("_base").replace("-", "").replace("qwen2", "qwen")


def _declared(files: Files) -> dict[str, int]:
    """Returns the tokens that a config beside the ranks lists."""
    tokens = files.json("tokenizer_config.json").get("added_tokens_decoder", {})
    return {str(token.get("content")): int(at) for at, token in tokens.items() if at.isdecimal()}


def _numbered(tokens: object, ranks: Mapping[bytes, int]) -> dict[str, int]:
    """Returns each special token with its id. Those of a list take the ids that follow the last rank."""
    name = argument("special_tokens=")
    if isinstance(tokens, list | tuple) and all(isinstance(token, str) for token in tokens):
        if len(set(tokens)) < len(tokens):
            raise ExplorerError(f"{name} has a token twice. Give each once.")
        tokens = {token: at for at, token in enumerate(tokens, max(ranks.values(), default=-1) + 1)}
    if not isinstance(tokens, Mapping) or not all(
        isinstance(token, str) and token and type(at) is int and at >= 0 for token, at in tokens.items()
    ):
        raise ExplorerError(f"{name} takes a list of tokens, or each with its id, as in {{'<|end|>': 100257}}.")
    taken = set(ranks.values())
    for token, at in tokens.items():
        limits.VOCABULARY.enforce(at, f"The id of {token!r}")
        if at in taken or token.encode(errors="replace") in ranks:
            raise ExplorerError(
                f"The special token {token!r} or its id {at} is taken. Give it a text and an id of its own."
            )
        taken.add(at)
    return dict(tokens)
