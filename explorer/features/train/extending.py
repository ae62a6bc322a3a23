"""Teach a tokenizer a domain or a language, and keep its ids."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Iterable
from dataclasses import replace

from explorer.core import progress
from explorer.core.encodings import Json, spell_as_text
from explorer.core.errors import ExplorerError
from explorer.core.files import SAMPLE_CORPUS
from explorer.core.inputs import check_whole_number
from explorer.core.wording import argument
from explorer.features.embeddings import advice_on_rows, with_map
from explorer.features.train.choices import checked_choices, portability_notes
from explorer.features.train.derived import derived
from explorer.features.train.marks import weigh_marks
from explorer.features.train.options import TrainingOptions
from explorer.features.train.plan import inherited_rules, rule_notes
from explorer.features.train.result import OldLanguage
from explorer.features.train.run import run
from explorer.formats.pipeline import (
    in_library,
    model_type,
    model_vocabulary,
    spelling_of,
    vocabulary,
    with_added_tokens,
)
from explorer.probing.gate import source_to_write
from explorer.probing.sampling import first_difference, share_changed, texts_of
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import Tokenizer, labelled_as


@recorded()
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
    document: str | None = None,
    weights: Iterable[float] | None = None,
    old_text: CorpusSource | None = None,
    join_marks: bool = False,
) -> Tokenizer:
    """Learns more tokens for a BPE, Unigram or WordPiece model. Every old id stays, and the new ones follow.

    It learns from every document. The result's `.report` counts tokens before and after, on `held_out` or, as `sweep`
    does, on a part of the corpus. It also says how many tokens changed in `old_text`, a corpus in the old language,
    or else in a built-in English sample. The other options are those of `train`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> more = explorer.extend(tok, ["new"], new_tokens=2)
    >>> more.encode("new").ids, more.encode("low").ids == tok.encode("low").ids
    ([261], True)
    """
    options = TrainingOptions(
        min_frequency, max_token_length, max_memory, held_out, column, encoding, document, weights
    )
    wanted = check_whole_number("new_tokens", new_tokens)
    choices = checked_choices(join_marks=join_marks)
    with progress.shown():
        old = source_to_write(load(tokenizer))
        definition = definition_of(old)
        before = definition.pipeline
        _require_subwords(old, before["model"])
        old_texts = texts_of(Corpus(SAMPLE_CORPUS) if old_text is None else options.read(old_text))
        old_ids = vocabulary(before)
        first_id = max(old_ids.values()) + 1
        model = with_added_tokens(before)
        split = choices.pipeline(before)
        request = options.request(split, model, inherited_rules(before), [first_id + wanted], extend=True)
        done = run(request, corpus, options, withhold=True)
        [longer_model] = done.learned.models

        def pipeline_with(learned_model: Json) -> Json:
            return split | {"model": learned_model}

        after = pipeline_with(longer_model)
        savings, notes_on_marks = weigh_marks(done, pipeline_with, split)
        learned = [token for token in model_vocabulary(longer_model) if token not in old_ids]
        spelling = spelling_of(before)
        with progress.phase("Measuring"):
            libraries = in_library(before), in_library(after)
            old_size = sum(len(text.encode()) for text in old_texts)
            report = replace(
                done.report(pipeline_with, before=before, first_id=first_id),
                join_marks_saves=savings,
                new_tokens=spell_as_text(learned, spelling),
                example=first_difference(*libraries, done.sample.texts, spelling),
                old_language=OldLanguage(share_changed(*libraries, old_texts), old_size, old_text is None),
            )

        made = f"Extended by {len(learned):,} tokens learned from {report.documents:,} documents."
        mapped = with_map(old, definition, replace(definition, pipeline=after))
        extended = derived(old, mapped, keeps_stages=split == before)
        notes = (*_notes(wanted, len(learned)), *done.notes, *notes_on_marks, *extended.notes)
        notes += (*rule_notes(request.rules, old.name), *(portability_notes(definition, choices) if join_marks else ()))
        return replace(labelled_as(extended, old, "-extended", made), notes=notes, report=report)


def _require_subwords(tokenizer: Tokenizer, model: Json) -> None:
    if model_type(model) == "WordLevel" or not model["vocab"]:
        kind = "a WordLevel model" if model["vocab"] else "empty"
        raise ExplorerError(
            f"Only a trained BPE, Unigram or WordPiece model can be extended, and {tokenizer.name} is {kind}. "
            f"Train a new one with {argument('like=')}."
        )


def _notes(wanted: int, learned: int) -> list[str]:
    notes = []
    if learned != wanted:
        why = "the corpus has nothing more that is frequent enough. Give it more text."
        if learned > wanted:
            why = "the characters that it lacked alone take that many. Ask for more to learn longer tokens."
        notes.append(f"It learned {learned:,} new tokens, not the {wanted:,} asked for: {why}")
    if learned:
        notes.append(f"The new tokens' rows need training. {advice_on_rows()}")
    return notes
