"""Look for the faults that tokenizers really have, and try a repair for each."""

from __future__ import annotations  # so that help() shows the types by their short names

from dataclasses import replace

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError, NotApplicable
from explorer.core.inputs import checked_flag, checked_length, checked_variables
from explorer.core.wording import argument
from explorer.engines.start import collection_slowed
from explorer.features.chat import Templates, tally_chats
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer, Given
from explorer.features.health.checks.model import read_model
from explorer.features.health.result import Health
from explorer.features.health.running import accounts_for_symptoms, run_check
from explorer.features.ids import ROW_FAULTS, tally_batches
from explorer.formats.gguf_header import NOT_REBUILT
from explorer.probing.findings import Finding, sort_findings
from explorer.sources.batches import Feed, is_prepared, open_feed, read_stored_rows
from explorer.sources.calls import recorded
from explorer.sources.conversations import Conversations, DataRows
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import Columns, CorpusSource
from explorer.tokenizer.value import Tokenizer, files_of


@recorded()
@collection_slowed()
def check(
    tokenizer: TokenizerSource,
    chats: CorpusSource | None = None,
    max_length: int | None = None,
    *,
    batches: object = None,
    variables: Json | None = None,
    weights: bool = False,
    column: Columns = None,
    encoding: str = "utf-8",
) -> Health:
    """Run every health check. The result is `ok` unless one of its `findings` is an error.

    A finding has a `code`, a `severity`, a `message`, its `evidence`, and a `fix` where one was tried and worked.
    `repaired()` makes those fixes. Its `share` says how much of ordinary text it harms, if the fault lies in text.
    If transformers 4.57 is installed, the findings say how it differs from 5.

    `chats` is a data set of conversations, which is read as a stream, and `max_length` is where a training would cut
    them. A finding then has the `count` of those with its fault, and the first as its `example`.
    `variables` go to the chat template.

    `batches` is what a trainer really feeds the model: a Trainer, a DataLoader, a tokenized data set or its path, or
    any iterable of rows or batches. A finding then has the `count` of its rows, and the worst as its `example`.

    The headers of the weights beside the tokenizer are always read. With `weights`, so are the embedding rows.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260).with_stage("decoder", None)
    >>> health = explorer.check(tok)
    >>> health.ok, health.findings[0].code
    (False, 'no-decoder')
    >>> health.repaired().encode("low lower").decoded
    'low lower'
    """
    loaded, longest = load(tokenizer), checked_length(max_length)
    if chats is None and batches is None and longest is not None:
        raise ExplorerError(f"{argument('max_length')} is for conversations. Give them as {argument('chats=')}.")
    rows = None if chats is None else DataRows(chats, column, encoding)
    feed = None if batches is None else open_feed(batches)
    model = read_model(loaded, checked_flag(weights, "weights"))
    given = _read_data(loaded, rows, feed, longest, checked_variables(variables))
    checked = CheckedTokenizer(loaded, replace(given, model=model))
    findings: list[Finding] = []
    hidden: set[str] = set()
    checks_run = len(ROW_FAULTS) if checked.given.batches else 0
    with progress.phase("Checking", total=len(CHECKS)) as advance:
        for done, rule in enumerate(CHECKS):
            advance(done)
            if rule.code in hidden or not rule.applies_to(checked):
                continue
            try:
                finding = run_check(rule, checked)
            except NotApplicable:  # such as for a GGUF that only llama.cpp runs
                continue
            checks_run += 1
            if finding:
                findings.append(finding)
                if accounts_for_symptoms(finding, rule):
                    hidden.update(rule.hides)
    if checked.given.batches:
        findings = _merge_findings(findings, checked.given.batches.findings)
    return Health(loaded, sort_findings(findings), checks_run, _say_what_was_not_checked(checked), checked.given)


def _read_data(
    tokenizer: Tokenizer, rows: DataRows | None, feed: Feed | None, max_length: int | None, variables: Json
) -> Given:
    if rows and not feed and is_prepared(rows.first):  # a trainer leaves the texts of such rows alone
        return Given(None, tally_batches(tokenizer, Feed(read_stored_rows(rows)), max_length), variables)
    chats = tally_chats(Templates(tokenizer), Conversations(rows), max_length, variables) if rows else None
    return Given(chats, tally_batches(tokenizer, feed, max_length) if feed else None, variables)


def _merge_findings(foretold: list[Finding], in_batches: list[Finding]) -> list[Finding]:
    """Returns each fault once. The batches' count stands in the place of a forecast, and keeps its repair."""
    others = {finding.code: finding for finding in foretold}
    counted = [replace(each, fix=others.pop(each.code, each).fix) for each in in_batches]
    return [*counted, *others.values()]


def _say_what_was_not_checked(checked: CheckedTokenizer) -> str | None:
    if reason := files_of(checked.tokenizer).get(NOT_REBUILT):
        return f"The checks that encode a text were left out. {reason.decode()}"
    if checked.upgrade:
        return None
    start = "It was not compared between transformers 4.57 and 5, because"
    if checked.has_release_4:
        return f"{start} one of them does not load it."
    return f"{start} 4.57 is not installed. Run `tokenizer-explorer engines install`, and check again."
