"""Remove the tokens that a corpus does not need, or needs least."""

from __future__ import annotations  # so that help() shows the types by their short names

import time
from collections.abc import Mapping, Set
from dataclasses import replace

from explorer.core import progress
from explorer.core.arguments import argument
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.features.embeddings.carried import with_map
from explorer.features.embeddings.result import advice_on_rows
from explorer.features.prune.counting import TokenCounter
from explorer.features.prune.result import PruningReport
from explorer.features.prune.selection import Selection
from explorer.features.train.compression import compression, first_difference
from explorer.features.train.options import whole_number
from explorer.features.train.run import HELD_OUT_SAMPLE, SAMPLE, in_utf8, sample_of
from explorer.features.train.sample import Sample
from explorer.formats.definition import MODEL_CONFIG, MODEL_FILES, Definition, text_model_config
from explorer.formats.library import in_library
from explorer.formats.pipeline import merge_pairs, model_type, model_vocabulary, spelling_of
from explorer.formats.renumbering import renumbered
from explorer.formats.sentencepiece_model import without_pieces
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Tokenizer, files_of, origin_of, with_origin

_ROW_WIDTHS = ("embedding_size", "hidden_size", "d_model", "n_embd", "dim")  # as models' configs call it


def prune(
    tokenizer: TokenizerSource,
    corpus: CorpusSource,
    vocab_size: int | None = None,
    *,
    held_out: CorpusSource | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str = "line",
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
        given = None if held_out is None else sample_of(Corpus(held_out, **reading))
        sample, corpus_bytes = _count(source, counter)
        selection = Selection(definition)

        def kept_by(counts: Mapping[str, int]) -> set[str]:
            return selection.used(counts) if size is None else selection.most_useful(counts, size)

        counts = counter.counts()
        kept = kept_by(counts)
        after = _keeping(before, kept, selection)
        with progress.phase("Measuring"):
            texts, is_estimate = (given or sample).texts, not given and sample.held_out
            tried = _keeping(before, kept_by(counter.counts(without=texts)), selection) if is_estimate else after
            old_library, new_library = in_library(before), in_library(tried)
            config = text_model_config(files_of(old).json(MODEL_CONFIG))
            report = PruningReport(
                documents=source.documents,
                bytes=corpus_bytes,
                seconds=time.monotonic() - started,
                old_size=len(selection.ids),
                new_size=len(kept),
                row_width=next((config[name] for name in _ROW_WIDTHS if isinstance(config.get(name), int)), None),
                same_pieces=selection.used(counts) <= kept,
                before=compression(old_library, before["model"], texts),
                sample=compression(new_library, tried["model"], texts),
                held_out=bool(given) or is_estimate,
                is_estimate=is_estimate,
                example=first_difference(old_library, in_library(after), texts, spelling_of(before)),
            )

        smaller = _without_tokens(replace(definition, pipeline=after), selection.ids.keys() - kept)
        pruned = rebuild(old, with_map(old, definition, smaller))
        name = f"{old.name.rpartition('/')[2].removesuffix('-pruned')}-pruned"
        made = f"Pruned from {report.old_size:,} to {report.new_size:,} tokens on {report.documents:,} documents."
        pruned = with_origin(pruned, name=name, made=f"{origin_of(old).made} {made}".strip())
        return replace(pruned, notes=(*_notes(size, report), *source.notes, *pruned.notes), report=report)


def _count(source: Corpus, counter: TokenCounter) -> tuple[Sample, int]:
    """Every document is counted. Returns some to measure on, and the corpus's size."""
    withheld, fallback = Sample(HELD_OUT_SAMPLE, hold_out=True), Sample(SAMPLE)
    size = 0
    with progress.phase("Counting tokens", unit="bytes") as advance:
        for documents in source.batches():
            encoded = in_utf8(documents)
            counter.add(documents)
            withheld.offer(encoded)
            fallback.offer(encoded)
            size += sum(map(len, encoded))
            advance(size)
    withheld.finish()
    return withheld if withheld.held_out else fallback, size


def _keeping(pipeline: Json, kept: Set[str], selection: Selection) -> Json:
    model = pipeline["model"]
    in_model = model_vocabulary(model)
    # The library gives the added tokens that the model lacks the ids after its last.
    in_order = sorted(kept, key=lambda token: (token not in in_model, selection.ids[token]))
    ids = {token: number for number, token in enumerate(in_order)}
    if model_type(model) == "Unigram":
        scores = dict(model["vocab"])
        model = model | {"vocab": [[token, scores[token]] for token in in_order if token in in_model]}
    else:
        model = model | {"vocab": {token: ids[token] for token in in_order if token in in_model}}
    if "merges" in model:
        joined = selection.merges.joined
        pairs = [pair for pair in merge_pairs(model) if pair[0] in kept and pair[1] in kept and joined(*pair) in kept]
        model["merges"] = list(map(list, pairs))
    return renumbered(pipeline, model, ids, renamed={})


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
