"""The Tokenizer value: files plus edits, immutable and identified by content.

Its methods are all that users see. The functions below it are this package's way in.
"""

from __future__ import annotations  # so that help() shows the types by their short names

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from explorer.core.display import Displayed
from explorer.core.edits import (
    AddedToken,
    DecodeOption,
    Edit,
    EditKey,
    LoadOption,
    RenamedToken,
    StageEdit,
    edits_to_json,
)
from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.core.files import Files
from explorer.core.inputs import checked_input
from explorer.core.options import OptionValue, class_notes, depends_on_class, option_notes
from explorer.core.rows import Ids, checked_ids
from explorer.core.setup import Setup
from explorer.engines.client import Client
from explorer.engines.engine import Engine
from explorer.engines.protocol import GetPipeline, GetProfile, ListOptions, Profile
from explorer.engines.table import CURRENT, FILE, find_engine
from explorer.formats.renaming import renamed_files
from explorer.tokenizer.renaming import confirm_rename, edits_with_rename


@dataclass(frozen=True)
class Origin:
    name: str
    made: str = ""  # a sentence on how it came to be
    location: str | None = None  # what `load` takes to get the same files again
    on_hub: bool = False
    hub_arguments: dict[str, str] = field(default_factory=dict)  # `revision` and `subfolder`, where given
    chooses_class: bool = False  # transformers goes by this Hub name, so the files alone would load otherwise
    paths: tuple[str, ...] = ()  # what it was read from, unless transformers loads that as it is
    ranks_arguments: Json | None = (
        None  # if it was made from tiktoken ranks: `pattern` and `special_tokens`, where given
    )


class TokenizerReport(Displayed):
    """The base of the reports on the training or the pruning that made a tokenizer."""

    @property
    def gain(self) -> str:
        """Returns a sentence on what it gave."""
        raise NotImplementedError

    def to_dict(self) -> Json:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer(Displayed):
    """A tokenizer, as `explorer.load` and `explorer.train` make it. Every edit returns a new one.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> tok.kind, tok.vocab_size
    ('byte-level BPE', 260)
    """

    _files: Files
    _origin: Origin
    _edits: Mapping[EditKey, Edit] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was assumed, or came out other than asked
    report: TokenizerReport | None = None

    @property
    def name(self) -> str:
        return self._origin.name

    @property
    def vocab_size(self) -> int:
        """Returns the number of tokens, added ones included."""
        return self._profile.vocab_size

    @property
    def kind(self) -> str:
        """Returns the kind of model, such as 'byte-level BPE' or 'WordPiece'."""
        model = self._profile.model
        return f"byte-level {model}" if self._profile.spelling == "bytes" else model

    def encode(
        self,
        text: str | Sequence[str] | Sequence[Json],
        engine: str = "fast",
        add_special_tokens: bool = True,
        pair: str | Sequence[str] | None = None,
        max_length: int | None = None,
    ) -> Encoding:
        """Returns what one engine makes of a text, a pair of texts, a list of words or a list of messages.

        The result has `ids`, `tokens` and the `decoded` text. Its `type_ids`, `offsets` and `word_ids` are None
        where the engine gives none. `max_length` truncates.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.encode("low lower").tokens
        ['low', 'Ġlow', 'e', 'r']
        >>> tok.encode("low lower", max_length=2).offsets
        [(0, 3), (3, 7)]
        """
        return client(self, engine).encode_one(checked_input(text, add_special_tokens, pair, max_length))

    def decode(self, ids: Ids, engine: str = "fast", skip_special_tokens: bool = False) -> str:
        """Returns the text that one engine makes of a list, an array or a tensor of ids, or of the print of one.

        An id outside the vocabulary is an error.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.decode(tok.encode("low<|endoftext|>").ids, skip_special_tokens=True)
        'low'
        """
        return client(self, engine).decode(checked_ids(ids), bool(skip_special_tokens))

    def with_token(
        self,
        token: str,
        special: bool = False,
        *,
        lstrip: bool | None = None,
        rstrip: bool | None = None,
        single_word: bool | None = None,
        normalized: bool | None = None,
    ) -> Tokenizer:
        """Adds a token as `add_tokens` would. Adding it again replaces its flags and keeps its id.

        A flag that is None is left to the library.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.with_token("<T>").encode("low <T>").tokens
        ['low', 'Ġ', '<T>']
        >>> tok.with_token("<T>", lstrip=True).encode("low <T>").tokens
        ['low', '<T>']
        """
        return with_edits(self, [AddedToken(token, special, lstrip, rstrip, single_word, normalized)])

    def with_tokens(
        self,
        tokens: Iterable[str],
        special: bool = False,
        *,
        lstrip: bool | None = None,
        rstrip: bool | None = None,
        single_word: bool | None = None,
        normalized: bool | None = None,
    ) -> Tokenizer:
        """Adds many tokens at once, in this order, with the flags of `with_token` on each.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.with_tokens(["<a>", "<b>"], special=True).encode("<a><b>").ids
        [260, 261]
        """
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise ExplorerError("with_tokens takes a list, such as ['<a>', '<b>']. For one token, use with_token.")
        if isinstance(tokens, set | frozenset):
            raise ExplorerError(
                "A set has no order, so its tokens would get other ids in each run. Give sorted(tokens)."
            )
        return with_edits(self, (AddedToken(each, special, lstrip, rstrip, single_word, normalized) for each in tokens))

    def without_token(self, token: str) -> Tokenizer:
        """Takes back a `with_token`.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.with_token("<T>").without_token("<T>") == tok
        True
        """
        if not isinstance(token, str) or token not in self._setup.tokens:
            raise ExplorerError(f"{token!r} was not added with with_token, so it cannot be taken back.")
        return without_edit(self, (AddedToken.section, token))

    def with_renamed(self, token: str, new_text: str) -> Tokenizer:
        """Gives a spare or special token another text in every file. It keeps its id, so no model needs resizing.

        The roles and the chat template follow it.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=261, special_tokens=["<|reserved_3|>"])
        >>> tok.with_renamed("<|reserved_3|>", "<|tool|>").encode("<|tool|>").ids == tok.encode("<|reserved_3|>").ids
        True
        """
        rename = RenamedToken(token, new_text)
        renamed = with_edits(without_edits(self), edits_with_rename(client(self._unedited), edits_of(self), rename))
        notes = confirm_rename(client(self), client(renamed, self._reference_engine), rename)
        return replace(renamed, notes=(*renamed.notes, *notes))

    def with_options(self, /, **options: OptionValue) -> Tokenizer:
        """Sets options for `from_pretrained`. That includes `pad_token`, `eos_token` and `chat_template`.

        None unsets one.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.with_options(add_prefix_space=True).encode("low").tokens
        ['Ġlow']
        """
        return with_edits(self, LoadOption.from_json(options))

    def with_decoding(self, **options: bool) -> Tokenizer:
        """Sets `clean_up_tokenization_spaces` or `spaces_between_special_tokens` for the transformers engines.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], style="bert", vocab_size=40)
        >>> print(tok.with_decoding(clean_up_tokenization_spaces=True))  # doctest: +ELLIPSIS
        Bytes per token: ...
        bert-...
          decode(clean_up_tokenization_spaces=True)
        ...
        """
        return with_edits(self, DecodeOption.from_json(options))

    def with_stage(self, name: str, stage: Json | object | None) -> Tokenizer:
        """Replaces a stage after loading, in the fast engines. It is an object of `tokenizers`, or its JSON.

        {"type": "First", "step": ...} puts a normalizer ahead of the present one.

        >>> import explorer
        >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
        >>> tok.with_stage("normalizer", {"type": "Lowercase"}).encode("LOW").tokens
        ['low']
        """
        return with_edits(self, [StageEdit(name, _as_json(stage))])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tokenizer:
        return self

    @cached_property
    def _setup(self) -> Setup:
        setup = Setup()
        for edit in self._edits.values():
            edit.apply(setup)
        # Options that add tokens give them ids in turn, and the order of edits must not matter.
        return replace(setup, options=dict(sorted(setup.options.items())))

    @cached_property
    def _renamed_files(self) -> Files:
        names = self._setup.renamed
        return renamed_files(self._files, tuple(names.items())) if names else self._files

    @property
    def _hub_name(self) -> str | None:
        return self._origin.location if self._origin.chooses_class else None

    @cached_property
    def _digest(self) -> str:
        """Returns a hash of all that an engine is told, so two equal tokenizers give the same in every engine."""
        content = [self._files.digest, self._hub_name, edits_to_json(self._edits.values())]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @cached_property
    def _reference_engine(self) -> Engine:
        try:
            client(self, CURRENT).describe()
        except (LoadFailed, NotApplicable) as error:
            try:
                client(self, FILE).describe()
            except (LoadFailed, NotApplicable):
                raise error from None
            return FILE
        return CURRENT

    @cached_property
    def _profile(self) -> Profile:
        return client(self).ask(GetProfile())

    @cached_property
    def _unedited(self) -> Tokenizer:
        renames = {key: edit for key, edit in self._edits.items() if isinstance(edit, RenamedToken)}
        return Tokenizer(self._files, self._origin, renames)


def _as_json(stage: Any) -> Any:
    if not type(stage).__module__.startswith("tokenizers"):
        return stage
    try:
        return json.loads(stage.__getstate__())
    except Exception:  # tokenizers raises a bare Exception
        raise ExplorerError("That stage cannot be saved. Give a built-in one, such as normalizers.NFKC().") from None


def files_of(tokenizer: Tokenizer) -> Files:
    """Returns its files as the engines read them, with its renames made."""
    return tokenizer._renamed_files


def source_files_of(tokenizer: Tokenizer) -> Files:
    """Returns the files to which its edits apply."""
    return tokenizer._files


def origin_of(tokenizer: Tokenizer) -> Origin:
    return tokenizer._origin


def edits_of(tokenizer: Tokenizer) -> list[Edit]:
    return list(tokenizer._edits.values())


def setup_of(tokenizer: Tokenizer) -> Setup:
    """Returns what its edits come to. It is shared, so callers must not change it."""
    return tokenizer._setup


def reference_engine(tokenizer: Tokenizer) -> Engine:
    """Returns the engine that speaks for this tokenizer: transformers 5 or, if that cannot load it, `file`."""
    return tokenizer._reference_engine


def profile_of(tokenizer: Tokenizer) -> Profile:
    """Returns the tokenizer as its reference engine sees it."""
    return tokenizer._profile


def running_pipeline(tokenizer: Tokenizer, engine: Engine | None = None) -> Json:
    """Returns a fresh tokenizer.json of what that engine runs, with any stages that a class has put in."""
    return json.loads(client(tokenizer, engine).ask(GetPipeline()))


def client(tokenizer: Tokenizer, engine: str | Engine | None = None, *, is_trial: bool = False) -> Client:
    """Returns a client for that engine, or the reference engine. `is_trial` says the edits are only being tried."""
    chosen = reference_engine(tokenizer) if engine is None else find_engine(engine)
    return Client(chosen, files_of(tokenizer), tokenizer._setup, tokenizer._hub_name, is_trial)


def unedited(tokenizer: Tokenizer) -> Tokenizer:
    """Returns the tokenizer of what `files_of` gives, with nothing done to it on or after loading."""
    return tokenizer._unedited


def with_edits(tokenizer: Tokenizer, edits: Iterable[Edit]) -> Tokenizer:
    """Returns it with these edits. Each replaces an earlier one with its key, so a token keeps its id."""
    held = dict(tokenizer._edits)
    for edit in edits:
        if combined := edit.after(held.get(edit.key)):
            held[edit.key] = combined
        else:
            held.pop(edit.key, None)
    return _holding(tokenizer, held)


def without_edit(tokenizer: Tokenizer, key: EditKey) -> Tokenizer:
    return _holding(tokenizer, {other: edit for other, edit in tokenizer._edits.items() if other != key})


def without_added_tokens(tokenizer: Tokenizer) -> Tokenizer:
    """Returns it with every `with_token` taken back."""
    return _holding(
        tokenizer, {key: edit for key, edit in tokenizer._edits.items() if not isinstance(edit, AddedToken)}
    )


def without_edits(tokenizer: Tokenizer) -> Tokenizer:
    """Returns it with every edit taken back, its renames too."""
    return _holding(tokenizer, {})


def _holding(tokenizer: Tokenizer, edits: Mapping[EditKey, Edit]) -> Tokenizer:
    """Returns it with just these edits. A note on an option that is not read comes and goes with that option."""
    before, after = (_notes_on_options(tokenizer, held.values()) for held in (tokenizer._edits, edits))
    others = [note for note in tokenizer.notes if note not in before]
    return replace(tokenizer, _edits=edits, notes=(*others, *after))


def _notes_on_options(tokenizer: Tokenizer, edits: Iterable[Edit]) -> list[str]:
    names = [edit.name for edit in edits if isinstance(edit, LoadOption)]
    notes = option_notes(names)
    if doubtful := list(filter(depends_on_class, names)):
        with suppress(LoadFailed, NotApplicable):  # its files may load only with these options
            loaded = client(unedited(tokenizer), CURRENT)
            notes += class_notes(doubtful, loaded.describe().implementation, loaded.ask(ListOptions()))
    return notes


def with_files(tokenizer: Tokenizer, files: Files) -> Tokenizer:
    """Returns a tokenizer with the same edits on other files. It has no location, since the files there differ."""
    return Tokenizer(files, Origin(tokenizer.name), tokenizer._edits)


def with_origin(tokenizer: Tokenizer, **changes: Any) -> Tokenizer:
    return replace(tokenizer, _origin=replace(tokenizer._origin, **changes))


def labelled_as(new: Tokenizer, source: Tokenizer, ending: str, made: str) -> Tokenizer:
    """Returns `new` with the source's name and that ending, and one more sentence on its origin."""
    name = source.name.rpartition("/")[2].removesuffix(ending) + ending
    return with_origin(new, name=name, made=f"{origin_of(source).made} {made}".strip())


def digest_of(tokenizer: Tokenizer) -> str:
    """Returns a hash that is the same for equal tokenizers, in any process."""
    return tokenizer._digest
