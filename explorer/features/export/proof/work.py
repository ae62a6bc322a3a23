"""Reload written files in each engine, and compare their encodings with the tokenizer's own."""

from collections.abc import Iterable
from dataclasses import replace

from explorer.core import progress
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.table import STANDARD, EngineNames, distinct_engines, engine_names, list_runnable_engines
from explorer.features.export.proof.explaining import Explainer
from explorer.features.export.proof.libraries import missing_class, release_of, supported_texts
from explorer.features.export.proof.reload import Expected, load_source, reload_files
from explorer.features.export.proof.result import ExplainedText, Proof, ProofRow
from explorer.features.export.proof.texts import ProofTexts, choose_texts
from explorer.probing.differences import find_other_ids
from explorer.probing.gate import effect_of, without_dropout
from explorer.sources.corpora import Corpus
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine


def chosen_engines(names: EngineNames) -> list[Engine]:
    """Returns a proof's engines: for None the standard ones that are installed, and for 'all' any that can run.

    >>> [engine.name for engine in chosen_engines(["fast", "5-fast", "file"])], chosen_engines([])
    (['5-fast', 'file'], [])
    """
    if names is None:
        return [engine for engine in STANDARD if engine.installed]
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if "all" in given:
        given = [
            *(engine.name for engine in list_runnable_engines()),
            *(name for name in given if name != "all"),
        ]
    return distinct_engines(engine_names(given)) if given else []


def prove(
    tokenizer: Tokenizer, written: Tokenizer, engines: list[Engine], corpus: CorpusSource | None, column: Columns
) -> Proof:
    """Returns what each engine makes of `written`, which holds the files alone, with no edits and no options."""
    reader = None if corpus is None else Corpus(corpus, column=column, with_passages=True)
    tokenizer, written = without_dropout(tokenizer), without_dropout(written)
    texts = choose_texts(tokenizer, reader) if engines else ProofTexts([], {})
    expected = Expected(tokenizer, expected_of(tokenizer, written), texts)
    explainer = Explainer(expected, written)
    rows = {}
    not_chosen = []
    with progress.shown():
        reloads, failures = on_each(engines, lambda engine: reload_files(expected, written, engine))
        for engine in dict.fromkeys([*STANDARD, *engines]):
            if engine in reloads:
                row, found = reloads[engine]
                row = replace(row, differences=explainer.explain(engine, found))
            elif engine in failures:
                row = _try_source(_failed_row(engine, failures[engine]), failures[engine], tokenizer, engine)
            elif engine.installed:
                row = ProofRow(engine.name, "not run", remark="Not chosen.")
                not_chosen.append(engine)
            else:
                row = ProofRow(engine.name, "not run", remark="Not installed.")
            rows[engine.name] = row
    return Proof(rows, expected.engine, not_chosen, reader.notes if reader else [])


def expected_of(source: Tokenizer, written: Tokenizer) -> Tokenizer:
    """Return the source or, where the files mend what its reference engine misread, what the source states."""
    effect = effect_of(source, written)
    return as_stated(source) if reference_engine(source) in effect.changed_engines and effect.only_restores else source


def ids_only_row(tokenizer: Tokenizer, written: Tokenizer, engine: Engine) -> ProofRow:
    """Runs a quick test in a library that adds no special tokens, with one example and no explanation."""
    tokenizer = without_dropout(expected_of(tokenizer, written))
    try:
        texts, remark = supported_texts(engine, written, profile_of(tokenizer), choose_texts(tokenizer).all)
        clients = client(tokenizer), client(written, engine)
        differing = sorted(find_other_ids(*clients, texts, False), key=lambda text: (not text.isascii(), len(text)))
        expected, got = (each.ids(differing[:1], False) for each in clients)
    except ExplorerError as error:
        return _failed_row(engine, error)
    examples = [ExplainedText(*each, "", "") for each in zip(differing[:1], expected, got, strict=True)]
    return ProofRow(engine.name, "differs" if differing else "identical", len(texts), len(differing), examples, remark)


def _failed_row(engine: Engine, error: ExplorerError) -> ProofRow:
    row = ProofRow(engine.name, "fails", remark=str(error), release=release_of(engine))
    if not engine.installed:  # an engine that could not be installed says nothing about the files
        return replace(row, status="not run")
    if isinstance(error, NotApplicable):
        return replace(row, status="not applicable")
    if name := missing_class(engine, error):
        return replace(row, status="not applicable", remark=f"{row.release} has no class {name}.")
    return replace(row, stopped=not isinstance(error, LoadFailed))


def _try_source(row: ProofRow, error: ExplorerError, source: Tokenizer, engine: Engine) -> ProofRow:
    """Adds to the row of an engine that did not load the export whether it loads the source."""
    if row.status == "not run" or row.stopped:
        return row
    try:
        load_source(source, engine)
    except ExplorerError as failure:
        return replace(row, source_failed=not isinstance(failure, NotApplicable))
    return replace(row, source_ran=True, status="fails" if isinstance(error, LoadFailed) else row.status)
