"""Run the same inputs through transformers 4.57 and 5, and keep those on which the two differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from explorer.core.aspects import COMPARED, Aspect
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.engines.client import Answer, Client
from explorer.engines.table import CURRENT
from explorer.features.compare.differences import Comparer
from explorer.features.compare.probes import build_probes, structured_probes
from explorer.features.compare.shrink import size_of
from explorer.features.compare.survey import refusals
from explorer.tokenizer.stated import release_4
from explorer.tokenizer.value import Tokenizer, client, reference_engine

ORDINARY = (
    Input("Hello world"),
    Input("Hello world , again"),
    Input("It's 2 o'clock, and the ferry (a small one) has left."),
    Input("if x:\n    y = 12\n"),
    Input("Who left?", pair="The ferry did."),
)
_EVERY = 10  # all probes are compared by their ids, which is quick, and one in so many in every aspect
_MOST_KEPT = 200  # of the texts whose ids differ


@dataclass(frozen=True)
class Difference:
    given: Input
    in_4: Answer
    in_5: Answer


def upgrade_of(tokenizer: Tokenizer) -> "Upgrade | None":
    """None if one of the releases cannot load it."""
    if reference_engine(tokenizer) != CURRENT or not (old := release_4(tokenizer)):
        return None
    return Upgrade(tokenizer, client(tokenizer, old), client(tokenizer))


class Upgrade:
    """What changes from one client to the other, on the probes for this tokenizer."""

    def __init__(self, tokenizer: Tokenizer, old: Client, new: Client) -> None:
        self.old, self.new = old, new
        self._tokenizer = tokenizer
        self._texts = build_probes(tokenizer)
        self._structured = structured_probes(tokenizer)

    def differences(self, aspect: Aspect) -> list[Difference]:
        """The ordinary inputs first, and then the shortest. None of them only follows from different ids."""
        found = []
        for given, (in_4, in_5) in self._answers.items():
            if self._comparer.kinds((in_4, in_5), aspect):
                found.append(Difference(given, in_4, in_5))
        return sorted(found, key=lambda each: _plainness(each.given))

    def is_kept(self, aspect: Aspect, source: Client, repaired: Tokenizer) -> bool:
        """Whether the repaired tokenizer gives in 5 what `source` gives, in this aspect."""
        return not Upgrade(self._tokenizer, source, client(repaired)).differences(aspect)

    @property
    def text_count(self) -> int:
        return len(self._texts)

    @cached_property
    def texts_with_other_ids(self) -> list[str]:
        ids = Comparer([self.old, self.new]).ids(self._texts, add_special_tokens=True)
        return [text for text, (old, new) in zip(self._texts, ids, strict=True) if old != new]

    @cached_property
    def _comparer(self) -> Comparer:
        clients = [self.old, self.new]
        return Comparer(clients, skipped=list(refusals(Comparer(clients), self._structured)))

    @cached_property
    def _answers(self) -> dict[Input, Sequence[Answer]]:
        texts = [*self._texts[::_EVERY], *sorted(self.texts_with_other_ids, key=len)[:_MOST_KEPT]]
        inputs = list(dict.fromkeys([*ORDINARY, *map(Input, texts), *self._structured]))
        return dict(zip(inputs, self._comparer.answers(inputs, COMPARED), strict=True))


def _plainness(given: Input) -> tuple[bool, bool, bool, int]:
    """The least for the input that makes the best example."""
    written = "".join(given.parts)
    is_readable = written.isascii() and written.isprintable() and any(map(str.isalpha, written))
    return given not in ORDINARY, not given.is_plain, not is_readable, size_of(given)


def encodings_of(difference: Difference) -> list[Encoding]:
    """Without the answer of a release that raised."""
    return [answer for answer in (difference.in_4, difference.in_5) if isinstance(answer, Encoding)]
