"""The kinds of cause that the general swaps find. They have names and examples here, and no rule of their own."""

from collections.abc import Sequence
from functools import partial

from explorer.core.aspects import COMPARED, DECODED, IDS, OFFSETS, TYPE_IDS, WORD_IDS
from explorer.core.edits import LoadOption, StageEdit
from explorer.core.rules import Example
from explorer.engines.engine import Releases
from explorer.features.compare.causes import swaps
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    LLAMA_CPP,
    RUN_THE_FILE,
    SENTENCEPIECE,
    SLOW,
    TIKTOKEN,
    TOKENIZERS,
    TRANSFORMERS_JS,
    Hypothesis,
)

_FILE_AND_FAST = ["file", "fast"]
_LOWERCASE = {"type": "Lowercase"}
_PADDING = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
_TRUNCATION = {"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}


def _propose_nothing(*_: object) -> Sequence[Hypothesis]:
    return ()


def _patched(style: str, text: str, engines: Sequence[str] = _FILE_AND_FAST, **pipeline: object) -> Example:
    return Example(style, text=text, engines=engines, patches={"tokenizer.json": pipeline})


_name = partial(CAUSES.add, _propose_nothing)
_name(
    "Load options belong to transformers, and never reach the libraries under it.",
    "library-reads-no-options",
    order=20,
    applies_to=[SENTENCEPIECE, TIKTOKEN, TOKENIZERS, TRANSFORMERS_JS, LLAMA_CPP],
    example=Example("gpt2", [LoadOption("add_prefix_space", True)], "the ferry", _FILE_AND_FAST),
)
_name(
    "tokenizers pads every text as tokenizer.json says; transformers pads only when a call asks for it.",
    "file-stores-padding",
    order=52,
    applies_to=[TOKENIZERS],
    example=_patched("bert", "a", padding=_PADDING),
)
_name(
    "tokenizers cuts every text as tokenizer.json says; transformers cuts only when a call asks for it.",
    "file-stores-truncation",
    order=54,
    applies_to=[TOKENIZERS],
    example=_patched("bert", "a b c d", truncation=_TRUNCATION),
)
_name(
    "A stage that is replaced after loading reaches fast engines only.",
    "slow-has-no-stages",
    order=310,
    applies_to=[SLOW],
    affects=[IDS, DECODED, TYPE_IDS],
    example=Example("gpt2", [StageEdit("normalizer", _LOWERCASE)], "The"),
)
_name(
    "Slow classes and transformers 5 use their own pre-tokenizer, not the one in tokenizer.json.",
    "file-pre-tokenizer-dropped",
    order=320,
    changed_in=["5.3.0-fast"],
    applies_to=[*RUN_THE_FILE, Releases("transformers", ">=5,<5.3")],  # those chose the generic class more often
    affects=[IDS, OFFSETS, WORD_IDS],
    example=Example("HuggingFaceTB/SmolLM2-135M-Instruct", text="a  1", engines=_FILE_AND_FAST),
)
_name(
    "Slow classes and transformers 5 use their own normalizer, not the one in tokenizer.json.",
    "file-normalizer-dropped",
    order=330,
    changed_in=["5.0.0-fast"],
    applies_to=RUN_THE_FILE,
    affects=[IDS, OFFSETS, WORD_IDS],
    example=_patched("gpt2", "The", normalizer=_LOWERCASE),
)
_name(
    "Only slow classes read options such as `never_split` and `do_basic_tokenize`.",
    "slow-only-option",
    order=340,
    applies_to=[SLOW],
    example=Example("bert", [LoadOption("do_basic_tokenize", False)], "well, the ferry!"),
)
_name(
    "transformers 5 uses its class's decoder, not the one in tokenizer.json.",
    "decode-file-decoder-dropped",
    order=1050,
    changed_in=["5.0.0-fast"],
    affects=[DECODED],
    example=_patched("bert", "tokenizing", decoder={"prefix": "@@"}),
)
_name(
    "A class rebuilds a stage when it loads, so two engines run different steps or settings.",
    swaps.STAGE,
    order=3000,
    affects=COMPARED,
    example=_patched("roberta", "a b", ["file", "4.57-fast"], post_processor={"trim_offsets": False}),
)
_name(
    "Two engines act differently on a load option, or on a setting of tokenizer_config.json.",
    swaps.OPTION,
    order=3010,
    affects=COMPARED,
    example=Example("bert", [LoadOption("unk_token", "[MASK]")], "a ᚠ", ["4.57-fast", "fast"]),
)
_name(
    "The class that the files name builds another tokenizer than tokenizer.json holds.",
    swaps.CLASS,
    order=3020,
    affects=COMPARED,
    example=_patched("bert", "tokenizing", model={"max_input_chars_per_word": 4}),
)
_name(
    "The engines read different files, which contradict each other.",
    swaps.FILE,
    order=3030,
    affects=COMPARED,
    example=Example("gpt2", text="a", patches={"vocab.json": {"a": 66, "b": 65}}),
)
