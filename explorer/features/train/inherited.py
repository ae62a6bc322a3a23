"""The rules that a SentencePiece vocabulary was learned by. No step has them, so they show only in the tokens."""

from explorer.core.encodings import BYTE_PIECE, Json
from explorer.features.learner.messages import Rules
from explorer.features.learner.scripts import INHERITED, script_of
from explorer.formats.pipeline import model_vocabulary, spelling_of

_EXCEPTIONS = 0.01  # the share of tokens that may mix scripts, since their makers add some, such as <unused0>


def inherited_rules(pipeline: Json) -> Rules:
    """
    >>> marks = {"added_tokens": [], "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}}
    >>> inherited_rules(marks | {"model": {"vocab": {"▁it": 0, "'": 1, "7": 2}}})
    Rules(scripts_apart=True, digits=1, split_regex=None)
    >>> inherited_rules(marks | {"model": {"vocab": {"▁it's": 0, "▁7": 1}}})
    Rules(scripts_apart=False, digits=None, split_regex=None)
    """
    if spelling_of(pipeline) != "metaspace":
        return Rules()
    added = {token["content"] for token in pipeline["added_tokens"]}
    tokens = model_vocabulary(pipeline["model"])
    learned = [token for token in tokens if token not in added and not BYTE_PIECE.fullmatch(token)]
    mixed = {token for token in learned if len({*map(script_of, token.strip("▁"))} - {INHERITED}) > 1}
    scripts_apart = len(mixed) <= _EXCEPTIONS * len(learned)
    exceptions = mixed if scripts_apart else set()
    with_digits = [token for token in learned if token not in exceptions and not set(token).isdisjoint("0123456789")]
    return Rules(scripts_apart, 1 if set(map(len, with_digits)) == {1} else None)


def rule_notes(rules: Rules, source: str) -> list[str]:
    notes = [f"Each digit stays a token of its own, as in {source}."] if rules.digits == 1 else []
    if rules.scripts_apart:
        notes.append(f"No new token mixes scripts, or letters with punctuation, as in {source}.")
    return notes
