"""What a split loses in scripts that write vowels as combining marks, and what `join_marks` would save there."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace

from explorer.core.encodings import Json
from explorer.core.wording import argument, format_bytes, listed
from explorer.features.learner import TrainingRequest
from explorer.features.train.choices import Choices
from explorer.features.train.options import TrainingOptions
from explorer.features.train.result import name_corpus
from explorer.features.train.run import Run, run
from explorer.formats.pipeline import prefix_space, step_types, steps

_COMMON, _WORTH_A_TRIAL = 0.1, 0.02  # shares of marks among characters; Hindi has three in ten, and French none
_WORTH_TELLING = 0.05  # of the tokens
_LOOKED_AT = 20_000  # characters


def weigh_marks(done: Run, pipeline_with: Callable[[Json], Json], pipeline: Json) -> tuple[dict[str, float], list[str]]:
    """Returns the share of each corpus's tokens that `join_marks` would save, if it is worth it, and the notes."""
    marks = max(map(_share_of_marks, done.sample.by_corpus.values()))
    if marks > _COMMON and _drops_marks(done.request):
        cure = "" if done.request.extend else f" Turn off {argument('lowercase')} to keep them."
        return {}, [f"The text writes vowels as combining marks, and the normalizer drops many of them.{cure}"]
    if marks < _WORTH_A_TRIAL or prefix_space(pipeline):
        return {}, []
    joined = Choices(join_marks=True).pipeline(pipeline)["pre_tokenizer"]
    if joined == pipeline["pre_tokenizer"]:
        return {}, []
    cut, whole = (_try_split(done, pipeline_with, split) for split in (pipeline["pre_tokenizer"], joined))
    savings = {name: 1 - whole[name] / tokens for name, tokens in cut.items() if tokens}
    worth = [
        f"{share:.0%} of the tokens{name_corpus(name)}" for name, share in savings.items() if share >= _WORTH_TELLING
    ]
    if not worth:
        return {}, []
    size = format_bytes(sum(len(text) for sample in done.sampler.kept for text in sample.copies))
    note = (
        f"Words are cut at their combining marks. Turn on {argument('join_marks')} to save a further "
        f"{listed(worth)}, as measured by learning both ways from {size} of the corpus."
    )
    return savings, [note]


def _try_split(done: Run, pipeline_with: Callable[[Json], Json], split: Json) -> dict[str, int]:
    """Returns each corpus's tokens after a training with this pre-tokenizer on the sample that was kept."""
    sampler, sample = done.sampler, done.sample
    kept = {number: own.texts for number, own in enumerate(sampler.kept) if any(map(str.strip, own.texts))}
    weights = [(done.request.weights if len(done.request.weights) > 1 else sampler.sizes)[number] for number in kept]
    options = TrainingOptions(1, None, None, None, None, "utf-8", None, weights)
    request = replace(done.request, pre_tokenizer=split, sizes=done.request.sizes[-1:], weights=options.shares)
    measured = set(sample.texts)
    # The texts to measure on are left out, unless they are most of what there is to learn from.
    rests = ([text for text in texts if text.strip() and text not in measured] for texts in kept.values())
    corpora = [iter(rest if 2 * len(rest) > len(own) else own) for rest, own in zip(rests, kept.values(), strict=True)]
    [model] = run(request, corpora, options, withhold=False).learned.models
    return {
        name: each.sample.tokens
        for name, each in sample.measure(pipeline_with(model) | {"pre_tokenizer": split}).items()
    }


def _share_of_marks(texts: list[str]) -> float:
    text = "".join(texts)[:_LOOKED_AT]
    return sum(unicodedata.category(character)[0] == "M" for character in text) / max(len(text), 1)


def _drops_marks(request: TrainingRequest) -> bool:
    for step in steps(request.normalizer):
        if step["type"] == "BertNormalizer":
            return step["lowercase"] if step.get("strip_accents") is None else step["strip_accents"]
    return "StripAccents" in step_types(request.normalizer)
