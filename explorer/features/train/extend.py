"""Teach a BPE tokenizer a domain or a language by continuing its merges."""

from __future__ import annotations  # so that help() shows the types by their short names

from dataclasses import replace

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.train.compression import compression, first_difference, in_library, readable
from explorer.features.train.derived import derived
from explorer.features.train.options import TrainingOptions, whole_number
from explorer.features.train.run import run
from explorer.formats.pipeline import model_type, vocabulary
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer, origin_of, profile_of, with_origin


def extend(
    tokenizer: TokenizerSource,
    corpus: CorpusSource,
    *,
    new_tokens: int = 1000,
    min_frequency: int = 1,
    max_token_length: int | None = None,
    max_memory: int | str | None = None,
    held_out: CorpusSource | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str = "line",
) -> Tokenizer:
    """Learn more merges from a corpus. Every old id stays, and the new tokens take the next ones.

    The result's `.report` counts tokens before and after, on `held_out` or on a part of the corpus
    (a tenth at most) that is kept from training. The other options are those of `train`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> more = explorer.extend(tok, ["new"], new_tokens=2)
    >>> more.encode("new").ids, more.encode("low").ids == tok.encode("low").ids
    ([261], True)
    """
    options = TrainingOptions(min_frequency, max_token_length, max_memory, held_out, column, encoding, document)
    wanted = whole_number("new_tokens", new_tokens)
    with progress.shown():
        old = load(tokenizer)
        definition = definition_of(old)
        before = definition.pipeline
        _require_bpe(old, before["model"])
        # Added tokens join the model's vocabulary, or the library would renumber them after the new ones.
        old_ids = vocabulary(before)
        first_id = max(old_ids.values()) + 1
        model = before["model"] | {"type": "BPE", "vocab": old_ids}
        request = options.request(before, model, [first_id + wanted], extend=True)
        done = run(request, corpus, options, hold_out=True)
        [longer_model] = done.learned.models
        after = before | {"model": longer_model}
        learned = [token for token in longer_model["vocab"] if token not in old_ids]
        spelling = profile_of(old).spelling
        with progress.phase("Measuring"):
            old_compression = compression(in_library(before), before["model"], done.texts)
            example = first_difference(before, after, done.texts, spelling)
            report = done.report(after, first_id)
        report = replace(report, before=old_compression, new_tokens=readable(learned, spelling), example=example)

        name = f"{old.name.rpartition('/')[2].removesuffix('-extended')}-extended"
        made = f"Extended by {len(learned):,} tokens learned from {report.documents:,} documents."
        extended = derived(old, replace(definition, pipeline=after))
        extended = with_origin(extended, name=name, made=f"{origin_of(old).made} {made}".strip())
        notes = (*_notes(wanted, len(learned), first_id), *done.notes, *extended.notes)
        return replace(extended, notes=notes, report=report)


def _require_bpe(tokenizer: Tokenizer, model: Json) -> None:
    if model_type(model) != "BPE" or not model["vocab"]:
        kind = f"a {model_type(model)} model" if model["vocab"] else "empty"
        raise ExplorerError(
            f"Only a trained BPE has merges to continue, and {tokenizer.name} is {kind}. "
            f"Add tokens with {argument('with_token')}, or train a new one with {argument('like=')}."
        )


def _notes(wanted: int, learned: int, first_id: int) -> list[str]:
    notes = []
    if learned < wanted:
        notes.append(
            f"It learned {learned:,} new tokens, not the {wanted:,} asked for: "
            "the corpus has nothing more that is frequent enough. Give it more text."
        )
    if learned:
        notes.append(
            f"Resize the model's embeddings with model.resize_token_embeddings({first_id + learned}), "
            "then train it: the rows of the new tokens start untrained."
        )
    return notes
