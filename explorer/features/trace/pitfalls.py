"""Warnings about special tokens that stand twice, and about ids that a chat template would not give."""

from explorer.core.encodings import Encoding
from explorer.core.wording import quoted
from explorer.engines.client import Client


def doubled_token_warnings(
    encoding: Encoding, sequence_ids: list[int | None], bos_token: str | None, *, is_chat: bool
) -> list[str]:
    """For a start or end token that stands twice. The tokens that the tokenizer added have no sequence id."""
    tokens = encoding.tokens
    if len(tokens) < 2:
        return []
    source = "chat template" if is_chat else "text"
    warnings = []
    for role, verb, outer, inner in (("BOS", "start", 0, 1), ("EOS", "end", -1, -2)):
        if tokens[outer] != tokens[inner]:
            continue
        doubled = f"Doubled {role}: the ids {verb} with {quoted(tokens[outer])} twice."
        outer_is_automatic = sequence_ids[outer] is None
        if outer_is_automatic and sequence_ids[inner] is not None:
            warnings.append(
                f"{doubled} The {source} has one and the tokenizer adds another. Pass `add_special_tokens=False`."
            )
        elif role == "BOS" and tokens[outer] == bos_token:
            warnings.append(f"{doubled} Take one out of the {'post-processor' if outer_is_automatic else source}.")
    return warnings


def chat_warnings(running: Client, traced: Encoding, chat: Encoding, *, is_doubled: bool) -> list[str]:
    """`chat` is what `apply_chat_template` gives, and `traced` is its text, encoded without special tokens."""
    warnings = []
    [ids_with_specials] = running.ids([chat.text], add_special_tokens=True)
    would_double = traced.ids and ids_with_specials and ids_with_specials[:2] == [traced.ids[0], traced.ids[0]]
    if would_double and not is_doubled:
        warnings.append(
            f"Doubled BOS ahead: the chat template writes {quoted(traced.tokens[0])}, and so does the "
            "tokenizer. These ids are right, but `tokenizer(apply_chat_template(..., tokenize=False))` "
            "starts with two. Pass `add_special_tokens=False` there."
        )
    if chat.ids != traced.ids:
        warnings.append(
            "These are the ids of the rendered text. `apply_chat_template` itself gives others, "
            "because it treats control tokens inside messages as plain text."
        )
    return warnings
