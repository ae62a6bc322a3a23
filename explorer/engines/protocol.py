"""What a client asks of a worker, and what it gets back. All of it travels as JSON: see `wire`.

The client sends {"request": a class name below, "arguments": its fields, "source": a Source, "seconds": a limit}.
The worker answers {"status": "ok", "value": the reply}, or gives the reason as the value of the status
"not-applicable", "out-of-memory", "load-failed" or "failed".

A request that not every worker answers `needs` a capability.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from explorer.core.encodings import Json, Kind, Spelling
from explorer.core.inputs import Conversation, Input
from explorer.core.setup import Setup
from explorer.engines.wire import unpack_numbers

if TYPE_CHECKING:
    from typing import Self  # a worker may run in Python 3.10

Reply = TypeVar("Reply")
REQUESTS: dict[str, type["Request[Any]"]] = {}  # by class name; a subclass adds itself


class Capability(Flag):
    SPECIAL_TOKENS = auto()  # puts them around a text
    ADDED_TOKENS = auto()  # matches them in a text
    TOKEN_FLAGS = auto()  # lstrip, rstrip and single_word
    LOAD_OPTIONS = auto()
    PAIRS = auto()
    WORDS = auto()
    TRUNCATION = auto()
    CHAT = auto()  # encodes a conversation
    CHAT_DETAILS = auto()  # renders many, by any template, with offsets and masks
    PIPELINE = auto()  # has the stages of a tokenizer.json, which can be run one by one
    PYTHON = auto()  # tokenizes in Python, and so by Python's Unicode tables
    INSPECTION = auto()  # can list a tokenizer's settings and vocabulary, and count a corpus
    PRESETS = auto()  # splits text by one of a fixed list of pre-tokenizers

    @property
    def noun(self) -> str:
        nouns = {"PAIRS": "pair of texts", "WORDS": "list of words", "TRUNCATION": "max_length", "CHAT": "conversation"}
        nouns["CHAT_DETAILS"] = "conversation to look into"
        return nouns.get(str(self.name), "such request")


@dataclass(frozen=True)
class Source:
    """The tokenizer that a request is about."""

    folder: str
    digest: str  # of the files
    largest_file: int  # in bytes, which predicts its memory once loaded
    hub_name: str | None  # transformers chooses a few tokenizers' class by it
    setup: Setup
    is_trial: bool = False  # these edits are only being tried, so the worker need not keep the result

    @classmethod
    def from_json(cls, fields: Json) -> "Self":
        return replace(cls(**fields), setup=Setup.from_json(fields["setup"]))

    def as_loaded(self) -> "Source":
        return replace(self, setup=self.setup.as_loaded())


class Request(Generic[Reply]):
    needs: ClassVar[Capability] = Capability(0)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        REQUESTS[cls.__name__] = cls

    @classmethod
    def from_json(cls, arguments: Json) -> "Self":
        return cls(**arguments)


@dataclass(frozen=True)
class Description:
    implementation: str  # the class that the library loaded
    versions: dict[str, str]
    spelling: Spelling
    class_by_name: bool  # the Hub name, and not the files, chose that class
    truncation_side: str = "right"


@dataclass(frozen=True)
class Describe(Request[Description]):
    """It fails if the tokenizer does not load."""


@dataclass(frozen=True)
class GetLoadWarnings(Request[list[str]]):
    """It asks for the warnings that the library would have printed while it loaded the tokenizer."""

    needs = Capability.LOAD_OPTIONS


@dataclass(frozen=True)
class ListOptions(Request[list[str]]):
    """The names of the load options that the tokenizer's class may read."""

    needs = Capability.LOAD_OPTIONS


@dataclass(frozen=True)
class TokenTable:
    """What is needed to read the ids of a reply."""

    description: Description
    raws: dict[int, str]
    registered: dict[int, Kind]  # those of the ids that are added, special or unknown tokens


@dataclass
class Encoded:
    """`core.encodings.Encoding` explains the fields."""

    ids: list[int]
    automatic: tuple[int, int] = (0, 0)
    separator: tuple[int, int] | None = None
    rendered: str | None = None  # what the chat template wrote
    decoded: str = ""
    type_ids: list[int] | None = None
    offsets: list[tuple[int, int]] | None = None
    word_ids: list[int | None] | None = None
    optional: tuple[str, ...] = ()


@dataclass(frozen=True)
class EncodedBatch:
    table: TokenTable
    encoded: list[Encoded | None]
    # Why there is a None, by its index.
    not_applicable: dict[int, str]
    failed: dict[int, str]


@dataclass(frozen=True)
class Encode(Request[EncodedBatch]):
    inputs: list[Input]
    aspects: list[str]
    continue_on_error: bool = False  # past an input on which the library raises

    @classmethod
    def from_json(cls, arguments: Json) -> "Self":
        return replace(cls(**arguments), inputs=[Input(**each) for each in arguments["inputs"]])


@dataclass(frozen=True)
class EncodeIds(Request[list[list[int] | None]]):
    """Ids alone, for a batch. None stands for a text on which the library raises."""

    texts: list[str]
    add_special_tokens: bool


@dataclass(frozen=True)
class Decode(Request[str]):
    ids: list[int]
    skip_special_tokens: bool = False


@dataclass(frozen=True)
class FindTokens(Request[TokenTable]):
    """The table leaves out the ids that have no token."""

    ids: list[int]


@dataclass(frozen=True)
class DecodedInSteps:
    """Each list has one text for each id."""

    stream: list[str]
    id_by_id: list[str]


@dataclass(frozen=True)
class DecodeInSteps(Request[DecodedInSteps]):
    ids: list[int]


@dataclass(frozen=True)
class Preset:
    """The one that runs: the first that splits the probes as the tokenizer does, or else the closest."""

    name: str
    is_exact: bool
    tried: int  # how many presets


@dataclass(frozen=True)
class GetPreset(Request[Preset | None]):
    """Only a byte-level BPE has one."""

    needs = Capability.PRESETS


@dataclass(frozen=True)
class Unassigned:
    characters: str
    unicode_version: str


@dataclass(frozen=True)
class FindUnassigned(Request[Unassigned]):
    """The characters of a text that the worker's Unicode tables lack."""

    needs = Capability.PYTHON
    text: str


@dataclass
class RenderedChat:
    text: str = ""
    error: str | None = None  # why the template wrote nothing, with its line
    # These are packed, since JSON's numbers would take longer than the tokenizer does.
    packed_ids: str = ""
    packed_offsets: str | None = None  # where each token starts and ends
    packed_mask: str | None = None  # the library's assistant mask, if the template has generation marks

    @property
    def ids(self) -> list[int]:
        return unpack_numbers(self.packed_ids).tolist()

    @property
    def offsets(self) -> tuple[Sequence[int], Sequence[int]]:
        """Returns the starts and the ends."""
        numbers = unpack_numbers(self.packed_offsets or "")
        return numbers[::2], numbers[1::2]

    @property
    def mask(self) -> list[int] | None:
        return None if self.packed_mask is None else unpack_numbers(self.packed_mask).tolist()


@dataclass(frozen=True)
class RenderedChats:
    table: TokenTable
    chats: list[RenderedChat]
    timeout: str | None = None  # the template passed its time limit, and so there are no chats


@dataclass(frozen=True)
class RenderChats(Request[RenderedChats]):
    """What `apply_chat_template` gives."""

    needs = Capability.CHAT_DETAILS
    conversations: list[Conversation]
    encodes: bool = False
    template: str | dict[str, str] | None = None  # in place of the tokenizer's own

    @classmethod
    def from_json(cls, arguments: Json) -> "Self":
        return replace(cls(**arguments), conversations=[Conversation(**each) for each in arguments["conversations"]])


@dataclass(frozen=True)
class Profile:
    """A tokenizer as an engine sees it once loaded."""

    class_name: str
    model: str  # such as BPE; "Python" for a class that has no pipeline
    spelling: Spelling
    vocab_size: int
    roles: dict[str, str]
    added: list[Json]  # as in tokenizer.json: id, content and every flag
    settings: Json
    stages: dict[str, Json | None]

    @property
    def has_pipeline(self) -> bool:
        return self.model != "Python"


@dataclass(frozen=True)
class GetProfile(Request[Profile]):
    needs = Capability.INSPECTION


@dataclass(frozen=True)
class CompleteModelConfig(Request[Json]):
    """A model's config.json with every default that its class fills in, or as it is if there is no such class."""

    needs = Capability.LOAD_OPTIONS
    config: Json


@dataclass(frozen=True)
class GetPipeline(Request[str]):
    """The tokenizer.json of what runs, with no truncation and no padding: those belong to a call."""

    needs = Capability.PIPELINE


@dataclass(frozen=True)
class GetStages(Request[dict[str, Json | None]]):
    """The stages that run, without the weight of the vocabulary."""

    needs = Capability.PIPELINE


@dataclass(frozen=True)
class Entries:
    ids: list[int]  # ascending
    raws: list[str]
    registered: dict[int, Kind]


@dataclass(frozen=True)
class ListEntries(Request[Entries]):
    needs = Capability.INSPECTION


@dataclass(frozen=True)
class FindUnreachable(Request[dict[int, str]]):
    """The reason for each of these entries that no text is encoded to."""

    needs = Capability.PIPELINE
    entries: list[tuple[int, str, str]]  # id, raw spelling and text


@dataclass(frozen=True)
class TokenCounts:
    ids: list[int]  # those that occur
    counts: list[int]
    unknown: int
    lengths: list[int]  # of each text
    intact: list[bool]  # whether each text decodes to exactly itself
    automatic: int  # how many special tokens a call would add to each


@dataclass(frozen=True)
class CountTokens(Request[TokenCounts]):
    needs = Capability.INSPECTION
    texts: list[str]


@dataclass(frozen=True)
class LocatedTokens:
    ids: list[int]
    offsets: list[tuple[int, int]] | None  # with the spaces that a post-processor would trim off
    intact: bool
    table: TokenTable


@dataclass(frozen=True)
class LocateTokens(Request[LocatedTokens]):
    needs = Capability.INSPECTION
    text: str


class Span(NamedTuple):
    """Part of a stage's output, and the characters of the text that it came from."""

    text: str
    start: int
    end: int
    id: int | None  # None until it is a token


@dataclass(frozen=True)
class StageOutputs:
    characters: list[Span]  # after the normalizer
    words: list[Span]  # after the pre-tokenizer
    tokens: list[Span]  # after the model


@dataclass(frozen=True)
class TracedStages:
    ids: list[int]
    type_ids: list[int]
    sequence_ids: list[int | None]  # the number of each token's text, or None for one that was put in
    outputs: list[StageOutputs] | None  # for each text; None for an engine that does not show its stages
    steps: dict[str, list[str]]  # the library's names for what each stage runs
    decoded: str
    texts_decoded: list[str]  # each text's own ids
    table: TokenTable


@dataclass(frozen=True)
class TraceStages(Request[TracedStages]):
    """Every engine answers this one, since `outputs` may be None."""

    input: Input

    @classmethod
    def from_json(cls, arguments: Json) -> "Self":
        return cls(Input(**arguments["input"]))


class MergeStep(NamedTuple):
    position: int  # among the symbols of that moment
    left: str
    right: str
    result: str
    rank: int  # from 1


class MatchStep(NamedTuple):
    missing: list[str]  # the longer pieces, which the vocabulary lacks
    taken: str | None


class ScoredPiece(NamedTuple):
    piece: str
    score: float
    is_known: bool


@dataclass(frozen=True)
class SplitSteps:
    """Pieces are in the vocabulary's own spelling. Only the fields of this kind of model are filled."""

    model: str
    word: str
    shortened: bool  # only the start of a long word is explained
    tokens: list[str]
    ids: list[int]
    unknown: str | None
    confirmed: bool  # the steps below end in the pieces that the model itself gave
    symbols: list[str] = field(default_factory=list)  # BPE: before any merge
    merges: list[MergeStep] = field(default_factory=list)
    whole: bool = False  # BPE with ignore_merges
    matches: list[MatchStep] = field(default_factory=list)  # WordPiece
    too_long: int | None = None  # WordPiece: the length that the word exceeds
    splits: list[list[ScoredPiece]] = field(default_factory=list)  # Unigram, the best first


@dataclass(frozen=True)
class ExplainSplit(Request[SplitSteps]):
    needs = Capability.PIPELINE
    word: str
