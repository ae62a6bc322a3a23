"""Which files of a folder or a repository an export may replace, and which are someone else's."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

from explorer.core.wording import listed
from explorer.features.embeddings import stored_map
from explorer.formats.definition import EMBEDDING_MAP, MODEL_CONFIG, is_chat_template_file
from explorer.sources.tokenizers.names import holds_vocabulary

_CARD = "README.md"
_CARD_NAME = re.compile(r"README\.md|TOKENIZER(-\d+)?\.md")
_CHECKSUM = b"\n<!-- A later export replaces this card, unless it was edited. Checksum: %s -->\n"
_READ_BY_LIBRARIES = {
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "normalizer.json"),
    *("vocab.json", "merges.txt", "vocab.txt", "ranks.tiktoken", "tiktoken.json", "tekken.json"),
    *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model"),
}
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".h5", ".msgpack", ".onnx")
_PROCESSORS_TEMPLATE = "chat_template.json"  # no tokenizer reads it


def with_checksum(card: bytes) -> bytes:
    return card + _CHECKSUM % hashlib.sha256(card).hexdigest()[:16].encode()


def is_unedited_card(data: bytes) -> bool:
    r"""Tells whether the card still matches its checksum.

    >>> card = with_checksum(b"# Mine\n")
    >>> is_unedited_card(card), is_unedited_card(card.replace(b"Mine", b"Ours")), is_unedited_card(card + b"More")
    (True, False, False)
    """
    data = data.replace(b"\r\n", b"\n")  # as git may check it out
    card, _, _ = data.rpartition(b"\n<!-- ")
    return data == with_checksum(card)


@dataclass(frozen=True)
class FileChanges:
    added: list[str]
    replaced: list[str]
    removed: list[str]  # a stale file, such as chat_template.jinja, would win over ours

    @property
    def lost(self) -> list[str]:
        return sorted([*self.replaced, *self.removed])

    def __str__(self) -> str:
        """Returns the changes in words.

        >>> print(FileChanges(["a", "b"], [], ["c"]))
        removes c; adds a and b
        """
        groups = {"replaces": self.replaced, "removes": self.removed, "adds": self.added}
        return "; ".join(f"{verb} {listed(names)}" for verb, names in groups.items() if names)


class ExistingFiles:
    """What is there before an export. `read` gives a file's bytes."""

    def __init__(self, names: Collection[str], read: Callable[[str], bytes]) -> None:
        self.names, self._read = sorted(names), read
        cards = [name for name in self.names if _CARD_NAME.fullmatch(name)]
        self._our_cards = [name for name in cards if is_unedited_card(read(name))]
        self._other_cards = [name for name in cards if name not in self._our_cards]
        self._our_maps = [name for name in self.names if name == EMBEDDING_MAP and stored_map({name: read(name)})]
        has_processor = any(name.endswith("processor_config.json") and "/" not in name for name in names)
        templates = [name for name in self.names if is_chat_template_file(name)]
        if templates and not has_processor and "tokenizer_config.json" in names:
            has_processor = b'"processor_class"' in read("tokenizer_config.json")
        self.processor_templates = {
            name: read(name) for name in templates if has_processor or name == _PROCESSORS_TEMPLATE
        }

    @cached_property
    def influential(self) -> dict[str, bytes]:
        """Returns the files that stay, and that have a say in what loads."""
        config = {MODEL_CONFIG: self._read(MODEL_CONFIG)} if MODEL_CONFIG in self.names else {}
        return config | self.processor_templates

    @property
    def has_model(self) -> bool:
        return MODEL_CONFIG in self.names or any(name.endswith(_WEIGHTS) and "/" not in name for name in self.names)

    @property
    def names_own_code(self) -> bool:
        return "tokenizer_config.json" in self.names and b'"AutoTokenizer"' in self._read("tokenizer_config.json")

    def read_tokenizer(self) -> dict[str, bytes]:
        """Return the files of the tokenizer that is there, with the model's config. Without one it is empty."""
        names = _READ_BY_LIBRARIES.intersection(self.names)
        return (
            {name: self._read(name) for name in names} | self.influential if any(map(holds_vocabulary, names)) else {}
        )

    @property
    def card_name(self) -> str:
        candidates = chain([_CARD, "TOKENIZER.md"], (f"TOKENIZER-{number}.md" for number in count(2)))
        return next(name for name in candidates if name not in self._other_cards)

    def writable(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """Without those that would replace a processor's chat template, or be read in its place."""
        if not self.processor_templates:
            return dict(files)
        return {name: data for name, data in files.items() if not is_chat_template_file(name)}

    def changes(self, new: Collection[str]) -> FileChanges:
        return FileChanges(
            added=sorted(name for name in new if name not in self.names),
            replaced=[name for name in self.names if name in new],
            removed=[name for name in self.names if name not in new and self._is_the_tokenizers(name)],
        )

    def notes(self, files: Mapping[str, bytes]) -> list[str]:
        """Returns notes on what was left alone. `files` are all of the export's own."""
        notes = []
        if self._other_cards:
            notes.append(
                f"Left {listed(self._other_cards)} as it was, since someone else may have written or edited it. "
                f"The tokenizer's card is {self.card_name}."
            )
        if others := [name for name, data in self.processor_templates.items() if files.get(name) != data]:
            note = f"Left the processor's chat template, {listed(others)}, as it was."
            if others != [_PROCESSORS_TEMPLATE]:
                note += " The tokenizer reads it too, in place of any template in tokenizer_config.json."
            notes.append(note)
        return notes

    def _is_the_tokenizers(self, name: str) -> bool:
        is_own_template = is_chat_template_file(name) and name not in self.processor_templates
        return name in _READ_BY_LIBRARIES or name in self._our_cards or name in self._our_maps or is_own_template


NO_FILES = ExistingFiles((), lambda name: b"")
