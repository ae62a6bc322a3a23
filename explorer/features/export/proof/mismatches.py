"""Where two clients give different encodings: a count and one short example for each aspect."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from explorer.core.aspects import COMPARED, IDS, Aspect
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input, quoted_input
from explorer.core.wording import first_few, quoted
from explorer.engines.client import Answer, Client
from explorer.features.compare.differences import Comparer
from explorer.features.compare.shrink import shrink_inputs, size_of
from explorer.features.export.proof.result import Mismatch

_SHORT_ENOUGH = 24


class Mismatches:
    """Takes the two clients' answers, a batch at a time. `reference` tells whether a change is for the better."""

    def __init__(self, expected: Client, got: Client, reference: Client | None = None) -> None:
        self._reference = reference
        self._comparer = Comparer([expected, got])
        self._kinds: dict[Aspect, dict[Input, frozenset[Hashable]]] = defaultdict(dict)
        self.compared: set[Aspect] = set()

    def add(self, inputs: Iterable[Input], expected: Iterable[Answer], got: Iterable[Answer]) -> None:
        for given, first, second in zip(inputs, expected, got, strict=True):
            aspects = [IDS]
            if isinstance(first, Encoding) and isinstance(second, Encoding):
                values = {aspect: aspect.comparable(first, second) for aspect in COMPARED}
                self.compared.update(aspect for aspect, both in values.items() if both)
                aspects = [aspect for aspect, both in values.items() if both and both[0] != both[1]]
            for aspect in aspects:
                if kinds := self._comparer.kinds((first, second), aspect):
                    self._kinds[aspect][given] = kinds

    def with_other_ids(self) -> list[Input]:
        return list(self._kinds[IDS])

    def in_every_aspect(self) -> list[Mismatch]:
        return [self._mismatch(aspect, list(self._kinds[aspect])) for aspect in COMPARED if self._kinds[aspect]]

    def beyond_the_ids_of_texts(self) -> list[Mismatch]:
        """The ids of another kind of input count only if they differ in a way that no plain text shows."""
        by_input = self._kinds[IDS]
        of_texts = {kind for given, kinds in by_input.items() if given.is_plain for kind in kinds}
        by_feature = defaultdict(list)
        for given, kinds in by_input.items():
            if not kinds <= of_texts:
                by_feature[given.features[-1] if given.words is None else given.kind].append(given)
        found = [replace(self._mismatch(IDS, inputs), feature=feature) for feature, inputs in by_feature.items()]
        others = [aspect for aspect in COMPARED if aspect is not IDS and self._kinds[aspect]]
        return found + [self._mismatch(aspect, list(self._kinds[aspect])) for aspect in others]

    def _mismatch(self, aspect: Aspect, inputs: list[Input]) -> Mismatch:
        example = min(inputs, key=_reading_order)
        if size_of(example) > _SHORT_ENOUGH:
            [example] = shrink_inputs([example], self._comparer.observer(aspect))
        [(expected, got)] = self._comparer.answers([example], [aspect])
        wording = quoted_input(example) + ("" if example.add_special_tokens else " without special tokens")
        mismatch = Mismatch(aspect.name, len(inputs), wording, _value(expected, aspect), _value(got, aspect))
        if self._reference is None:
            return mismatch
        [own] = self._reference.encode_each([example], [aspect])
        is_mended = isinstance(own, Encoding) and isinstance(got, Encoding) and aspect.of(own) == aspect.of(got)
        return replace(mismatch, is_mended=is_mended)


def _reading_order(given: Input) -> tuple[bool, bool, int, int]:
    text = "".join(given.parts)
    return not any(map(str.isalpha, text)), not text.isascii(), len(given.features), len(text)


def _value(answer: Answer, aspect: Aspect) -> str:
    if not isinstance(answer, Encoding):
        return "an exception"
    values = aspect.of(answer)
    if isinstance(values, str):
        return quoted(values, 80)
    shown = (f"{value[0]}:{value[1]}" if isinstance(value, tuple) else value for value in values or ())
    return first_few(shown, 16) or "none"
