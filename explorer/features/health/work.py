"""Look for the faults that tokenizers really have, and try a repair for each."""

from __future__ import annotations  # so that help() shows the types by their short names

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_length
from explorer.core.wording import argument
from explorer.features.chat import Template, tally_chats
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.result import Health
from explorer.features.health.running import accounts_for_symptoms, run_check
from explorer.probing.findings import Finding, sort_findings
from explorer.sources.conversations import Conversations
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource


def check(
    tokenizer: TokenizerSource,
    chats: CorpusSource | None = None,
    max_length: int | None = None,
    *,
    column: Columns = None,
    encoding: str = "utf-8",
) -> Health:
    """Run every health check. The result is `ok` unless one of its `findings` is an error.

    A finding has a `code`, a `severity`, a `message`, its `evidence`, and a `fix` where one was tried and worked.
    `repaired()` makes those fixes. Its `share` says how much of ordinary text it harms, if the fault lies in text.
    If transformers 4.57 is installed, the findings say how it differs from 5.

    `chats` is a data set of conversations, which is read as a stream, and `max_length` is where a training would cut
    them. A finding then has the `count` of those with its fault, and the first as its `example`.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_stage("decoder", None)
    >>> health = explorer.check(tok)
    >>> health.ok, health.findings[0].code
    (False, 'no-decoder')
    >>> health.repaired().encode("low lower").decoded
    'low lower'
    """
    loaded, longest = load(tokenizer), checked_length(max_length)
    if chats is None and longest is not None:
        raise ExplorerError(f"{argument('max_length')} is for conversations. Give them as {argument('chats=')}.")
    tally = None if chats is None else tally_chats(Template(loaded), Conversations(chats, column, encoding), longest)
    checked = CheckedTokenizer(loaded, tally)
    findings: list[Finding] = []
    hidden: set[str] = set()
    checks_run = 0
    with progress.phase("Checking", total=len(CHECKS)) as advance:
        for done, rule in enumerate(CHECKS):
            advance(done)
            if rule.code in hidden or not rule.applies_to(checked):
                continue
            checks_run += 1
            if finding := run_check(rule, checked):
                findings.append(finding)
                if accounts_for_symptoms(finding, rule):
                    hidden.update(rule.hides)
    return Health(checked.tokenizer, sort_findings(findings), checks_run, _say_what_was_not_checked(checked), tally)


def _say_what_was_not_checked(checked: CheckedTokenizer) -> str | None:
    if checked.upgrade:
        return None
    start = "It was not compared between transformers 4.57 and 5, because"
    if checked.has_release_4:
        return f"{start} one of them does not load it."
    return f"{start} 4.57 is not installed. Run `tokenizer-explorer engines install`, and check again."
