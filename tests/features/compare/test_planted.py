"""Random changes of a stage, the class and an option, which the search must explain with every rule switched off."""

import random

import pytest

import explorer
from explorer.core.rules import Example
from explorer.features.compare.causes.catalogue import CauseRule
from explorer.tokenizer.value import files_of

TEXT = "  The Ferry's  café left at 1024, didn't it?\nYes: ＡＢ_ferry-boats . "
STYLES = ["gpt2", "roberta", "bert", "llama2", "llama3", "t5"]
CLASSES = ["Bert", "Roberta", "GPT2", "Llama", "T5", "Qwen2", "Gemma", "XLMRoberta", "Electra", "GPTNeoX", "Albert"]
OPTIONS = ["add_prefix_space", "do_lower_case", "strip_accents", "legacy", "add_bos_token", "add_eos_token"]
NORMALIZERS = [
    *({"type": name} for name in ("NFKC", "NFD", "Lowercase", "Nmt")),
    {"type": "Strip", "strip_left": True, "strip_right": True},
    {"type": "Replace", "pattern": {"String": "erry"}, "content": "x"},
    {"type": "Prepend", "prepend": "a"},
]
PRE_TOKENIZERS = [
    {"type": "Digits", "individual_digits": True},
    {"type": "Punctuation", "behavior": "Isolated"},
    {"type": "WhitespaceSplit"},
    {"type": "CharDelimiterSplit", "delimiter": "e"},
    {"type": "Split", "pattern": {"Regex": "[A-Z]"}, "behavior": "Isolated", "invert": False},
]


def plant(chance, trained):
    style = chance.choice(STYLES)
    pipeline = files_of(trained(style)).json("tokenizer.json")

    def put_first(name, key, choices):
        steps = [chance.choice(choices), *filter(None, [pipeline[name]])]
        return {"tokenizer.json": {name: dict.fromkeys(pipeline[name] or ()) | {"type": "Sequence", key: steps}}}

    changes = [
        put_first("normalizer", "normalizers", NORMALIZERS),
        put_first("pre_tokenizer", "pretokenizers", PRE_TOKENIZERS),
        {"tokenizer_config.json": {"tokenizer_class": f"{chance.choice(CLASSES)}Tokenizer"}},
        {"tokenizer_config.json": {chance.choice(OPTIONS): chance.random() < 0.5}},
    ]
    return Example(style, patches=chance.choice(changes), engines=[chance.choice(["4.57-fast", "file"]), "fast"])


def is_solved(result):
    causes = [cause for cause in result.causes if cause.affects == "ids"]
    if any(cause.kind == "unexplained" for cause in causes):
        return False
    return any(explorer.compare(cause.fix.tokenizer, TEXT, result.engines).agree for cause in causes if cause.fix)


@pytest.mark.slow
def test_nine_in_ten_are_explained_with_a_fix_that_works(trained, from_example, monkeypatch):
    monkeypatch.setattr(CauseRule, "hypotheses", lambda rule, case: [])
    chance = random.Random(0)
    solved, unsolved = [], []
    while len(solved) + len(unsolved) < 40:
        example = plant(chance, trained)
        result = explorer.compare(from_example(example), TEXT, example.engines)
        if result.ids_differ:
            (solved if is_solved(result) else unsolved).append(example)
    print(f"{len(solved)} of 40 are solved")
    assert len(solved) >= 36, unsolved
