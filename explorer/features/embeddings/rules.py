"""The rules by which a model follows new ids. `fit` calls them, and the snippet holds this file's text."""

import math
import re
from typing import Any


def require(condition: object, reason: str) -> None:
    if not condition:
        raise AssertionError(reason)


def find_new_ids(rows: list) -> dict:
    """Returns the new id of each old one that stays."""
    return {ids[0]: new for new, ids in reversed(list(enumerate(rows))) if len(ids) == 1}


def weigh_pieces(ids: list, side: str) -> list:
    """Returns each old row's share in a new one.

    A decoder reads on from a token's last piece, and predicts its first. Where one table does both, the rarer pieces
    say more, and those have the higher ids.
    """
    weights = {
        "input": [0.25 ** (len(ids) - 1 - at) for at in range(len(ids))],
        "output": [0.5**at for at in range(len(ids))],
        "both": [math.log(each + 2) for each in ids],
    }[side]
    return [weight / sum(weights) for weight in weights]


def renumber_setting(
    kind: str, name: str, value: Any, rows: list, new_id: dict, size: int, is_module: bool = False
) -> Any:
    """Returns a setting of a model of that type with the new ids in it. `size` is the old number of rows."""

    def move(old: Any) -> Any:
        if isinstance(old, (list, tuple)):
            return [move(each) for each in old]
        if old is None or not 0 <= old < size:
            return new_id.get(old, old)
        require(old in new_id, f"The new tokenizer lacks token {old}, which the model needs as {name}.")
        return new_id[old]

    if name == "eos_token_id" and re.fullmatch("(clip|clipseg|groupvit|xclip)_text_model", kind):
        new = move(size - 1 if value == 2 else value)  # 2 stands for the highest id
        require(new != 2, "CLIP cannot have its end token at id 2.")
        return new
    if name == "vocab_size" and re.fullmatch("(owlvit|owlv2|sam3_lite_text)_text_model", kind):
        require(move(size - 1) == len(rows) - 1, "This model takes the highest id for the end of the text.")
    if name in ("no_timestamps_token_id", "vocab_offset"):  # Whisper's times, Gemma 3n's pictures and sounds
        is_still_last = rows[move(value) :] == [[each] for each in range(value, size)]
        require(is_still_last, f"This model counts from {name}, so the tokens from there on must stay the last.")
    if name.endswith("suppress_tokens"):
        return [new_id[each] for each in value if each in new_id]
    if name == "bad_words_ids":
        return [move(ids) for ids in value if set(ids) <= new_id.keys()] or None
    if name == "sequence_bias":
        pairs = value.items() if isinstance(value, dict) else value
        return [[move(ids), bias] for ids, bias in pairs if set(ids) <= new_id.keys()] or None
    if name == "forced_decoder_ids":
        return [[position, move(each)] for position, each in value]
    if name in ("lang_to_id", "task_to_id"):
        return {key: move(each) for key, each in value.items()}
    if re.search("(token_ids?|(token|bos|eos|pad|unk|mask)_index|padding_idx|force_words_ids|vocab_offset)$", name):
        return move(value)
    if name.endswith(("_id", "token_offset")) and isinstance(value, int) and not is_module:
        require(new_id.get(value, value) == value, f"Cannot tell whether {name} is a token's id.")
    return value
