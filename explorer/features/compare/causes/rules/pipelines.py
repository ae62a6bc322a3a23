"""Steps of the pipeline that are written twice, once in Python or C++ and once in Rust."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from rapidfuzz.distance import Prefix

from explorer.core.edits import StageEdit
from explorer.core.encodings import Encoding
from explorer.core.files import Files
from explorer.core.rules import Example
from explorer.core.wording import character_name, listed, quoted
from explorer.engines.protocol import FindUnassigned
from explorer.features.compare.causes.catalogue import CAUSES, RUN_THE_FILE, SENTENCEPIECE, SLOW, Hypothesis
from explorer.features.compare.causes.changes import (
    leave_out,
    normalize_first,
    normalize_text,
    set_stage,
    substitute,
    undo_stage,
)
from explorer.features.compare.causes.disagreement import Disagreement
from explorer.formats.pipeline import step_types, steps
from explorer.tokenizer.value import client, files_of, profile_of, setup_of, unedited

_RARE_SPACE = r"[^\S \n\t\r]"


@CAUSES.register(
    "metaspace-keeps-dangling-space",
    order=210,
    example=Example("google/flan-t5-small", text="Say it  ", engines=["4.57-fast", "fast"]),
)
def metaspace_keeps_dangling_space(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Without a WhitespaceSplit step, whitespace that no word follows becomes a lone `▁`."""
    dropper, keeper = sorted(case.pair, key=lambda encoding: encoding.tokens.count("▁"))
    if case.spelling != "metaspace" or case.is_from(keeper, SLOW, SENTENCEPIECE):
        return
    stages = case.stored_stages if case.is_from(keeper, *RUN_THE_FILE) else case.profile.stages
    if "WhitespaceSplit" in step_types(stages.get("pre_tokenizer")):
        return
    if step_types(stages.get("normalizer"))[:1] == ["Prepend"]:
        return  # it keeps all whitespace by design, and the other engine loses it for another reason
    tokens = "".join(f"|{re.escape(token['content'])}" for token in case.tokens)
    dangling = rf"[\s\p{{C}}▁]+(?=\Z{tokens})"
    if keeper.tokens.count("▁") > dropper.tokens.count("▁") and (found := regex.search(dangling, case.text)):
        place = "at the end" if found.end() == len(case.text) else "before an added token"
        change = substitute("stripping whitespace that no word follows", dangling, "")
        split_first = {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, *steps(stages.get("pre_tokenizer"))],
        }
        yield Hypothesis(
            f"The pipeline of {keeper.engine} has no WhitespaceSplit step, so the {quoted(found[0])} {place} "
            f"becomes a lone `▁`. {dropper.engine} drops it.",
            experiments=[change],
            fixes=[set_stage("a WhitespaceSplit step in the fast pipeline", "pre_tokenizer", split_first), change],
        )


@CAUSES.register(
    "bert-slow-composes-unicode",
    order=260,
    applies_to=[SLOW],
    example=Example("google-bert/bert-base-cased", text="cafe\u0301"),
)
def bert_slow_composes_unicode(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Slow BERT composes a letter and its combining marks (NFC); the fast normalizer does not."""
    if case.spelling == "wordpiece" and (grapheme := _first_decomposed(case.text)):
        yield Hypothesis(
            f"{slow.engine} composes {quoted(grapheme)} ({', '.join(map(character_name, grapheme[:3]))}) "
            f"into its NFC form before WordPiece; {fast.engine} leaves it as it is written.",
            experiments=[normalize_text("NFC")],
            fixes=[normalize_first("NFC"), normalize_text("NFC")],
        )


def _first_decomposed(text: str) -> str:
    graphemes = regex.findall(r"\X", text)
    return next((grapheme for grapheme in graphemes if not unicodedata.is_normalized("NFC", grapheme)), "")


@CAUSES.register(
    "bert-slow-drops-unassigned",
    order=270,
    applies_to=[SLOW],
    example=Example("bert", text="a \U0001faea", engines=["4.33-slow", "fast"], has_fix=False),
)
def bert_slow_drops_unassigned(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Slow BERT deletes characters that are newer than its Python's Unicode tables."""
    if case.spelling != "wordpiece" or case.text.isascii():
        return
    unassigned = client(case.original, case.engine_of(slow)).ask(FindUnassigned(case.text))
    if characters := unassigned.characters:
        yield Hypothesis(
            f"{slow.engine} deletes {quoted(characters[0])} (U+{ord(characters[0]):04X}), because its Python's "
            f"tables (Unicode {unassigned.unicode_version}) do not list it; {fast.engine} keeps it.",
            experiments=[substitute("deleting those characters", f"[{characters}]", "")],
        )


@CAUSES.register(
    "whitespace-split-takes-more",
    order=280,
    applies_to=[SLOW, SENTENCEPIECE],
    example=Example("google-t5/t5-small", text="a\x85b"),
)
def whitespace_split_takes_more(case: Disagreement, original: Encoding, port: Encoding) -> Iterator[Hypothesis]:
    """WhitespaceSplit drops every Unicode space, even one that SentencePiece keeps as text."""
    if case.spelling == "metaspace" and (space := regex.search(_RARE_SPACE, case.text)):
        change = substitute("plain spaces in their place", _RARE_SPACE, " ")
        yield Hypothesis(
            f"{port.engine} takes {quoted(space[0])} for whitespace and drops it; "
            f"to {original.engine} it is a character like any other.",
            experiments=[change],
            fixes=[change],
        )


@CAUSES.register(
    "precompiled-normalizer-graphemes",
    order=290,
    applies_to=[SLOW, SENTENCEPIECE],
    example=Example("FacebookAI/xlm-roberta-base", text=unicodedata.normalize("NFD", "한국어")),
)
def precompiled_normalizer_graphemes(case: Disagreement, original: Encoding, port: Encoding) -> Iterator[Hypothesis]:
    """The Rust port of SentencePiece's normalizer maps a whole grapheme by its start, and loses the rest."""
    normalizers = (case.profile.stages["normalizer"], case.stored_stages.get("normalizer"))
    if not any("Precompiled" in step_types(normalizer) for normalizer in normalizers):
        return
    if composite := [each for each in regex.findall(r"\X", case.text) if len(each) > 1 and not each.isascii()]:
        grapheme = _first_decomposed(case.text) or composite[0]
        yield Hypothesis(
            f"{port.engine} runs a Rust port of SentencePiece's normalizer, which mishandles a letter written "
            f"as several code points, such as {quoted(grapheme)} ({len(grapheme)} of them). {original.engine} "
            "composes it in full.",
            experiments=[
                normalize_text("NFC"),
                normalize_text("NFKC"),
                substitute("dropping the marks", r"[\p{M}\u200c\u200d]", ""),
            ],
            fixes=[normalize_first("NFC"), normalize_first("NFKC"), normalize_text("NFKC")],
        )


@CAUSES.register(
    "unigram-score-tie",
    order=300,
    example=Example("google-t5/t5-small", text="we counted 88888 fish", has_fix=False),
)
def unigram_score_tie(case: Disagreement, first: Encoding, second: Encoding) -> Iterator[Hypothesis]:
    """Two ways to split a word have the same total score, and rounding decides between them."""
    if case.profile.model != "Unigram":
        return
    scores = _scores(files_of(case.original))
    ours, theirs = _word_splits(first), _word_splits(second)
    their_split = {"".join(split): split for split in sorted(theirs - ours)}
    ties = []
    for split in sorted(ours - theirs) or sorted(ours):
        other = their_split.get("".join(split))
        if other and _score_alike(split, other, scores):
            ties.append((split, other))
    if ties:
        one, another = map(_quoted_split, ties[0])
        yield Hypothesis(
            f"{one} and {another} have the same total score. {first.engine} and "
            f"{second.engine} round the sum differently, and so break the tie differently.",
            experiments=[
                leave_out(*("".join(split).lstrip("▁") for split, _ in ties)),
                substitute("shortening the repeats", r"(.{1,3}?)\1+", r"\1"),
            ],
        )


def _quoted_split(split: tuple[str, ...]) -> str:
    pieces = [quoted(piece).strip("`") for piece in split[:12]]
    return f"`{' '.join(pieces)}`"


@lru_cache(maxsize=2)
def _scores(files: Files) -> dict[str, float]:
    vocab = files.json("tokenizer.json").get("model", {}).get("vocab")
    return dict(vocab) if isinstance(vocab, list) else {}


def _word_splits(encoding: Encoding) -> set[tuple[str, ...]]:
    words: list[list[str]] = [[]]
    for piece in encoding.pieces:
        if piece.kind != "plain" or piece.raw.startswith("▁"):
            words.append([])
        if piece.kind == "plain":
            words[-1].append(piece.raw)
    return {tuple(word) for word in words}


def _score_alike(first: tuple[str, ...], second: tuple[str, ...], scores: dict[str, float]) -> bool:
    if sorted(first) == sorted(second):
        return True
    ours, theirs = (sum(scores.get(piece, 0) for piece in split) for split in (first, second))
    return bool(scores) and abs(ours - theirs) < 1e-4


@CAUSES.register(
    "slow-has-no-stages",
    order=310,
    applies_to=[SLOW],
    example=Example("gpt2", [StageEdit("normalizer", {"type": "Lowercase"})], "The"),
)
def slow_has_no_stages(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """A stage that is replaced after loading reaches fast engines only."""
    for name in setup_of(case.original).stages:
        if name in setup_of(case.trial.tokenizer).stages:
            yield Hypothesis(
                f"The {name.replace('_', '-')} was replaced after loading, which only {fast.engine} acts on: "
                f"{slow.engine} has its steps written in Python.",
                experiments=[undo_stage(name)],
                fixes=[undo_stage(name)],
            )


@CAUSES.register(
    "file-pre-tokenizer-dropped",
    order=320,
    applies_to=RUN_THE_FILE,
    example=Example("HuggingFaceTB/SmolLM2-135M-Instruct", text="a  1", engines=["file", "fast"]),
)
def file_pre_tokenizer_dropped(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Slow classes and transformers 5 use their own pre-tokenizer, not the one in tokenizer.json."""
    return _stage_dropped(case, "pre_tokenizer", reader, other)


@CAUSES.register(
    "file-normalizer-dropped",
    order=330,
    applies_to=RUN_THE_FILE,
    example=Example(
        "gpt2", text="The", engines=["file", "fast"], patches={"tokenizer.json": {"normalizer": {"type": "Lowercase"}}}
    ),
)
def file_normalizer_dropped(case: Disagreement, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    """Slow classes and transformers 5 use their own normalizer, not the one in tokenizer.json."""
    return _stage_dropped(case, "normalizer", reader, other)


def _stage_dropped(case: Disagreement, name: str, reader: Encoding, other: Encoding) -> Iterator[Hypothesis]:
    stored, built = case.stored_stages.get(name), profile_of(unedited(case.original)).stages[name]
    if not case.stored_stages or stored == built:
        return
    lost = [step["type"] for step in steps(stored) if step not in steps(built)]
    effect = f"drops the file's {listed(lost)} step" if lost else "adds a step that the file does not have"
    stage = name.replace("_", "-")
    cost = "transformers 5 then does what the file says, as when the model was trained."
    yield Hypothesis(
        f"{reader.engine} runs the {stage} in tokenizer.json. {other.engine} uses the one built into "
        f"{other.implementation}, which {effect}, and that changes {_first_difference(*case.pair)}.",
        # This is no fix: the engines would agree, but on ids that the model was not trained with.
        experiments=[set_stage(f"the class's {stage} in every engine", name, case.profile.stages[name])],
        fixes=[set_stage(f"putting the file's {stage} back after loading", name, stored, cost)],
    )


def _first_difference(first: Encoding, second: Encoding) -> str:
    """The text of the first few tokens that differ; of the last ones, if one encoding only goes on further."""
    start = Prefix.similarity(first.ids, second.ids)
    is_inside_both = start < min(len(first.ids), len(second.ids))
    pieces = first.pieces[start : start + 3] if is_inside_both else first.pieces[-2:]
    return quoted(b"".join(piece.data for piece in pieces).decode(errors="ignore"))
