"""The files that tiktoken needs: ranks, and beside them the regex and the special tokens."""

import base64
import json

from explorer.core.encodings import LETTER_BYTES, Json, token_bytes
from explorer.core.errors import NotApplicable
from explorer.formats.pipeline import merge_pairs, model_type, step_types, steps
from explorer.formats.styles import GPT2_PATTERN


def tiktoken_files(pipeline: Json) -> dict[str, bytes]:
    """Raises NotApplicable, with the reason, for a tokenizer that tiktoken cannot express."""
    pre_tokenizers = steps(pipeline.get("pre_tokenizer"))
    model = pipeline.get("model", {})
    if model_type(model) != "BPE" or "ByteLevel" not in step_types(pipeline.get("pre_tokenizer")):
        raise NotApplicable("tiktoken runs byte-level BPE only.")
    if steps(pipeline.get("normalizer")):
        raise NotApplicable("tiktoken has no normalizer, and this tokenizer has one.")
    if not LETTER_BYTES.keys() <= model["vocab"].keys():
        raise NotApplicable("tiktoken needs all 256 bytes in the vocabulary, and some are missing.")
    if model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        raise NotApplicable("tiktoken has no marks for the parts of a word, and this tokenizer has them.")
    merged_ids = [model["vocab"].get(left + right, -1) for left, right in merge_pairs(model)]
    if merged_ids != sorted(merged_ids):
        raise NotApplicable("tiktoken merges in the order of the ids, and this vocabulary has another order.")

    added = {token["content"]: token["id"] for token in pipeline.get("added_tokens", [])}
    needed = {*merged_ids, *(model["vocab"][letter] for letter in LETTER_BYTES)}
    ranks = []
    for token, token_id in model["vocab"].items():
        is_ordinary = token and token not in added
        if is_ordinary or token_id in needed:
            ranks.append((token_id, token))
    ranks.sort()
    lines = (b"%s %d\n" % (base64.b64encode(token_bytes(token, "bytes")), rank) for rank, token in ranks)
    settings = {
        "pat_str": _pattern(pre_tokenizers),
        "special_tokens": {token: token_id for token, token_id in added.items() if token_id not in needed},
    }
    return {"ranks.tiktoken": b"".join(lines), "tiktoken.json": json.dumps(settings, indent=2).encode()}


def _pattern(pre_tokenizers: list[Json]) -> str:
    *earlier, last = pre_tokenizers
    if not earlier and last.get("use_regex", True):
        return GPT2_PATTERN
    if len(earlier) == 1 and "Regex" in earlier[0].get("pattern", {}):
        (split,) = earlier
        keeps_matches = split["behavior"] == "Isolated" or split["invert"]
        if keeps_matches and not last.get("use_regex", True):
            return split["pattern"]["Regex"]
    raise NotApplicable("tiktoken splits with one regex, and this tokenizer splits in another way.")
