"""The chat templates that TRL ships, each on a tiny tokenizer that has its markers."""

import json
import re
from importlib.resources import files

from transformers import AutoTokenizer

from explorer.tokenizer.value import files_of

SHIPPED = {
    path.name.removesuffix(".jinja"): path.read_text("utf-8")
    for path in (files("trl") / "chat_templates").iterdir()
    if path.name.endswith(".jinja")
}
PAIRS = sorted(name for name in SHIPPED if f"{name}_training" in SHIPPED)
_MARKER = re.compile(r"<[^<>\s'+{}]+>|\[/?[A-Z_]+\]")
# The tokens at which these families' generation configs stop.
_STOPS = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<end_of_turn>", "<turn|>", "<|tool_response>", "<|return|>"),
    *("<|call|>", "<|END_OF_TURN_TOKEN|>", "<｜end▁of▁sentence｜>", "<end_of_utterance>", "<|observation|>"),
)


def save_with_markers(base, folder, template, *others):
    """Saves the tokenizer with that template, and with the markers of the others too."""
    tok = AutoTokenizer.from_pretrained(files_of(base).folder())
    tok.add_special_tokens({"bos_token": "<bos>", "eos_token": "<eos>", "pad_token": "<pad>"})
    markers = set(_MARKER.findall(" ".join([template, *others])))
    stops = [each for each in _STOPS if each in markers]
    if "<|observation|>" in stops:
        stops.append("<|user|>")
    elif "<|end|>" in markers and not stops:
        stops.append("<|end|>")
    tok.add_tokens(sorted(markers), special_tokens=True)
    tok.chat_template = template
    tok.save_pretrained(folder)
    ids = tok.convert_tokens_to_ids([*stops, "<eos>"])
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": ids}))
    return tok
