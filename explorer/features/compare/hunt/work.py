"""Look for inputs on which engines differ, with no text given."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from explorer.core import progress
from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, distinct_engines, engine_names
from explorer.features.compare.differences import Comparer
from explorer.features.compare.hunt.result import Coverage, Finding, Hunt
from explorer.features.compare.hunt.survey import Survey, observed, plainest_suspects, refusals
from explorer.features.compare.minimal import minimal_inputs, one_of_each_kind
from explorer.features.compare.probes import input_probes, representative_tokens
from explorer.features.compare.shrink import Kinds
from explorer.features.compare.work import compare_input
from explorer.sources.corpora import documents
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer, client

PRESETS = {"Slow against fast": ["slow", "fast"], "Upgrading from 4 to 5": ["4.57-fast", "fast"]}

_PROBES_AT_ONCE = 1000
_DOCUMENTS_AT_ONCE = 200
_PARTS_AT_ONCE = 100
_LONGEST_PART = 20_000  # of a document, in characters
_KEPT_PARTS = 200
_EXAMPLES_OF_AN_ASPECT = 3  # other than the ids


def hunt(
    tokenizer: TokenizerSource,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    seed: int = 0,
    *,
    column: str | None = None,
    encoding: str = "utf-8",
) -> Hunt:
    """Look for inputs on which the engines differ. The engines are slow and fast by default.

    It tries over 5,000 awkward texts, pairs, lists of words and conversations that are built from the tokenizer and
    `seed`, and then the documents of `corpus`. Those whose ids differ are shortened as far as they can be, and become
    the `examples`. `agree` says whether there are none, and `differences` names every aspect that differed.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> explorer.hunt(tok, engines=["file", "fast"]).agree
    True
    >>> found = explorer.hunt(tok.with_token("<T>", lstrip=True), engines=["tiktoken", "fast"])
    >>> list(found.by_cause)
    ['library-has-no-token-flags']
    """
    loaded = load(tokenizer)
    with progress.shown():
        names, failures = _able_engines(loaded, engine_names(engines))
        running = distinct_engines(names)
        comparer = Comparer([client(loaded, engine) for engine in running])
        probes = input_probes(loaded, seed)
        refused = refusals(comparer, probes)
        comparer = replace(comparer, skipped=refused)
        probed = _survey_probes(probes, comparer)
        total, affected, read = 0, 0, Survey(comparer)
        if corpus is not None:
            total, affected, read = _survey_corpus(documents(corpus, column=column, encoding=encoding), comparer)

        findings = {}
        for aspect in COMPARED:
            if suspects := read.suspects[aspect] | probed.suspects[aspect]:
                examples = [
                    compare_input(loaded, given, names) for given in _smallest(loaded, comparer, aspect, suspects)
                ]
                findings[aspect.name] = Finding(probed.counts[aspect], examples)
    left_out = {(running[position].name, feature): error for (position, feature), error in refused.items()}
    return Hunt(
        tokenizer=loaded,
        engines=names,
        seed=seed,
        findings=findings,
        differences={aspect.name for aspect in probed.differences | read.differences},
        coverage=Coverage(list(probed.features), probed.given, left_out),
        probes=probed.compared,
        documents=total,
        affected_documents=affected,
        failures=failures,
    )


def _smallest(tokenizer: Tokenizer, comparer: Comparer, aspect: Aspect, suspects: dict[Input, Kinds]) -> list[Input]:
    observe = comparer.observer(aspect)
    if aspect is not IDS:
        return one_of_each_kind(suspects, observe, _EXAMPLES_OF_AN_ASPECT)
    found = []
    if Input("a") in suspects and not observed(comparer, IDS, [Input("a", add_special_tokens=False)]):
        # The special tokens differ around every text, which would hide all else.
        found.append(Input("a"))
        suspects = observed(comparer, IDS, [replace(given, add_special_tokens=False) for given in suspects])
    return found + minimal_inputs(plainest_suspects(comparer, IDS, suspects), observe, representative_tokens(tokenizer))


def _able_engines(tokenizer: Tokenizer, names: list[str]) -> tuple[list[str], dict[str, ExplorerError]]:
    able, failures = on_each(names, lambda name: client(tokenizer, name).describe())
    if len(distinct_engines(able)) < 2:
        reasons = "".join(f" {name}: {error}" for name, error in failures.items())
        raise ExplorerError(f"A hunt needs two engines that can run this tokenizer; choose others.{reasons}")
    return list(able), failures


def _survey_probes(probes: list[Input], comparer: Comparer) -> Survey:
    survey = Survey(comparer)
    with progress.phase("Trying probes", total=len(probes)) as advance:
        for start in range(0, len(probes), _PROBES_AT_ONCE):
            advance(start)
            survey.add(probes[start : start + _PROBES_AT_ONCE])
    return survey


def _survey_corpus(texts: Iterable[str], comparer: Comparer) -> tuple[int, int, Survey]:
    """How many documents there are, in how many the ids differ, and a survey that holds the shortest parts."""
    total = affected = 0
    survey = Survey(comparer)
    stream = iter(texts)
    with progress.phase("Trying your documents", unit="documents") as advance:
        while batch := [_parts(text) for text in islice(stream, _DOCUMENTS_AT_ONCE)]:
            parts = [part for document in batch for part in document]
            for start in range(0, len(parts), _PARTS_AT_ONCE):
                survey.add(parts[start : start + _PARTS_AT_ONCE])
            total += len(batch)
            affected += sum(not survey.suspects[IDS].keys().isdisjoint(document) for document in batch)
            survey.keep_shortest(_KEPT_PARTS)
            advance(total)
    return total, affected, survey


def _parts(document: str) -> list[Input]:
    return [Input(document[start : start + _LONGEST_PART]) for start in range(0, len(document), _LONGEST_PART)]
