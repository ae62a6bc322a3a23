"""What an experiment showed: which engine changed, and in which direction."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.core.aspects import Aspect
from explorer.core.encodings import Encoding


@dataclass(frozen=True)
class Outcome:
    """`before` and `after` have the two engines in the same order."""

    aspect: Aspect
    before: Sequence[Encoding]
    after: Sequence[Encoding]

    @property
    def moved(self) -> list[Encoding]:
        """What those engines gave before, which give something else now."""
        both = zip(self.before, self.after, strict=True)
        return [old for old, new in both if self.aspect.of(old) != self.aspect.of(new)]

    @property
    def unmoved(self) -> list[Encoding]:
        moved = self.moved
        return [old for old in self.before if not any(old is each for each in moved)]

    def __str__(self) -> str:
        is_closed = not self.aspect.differs(self.after)
        if len(self.moved) != 1:
            return "the two then agree" if is_closed else "the two then differ less"
        mover, other = self.moved[0].engine, self.unmoved[0].engine
        if is_closed:
            return f"{mover} then gives what {other} gave all along"
        return f"{mover} then comes closer to {other}, which does not change"
