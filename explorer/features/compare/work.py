"""One text through several engines."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from explorer.core.encodings import Encoding, Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import checked_text
from explorer.engines.pool import on_each
from explorer.engines.table import engine_names, find_engine
from explorer.features.compare.causes import Cause, explain
from explorer.features.compare.causes.trials import Trial
from explorer.features.compare.view import comparison_html, comparison_text
from explorer.sources.tokenizers import load
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    tokenizer: Tokenizer
    text: str
    engines: list[str]
    add_special_tokens: bool
    encodings: dict[str, Encoding]
    failures: dict[str, ExplorerError] = field(default_factory=dict)  # why the other engines gave none

    @property
    def ids_differ(self) -> bool:
        return len({tuple(encoding.ids) for encoding in self.encodings.values()}) > 1

    @property
    def decoded_differ(self) -> bool:
        return len({encoding.decoded for encoding in self.encodings.values()}) > 1

    @property
    def agree(self) -> bool:
        """All ids are equal. Never true if an engine failed, or one was left with none to agree with."""
        failed = any(not isinstance(error, NotApplicable) for error in self.failures.values())
        return not (self.ids_differ or failed or len(self.encodings) < min(2, len(self.engines)))

    @cached_property
    def causes(self) -> list[Cause]:
        """Worked out on first use, by experiments on the engines."""
        if not (self.ids_differ or self.decoded_differ):
            return []
        return explain(Trial(self.tokenizer, self.text, self.add_special_tokens), self.encodings)

    @property
    def caveats(self) -> list[str]:
        """What the plain libraries among these engines do not do."""
        engines = [find_engine(name) for name in self.encodings]
        return [f"{engine.name}: {engine.caveat}" for engine in engines if engine.caveat]

    @property
    def snippet(self) -> str:
        specials = {} if self.add_special_tokens else {"add_special_tokens": False}
        return explorer_code(self.tokenizer, "compare", self.text, engines=self.engines, **specials)

    def to_dict(self) -> Json:
        shown = ("engine", "implementation", "versions", "ids", "tokens", "decoded")
        return {
            "text": self.text,
            "agree": self.agree,
            "encodings": {
                name: {key: getattr(encoding, key) for key in shown} for name, encoding in self.encodings.items()
            },
            "failures": {name: str(error) for name, error in self.failures.items()},
            "causes": [cause.to_dict() for cause in self.causes],
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(name, e.ids, e.tokens, e.decoded, e.provenance) for name, e in self.encodings.items()]
        return pd.DataFrame(rows, columns=["engine", "ids", "tokens", "decoded", "ran"])

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_html_(self) -> str:
        return comparison_html(self)


def compare(
    tokenizer: Any, text: str, engines: Iterable[str] | None = None, add_special_tokens: bool = True
) -> Comparison:
    """Encode `text` with each engine: slow and fast, unless others are named."""
    names, text, loaded = engine_names(engines), checked_text(text), load(tokenizer)
    encodings, failures = on_each(names, lambda name: loaded.encode(text, name, add_special_tokens))
    return Comparison(loaded, text, names, add_special_tokens, encodings, failures)
