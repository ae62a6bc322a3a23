"""Compare two tokenizers' definitions, and then what they do."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.core.wording import listed
from explorer.features.diff.changes import describe_changes
from explorer.features.diff.differences import uncompared_files
from explorer.features.diff.result import Diff, DiffExample
from explorer.probing.corpus_survey import survey_probes_and_corpus
from explorer.probing.probes import input_probes, representative_tokens
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import client


def diff(
    old: TokenizerSource,
    new: TokenizerSource,
    corpus: CorpusSource | None = None,
    *,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
) -> Diff:
    """Returns what changed from one tokenizer to another.

    `changes` has a sentence for each change in their edits, and in any file that an engine or `generate` reads.
    `examples` are the smallest inputs that transformers 5 encodes differently, and `affected_share` is the share of the
    documents of `corpus` whose ids differ. `same` is True if there is neither a change nor an example.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> found = explorer.diff(tok, tok.with_token("<T>"))
    >>> found.same, found.changes, found.examples[0].text
    (False, ['The vocabulary gained 1 added token: `<T>` (260).'], '<T>')
    """
    before, after = load(old), load(new)
    reader = Corpus(corpus, column=column, encoding=encoding, document=document, with_passages=True)
    with progress.shown():
        changes = describe_changes(before, after)
        telling = [Input(text) for change in changes for text in change.texts]
        probes = list(dict.fromkeys([*input_probes(before), *input_probes(after), *telling]))
        found = survey_probes_and_corpus([client(before), client(after)], probes, None if corpus is None else reader)

        examples = []
        tokens = [*representative_tokens(before), *representative_tokens(after)]
        for aspect, smallest in found.smallest_inputs(tokens):
            inputs = _drop_repeats(smallest)
            for given, answers in zip(inputs, found.comparer.answers(inputs), strict=True):
                encodings = (each if isinstance(each, Encoding) else None for each in answers)
                examples.append(DiffExample(given, aspect.name, *encodings))
    notes = list(reader.notes)
    if names := uncompared_files(before, after):
        notes.append(f"Only one of them stands beside a model, so its {listed(names)} played no part.")
    return Diff(
        old=before,
        new=after,
        changes=[change.sentence for change in changes],
        examples=examples,
        probes=found.of_probes.compared,
        affected_probes=found.of_probes.counts[IDS],
        documents=found.documents,
        affected_documents=found.affected_documents,
        notes=notes,
    )


def _drop_repeats(inputs: list[Input]) -> list[Input]:
    """Returns the inputs without the plain texts that hold another of them.

    >>> [each.text for each in _drop_repeats([Input("<T>"), Input("<T>a<T>"), Input("b")])]
    ['<T>', 'b']
    """
    texts = [each.text for each in inputs if each.is_plain and each.text]
    return [
        each
        for each in inputs
        if not (each.is_plain and any(text != each.text and text in each.text for text in texts))
    ]
