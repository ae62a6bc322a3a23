"""Steps of the pipeline that are written twice, once in Python or C++ and once in Rust."""

import unicodedata
from collections.abc import Iterator

import regex

from explorer.core.encodings import Encoding
from explorer.core.rules import Example
from explorer.core.wording import character_name, quoted
from explorer.engines.engine import Releases
from explorer.engines.protocol import FindUnassigned
from explorer.features.compare.causes.catalogue import (
    CAUSES,
    LLAMA_CPP,
    SENTENCEPIECE,
    SLOW,
    TRANSFORMERS_JS,
    Hypothesis,
)
from explorer.features.compare.causes.changes import (
    leave_out,
    normalize_first,
    normalize_text,
    substitute,
)
from explorer.features.compare.causes.disagreement import Disagreement, matches
from explorer.formats.pipeline import step_types
from explorer.tokenizer.value import client

_RARE_SPACE = r"[^\S \n\t\r]"


@CAUSES.register(
    "bert-slow-composes-unicode",
    order=260,
    changed_in=["4.31.0-slow"],
    applies_to=[Releases("transformers", ">=4.31", "slow")],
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
    applies_to=[SLOW, SENTENCEPIECE, LLAMA_CPP],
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
    applies_to=[SLOW, SENTENCEPIECE, LLAMA_CPP, TRANSFORMERS_JS],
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
    "bert-slow-finds-special-token-late",
    order=292,
    applies_to=[SLOW],
    example=Example("sentence-transformers/all-mpnet-base-v2", text="a <pàd>", has_fix=False),
)
def bert_slow_finds_special_late(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Slow BERT looks for special tokens again after it has stripped the accents."""
    if case.spelling != "wordpiece":
        return
    for token in case.tokens:
        words = [word for word in case.text.split() if not word.isascii() and token["content"] in _unaccented(word)]
        if words and matches(slow, token) > matches(fast, token):
            yield Hypothesis(
                f"{slow.engine} strips the accents of {quoted(words[0])} and then takes it for the token "
                f"{quoted(token['content'])}; {fast.engine} spells it out.",
                experiments=[leave_out(*words)],
            )


def _unaccented(word: str) -> str:
    return regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", word.lower()))


@CAUSES.register(
    "clip-slow-cleans-text",
    order=294,
    applies_to=[SLOW],
    example=Example("clip", text="a\xadb", has_fix=False),
)
def clip_slow_cleans_text(case: Disagreement, slow: Encoding, fast: Encoding) -> Iterator[Hypothesis]:
    """Without the package ftfy, slow CLIP cleans a text as BERT does, and the fast pipeline does not."""
    if not slow.implementation.startswith("CLIP"):
        return
    unassigned = client(case.original, case.engine_of(slow)).ask(FindUnassigned(case.text)).characters
    cleaning = (
        (rf"(?![\t\n\r])[\p{{C}}\ufffd{unassigned}]", "", "deletes {}", "deleting those characters"),
        (r"\p{Ideographic}", r" \g<0> ", "takes {} for a word of its own", "spaces around each Chinese character"),
    )
    for pattern, replacement, effect, label in cleaning:
        if found := regex.search(pattern, case.text):
            character = f"{quoted(found[0])} (U+{ord(found[0]):04X})"
            yield Hypothesis(
                f"Without the package ftfy, {slow.engine} cleans the text as BERT does, and so "
                f"{effect.format(character)}; {fast.engine} does not.",
                experiments=[substitute(label, pattern, replacement)],
            )
    if "Σ" in case.text:
        yield Hypothesis(
            f"{slow.engine} lower-cases a `Σ` that ends a word to `ς`, and {fast.engine} to `σ`.",
            experiments=[substitute("`σ` in place of `Σ`", "Σ", "σ")],
        )
