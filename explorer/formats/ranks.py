"""tiktoken's files, to and from a pipeline: ranks, and beside them the regex and the special tokens.

Mistral's tekken.json holds such ranks too, numbered after the special tokens.
"""

import base64
import json
import re
from collections.abc import Mapping

from explorer.core import limits
from explorer.core.encodings import BYTE_LETTERS, LETTER_BYTES, Json, token_bytes
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.formats.definition import Definition
from explorer.formats.pipeline import added_token, merge_pairs, model_type, step_types, steps, template
from explorer.formats.styles import GPT2_PATTERN, STYLES, byte_level, split_by

RANKS = "ranks.tiktoken"
RANKS_SETTINGS = "tiktoken.json"
_REGEX_PART = re.compile(r"\\[pP]\{\w+\}|\\.|\[(?:\\.|[^\]\\])*+\]|\{\d+(?:,\d*)?\}\+|\$", re.DOTALL)
# Those of a file that lists none, as files before version 7 do.
_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


def tiktoken_files(pipeline: Json) -> dict[str, bytes]:
    """Returns tiktoken's files, or raises NotApplicable with the reason why it cannot express the tokenizer."""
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
    return {RANKS: b"".join(lines), RANKS_SETTINGS: json.dumps(settings, indent=2).encode()}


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


def read_ranks(data: bytes) -> dict[bytes, int]:
    r"""Returns each token's rank, from the content of a file of ranks.

    >>> read_ranks(b"YQ== 0\nYWI= 1\n")
    {b'a': 0, b'ab': 1}
    """
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            spelled, digits = line.split()
            token, rank = b"" if spelled == b"=" else base64.b64decode(spelled, validate=True), int(digits)
        except ValueError:
            token, rank = b"", -1
        if rank < 0 or rank in taken or token in ranks:
            raise ExplorerError(
                f"Line {number:,} of the ranks is not a new token in base64 with a new rank. "
                "The file may be cut short: copy it again."
            )
        ranks[token] = rank
        taken.add(rank)
    return ranks


def ranks_pipeline(ranks: Mapping[bytes, int], pattern: str, special_tokens: Mapping[str, int]) -> Json:
    """Returns a pipeline that, like tiktoken, takes a whole word if it is a token, or else joins any two."""
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise ExplorerError(
            f"The ranks lack {len(missing)} of the 256 bytes. The file may be cut short: copy it again."
        )
    in_order = sorted(ranks, key=ranks.__getitem__)
    vocab = {"".join([BYTE_LETTERS[byte] for byte in token]): ranks[token] for token in in_order}
    merges = []
    for token in vocab:
        cuts = [[token[:at], token[at:]] for at in range(1, len(token)) if token[:at] in vocab and token[at:] in vocab]
        merges += sorted(cuts, key=lambda pair: vocab[pair[0]])
    # An added token takes the next id whatever the file says, unless the model has it too.
    ids = sorted(special_tokens.values())
    if ids != list(range(len(vocab), len(vocab) + len(ids))):
        vocab = dict(sorted((vocab | dict(special_tokens)).items(), key=lambda entry: entry[1]))
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [added_token(*entry) for entry in sorted(special_tokens.items(), key=lambda entry: entry[1])],
        "normalizer": None,
        "pre_tokenizer": split_by(for_oniguruma(pattern)),
        "post_processor": byte_level() | {"trim_offsets": False},
        "decoder": byte_level(),
        "model": STYLES["gpt2"].model | {"ignore_merges": True, "vocab": vocab, "merges": merges},
    }


def for_oniguruma(pattern: str) -> str:
    r"""Respells a regex for `tokenizers`, which reads {1,3}+ as a repeated repeat, and $ as any line's end.

    >>> print(for_oniguruma(r"\p{N}{1,3}+|\s++$|[$]\$"))
    \p{N}{1,3}|\s++\z|[$]\$
    """

    def respelled(part: re.Match[str]) -> str:
        return r"\z" if part[0] == "$" else part[0].removesuffix("+") if part[0].startswith("{") else part[0]

    return _REGEX_PART.sub(respelled, pattern)


def read_tekken(content: Json) -> Definition:
    try:
        config = content["config"]
        size, reserved, pattern = config["default_vocab_size"], config["default_num_special_tokens"], config["pattern"]
        limits.VOCABULARY.enforce(max(size, reserved), "tekken.json")
        listed = {each["rank"]: each["token_str"] for each in content.get("special_tokens") or ()}
        names = listed or dict(enumerate(_SPECIAL_TOKENS))
        special = {str(names.get(token_id, f"<SPECIAL_{token_id}>")): token_id for token_id in range(reserved)}
        used = [each for each in content["vocab"] if 0 <= each["rank"] < size - reserved]
        ranks = {base64.b64decode(each["token_bytes"]): int(each["rank"]) + reserved for each in used}
        pipeline = ranks_pipeline(ranks, pattern, special)
    except (KeyError, TypeError, ValueError) as error:
        lacking = f"has no {error}" if isinstance(error, KeyError) else "has a value of the wrong kind"
        raise ExplorerError(f"tekken.json {lacking}. Copy it again.") from None
    if "<s>" in special:
        pipeline["post_processor"] = template(["<s>", "$A"], ["<s>", "$A", "<s>", "$B"], special)
    return Definition(pipeline, {role: token for role, token in _ROLES.items() if token in special})
