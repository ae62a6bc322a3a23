"""Remove the tokens that a corpus does not need, or needs least."""

from __future__ import annotations  # so that help() shows the types by their short names

import time
from collections.abc import Container
from dataclasses import replace

from explorer.core import progress
from explorer.core.batches import Passage, rejoin_documents
from explorer.core.encodings import Json, token_bytes
from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.inputs import check_whole_number
from explorer.core.wording import argument
from explorer.features.embeddings import advice_on_rows, with_map
from explorer.features.prune.counting import UsedTokens
from explorer.features.prune.required import chat_texts, configured_ids, renumbered_configs
from explorer.features.prune.result import PruningReport
from explorer.features.prune.selection import Selection
from explorer.formats.definition import MODEL_CONFIG, Definition, text_model_config
from explorer.formats.pipeline import in_library, model_type, spelling_of, vocabulary
from explorer.formats.sentencepiece_model import without_pieces
from explorer.probing.gate import source_to_write
from explorer.probing.sampling import Sampler, first_difference, in_utf8
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.several import mark_members, take_apart
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import definition_of, rebuild
from explorer.tokenizer.value import Tokenizer, files_of, labelled_as

_ROW_WIDTHS = ("embedding_size", "hidden_size", "d_model", "n_embd", "dim")  # as models' configs call it


@recorded()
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
    """Returns a smaller BPE, Unigram or WordPiece vocabulary. The tokens that stay keep their order, with new ids.

    With no `vocab_size`, the corpus is split into exactly the same pieces as before, a text file both by lines and
    whole. With one, the least useful tokens go first. Added tokens, bytes, the alphabet, line breaks, stop tokens and
    the chat template's pieces always stay. The result's `.report` has the rows saved, and the cost on `held_out` or
    on a part of the corpus. `embedding_map` fits a model to the new ids.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=262)
    >>> smaller = explorer.prune(tok, ["low"])
    >>> smaller.vocab_size, smaller.encode("low").tokens, smaller.report.rows_saved
    (259, ['low'], 3)
    """
    size = None if vocab_size is None else check_whole_number("vocab_size", vocab_size)
    started = time.monotonic()
    with progress.shown():
        old = source_to_write(load(tokenizer))
        definition = definition_of(old)
        before = definition.pipeline
        if model_type(before["model"]) == "WordLevel":
            raise ExplorerError(
                f"{old.name} is a WordLevel model, which has no pieces to spell a removed word with. "
                f"Train a smaller one with {argument('like=')}."
            )
        reading: Json = {"column": column, "encoding": encoding, "document": document}
        marked, names = mark_members(corpus)
        source, counter = Corpus(marked, **reading, with_passages=True), UsedTokens(old, before)
        given = {} if held_out is None else take_apart(held_out, column)
        sampler = Sampler({name: Corpus(each, **reading) for name, each in given.items()}, names, withhold=True)
        _count(source, counter, sampler)
        counts, sample = counter.counts(), sampler.chosen()
        required = counter.find_tokens(chat_texts(old)) | _stops_and_line_breaks(definition, counts)
        selection = Selection(definition, required)
        kept = selection.kept(counts, size)
        after = measured = selection.pipeline_with(kept)
        if sample.withheld:
            withheld = {text.decode(): count for copies in sample.withheld for text, count in copies.items()}
            measured = selection.pipeline_with(selection.kept(counter.counts(without=withheld), size))

        with progress.phase("Measuring"):
            corpora = sample.measure(measured, before)
            report = PruningReport(
                documents=source.documents,
                bytes=sum(sampler.sizes),
                seconds=time.monotonic() - started,
                old_size=len(selection.ids),
                new_size=len(kept),
                row_width=_row_width(old),
                same_pieces=selection.used(counts) <= kept,
                corpora=corpora,
                **vars(max(corpora.values(), key=lambda each: each.cost)),
                example=first_difference(in_library(before), in_library(after), sample.texts, spelling_of(before)),
            )

        pruned = rebuild(old, with_map(old, definition, _with_pipeline(definition, after)))
        made = f"Pruned from {report.old_size:,} to {report.new_size:,} tokens on {report.documents:,} documents."
        notes = (*_notes(size, report), *source.notes, *sample.notes, *pruned.notes)
        return replace(labelled_as(pruned, old, "-pruned", made), notes=notes, report=report)


def _count(source: Corpus, counter: UsedTokens, sampler: Sampler) -> None:
    with progress.phase("Counting tokens", unit="bytes") as advance:
        for documents in rejoin_documents(source.batches()):
            if documents and type(documents[0]) is Passage:
                counter.add_passage(documents[0])
                continue
            sampler.offer(in_utf8(documents), source.member)
            counter.add_documents(documents)
            advance(sum(sampler.sizes))


def _stops_and_line_breaks(definition: Definition, used: Container[str]) -> set[str]:
    """Returns the tokens that the model's configs name, those of line breaks, and the indentations that are used."""
    configured, spelling = configured_ids(Files(definition.kept_files)), spelling_of(definition.pipeline)
    found = set()
    for token, token_id in vocabulary(definition.pipeline).items():
        text = token_bytes(token, spelling)
        is_line_break = b"\n" in text and not text.strip(None if token in used else b"\r\n")
        if is_line_break or token_id in configured:
            found.add(token)
    return found


def _row_width(tokenizer: Tokenizer) -> int | None:
    config = text_model_config(files_of(tokenizer).json(MODEL_CONFIG))
    tables = 2 if config.get("tie_word_embeddings") is False else 1
    return next((tables * config[name] for name in _ROW_WIDTHS if isinstance(config.get(name), int)), None)


def _with_pipeline(definition: Definition, pipeline: Json) -> Definition:
    """Returns the definition with this pipeline, and with its SentencePiece model and configs made to match."""
    old_ids, new_ids = vocabulary(definition.pipeline), vocabulary(pipeline)
    removed = old_ids.keys() - new_ids.keys()
    models = {name: without_pieces(definition.kept_files[name], removed) for name in definition.sentencepiece_models}
    configs = renumbered_configs(Files(definition.kept_files), {old_ids[token]: new for token, new in new_ids.items()})
    others = definition.without_files(*definition.vocabulary_files)
    return replace(others, pipeline=pipeline, kept_files=others.kept_files | models | configs)


def _notes(asked: int | None, report: PruningReport) -> list[str]:
    notes = []
    if asked and asked != report.new_size:
        why = "it had no more to begin with."
        if report.new_size > asked:
            why = "the alphabet and the tokens that the model needs take that many, and they always stay."
        notes.append(f"The vocabulary has {report.new_size:,} tokens, not the {asked:,} asked for: {why}")
    if report.rows_saved:
        notes.append(f"Its ids are new, so the model's rows have to move with them. {advice_on_rows()}")
    return notes
