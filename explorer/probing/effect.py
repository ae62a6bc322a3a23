"""What a change does to the input of a model, and whether it only restores what the tokenizer's files state."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from explorer.core.aspects import IDS, TYPE_IDS
from explorer.core.encodings import Encoding
from explorer.core.errors import LoadFailed, NotApplicable
from explorer.core.inputs import Input, quoted_input
from explorer.core.wording import counted, listed
from explorer.engines.client import Answer
from explorer.engines.engine import Engine
from explorer.engines.table import FILE
from explorer.probing.findings import Weight, plainest
from explorer.probing.samples import ORDINARY
from explorer.tokenizer.stated import as_stated
from explorer.tokenizer.value import Tokenizer, client


@dataclass(frozen=True)
class TriedInput:
    """One input, with what each engine that took it gave before and after. One that now raises is not in `after`."""

    given: Input
    group: str  # such as "ordinary text" or "pair"
    before: dict[Engine, Encoding]
    after: dict[Engine, Encoding]

    @cached_property
    def changed_engines(self) -> list[Engine]:
        return [
            engine for engine, old in self.before.items() if _model_input(old) != _model_input(self.after.get(engine))
        ]

    def is_restored(self, engine: Engine, stated: Answer) -> bool:
        """Say whether all that changed in this engine is now as in `stated`."""
        old, new = self.before[engine], self.after.get(engine)
        if new is None or not isinstance(stated, Encoding):
            return False
        # Other ids bring other type ids along, so then it only counts whether there are any.
        keeps_types = old.type_ids == new.type_ids or (old.ids != new.ids and None not in (old.type_ids, new.type_ids))
        return new.ids in (old.ids, stated.ids) and (keeps_types or new.type_ids == stated.type_ids)


def _model_input(encoding: Encoding | None) -> tuple[object, object] | None:
    return (encoding.ids, encoding.type_ids) if encoding else None


@dataclass(frozen=True, eq=False)
class Effect:
    source: Tokenizer  # before the change
    sizes: Counter[str]  # of each group of inputs
    samples: list[TriedInput]  # only those that some engine encodes or decodes otherwise now
    lost: list[Engine]  # they loaded the tokenizer before the change, and do not now
    other_changes: list[str]  # sentences on what a trainer or a model reads beside the encodings

    @cached_property
    def changed(self) -> list[TriedInput]:
        return [sample for sample in self.samples if sample.changed_engines]

    @cached_property
    def changed_engines(self) -> list[Engine]:
        return list(dict.fromkeys(engine for sample in self.changed for engine in sample.changed_engines))

    @cached_property
    def only_restores(self) -> bool:
        """Say whether the change may be made unasked. One that changes nothing may."""
        return not (self.lost or self.other_changes) and self.restores_ids

    @cached_property
    def restores_ids(self) -> bool:
        """Says whether every id that changes becomes what the tokenizer's files state."""
        return all(map(self._restores, self.changed_engines))

    def _restores(self, engine: Engine) -> bool:
        samples = [sample for sample in self.changed if engine in sample.changed_engines]
        try:
            # Only `tokenizers` itself obeys a truncation or padding that the file stores.
            stated = client(as_stated(self.source), FILE if engine.library == FILE.library else None, is_trial=True)
            answers = stated.encode_each([sample.given for sample in samples], (IDS, TYPE_IDS))
        except (LoadFailed, NotApplicable):
            return False
        return all(sample.is_restored(engine, answer) for sample, answer in zip(samples, answers, strict=True))

    @property
    def cost(self) -> str:
        """Return the sentences that say what changes for a model. It is empty if nothing does."""
        sentences = list(self.other_changes)
        if self.lost:
            sentences.append(f"It no longer loads in {listed(engine.name for engine in self.lost)}.")
        if self.changed:
            names = listed(engine.name for engine in self.changed_engines)
            sentences += [f"A model's input changes in {names}.", self.extent]
        return " ".join(sentences)

    @property
    def extent(self) -> str:
        """Return how much of each kind of input changes, with an example, and whether that only restores it."""
        sizes, counts = self.sizes, Counter(sample.group for sample in self.changed)
        if not counts:
            return f"The ids of {listed(counted(size, group) for group, size in sizes.items())} stay as they are."
        shown = [group for group in sizes if counts[group] or group == ORDINARY]
        shares = {group: str(Weight(counts[group], sizes[group], group)) for group in shown}
        first = next(group for group in shown if counts[group])
        shares[first] += f" (such as {quote_example([each for each in self.changed if each.group == first])})"
        verdict = "They become what the tokenizer's files state."
        if not self.only_restores:
            verdict = "A model that is already trained learned the present ones."
        return f"That affects {listed(shares.values())}. {verdict}"


def quote_example(samples: list[TriedInput]) -> str:
    """Returns the plainest of the inputs in words, an ordinary text if there is one."""
    ordinary = [sample for sample in samples if sample.group == ORDINARY]
    return quoted_input(replace(plainest(each.given for each in ordinary or samples), add_special_tokens=True))
