"""Train a tokenizer in a style or like another one, or see first how a text will be split."""

from __future__ import annotations  # so that help() shows the types by their short names

from collections.abc import Iterable
from dataclasses import replace

from explorer.core import limits, progress
from explorer.core.encodings import Json, spell_as_text
from explorer.core.inputs import check_whole_number, checked_text
from explorer.core.wording import counted
from explorer.features.embeddings import advice_on_rows, with_map
from explorer.features.learner import TrainingRequest
from explorer.features.train import budget, job
from explorer.features.train.choices import checked_choices
from explorer.features.train.derived import derived
from explorer.features.train.marks import weigh_marks
from explorer.features.train.options import TrainingOptions
from explorer.features.train.plan import Plan, SpecialTokens, make_plan
from explorer.features.train.result import Report, SplitPreview
from explorer.features.train.run import Run, run
from explorer.formats.definition import MODEL_CONFIG
from explorer.formats.pipeline import model_vocabulary, spelling_of
from explorer.sources.calls import recorded
from explorer.sources.tokenizers import TokenizerSource
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.rebuild import from_definition
from explorer.tokenizer.value import Origin, Tokenizer, files_of, origin_of, with_origin


@recorded()
def train(
    corpus: CorpusSource,
    *,
    style: str | None = None,
    like: TokenizerSource | None = None,
    vocab_size: int | None = None,
    special_tokens: SpecialTokens | None = None,
    min_frequency: int = 1,
    max_token_length: int | None = None,
    max_memory: int | str | None = None,
    held_out: CorpusSource | None = None,
    column: Columns = None,
    encoding: str = "utf-8",
    document: str | None = None,
    digits: int | None = None,
    lowercase: bool | None = None,
    normalizer: str | None = None,
    split_regex: str | None = None,
    weights: Iterable[float] | None = None,
    join_marks: bool = False,
) -> Tokenizer:
    """Trains a new tokenizer on a corpus: a path, a DataFrame, a data set, or any iterable of documents.

    style: gpt2 (the default), roberta or bart, llama3, o200k, llama2, bert or t5.
    like: a tokenizer whose pipeline, roles, added tokens and chat template the new one keeps.
    vocab_size: counts every token. The default is the size of `like`, or 32,000.
    special_tokens: more of them as a list, or by role as in {"pad_token": "<pad>"}.
    max_memory: such as "2GB". Beyond it, rare words are sampled. The default is half of the machine's.
    held_out: a second corpus, or a list or dict of them, for the figures in the result's `.report`.
    document: what one document of a text file is: a "line", a "paragraph" or the "file". By default it is the file
        for source code, and otherwise a line.
    digits: the most digits in a token. This and the next three are the style's, or those of `like`, unless given.
    lowercase: whether text is lower-cased.
    normalizer: NFC, NFD, NFKC, NFKD, nmt_nfkc (as in T5) or none.
    split_regex: each match, and each stretch between two, is a word. No token is learned across two words.
        It may be the name of a published pattern, such as "o200k".
    weights: for a list of corpora, each one's share of the counts, whatever its size.
    join_marks: whether combining marks, such as the vowel signs of Hindi, count as letters where words are split.

    Of the 260 tokens here, 256 are the bytes, one is <|endoftext|>, and three are learned:

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> tok.encode("low lower").tokens
    ['low', 'Ġlow', 'e', 'r']
    >>> explorer.train(["new newer newest"], like=tok).encode("new").tokens
    ['new']
    """
    options = TrainingOptions(
        min_frequency, max_token_length, max_memory, held_out, column, encoding, document, weights
    )
    choices = checked_choices(digits, lowercase, normalizer, split_regex, join_marks)
    size = None if vocab_size is None else check_whole_number("vocab_size", vocab_size)
    with progress.shown():
        plan = make_plan(style, like, special_tokens, choices)
        size = size or plan.default_size
        request = options.request(plan.pipeline, plan.model_settings, plan.rules, [size], reserved=plan.reserved)
        done = run(request, corpus, options, withhold=False)
        [model] = done.learned.models
        savings, notes = weigh_marks(done, plan.pipeline_with, plan.pipeline)
        report = replace(report_on(plan, done, compares=True), join_marks_saves=savings)
        return trained_tokenizer(plan, model, size, report, (*done.notes, *notes))


def report_on(plan: Plan, done: Run, number: int = 0, *, compares: bool = False) -> Report:
    with progress.phase("Measuring"):
        before = plan.source.pipeline if compares and plan.is_like_a_trained_one else None
        report = done.report(plan.pipeline_with, number, before=before)
    return replace(report, moved_ids=plan.moved_ids(done.learned.models[number]))


def trained_tokenizer(plan: Plan, model: Json, asked: int, report: Report, run_notes: tuple[str, ...]) -> Tokenizer:
    reached = len(model_vocabulary(model))
    documents = counted(report.documents, "document")
    if plan.like is None:
        tokenizer = from_definition(plan.definition_with(model), Origin(plan.label))
        made = f"Trained in the {plan.label} style on {documents}."
    else:
        tokenizer = derived(plan.like, with_map(plan.like, plan.source, plan.definition_with(model)))
        made = f"Trained like {plan.label} on {documents}. That one's origin: {origin_of(plan.like).made}"
    notes = (*_size_notes(asked, reached), *run_notes, *tokenizer.notes, *plan.notes)
    if plan.like and MODEL_CONFIG in files_of(plan.like):
        notes += (
            f"Its ids are new, so the model of {plan.label} needs new rows, and then training. {advice_on_rows()}",
        )
    return replace(with_origin(tokenizer, name=plan.name(reached), made=made), notes=notes, report=report)


def _size_notes(asked: int, reached: int) -> list[str]:
    if reached == asked:
        return []
    if reached > asked:
        why = "the alphabet and the special tokens alone take that many. Ask for more to learn longer tokens."
    else:
        why = "the corpus has nothing more that is frequent enough to learn. Give it more text."
    return [f"The vocabulary has {reached:,} tokens, not the {asked:,} asked for: {why}"]


@recorded()
def preview_split(
    text: str,
    *,
    style: str | None = None,
    like: TokenizerSource | None = None,
    digits: int | None = None,
    lowercase: bool | None = None,
    normalizer: str | None = None,
    split_regex: str | None = None,
    join_marks: bool = False,
) -> SplitPreview:
    """Returns the `words` that `train` would make of a text with these options. No token spans two of them.

    The result's `notes` name the options that slow classes or other runtimes cannot follow.

    >>> import explorer
    >>> explorer.preview_split("It's 1984", digits=2, lowercase=True).words
    ['it', "'s", ' ', '19', '84']
    """
    limits.PREVIEW.enforce(len(checked_text(text)), "The text")
    plan = make_plan(style, like, None, checked_choices(digits, lowercase, normalizer, split_regex, join_marks))
    stages = plan.pipeline.get("normalizer"), plan.pipeline.get("pre_tokenizer")
    rules = replace(plan.rules, digits=len(text) + 1) if (plan.rules.digits or 0) > 1 else plan.rules  # see its notes
    request = TrainingRequest(*stages, plan.model_settings, [], budget.total(None), capacity=0, rules=rules)
    words, spelling = job.split(request, text), spelling_of(plan.pipeline)
    return SplitPreview(spell_as_text(words, spelling) if spelling in ("bytes", "metaspace") else words, plan.notes)
