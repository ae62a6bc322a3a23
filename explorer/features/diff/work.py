"""Compare two tokenizers' definitions, and then what they do."""

from __future__ import annotations  # so that help() shows the types by their short names

from dataclasses import replace

from explorer.core import progress
from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding, token_bytes
from explorer.core.inputs import Input
from explorer.core.wording import listed
from explorer.engines.client import Client
from explorer.engines.table import LLAMA_CPP
from explorer.features.diff.changes import describe_changes
from explorer.features.diff.conversion import convert, find_faults, header_of, is_gguf, with_header, write_flags
from explorer.features.diff.differences import uncompared_files
from explorer.features.diff.result import Diff, DiffExample
from explorer.probing.corpus_survey import survey_probes_and_corpus
from explorer.probing.probes import input_probes, representative_tokens
from explorer.probing.survey import survey
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer, client, profile_of, reference_engine


@recorded()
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
    If one is a GGUF, this says what is wrong with it as a conversion of the other, and
    `remedy` has flags that mend it.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> found = explorer.diff(tok, tok.with_token("<T>"))
    >>> found.same, found.changes, found.examples[0].text
    (False, ['The vocabulary gained 1 added token: `<T>` (260).'], '<T>')
    """
    before, after = load(old), load(new)
    reader = Corpus(corpus, column=column, encoding=encoding, document=document, with_passages=True)
    documents = None if corpus is None else reader
    with progress.shown():
        if is_gguf(before) or is_gguf(after):
            found = _diff_conversion(before, after, documents)
        else:
            changes = describe_changes(before, after)
            texts = [text for change in changes for text in change.texts]
            found = Diff(before, after, [change.sentence for change in changes], reference_engine(after).name)
            found = _with_examples(found, [client(before), client(after)], texts, documents)
            if names := uncompared_files(before, after):
                found.notes.append(f"Only one of them stands beside a model, so its {listed(names)} played no part.")
    return replace(found, notes=[*reader.notes, *found.notes])


def _with_examples(found: Diff, engines: list[Client], texts: list[str], corpus: Corpus | None) -> Diff:
    probes = list(dict.fromkeys([*input_probes(found.old), *input_probes(found.new), *map(Input, texts)]))
    surveys = survey_probes_and_corpus(engines, probes, corpus)
    examples = []
    for aspect, smallest in surveys.smallest_inputs(
        [*representative_tokens(found.old), *representative_tokens(found.new)]
    ):
        inputs = _drop_repeats(smallest)
        for given, answers in zip(inputs, surveys.comparer.answers(inputs), strict=True):
            encodings = (each if isinstance(each, Encoding) else None for each in answers)
            examples.append(DiffExample(given, aspect.name, *encodings))
    return replace(
        found,
        examples=examples,
        probes=surveys.of_probes.compared,
        affected_probes=surveys.of_probes.counts[IDS],
        documents=surveys.documents,
        affected_documents=surveys.affected_documents,
    )


def _diff_conversion(old: Tokenizer, new: Tokenizer, corpus: Corpus | None) -> Diff:
    """Holds a GGUF against a right conversion, both in llama.cpp, so that what no GGUF can hold is no difference."""
    source, converted = (old, new) if is_gguf(new) else (new, old)
    header = header_of(converted)
    right = convert(source, like=header)
    faults = list(find_faults(source, header_of(right), header))
    found = Diff(old, new, [fault.sentence for fault in faults], LLAMA_CPP.name, is_conversion=not is_gguf(source))
    if not LLAMA_CPP.installed:
        return replace(found, notes=["Only the fields were compared, without the preset. The ids need llama-server."])
    spelling = profile_of(right).spelling
    texts = [token_bytes(token, spelling).decode(errors="ignore") for fault in faults for token in fault.texts]
    engines = [client(each, LLAMA_CPP) for each in ((right, converted) if converted is new else (converted, right))]
    found = _with_examples(found, engines, texts, corpus)
    if faults and all(fault.overrides for fault in faults):
        overrides = dict(override for fault in faults for override in fault.overrides)
        mended = client(with_header(converted, header.with_values(overrides)), LLAMA_CPP)
        inputs = [*(example.input for example in found.examples), *input_probes(source)[::10]]
        is_cured = not survey([client(right, LLAMA_CPP), mended], inputs, [IDS], "Trying the remedy").counts[IDS]
        if is_cured:
            return replace(found, remedy=write_flags(overrides))
    return found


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
