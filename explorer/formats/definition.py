"""Everything that defines a tokenizer, apart from how its files are laid out."""

import re
from dataclasses import dataclass, field, replace

from explorer.core.encodings import Json

GENERIC_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")
MODEL_CONFIG = "config.json"
GENERATION_CONFIG = "generation_config.json"
EMBEDDING_MAP = "embedding_map.json"
MODEL_FILES = (GENERATION_CONFIG, MODEL_CONFIG)  # they are read, and never exported
ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
# How each role's token is usually spelled, in lower case and the likeliest first.
ROLE_SPELLINGS = {
    "bos_token": ("<s>", "<|begin_of_text|>", "<|startoftext|>", "<bos>", "[bos]", "<|endoftext|>"),
    "eos_token": ("</s>", "<|end_of_text|>", "<|endoftext|>", "<eos>", "[eos]"),
    "unk_token": ("<unk>", "[unk]"),
    "sep_token": ("[sep]", "<sep>"),
    "pad_token": ("<pad>", "[pad]", "<|pad|>"),
    "cls_token": ("[cls]", "<cls>"),
    "mask_token": ("<mask>", "[mask]"),
}
_VOCABULARY_FILE = re.compile(r".+\.(model|spm|tiktoken)|tekken\.json|dict\.txt|bpe\.codes|vocab-\w+\.json")


def text_model_config(config: Json) -> Json:
    """Returns the config with the settings of its text part, which a multimodal model keeps apart."""
    inner = config.get("text_config")
    return config | inner if isinstance(inner, dict) else config


def is_chat_template_file(name: str) -> bool:
    return name in ("chat_template.jinja", "chat_template.json") or name.startswith("additional_chat_templates/")


@dataclass(frozen=True)
class Definition:
    pipeline: Json  # the content of tokenizer.json
    roles: dict[str, str] = field(default_factory=dict)
    settings: Json = field(default_factory=dict)  # for tokenizer_config.json: chat_template and the like
    class_name: str | None = None  # None: the family's class where that is exact, else the generic one
    kept_files: dict[str, bytes] = field(default_factory=dict)  # a source's own, such as normalizer.json
    has_source: bool = False  # then a setting that it lacks is left to each release, as it was in the source
    has_template_files: bool = False  # the chat template goes in .jinja files too, which is where processors look
    # The "truncation" and "padding" of tokenizer.json. They stand apart, so that what runs `pipeline` gets whole texts.
    lengths: Json = field(default_factory=dict)

    @property
    def sentencepiece_models(self) -> list[str]:
        return [name for name in self.kept_files if name.endswith(".model")]

    @property
    def vocabulary_files(self) -> list[str]:
        """Returns the kept files that list the vocabulary in another library's format."""
        return [name for name in self.kept_files if _VOCABULARY_FILE.fullmatch(name)]

    def without_files(self, *names: str) -> "Definition":
        return replace(self, kept_files={name: data for name, data in self.kept_files.items() if name not in names})

    def under_generic_class(self) -> "Definition":
        """Returns it under the class that runs tokenizer.json as it stands. Its own stays on as the slow class."""
        slow_class = {"explorer_slow_class": self.class_name} if self.class_name else {}
        return replace(self, class_name=GENERIC_CLASSES[0], settings=self.settings | slow_class)
