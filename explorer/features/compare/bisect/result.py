"""One boundary between releases, with the comparison of its two sides."""

from dataclasses import dataclass

from explorer.core.aspects import IDS, Aspect
from explorer.core.display import Displayed
from explorer.core.encodings import Json
from explorer.engines.engine import Engine
from explorer.features.compare.result import Comparison
from explorer.tokenizer.snippets import explorer_code


@dataclass(frozen=True, repr=False)
class Bisection(Displayed):
    good: Engine
    bad: Engine
    aspect: Aspect
    last_good: str
    first_bad: str
    comparison: Comparison  # of those two
    tried: dict[str, bool]  # for each release that ran, the ends included, whether it does as `good` does
    skipped: dict[str, str]  # the releases between the two that could not run, each with why
    changes_again: bool  # `bad` gives something else than `first_bad`

    @property
    def snippet(self) -> str:
        given = self.comparison.input
        options = {"good": self.good.name, "bad": self.bad.name} | given.options
        if self.aspect is not IDS:
            options["aspect"] = self.aspect.name
        return explorer_code(self.comparison.tokenizer, "bisect", given.argument, **options)

    def to_dict(self) -> Json:
        names = ("last_good", "first_bad", "tried", "skipped", "changes_again")
        own = {name: getattr(self, name) for name in names}
        return {"aspect": self.aspect.name, **own, "comparison": self.comparison.to_dict()}
