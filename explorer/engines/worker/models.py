"""Runs a model before and after its fitting, in a Python that has PyTorch. It answers one request, and ends."""

import math
from importlib import import_module
from typing import Any, BinaryIO

from explorer.core.encodings import Json
from explorer.engines.wire import frame, read_frame
from explorer.engines.worker.adapter import reason_of

_LONGEST = 256  # tokens of one text


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    def reply(**message: object) -> None:
        replies.write(frame(message))
        replies.flush()

    try:
        torch = import_module("torch")
    except ImportError:
        return reply(failure="it has no PyTorch")
    reply(versions={name: str(import_module(name).__version__) for name in ("torch", "transformers")})
    request, _ = read_frame(requests)
    outputs, bits = {}, {}
    for side in ("before", "after"):  # one at a time, since each may fill the memory
        try:
            with torch.no_grad():
                outputs[side], bits[side] = _run(torch, request[side], request)
        except Exception as error:
            return reply(failure=reason_of(error), side=side)
    scale = float(outputs["before"].abs().max())
    return reply(difference=float((outputs["before"] - outputs["after"]).abs().max()), scale=scale, bits=bits)


def _run(torch: Any, own: Json, request: Json) -> tuple[Any, dict[str, float]]:
    """Returns the model's outputs for the kept tokens, and its bits per byte on each corpus if it predicts text."""
    transformers = import_module("transformers")
    config = transformers.AutoConfig.from_pretrained(own["folder"], trust_remote_code=False)
    kind = getattr(transformers, (config.architectures or ["AutoModel"])[0], transformers.AutoModel)
    model = kind.from_pretrained(own["folder"], torch_dtype=torch.float32 if request["is_small"] else "auto").eval()
    ids = torch.tensor([own["ids"]])
    inputs = {"input_ids": ids}
    if model.main_input_name == "input_features":  # speech, of which this is silence
        inputs = {
            "input_features": torch.zeros(1, config.num_mel_bins, 2 * config.max_source_positions, dtype=model.dtype)
        }
    output = model(**inputs, **({"decoder_input_ids": ids} if config.is_encoder_decoder else {}))[0].float()
    has_head = model.get_output_embeddings() is not None
    kept = output[..., own["kept"]] if has_head else output
    if config.is_encoder_decoder or not model.can_generate() or "MaskedLM" in kind.__name__:
        return kept, {}
    tokenizer = transformers.AutoTokenizer.from_pretrained(own["folder"], trust_remote_code=False)
    return kept, {name: _measure_bits(torch, model, tokenizer, texts) for name, texts in request["texts"].items()}


def _measure_bits(torch: Any, model: Any, tokenizer: Any, texts: list[str]) -> float:
    start = next((each for each in (tokenizer.bos_token_id, tokenizer.eos_token_id) if each is not None), 0)
    nats = 0.0
    for text in texts:
        ids = tokenizer.encode(text, add_special_tokens=False)
        for at in range(0, len(ids), _LONGEST):
            part = torch.tensor([start, *ids[at : at + _LONGEST]])
            logits = model(input_ids=part[None]).logits[0, :-1].float()
            nats += float(torch.nn.functional.cross_entropy(logits, part[1:], reduction="sum"))
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)
