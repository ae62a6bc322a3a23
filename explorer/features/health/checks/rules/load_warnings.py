"""The warnings that transformers prints on loading. The option that one recommends is tried on this tokenizer."""

import re
import textwrap
from contextlib import suppress
from typing import NamedTuple

from explorer.core.aspects import IDS
from explorer.core.encodings import token_bytes
from explorer.core.errors import ExplorerError
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.core.wording import counted, listed
from explorer.engines.client import Client
from explorer.engines.engine import Engine
from explorer.engines.protocol import Capability, FindUnreachable, GetLoadWarnings
from explorer.engines.table import CURRENT
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.probing.findings import Finding, Remedy, list_inputs, sort_findings, weigh
from explorer.probing.samples import probe_texts
from explorer.probing.survey import survey
from explorer.tokenizer.rebuild import rebuild
from explorer.tokenizer.stated import release_4
from explorer.tokenizer.value import client, reference_engine

LIBRARY_WARNING = "library-warning"
_RECOMMENDED = re.compile(r"`(\w+) ?= ?(True|False)`")
_LINK = re.compile(r":? https?://\S*[^\s.]")
_WITHOUT_LEGACY = {"tokenizer_class": "LlamaTokenizer", "legacy": None}
_LONGEST = 260  # characters of a warning that are quoted


class _Printed(NamedTuple):
    warning: str
    engines: list[Engine]


@CHECKS.register(
    LIBRARY_WARNING,
    order=420,
    severity="note",
    at_worst="error",
    example=Example("llama2", patches={"tokenizer_config.json": _WITHOUT_LEGACY}, has_fix=False),
)
def library_warning(checked: CheckedTokenizer) -> Finding | None:
    """transformers prints a warning on loading. The option that it recommends is tried, to see whether it is right."""
    findings = sort_findings(_try_advice(checked, printed) for printed in _collect_warnings(checked))
    if not findings:
        return None
    message, evidence = (" ".join(getattr(each, part) for each in findings) for part in ("message", "evidence"))
    return Finding(message, evidence, findings[0].remedies, weight=findings[0].weight)


def _collect_warnings(checked: CheckedTokenizer) -> list[_Printed]:
    """Returns each warning once. Those that recommend the same option count as one."""
    found: dict[str, _Printed] = {}
    newest = CURRENT if reference_engine(checked.tokenizer) == CURRENT else None
    for engine in filter(None, [newest, release_4(checked.tokenizer)]):
        for warning in client(checked.tokenizer, engine).ask(GetLoadWarnings()):
            advice = _RECOMMENDED.search(warning)
            found.setdefault(advice[0] if advice else warning, _Printed(warning, [])).engines.append(engine)
    return list(found.values())


def _try_advice(checked: CheckedTokenizer, printed: _Printed) -> Finding:
    """Returns what comes of following the warning. It has a weight only if the warning is true."""
    quotation = textwrap.shorten(_LINK.sub("", printed.warning), _LONGEST, placeholder=" …")
    evidence = f"transformers {listed(dict.fromkeys(each.version for each in printed.engines))} prints: “{quotation}”"
    if not (advice := _RECOMMENDED.search(printed.warning)):
        return Finding("transformers warns on loading, and names no option that could be tried.", evidence)
    opening, engine = f"transformers recommends {advice[0]} on loading.", printed.engines[0]
    inputs = [*list_inputs(checked.samples), *map(Input, probe_texts(checked.tokenizer))]
    try:
        advised = checked.tokenizer.with_options(**{advice[1]: advice[2] == "True"})
        before, after = client(checked.tokenizer, engine), client(advised, engine)
        changed = survey([before, after], inputs, [IDS]).suspects[IDS]
    except ExplorerError as error:
        return Finding(f"{opening} Leave it out, since it fails here. {error}", evidence)
    if not changed:
        return Finding(f"{opening} That is not true of this tokenizer: it changes no id that was tried.", evidence)
    can_count = engine.can(Capability.PIPELINE)
    gained = _count_unreachable(checked, before) - _count_unreachable(checked, after) if can_count else 0
    weight = weigh(checked.samples, changed)
    effect = f"It changes the ids of {weight}" if weight.harmed else "It changes the ids of some unusual texts"
    if gained > 0:
        verdict = f"That is true: without it, no text reaches {counted(gained, 'token')} of the vocabulary."
        remedy = Remedy(f"Write the files as they load with {advice[0]}.", lambda: rebuild(advised))
        return Finding(f"{opening} {verdict}", evidence, [remedy], weight=weight)
    verdict = f"{effect}. Nothing in the vocabulary speaks for it, so keep what the model was trained with."
    if gained < 0:
        verdict = f"That is not true of this tokenizer. {effect}, and no text then reaches {-gained:,} of its tokens."
    return Finding(f"{opening} {verdict}", evidence)


def _count_unreachable(checked: CheckedTokenizer, running: Client) -> int:
    """Counts the entries that no text is encoded to. A vocabulary has few under the rules that it was learned with."""
    entries = []
    for raw, token_id in checked.entries.items():
        with suppress(UnicodeDecodeError):  # part of a character
            entries.append((token_id, raw, token_bytes(raw, checked.profile.spelling).decode()))
    return len(running.ask(FindUnreachable(entries)))
