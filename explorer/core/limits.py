"""Every limit, in one table. docs/limits.md is generated from it."""

from dataclasses import dataclass

from explorer.core.errors import ExplorerError
from explorer.core.wording import GB, MB, format_bytes


@dataclass(frozen=True)
class Limit:
    name: str
    value: int
    unit: str
    advice: str
    hosted_only: bool = False

    def __str__(self) -> str:
        return format_bytes(self.value) if self.unit == "bytes" else f"{self.value:,} {self.unit}"

    def error(self, subject: str) -> ExplorerError:
        return ExplorerError(f"{subject} is over the {self.name} limit of {self}. {self.advice}")

    def enforce(self, amount: float, subject: str) -> None:
        if amount > self.value:
            raise self.error(subject)


_AT_HOME = "Run Tokenizer Explorer on your own machine, where this limit does not apply."

TEXT = Limit("text length", 1_000_000, "characters", "Use a part of it, or give it as a corpus.")
ROW = Limit("row length", 200_000, "ids", "Show a part of it, or only decode it.")
TOKEN = Limit("added token length", 1000, "characters", "Add a shorter token.")
PREVIEW = Limit("split preview", 2000, "characters", "Preview one line of it.")
UPLOAD = Limit("upload size", 500 * MB, "bytes", "Give its path in Python or on the command line.")
UNPACKED = Limit("unpacked size", 256 * MB, "bytes", "Keep only the tokenizer's own files.")
READER_MEMORY = Limit(
    "reader memory",
    500 * MB,
    "bytes",
    "Delete any stray cell far from a sheet's table, or save the text as CSV, JSON Lines or a .txt file.",
)
VOCABULARY = Limit("vocabulary size", 2_000_000, "ids", "Use a smaller vocabulary.")
ENGINE_TIME = Limit(
    "engine time",
    30,
    "seconds",
    "Try a shorter text or fewer special tokens, or look for an endless regex.",
)
TEMPLATE_TIME = Limit("chat template time", 3, "seconds", "Look for a loop that does not end.")
ENGINE_MEMORY = Limit("engine memory", 4 * GB, "bytes", "Try a shorter text or a smaller tokenizer.")
LLAMA_CPP_TIME = Limit("llama.cpp time", 180, "seconds", "Name a preset, as in the engine llama.cpp:gpt-2.")
ENGINE_CACHE = Limit(
    "engine cache",
    3 * GB,
    "bytes",
    "The release unused for longest is removed. TOKENIZER_EXPLORER_CACHE_SIZE sets another size, such as 10GB.",
)
WORKERS = Limit("running workers", 16, "processes", "The one unused for longest ends, and starts again when needed.")
WORKER_IDLE_TIME = Limit("worker idle time", 1800, "seconds", "The worker ends, and starts again when needed.")
HUB_ANSWER_TIME = Limit("Hub answer time", 30, "seconds", "Try again later, or export a zip.")
HUB_TRANSFER_TIME = Limit("Hub transfer time", 900, "seconds", "Try again on a faster connection.")
HOSTED_CORPUS = Limit("hosted corpus size", 200 * MB, "bytes", _AT_HOME, hosted_only=True)
HOSTED_JOB_TIME = Limit("hosted task time", 600, "seconds", _AT_HOME, hosted_only=True)
HOSTED_TRAINING_MEMORY = Limit("hosted training memory", 2 * GB, "bytes", _AT_HOME, hosted_only=True)
HOSTED_SHELF = Limit("hosted shelf size", 200 * MB, "bytes", "Remove a tokenizer from it.", hosted_only=True)
HOSTED_DISK = Limit("hosted disk", 2 * GB, "bytes", _AT_HOME, hosted_only=True)
_FORGOTTEN = "An unused visit's texts and history are forgotten. Trained, uploaded and edited tokenizers stay."
HOSTED_VISIT_AGE = Limit("hosted visit age", 24, "hours", _FORGOTTEN, hosted_only=True)
VISIT_AGE = Limit("visit age", 30 * 24, "hours", _FORGOTTEN)
VISITS = Limit(
    "kept visits", 2 * GB, "bytes", "The visit unused for longest leaves memory, with its results, and stays on disk."
)
SHELF = Limit(
    "shelf",
    24,
    "tokenizers",
    "Of those that can be loaded again, the one unused for longest leaves. If there is none, the shelf grows, "
    "unless the page is hosted.",
)
UNDO_STEPS = Limit("undo", 50, "steps", "The oldest step is forgotten.")

ALL = tuple(value for value in list(globals().values()) if isinstance(value, Limit))
