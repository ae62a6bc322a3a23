"""The engines. A new one is one entry here, and an adapter in the worker if its library is new."""

from collections.abc import Iterable
from dataclasses import dataclass

from explorer.core.errors import ExplorerError
from explorer.engines.environments import Environment

TRANSFORMERS_4_57 = Environment("transformers-4.57")
TRANSFORMERS_4_33 = Environment("transformers-4.33", python="3.11")  # tokenizers 0.13 has no later wheels
TOKENIZERS_1 = Environment("tokenizers-1")


@dataclass(frozen=True)
class Engine:
    name: str
    adapter: str
    description: str
    environment: Environment | None = None  # None: the Python that runs this package
    caveat: str = ""

    @property
    def installed(self) -> bool:
        return self.environment is None or self.environment.ready


_FILE_ONLY = "Reads tokenizer.json alone, so load options and tokenizer_config.json have no effect."
ENGINES = {
    engine.name: engine
    for engine in (
        Engine("5-fast", "fast", "AutoTokenizer of the installed transformers 5"),
        Engine("4.57-slow", "slow", "transformers 4.57.6, the last with slow tokenizers", TRANSFORMERS_4_57),
        Engine("4.57-fast", "fast", "transformers 4.57.6, fast", TRANSFORMERS_4_57),
        Engine("4.33-slow", "slow", "transformers 4.33.3, before added tokens were reworked", TRANSFORMERS_4_33),
        Engine("4.33-fast", "fast", "transformers 4.33.3, fast", TRANSFORMERS_4_33),
        Engine("file", "file", "tokenizer.json as it stands, in the installed tokenizers", None, _FILE_ONLY),
        Engine("tokenizers-1", "compiled", "tokenizer.json in tokenizers 1.0", TOKENIZERS_1, _FILE_ONLY),
        Engine(
            "sentencepiece",
            "sentencepiece",
            "the SentencePiece model, in sentencepiece",
            caveat="SentencePiece matches no added or control tokens in text, adds no special tokens "
            "and reads no load options.",
        ),
        Engine(
            "tiktoken",
            "tiktoken",
            "the byte-level ranks, in tiktoken",
            caveat="tiktoken matches added tokens exactly as written, with no lstrip, rstrip, single_word "
            "or prefix space, and adds no special tokens.",
        ),
    )
}
ALIASES = {"fast": "5-fast", "slow": "4.57-slow"}
DEFAULT_PAIR = ("slow", "fast")


def find_engine(name: str) -> Engine:
    spelled = str(name).strip().lower()
    if engine := ENGINES.get(ALIASES.get(spelled, spelled)):
        return engine
    raise ExplorerError(f"There is no engine {name!r}. Choose from: {', '.join([*ALIASES, *ENGINES])}.")


def engine_names(names: Iterable[str] | str | None) -> list[str]:
    """The names as given, checked and without repeats; slow and fast if none are given."""
    given = DEFAULT_PAIR if names is None else names
    several = isinstance(given, Iterable) and not isinstance(given, str)
    unique = list(dict.fromkeys(map(str, given if several else [given])))
    if not unique:
        raise ExplorerError("Choose at least one engine, such as 'slow' and 'fast'.")
    for name in unique:
        find_engine(name)
    return unique
