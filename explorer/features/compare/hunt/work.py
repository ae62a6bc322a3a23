"""Look for inputs on which engines differ, with no text given."""

from __future__ import annotations  # so that help() shows the types by their short names

from itertools import chain
from numbers import Integral

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.errors import ExplorerError
from explorer.core.wording import argument
from explorer.engines.parallel import on_each
from explorer.engines.table import EngineNames, distinct_engines, engine_names
from explorer.features.compare.hunt.result import AspectDifference, Coverage, Hunt
from explorer.features.compare.work import compare_input
from explorer.probing.corpus_survey import survey_probes_and_corpus
from explorer.probing.findings import weigh
from explorer.probing.probes import input_probes, representative_tokens
from explorer.probing.samples import ordinary_inputs
from explorer.probing.survey import survey
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer, client

PRESETS = {"Slow against fast": ["slow", "fast"], "Upgrading from 4 to 5": ["4.57-fast", "fast"]}


@recorded()
def hunt(
    tokenizer: TokenizerSource,
    engines: EngineNames = None,
    corpus: CorpusSource | None = None,
    seed: int = 0,
    *,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
) -> Hunt:
    """Look for inputs on which the engines differ. The engines are slow and fast by default.

    It tries over 5,000 awkward texts, pairs, lists of words and conversations that are built from the tokenizer and
    `seed`, and then the documents of `corpus`. Those whose ids differ are shortened as far as they can be, and become
    the `examples`. `agree` says whether there are none, and `differences` names every aspect that differed.
    Unless `document` is given, each line of a text file is tried alone and with the line break after it.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> explorer.hunt(tok, engines=["file", "fast"]).agree
    True
    >>> found = explorer.hunt(tok.with_token("<T>", lstrip=True), engines=["tiktoken", "fast"])
    >>> list(found.by_cause)
    ['library-has-no-token-flags']
    """
    if not isinstance(seed, Integral | float | str | bytes | None):
        raise ExplorerError(f"{argument('seed=')} takes a whole number, not {type(seed).__name__}.")
    seed = int(seed) if isinstance(seed, Integral) else seed
    loaded = load(tokenizer)
    reader = Corpus(corpus, column=column, encoding=encoding, document=document, with_passages=True)
    with progress.shown():
        names, failures = _able_engines(loaded, engine_names(engines))
        running = distinct_engines(names)
        clients = [client(loaded, engine) for engine in running]
        found = survey_probes_and_corpus(clients, input_probes(loaded, seed), None if corpus is None else reader)
        ordinary = ordinary_inputs(loaded)
        harmed = survey(found.comparer, chain(*ordinary.values()), [IDS]).suspects[IDS]
        by_aspect = {}
        for aspect, inputs in found.smallest_inputs(representative_tokens(loaded)):
            examples = [compare_input(loaded, given, names) for given in inputs]
            by_aspect[aspect.name] = AspectDifference(found.of_probes.counts[aspect], examples)
    left_out = {(running[position].name, feature): error for (position, feature), error in found.refused.items()}
    return Hunt(
        tokenizer=loaded,
        engines=names,
        seed=seed,
        by_aspect=by_aspect,
        differences={aspect.name for aspect in found.of_probes.differences | found.of_corpus.differences},
        coverage=Coverage(list(found.of_probes.features), found.of_probes.given, left_out),
        weight=weigh(ordinary, harmed),
        probes=found.of_probes.compared,
        documents=found.documents,
        affected_documents=found.affected_documents,
        failures=failures,
        notes=reader.notes,
    )


def _able_engines(tokenizer: Tokenizer, names: list[str]) -> tuple[list[str], dict[str, ExplorerError]]:
    able, failures = on_each(names, lambda name: client(tokenizer, name).describe())
    if len(distinct_engines(able)) < 2:
        reasons = "".join(f" {name}: {error}" for name, error in failures.items())
        raise ExplorerError(f"A hunt needs two engines that can run this tokenizer; choose others.{reasons}")
    return list(able), failures
