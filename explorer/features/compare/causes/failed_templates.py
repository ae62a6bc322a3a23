"""A chat template that fails in one renderer on a filter, and the change with which it runs in all."""

import re
from collections.abc import Iterator, Mapping

from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding
from explorer.core.errors import ExplorerError
from explorer.engines.engine import Engine
from explorer.features.compare.causes.changes import Change, rewrite_filter
from explorer.features.compare.causes.diagnosis import Conclusion
from explorer.features.compare.causes.trials import TrialRunner
from explorer.tokenizer.value import profile_of

RENDERER_LACKS_FILTER = "renderer-lacks-filter"
_NAMED_FILTER = re.compile(r"""filter:? ['"]?(\w+)""")


def name_failed_filters(failures: Mapping[str, ExplorerError]) -> dict[str, str]:
    """Returns, by engine, the filter that its renderer's error names."""
    return {engine: found[1] for engine, error in failures.items() if (found := _NAMED_FILTER.search(str(error)))}


def explain_failed_filter(
    runner: TrialRunner, failing: Engine, name: str, working: Mapping[Engine, Encoding]
) -> Conclusion | None:
    """Returns the cause, with each change under which the template runs. Those that keep the prompt come first."""
    template = profile_of(runner.original.tokenizer).settings.get("chat_template")
    if not isinstance(template, str):
        return None
    engines, before = [*working, failing], next(iter(working.values()))
    results = [(change, runner.run(change.apply(runner.original), engines)) for change in _list_changes(template, name)]
    running = [(change, after) for change, after in results if after]
    if not running:
        return None
    running.sort(key=lambda each: each[1][0].ids != before.ids)
    return Conclusion(
        RENDERER_LACKS_FILTER,
        IDS,
        f"The Jinja of {failing.name} has no filter `{name}` for the value that the template gives it.",
        [change for change, after in running if not IDS.differs(after)],
        f"{running[0][0].label}: the template then runs",
    )


def _list_changes(template: str, name: str) -> Iterator[Change]:
    for replacement in (f"| default('', true) | {name}", f"| default([], true) | {name}", "| tojson"):
        yield rewrite_filter(template, name, replacement)
