"""Mistral's tekken.json: tiktoken ranks, with their regex, that are numbered after the special tokens."""

import base64

from explorer.core import limits
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.formats.definition import Definition
from explorer.formats.pipeline import template
from explorer.formats.ranks import ranks_pipeline

# Those of a file that lists none, as files before version 7 do.
_SPECIAL_TOKENS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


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
