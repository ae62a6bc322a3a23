"""Remove the tokens that a corpus does not need, or needs least."""

from __future__ import annotations  # so that help() shows the types by their short names

import time
from collections.abc import Iterable, Set
from dataclasses import replace

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json, token_bytes
from explorer.core.errors import ExplorerError
from explorer.core.wording import counted
from explorer.features.embeddings.map_file import with_map
from explorer.features.embeddings.result import advice_on_rows
from explorer.features.prune.counting import TokenCounter
from explorer.features.prune.result import PruningReport
from explorer.features.prune.selection import Selection
from explorer.features.train.compression import compression, first_difference
from explorer.features.train.derived import conversion_notes, labelled_as
from explorer.features.train.options import whole_number
from explorer.features.train.sample import TextToMeasureOn, in_utf8, texts_of
from explorer.formats.definition import MODEL_CONFIG, MODEL_FILES, Definition, text_model_config
from explorer.formats.library import in_library
from explorer.formats.pipeline import model_type, spelling_of
from explorer.formats.sentencepiece_model import without_pieces
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Tokenizer, files_of

_ROW_WIDTHS = ("embedding_size", "hidden_size", "d_model", "n_embd", "dim")  # as models' configs call it


def prune(
    tokenizer: TokenizerSource,
    corpus: CorpusSource,
    vocab_size: int | None = None,
    *,
    held_out: CorpusSource | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
) -> Tokenizer:
    """A smaller BPE, Unigram or WordPiece vocabulary. The tokens that stay keep their order, and get new ids.

    With no `vocab_size`, the corpus is split into exactly the same pieces as before. With one, the least useful
    tokens go first. Added tokens, bytes and the alphabet always stay. The result's `.report` has the rows saved,
    and the cost on `held_out` or on a part of the corpus. `embedding_map` fits a model to the new ids.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=262)
    >>> smaller = explorer.prune(tok, ["low"])
    >>> smaller.vocab_size, smaller.encode("low").tokens, smaller.report.rows_saved
    (259, ['low'], 3)
    """
    size = None if vocab_size is None else whole_number("vocab_size", vocab_size)
    started = time.monotonic()
    with progress.shown():
        old = load(tokenizer)
        definition = definition_of(old)
        before = definition.pipeline
        if model_type(before["model"]) == "WordLevel":
            raise ExplorerError(
                f"{old.name} is a WordLevel model, which has no pieces to spell a removed word with. "
                f"Train a smaller one with {argument('like=')}."
            )
        reading: Json = {"column": column, "encoding": encoding, "document": document}
        source, counter = Corpus(corpus, **reading), TokenCounter(old, before)
        given = None if held_out is None else texts_of(Corpus(held_out, **reading))
        sample, corpus_bytes = _count(source, counter)
        selection, counts = Selection(definition), counter.counts()
        kept = selection.kept(counts, size)
        after = selection.pipeline_with(kept)

        texts, is_estimate = given or sample.texts, not given and sample.held_out
        measured = (
            selection.pipeline_with(selection.kept(counter.counts(without=texts), size)) if is_estimate else after
        )
        with progress.phase("Measuring"):
            old_library = in_library(before)
            report = PruningReport(
                documents=source.documents,
                bytes=corpus_bytes,
                seconds=time.monotonic() - started,
                old_size=len(selection.ids),
                new_size=len(kept),
                row_width=_row_width(old),
                same_pieces=selection.used(counts) <= kept,
                before=compression(old_library, before["model"], texts),
                sample=compression(in_library(measured), measured["model"], texts),
                held_out=bool(given) or is_estimate,
                is_estimate=is_estimate,
                example=first_difference(old_library, in_library(after), texts, spelling_of(before)),
            )

        removed = selection.ids.keys() - kept
        pruned = rebuild(old, with_map(old, definition, _without_tokens(replace(definition, pipeline=after), removed)))
        made = f"Pruned from {report.old_size:,} to {report.new_size:,} tokens on {report.documents:,} documents."
        notes = (*_notes(size, report), *_on_line_breaks(before, counts, removed), *source.notes, *pruned.notes)
        notes += (*conversion_notes(old, definition),)
        return replace(labelled_as(pruned, old, "-pruned", made), notes=notes, report=report)


def _count(source: Corpus, counter: TokenCounter) -> tuple[TextToMeasureOn, int]:
    """Every document is counted. Returns some to measure on, and the corpus's size."""
    sample, size = TextToMeasureOn(hold_out=True), 0
    with progress.phase("Counting tokens", unit="bytes") as advance:
        for documents in source.batches():
            encoded = in_utf8(documents)
            sample.offer(encoded)
            counter.add(documents)
            size += sum(map(len, encoded))
            advance(size)
    sample.finish()
    return sample, size


def _row_width(tokenizer: Tokenizer) -> int | None:
    config = text_model_config(files_of(tokenizer).json(MODEL_CONFIG))
    return next((config[name] for name in _ROW_WIDTHS if isinstance(config.get(name), int)), None)


def _without_tokens(definition: Definition, removed: Set[str]) -> Definition:
    """A SentencePiece model loses them too, so the slow class still fits. The model's configs have the old ids."""
    models = {name: without_pieces(definition.kept_files[name], removed) for name in definition.sentencepiece_models}
    others = definition.without_files(*MODEL_FILES, *definition.vocabulary_files)
    return replace(others, kept_files=others.kept_files | models)


def _notes(asked: int | None, report: PruningReport) -> list[str]:
    notes = []
    if asked and asked != report.new_size:
        why = "it had no more to begin with."
        if report.new_size > asked:
            why = "the added tokens, the bytes and the alphabet take that many, and they always stay."
        notes.append(f"The vocabulary has {report.new_size:,} tokens, not the {asked:,} asked for: {why}")
    if report.rows_saved:
        notes.append(f"Its ids are new, so the model's rows have to move with them. {advice_on_rows()}")
    return notes


def _on_line_breaks(pipeline: Json, used: Iterable[str], removed: Iterable[str]) -> list[str]:
    """A text file is read line by line unless asked otherwise, and a model is usually given more than a line."""
    spelling = spelling_of(pipeline)

    def with_a_break(tokens: Iterable[str]) -> int:
        return sum(b"\n" in token_bytes(token, spelling) for token in tokens)

    if with_a_break(used) or not (count := with_a_break(removed)):
        return []
    return [
        f"No document had a line break, so it lost {counted(count, 'token')} with one. "
        f"If a text file's lines belong together, set {argument('document=')} to 'file'."
    ]
