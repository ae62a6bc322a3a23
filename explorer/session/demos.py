"""The one-click examples: common problems, and how each is solved here."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache

from explorer.core.errors import ExplorerError
from explorer.core.files import SAMPLE_CORPUS, scratch_folder
from explorer.features.chat import template_of
from explorer.features.train import train
from explorer.probing.conversations import CHATML
from explorer.session.chatting import OPENING_MESSAGES
from explorer.session.form import Form
from explorer.session.state import Choice
from explorer.sources.tokenizers import load, load_from_hub
from explorer.tokenizer.value import Tokenizer, files_of, with_origin

NEW_TOKEN = "<NEW_TOKEN>"
OPENING_TEXT = f"I added a {NEW_TOKEN} in the vocabulary."
OPENING_FORM = Form(OPENING_TEXT, engines=("4.33-slow", "4.57-slow", "5-fast"), has_example_engines=True)
PLAIN_FORM = Form("The ferry leaves the harbour at dawn.")


@dataclass(frozen=True)
class Demo:
    title: str
    explanation: str
    make_tokenizer: Callable[[], Tokenizer]
    tab: str = "Compare"
    form: Form | None = None  # None leaves the person's own text alone
    choices: Mapping[str, Choice] = field(default_factory=dict)
    repairs: tuple[str, ...] = ()  # the codes of those that are then made, as a step that can be undone


@cache
def _train_sample() -> Tokenizer:
    return with_origin(train(SAMPLE_CORPUS, style="bart", vocab_size=2000), name="sample-bart")


@cache
def _load_or_train(name: str) -> Tokenizer:
    """Returns that Hub tokenizer or, with the Hub out of reach, one that is trained on the sample."""
    try:
        return load_from_hub(name)
    except ExplorerError:
        note = f"{name} could not be fetched, so this one was trained from the built-in sample."
        return replace(_train_sample(), notes=(note,), report=None)


@cache
def opening_tokenizer() -> Tokenizer:
    return _load_or_train("facebook/bart-large-cnn").with_token(NEW_TOKEN)


def _retrain_from_sql() -> Tokenizer:
    import pandas as pd

    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as database:
        pd.DataFrame({"text": SAMPLE_CORPUS.read_text("utf-8").splitlines()}).to_sql("notes", database)
        frames = pd.read_sql("select text from notes", database, chunksize=50)
        roberta = _load_or_train("FacebookAI/roberta-base")
        return with_origin(train(frames, like=roberta, vocab_size=2000), name="from-sql")


def _train_in_a_budget() -> Tokenizer:
    return with_origin(train(SAMPLE_CORPUS, style="gpt2", vocab_size=2000, max_memory="500MB"), name="in-a-budget")


def _load_two_files() -> Tokenizer:
    with scratch_folder() as folder:
        paths = [folder / name for name in ("vocab.json", "merges.txt")]
        for path in paths:
            path.write_bytes(files_of(_load_or_train("facebook/bart-large-cnn"))[path.name])
        return with_origin(load(paths, add_prefix_space=True), name="two-files")


def _load_chat_model() -> Tokenizer:
    tokenizer = _load_or_train("HuggingFaceTB/SmolLM2-135M-Instruct")
    if template_of(tokenizer):
        return tokenizer
    with_markers = tokenizer.with_tokens(["<|im_start|>", "<|im_end|>"], special=True)
    return with_markers.with_options(chat_template=CHATML, eos_token="<|im_end|>")


DEMOS = (
    Demo(
        "Retrain from SQL",
        "RoBERTa's tokenizer was retrained on a column read from SQL, with "
        "`explorer.train(pd.read_sql(query, database, chunksize=50), like=roberta)`. "
        "That works whether you hold a slow or a fast one. “Retrain” does the same with your own data.",
        _retrain_from_sql,
        tab="Train",
        choices={"train.mode": "like"},
    ),
    Demo(
        "Get files that load",
        "A byte-level BPE was trained on the built-in sample. Export writes every file that it needs and "
        "reloads them to prove it. Download the zip below, or push it to the Hub.",
        _train_sample,
        tab="Export",
    ),
    Demo(
        "Train in little memory",
        "This one was trained on the built-in sample with a budget of 500 MB. A corpus of any size stays inside "
        "the budget that you set under More settings, with progress and Cancel.",
        _train_in_a_budget,
        tab="Train",
        choices={"train.mode": "new", "train.style": "gpt2", "train.max_memory": "500MB"},
    ),
    Demo(
        "A stray space before <s>",
        "This BART was loaded from `vocab.json` and `merges.txt` alone, with `add_prefix_space=True`. "
        "`<s>` stays whole, and the stray space is explained below.",
        _load_two_files,
        form=replace(OPENING_FORM, text="<s>This is a pen.</s>", add_special_tokens=False),
    ),
    Demo(
        "Spaces round an added token",
        "`<NEW_TOKEN>` was added to BART. One engine eats the spaces beside it, and the others keep them.",
        opening_tokenizer,
        form=OPENING_FORM,
    ),
    Demo(
        "Ready for fine-tuning",
        "As it comes, SmolLM2 pads with its end token, and its template gives a loss mask of zeros. Both are "
        "repaired here, and Undo shows the stock one. Health also checks the conversations of your data.",
        _load_chat_model,
        tab="Chat",
        form=Form(OPENING_MESSAGES, kind="Conversation"),
        repairs=("padding-is-eos", "no-generation-marks", "rebuilt-pipeline"),
    ),
)
