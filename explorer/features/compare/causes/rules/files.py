"""What one of a tokenizer's files says, and only some engines read."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from explorer.core.aspects import IDS, OFFSETS
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import keywords, listed, quoted
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    LLAMA_CPP,
    TIKTOKEN,
    TOKENIZERS,
    TRANSFORMERS_JS,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    flags_of,
    leave_out,
    set_flags,
    set_option,
)
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.features.compare.causes.trials import ExperimentOutcome

_MOST_TOKENS = 4


@CAUSES.register(
    "config-token-not-in-file",
    order=56,
    applies_to=[TOKENIZERS, TIKTOKEN, TRANSFORMERS_JS, LLAMA_CPP],
    example=Example(
        "gpt2", text="the ferry", engines=["file", "fast"], patches={"tokenizer_config.json": {"pad_token": "e"}}
    ),
)
def config_token_not_in_file(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """transformers cuts out every token that tokenizer_config.json names, even an ordinary piece such as `!`."""
    stored = {token["content"] for token in case.stored.get("added_tokens", [])}
    for token in case.tokens:
        content = token["content"]
        if content in stored or case.was_added(token) or not matches(other, token):
            continue
        roles = [role for role, holder in case.profile.roles.items() if holder == content]
        added = set_flags(token, **flags_of(token))
        added = replace(added, label=f"adding {quoted(content)} as a token in every engine")
        fixes = [added]
        if roles == ["pad_token"] and (end := case.profile.roles.get("eos_token")):
            fixes.insert(0, set_option("pad_token", end))
        yield Hypothesis(
            f"The settings make {quoted(content)} {f'the `{roles[0]}`' if roles else 'an added token'}, so "
            f"{other.engine} cuts it out wherever it stands. tokenizer.json does not list it as added, so to "
            f"{reader.engine} it is ordinary text.",
            experiments=[added, leave_out(content)],
            fixes=fixes,
        )


@CAUSES.register(
    "token-flags-differ",
    order=890,
    changed_in=["4.34.1-fast"],
    affects=[IDS, OFFSETS],
    example=Example(
        "roberta",
        text="a <pad>",
        engines=["file", "4.57-fast"],
        patches={"tokenizer_config.json": {"added_tokens_decoder": {"1": {"content": "<pad>", "lstrip": True}}}},
    ),
)
def token_flags_differ(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """A token's flags come from tokenizer.json, from tokenizer_config.json or from the class, and those can differ."""
    for token in [token for token in case.tokens if not case.was_added(token)][:_MOST_TOKENS]:
        change = set_flags(token, **flags_of(token))
        yield Hypothesis(partial(_flags_effect, token), experiments=[change], fixes=[change], is_last_resort=True)


def _flags_effect(token: Json, outcome: ExperimentOutcome) -> str:
    return (
        f"In {listed(each.engine for each in outcome.moved)}, {quoted(token['content'])} does not act as a token with "
        f"`{keywords(flags_of(token))}` until it is added again with those flags. An engine "
        "takes them from tokenizer.json, from tokenizer_config.json or from its class."
    )
