"""A comparison in a sentence or two: which aspects differ, or which were compared."""

from collections.abc import Iterable, Mapping

from rapidfuzz.distance import Prefix

from explorer.core.aspects import COMPARED, DECODED, IDS, TYPE_IDS, Aspect, differing_aspects, given_by
from explorer.core.encodings import Encoding
from explorer.core.wording import counted, listed, quoted
from explorer.engines.table import by_full_name
from explorer.features.compare.result import Comparison
from explorer.probing.differences import any_broke
from explorer.render.markup import Tone


def verdict(result: Comparison) -> tuple[Tone, str]:
    encodings = by_full_name(result.encodings)
    if not encodings:
        return "bad", "No engine could encode this."
    tone, sentences = _of_one(result, encodings) if len(encodings) == 1 else _of_several(result, encodings)
    cuts = {encoding.tokens_cut for encoding in encodings.values()}
    if any(cuts):
        sentences.append(f"max_length cut {'up to ' if len(cuts) > 1 else ''}{counted(max(cuts), 'token')}.")
    if result.too_long:
        sentences.insert(0, f"{listed(result.too_long)} did not keep to max_length={result.input.max_length}.")
    if result.harms_model or any_broke(result.failures):
        tone = "bad"
    return tone, " ".join(filter(None, sentences))


def _of_one(result: Comparison, encodings: Mapping[str, Encoding]) -> tuple[Tone, list[str]]:
    [(name, encoding)] = encodings.items()
    sentences = [f"{name} gives {counted(len(encoding.ids), 'token')}."]
    if result.failures:
        sentences.append("No other engine answered, so nothing was compared.")
    elif len(result.engines) > 1:
        sentences.append(f"{listed(result.engines)} name the same engine, so nothing was compared.")
    return "neutral", sentences


def _of_several(result: Comparison, encodings: Mapping[str, Encoding]) -> tuple[Tone, list[str]]:
    names = listed(encodings)
    sizes = {name: counted(len(encoding.ids), "token") for name, encoding in encodings.items()}
    size = next(iter(sizes.values()))
    differing = differing_aspects(encodings.values())
    if IDS in differing:
        counts = ", ".join(f"{own} in {name}" for name, own in sizes.items())
        if len(set(sizes.values())) == 1:
            counts = f"{names} each give {size}, but not the same ones"
        others = ""
        if also := differing[1:]:
            others = f"So {'does' if also == [DECODED] else 'do'} the {nouns(also)}."
        return "bad", [
            f"The ids differ: {counts}.",
            others,
            _where_prompts_part(result, encodings),
            left_out(encodings),
        ]
    if result.model_gets_other_type_ids:
        return "bad", [f"The {nouns(differing)} differ, though {names} give the same {size}.", left_out(encodings)]
    if differing:
        agreement = f"The ids agree: {names} give the same {size}."
        return "warning", [agreement, f"But they differ in {nouns(differing)}.", left_out(encodings)]
    by_all, by_some = compared_aspects(map(given_by, encodings.values()))
    same = listed([size, *(aspect.noun for aspect in by_all if aspect is not IDS)])
    return "good", [f"The ids agree: {names} give the same {same}.", where_given(by_some)]


def _where_prompts_part(result: Comparison, encodings: Mapping[str, Encoding]) -> str:
    (name, first), *others = encodings.items()
    other = next((pair for pair in others if pair[1].text != first.text), None)
    if result.input.messages is None or not other:
        return ""
    at = Prefix.similarity(first.text, other[1].text)
    own, theirs = (quoted(each.text[at:], 30) if each.text[at:] else "nothing" for each in (first, other[1]))
    where = f"after {quoted(first.text[max(at - 20, 0) : at])}" if at else "at their start"
    return f"The prompts part {where}: {name} has {own}, and {other[0]} has {theirs}."


def nouns(aspects: Iterable[Aspect]) -> str:
    return listed(aspect.noun for aspect in aspects)


def compared_aspects(given: Iterable[Iterable[Aspect]]) -> tuple[list[Aspect], list[Aspect]]:
    """Returns the aspects that all the engines give, and the others that two or more give."""
    by_engine = [set(aspects) for aspects in given]
    counts = {aspect: sum(aspect in own for own in by_engine) for aspect in COMPARED}
    by_all = [aspect for aspect in COMPARED if counts[aspect] == len(by_engine)]
    return by_all, [aspect for aspect in COMPARED if 1 < counts[aspect] < len(by_engine)]


def where_given(aspects: list[Aspect]) -> str:
    return f"The {nouns(aspects)} agree among the engines that give them." if aspects else ""


def left_out(encodings: Mapping[str, Encoding]) -> str:
    """Names the engines that leave out the type ids which another gives."""
    names = []
    for name, encoding in encodings.items():
        if encoding.type_ids is None and any(TYPE_IDS.differs([encoding, other]) for other in encodings.values()):
            names.append(name)
    return f"A model gets no token_type_ids from {listed(names)}." if names else ""
