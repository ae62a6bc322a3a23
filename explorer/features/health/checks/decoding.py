"""Whether text comes back from its ids."""

import unicodedata

from explorer.core.encodings import Encoding, Json
from explorer.core.wording import listed
from explorer.engines.table import FILE
from explorer.features.health.checks.subject import Fault, Repair, Subject, comes_back
from explorer.formats.pipeline import before_model, is_byte_level, step_types, steps
from explorer.formats.styles import UNMARK_SPACES, byte_level
from explorer.tokenizer.value import client

_PLAIN = "the other one is in there"
# Each sample differs from plain words in one way, which names what was lost.
_SAMPLES = {
    "plain words": _PLAIN,
    "letter case": "The Other One",
    "accents": "a café in zürich",
    "runs of spaces": "the  other   one",
    "spaces at the ends": "  the other one ",
    "line breaks and tabs": "the\nother\tone",
    "spaces round punctuation": "the one , it's (in) there .",
    "unseen characters": "the 東京 привет 🦩",
}


def _fitting_decoder(pipeline: Json) -> Json | None:
    """The decoder that undoes this pipeline's marks; None if it makes none."""
    model, stages = pipeline["model"], before_model(pipeline)
    if is_byte_level(pipeline):
        return byte_level()
    if any("▁" in (step.get("content"), step.get("replacement")) for step in stages):
        prepends = any(s["type"] == "Prepend" or s.get("prepend_scheme", "never") != "never" for s in stages)
        return {"type": "Sequence", "decoders": steps(UNMARK_SPACES)[: None if prepends else -1]}
    if model.get("continuing_subword_prefix"):
        return {"type": "WordPiece", "prefix": model["continuing_subword_prefix"], "cleanup": True}
    if model.get("end_of_word_suffix"):
        return {"type": "BPEDecoder", "suffix": model["end_of_word_suffix"]}
    return None


def _decoder_repair(subject: Subject) -> Repair | None:
    decoder = _fitting_decoder(subject.pipeline)
    if decoder is None or step_types(decoder) == step_types(subject.pipeline["decoder"]):
        return None
    return subject.rewrite(
        "Set the decoder that fits. No id changes.", lambda draft: draft.pipeline.update(decoder=decoder)
    )


def no_decoder(subject: Subject) -> Fault | None:
    if steps(subject.pipeline["decoder"]) or not (repair := _decoder_repair(subject)):
        return None
    text = "the tokenizers in there"
    raises = client(subject.as_file, FILE).ids([text], False) == [None]
    return Fault(
        "tokenizer.json has no decoder, so decoded text is the tokens as the vocabulary spells them.",
        "Its `decoder` is null." if raises else comes_back(subject.encode_as_file(text)),
        repair,
    )


def round_trip(subject: Subject) -> Fault | None:
    running = client(subject.tokenizer)
    added = [token["content"] for token in subject.profile.added]  # what those do is for other checks to say
    samples = {name: text for name, text in _SAMPLES.items() if not any(token in text for token in added)}
    results = running.ids(samples.values(), False)
    samples = {name: text for (name, text), ids in zip(samples.items(), results, strict=True) if ids is not None}
    encodings = dict(zip(samples, running.encode_texts(samples.values(), False), strict=True))
    if not (lost := {name: e for name, e in encodings.items() if e.text not in (e.decoded, _unprefixed(e))}):
        return None

    plain = lost.get("plain words")
    if plain and not _has_unknown(plain) and _letters(plain.decoded, " ").strip() != _PLAIN:
        repair = None if subject.profile.model == "Python" else _decoder_repair(subject)
        return Fault("Even plain words do not come back from their ids.", comes_back(plain), repair)
    garbled = [e for e in lost.values() if not _has_unknown(e) and _letters(e.decoded) != _letters(e.text)]
    if garbled and subject.profile.model != "Python":
        return Fault("Some characters come back from their ids as others, or not at all.", comes_back(garbled[0]))
    unknown = [name for name, encoding in lost.items() if _has_unknown(encoding)]
    kinds = [name for name in lost if name not in unknown] + ["characters outside the vocabulary"] * bool(unknown)
    return Fault(
        f"Decoding does not restore {listed(kinds)}. That is by design in many families.",
        comes_back(next(iter(lost.values()))),
        severity="note",
    )


def _unprefixed(encoding: Encoding) -> str:
    """add_prefix_space asks for that space."""
    return encoding.decoded.removeprefix(" ")


def _has_unknown(encoding: Encoding) -> bool:
    return bool(encoding.registered)  # no sample holds a registered token of its own


def _letters(text: str, space: str = "") -> str:
    """'Zürich ,' -> 'zurich,'"""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return space.join(unaccented.lower().split())
