"""Whether text comes back from its ids."""

import unicodedata

from explorer.core.edits import StageEdit
from explorer.core.encodings import Encoding, Json
from explorer.core.rules import Example
from explorer.core.wording import listed
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import comes_back
from explorer.formats.pipeline import before_model, is_byte_level, step_types, steps
from explorer.formats.styles import UNMARK_SPACES, byte_level
from explorer.probing.findings import Finding, Remedy

_PLAIN = "the other one is in there"
# Each sample differs from plain words in one way, which names what was lost.
_SAMPLES = {
    "plain words": _PLAIN,
    "letter case": "The Other One",
    "accents": "a café in zürich",
    "runs of spaces": "the  other   one",
    "spaces at the ends": "  the other one ",
    "line breaks and tabs": "the\nother\tone",
    "spaces around punctuation": "the one , it's (in) there .",
    "unseen characters": "the 東京 привет 🦩",
}


def _fitting_decoder(pipeline: Json) -> Json | None:
    """Returns the decoder that undoes this pipeline's marks; None if it makes none."""
    model, stages = pipeline["model"], before_model(pipeline)
    if is_byte_level(pipeline):
        return byte_level()
    if any("▁" in (step.get("content"), step.get("replacement")) for step in stages):
        prepends = any(s["type"] == "Prepend" or s.get("prepend_scheme", "never") != "never" for s in stages)
        *unmarking, strip_prefix = steps(UNMARK_SPACES)
        return {"type": "Sequence", "decoders": [*unmarking, strip_prefix] if prepends else unmarking}
    if model.get("continuing_subword_prefix"):
        return {"type": "WordPiece", "prefix": model["continuing_subword_prefix"], "cleanup": True}
    if model.get("end_of_word_suffix"):
        return {"type": "BPEDecoder", "suffix": model["end_of_word_suffix"]}
    return None


def _decoder_repair(checked: CheckedTokenizer) -> list[Remedy]:
    decoder = _fitting_decoder(checked.pipeline)
    if decoder is None or step_types(decoder) == step_types(checked.pipeline["decoder"]):
        return []
    description = "Set the decoder that fits. No id changes."
    return [checked.rewrite(description, lambda draft: draft.pipeline.update(decoder=decoder))]


@CHECKS.register(
    "no-decoder",
    order=240,
    severity="error",
    example=Example("llama3", patches={"tokenizer.json": {"decoder": None}}),
    hides=["round-trip"],
)
def no_decoder(checked: CheckedTokenizer) -> Finding | None:
    """There is no decoder, so decoded text shows the vocabulary's marks."""
    if steps(checked.pipeline["decoder"]) or not (repairs := _decoder_repair(checked)):
        return None
    text = "the tokenizers in there"
    raises = checked.encode_ids_as_file([text]) == [None]
    return Finding(
        "tokenizer.json has no decoder, so decoded text is the tokens as the vocabulary spells them.",
        "Its `decoder` is null." if raises else comes_back(checked.encode_as_file(text)),
        repairs,
    )


@CHECKS.register(
    "round-trip",
    order=360,
    severity="warning",
    at_worst="error",
    example=Example("llama3", [StageEdit("decoder", {"type": "Fuse"})]),
    needs_pipeline=False,
)
def round_trip(checked: CheckedTokenizer) -> Finding | None:
    """Text does not come back from its ids."""
    lost = _lost_samples(checked)
    if not lost:
        return None

    plain = lost.get("plain words")
    if plain and not _has_unknown(plain) and _letters(plain.decoded, " ").strip() != _PLAIN:
        repairs = _decoder_repair(checked) if checked.has_pipeline else []
        weight = checked.weigh(lambda each: _letters(each.decoded, " ") != _letters(each.text, " "))
        return Finding("Even plain words do not come back from their ids.", comes_back(plain), repairs, weight=weight)
    if checked.has_pipeline and (garbled := next(filter(is_garbled, lost.values()), None)):
        message = "Some characters come back from their ids as others, or not at all."
        return Finding(message, comes_back(garbled), weight=checked.weigh(is_garbled))
    kinds = [name for name, encoding in lost.items() if not _has_unknown(encoding)]
    if any(map(_has_unknown, lost.values())):
        kinds.append("characters outside the vocabulary")
    return Finding(
        f"Decoding does not restore {listed(kinds)}. That is by design in many families.",
        comes_back(next(iter(lost.values()))),
        severity="note",
    )


def _lost_samples(checked: CheckedTokenizer) -> dict[str, Encoding]:
    """Returns the samples that do not come back from their ids, by name."""
    added = [token["content"] for token in checked.profile.added]
    lost = {}
    for (name, text), ids in zip(_SAMPLES.items(), checked.encode_ids(_SAMPLES.values()), strict=True):
        if ids is None or any(token in text for token in added):  # other checks speak of exceptions and added tokens
            continue
        encoding = checked.encode(text)
        if encoding.decoded not in (text, f" {text}"):  # add_prefix_space asks for that space
            lost[name] = encoding
    return lost


def is_garbled(encoding: Encoding) -> bool:
    """Tells whether letters change or vanish on the way back, with no unknown token to show it."""
    return not _has_unknown(encoding) and _letters(encoding.decoded) != _letters(encoding.text)


def _has_unknown(encoding: Encoding) -> bool:
    return bool(encoding.registered)  # no sample holds a registered token of its own


def _letters(text: str, space: str = "") -> str:
    """Returns the text without its case, accents and spaces.

    >>> _letters("Zürich ,")
    'zurich,'
    """
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return space.join(unaccented.lower().split())
