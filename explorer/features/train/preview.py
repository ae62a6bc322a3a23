"""How a text will be split, before any training."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.core import limits
from explorer.core.inputs import checked_text
from explorer.features.learner.messages import TrainingRequest
from explorer.features.train import budget, job
from explorer.features.train.choices import checked_choices
from explorer.features.train.compression import readable
from explorer.features.train.plan import make_plan
from explorer.features.train.result import SplitPreview
from explorer.formats.pipeline import spelling_of
from explorer.sources.tokenizers import TokenizerSource


def preview_split(
    text: str,
    *,
    style: str | None = None,
    like: TokenizerSource | None = None,
    digits: int | None = None,
    lowercase: bool | None = None,
    normalizer: str | None = None,
    split_regex: str | None = None,
) -> SplitPreview:
    """The `words` that `train` would make of a text with these options. No token is learned across two of them.

    The result's `notes` name the options that slow classes or other runtimes cannot follow.

    >>> import explorer
    >>> explorer.preview_split("It's 1984", digits=2, lowercase=True).words
    ['it', "'s", ' ', '19', '84']
    """
    limits.PREVIEW.enforce(len(checked_text(text)), "The text")
    plan = make_plan(style, like, None, checked_choices(digits, lowercase, normalizer, split_regex))
    stages = plan.pipeline.get("normalizer"), plan.pipeline.get("pre_tokenizer")
    request = TrainingRequest(*stages, plan.model_settings, [], budget.total(None), capacity=0, rules=plan.rules)
    words, spelling = job.split(request, text), spelling_of(plan.pipeline)
    return SplitPreview(readable(words, spelling) if spelling in ("bytes", "metaspace") else words, plan.notes)
