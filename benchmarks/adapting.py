"""The embedding map's snippet, run on real models: python -m benchmarks.adapting CORPUS

It needs PyTorch, which the project does not install. CORPUS is a text file in a language other than English, with a
sentence or a paragraph a line. Its last lines are held out.
"""

import copy
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSeq2SeqLM, AutoTokenizer

import explorer
from benchmarks.table import Row, print_table
from explorer.features.embeddings.map_file import rebuilding_snippet

SMOLLM = "HuggingFaceTB/SmolLM2-135M"
HELD_OUT = 50  # lines
TOLERANCE = 1e-3  # of a logit; a matrix of another size is multiplied in another order
# Other ways to hold the rows, each tried with random weights in one layer.
SHAPES = {
    "google-bert/bert-base-cased": AutoModelForMaskedLM,  # a bias that two modules share
    "FacebookAI/xlm-roberta-base": AutoModelForMaskedLM,
    "facebook/bart-large-cnn": AutoModelForSeq2SeqLM,  # final_logits_bias
    "google/flan-t5-small": AutoModelForSeq2SeqLM,  # an output table of its own, and spare rows
    "EleutherAI/pythia-70m": AutoModelForCausalLM,
}
SMALL = dict.fromkeys(["num_hidden_layers", "encoder_layers", "decoder_layers", "num_layers", "num_decoder_layers"], 1)


def fitted(model, new):
    """By the export's own snippet. Both the model and the tokenizer are saved, and loaded again."""
    model = copy.deepcopy(model)
    with TemporaryDirectory() as folder:
        written = explorer.export(new, folder, engines=[])
        exec(rebuilding_snippet(written.contents, folder), {"model": model})
        model.save_pretrained(folder)
        return type(model).from_pretrained(folder, dtype=torch.float32).eval(), AutoTokenizer.from_pretrained(folder)


def logits(model, tokenizer, text: str) -> torch.Tensor:
    ids = tokenizer(text, return_tensors="pt", truncation=True, max_length=200).input_ids
    return model(input_ids=ids, **({"labels": ids} if model.config.is_encoder_decoder else {})).logits[0]


def special_tokens(model, tokenizer) -> list:
    configs = [model.config, getattr(model, "generation_config", None)]
    ids = [getattr(config, f"{role}_token_id", None) for config in configs for role in ("bos", "eos", "pad")]
    return [None if each is None else tokenizer.convert_ids_to_tokens(each) for each in ids]


def pruned(name: str, model, corpus: list[str], compared: int) -> Row:
    tokenizer = AutoTokenizer.from_pretrained(name)
    smaller, new_tokenizer = fitted(model, explorer.prune(name, corpus))
    kept = tokenizer.convert_tokens_to_ids(new_tokenizer.convert_ids_to_tokens(list(range(len(new_tokenizer)))))
    with_rows = [old for old in kept if old < model.config.vocab_size]  # BART's last token, <mask>, has none
    differences = [
        logits(model, tokenizer, text)[:, with_rows] - logits(smaller, new_tokenizer, text)[:, : len(with_rows)]
        for text in corpus[:compared]
    ]
    largest = max(float(each.abs().max()) for each in differences)
    has_same_ids = special_tokens(model, tokenizer) == special_tokens(smaller, new_tokenizer)
    work = f"{name}, pruned from {len(tokenizer):,} to {len(kept):,} tokens"
    measured = f"the largest difference is {largest:.1g}, on {compared} lines"
    if not has_same_ids:
        measured += "; wrong config ids"
    return work, "the same logits for the kept tokens", measured, largest < TOLERANCE and has_same_ids


def bits_per_byte(model, tokenizer, texts: list[str]) -> float:
    nats = 0.0
    for text in texts:
        ids = torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(text)]])
        nats += float(model(input_ids=ids, labels=ids).loss) * (ids.shape[1] - 1)
    return nats / math.log(2) / sum(len(text.encode()) for text in texts)


def extended(model, corpus: list[str], held_out: list[str]) -> Row:
    ours, tokenizer = fitted(model, explorer.extend(SMOLLM, corpus, new_tokens=2000, held_out=held_out))
    resized = copy.deepcopy(model)
    resized.resize_token_embeddings(len(tokenizer))
    mapped, plain = (bits_per_byte(each, tokenizer, held_out) for each in (ours, resized))
    original = bits_per_byte(model, AutoTokenizer.from_pretrained(SMOLLM), held_out)
    measured = f"{mapped:.2f} against {plain:.2f}; the original has {original:.2f}"
    return (
        f"{SMOLLM}, extended by 2,000 tokens",
        "fewer bits per byte than after a plain resize",
        measured,
        mapped < plain,
    )


def with_random_weights(name: str):
    config = AutoConfig.from_pretrained(name)
    config.update({setting: value for setting, value in SMALL.items() if hasattr(config, setting)})
    model = SHAPES[name].from_config(config, dtype=torch.float32).eval()
    for key, tensor in model.state_dict().items():
        if key.endswith("bias"):  # they start at zero, where a wrong order would not show
            tensor.normal_()
    return model


def rows(lines: list[str]) -> Iterator[Row]:
    corpus, held_out = lines[:-HELD_OUT], lines[-HELD_OUT:]
    model = AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32).eval()
    yield pruned(SMOLLM, model, corpus, compared=50)
    yield extended(model, corpus, held_out)
    for name in SHAPES:
        yield pruned(name, with_random_weights(name), corpus, compared=3)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    with torch.no_grad():
        print_table(rows(Path(sys.argv[1]).read_text("utf-8").splitlines()))
