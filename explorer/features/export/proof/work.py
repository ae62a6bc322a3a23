"""Reload written files in each engine, and compare their encodings with the tokenizer's own."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from explorer.core import progress
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.engines.engine import Engine
from explorer.engines.parallel import on_each
from explorer.engines.table import STANDARD, EngineNames, distinct_engines, engine_names
from explorer.features.compare.gate import effect_of, without_dropout
from explorer.features.export.proof.libraries import missing_class, release_of, supported_texts
from explorer.features.export.proof.reload import Expected, Explanations, Reload, source_in
from explorer.features.export.proof.result import Difference, Proof, ProofRow
from explorer.features.export.proof.texts import corpus_to_prove_on, probe_texts
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine


def chosen_engines(names: EngineNames) -> list[Engine]:
    """None is the standard ones that are installed, and 'all' installs the others. Any other engine must be named.

    >>> [engine.name for engine in chosen_engines(["fast", "5-fast", "file"])], chosen_engines([])
    (['5-fast', 'file'], [])
    """
    if names is None:
        return [engine for engine in STANDARD if engine.installed]
    given = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if "all" in given:
        given = [*(engine.name for engine in STANDARD), *(name for name in given if name != "all")]
    return distinct_engines(engine_names(given)) if given else []


def prove(
    tokenizer: Tokenizer, written: Tokenizer, engines: list[Engine], corpus: CorpusSource | None, column: Columns
) -> Proof:
    """`written` holds the files alone, with no edits and no options."""
    reader = corpus_to_prove_on(corpus, column)
    tokenizer, written = without_dropout(tokenizer), without_dropout(written)
    expected = Expected(tokenizer, expected_of(tokenizer, written), probe_texts(tokenizer, reader) if engines else [])
    explanations: Explanations = {}
    rows = {}
    not_chosen = []
    with progress.shown():
        for engine in engines:  # here first, or each engine's thread would ask for the same encodings
            with suppress(NotApplicable):
                supported_texts(engine, written, profile_of(tokenizer), [])
                expected.of(expected.inputs_for(engine, expected.texts))
        reloads, failures = on_each(engines, lambda engine: Reload(expected, written, engine))
        for engine in dict.fromkeys([*STANDARD, *engines]):
            if engine in reloads:
                row = reloads[engine].row(explanations)
            elif engine in failures:
                row = _failed_row(engine, failures[engine])
                if row.status != "not run" and not row.stopped:
                    row = replace(row, source_ran=_source_ran(tokenizer, engine))
            elif engine.installed:
                row = ProofRow(engine.name, "not run", remark="Not chosen.")
                not_chosen.append(engine)
            else:
                row = ProofRow(engine.name, "not run", remark="Not installed.")
            rows[engine.name] = row
    return Proof(rows, expected.engine, not_chosen, [] if corpus is None else reader.notes)


def expected_of(source: Tokenizer, written: Tokenizer) -> Tokenizer:
    """Return the source or, where the files mend what its reference engine misread, what the source states."""
    effect = effect_of(source, written)
    return as_stated(source) if reference_engine(source) in effect.changed_engines and effect.only_restores else source


def ids_only_row(tokenizer: Tokenizer, written: Tokenizer, engine: Engine) -> ProofRow:
    """A quick test in a library that adds no special tokens, with one example and no explanation."""
    tokenizer = without_dropout(expected_of(tokenizer, written))
    try:
        texts, remark = supported_texts(engine, written, profile_of(tokenizer), probe_texts(tokenizer))
        results = zip(
            texts, client(tokenizer).ids(texts, False), client(written, engine).ids(texts, False), strict=True
        )
    except ExplorerError as error:
        return _failed_row(engine, error)
    found = [Difference(text, expected, got, "", "") for text, expected, got in results if expected != got]
    found.sort(key=lambda difference: (not difference.text.isascii(), len(difference.text)))
    return ProofRow(engine.name, "differs" if found else "identical", len(texts), len(found), found[:1], remark)


def _failed_row(engine: Engine, error: ExplorerError) -> ProofRow:
    row = ProofRow(engine.name, "fails", remark=str(error), release=release_of(engine))
    if not engine.installed:  # an engine that could not be installed says nothing about the files
        return replace(row, status="not run")
    if isinstance(error, NotApplicable):
        return replace(row, status="not applicable")
    if name := missing_class(engine, error):
        return replace(row, status="not applicable", remark=f"{row.release} has no class {name}.")
    return replace(row, stopped=not isinstance(error, LoadFailed))


def _source_ran(tokenizer: Tokenizer, engine: Engine) -> bool:
    try:
        return source_in(tokenizer, engine) is not None
    except ExplorerError:
        return False
