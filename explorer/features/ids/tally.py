"""How many of a trainer's rows have each fault. Only the worst row of each is kept."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.features.ids.faults import LEARNS_OTHERS, NEVER_LEARNS_STOP, ROW_FAULTS, TRUNCATED, find_row_faults
from explorer.features.ids.result import DecodedRow
from explorer.features.ids.rows import Flags, Numbers, Rows, Task, find_known_ids
from explorer.probing.findings import Finding, Weight, gravest, mildest
from explorer.sources.batches import Feed, make_blocks
from explorer.tokenizer.value import Tokenizer

_BY_CHOICE = "by choice"  # the rows that learn every token, and so the user's words too
_NEARLY_ALL = 0.9


class _Worst(NamedTuple):
    culprits: int
    row: Rows


@dataclass
class BatchTally:
    limit: int | None
    rows: int = 0
    tokens: int = 0  # that are fed, without the padding
    learned: int = 0
    padding: int = 0
    lengths: Counter[int] = field(default_factory=Counter)
    tasks: Counter[Task] = field(default_factory=Counter)
    has_labels: bool = True
    learning_everything: int = 0  # rows
    is_stream: bool = False  # one long text was cut into rows, which may end anywhere
    knows_turns: bool = False
    used_ids: set[int] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)

    @property
    def learned_share(self) -> float:
        return self.learned / (self.tokens or 1)

    @property
    def padding_share(self) -> float:
        return self.padding / ((self.tokens + self.padding) or 1)

    @property
    def learns_everything(self) -> bool:
        return 2 * self.learning_everything > self.rows

    def has_fault(self, code: str) -> bool:
        return any(finding.code == code for finding in self.findings)


def tally_batches(tokenizer: Tokenizer, feed: Feed, max_length: int | None) -> BatchTally:
    """Counts the rows. A `max_length` cuts them, where their trainer has not."""
    known = find_known_ids(tokenizer)
    known = replace(known, size=min(known.size, feed.embedding_rows or known.size))
    has_two_sides = known.is_encoder_decoder or feed.is_encoder_decoder
    limit = None if has_two_sides else max_length or feed.limit  # each side has a limit of its own
    counter = _FaultCounter(BatchTally(limit), np.zeros(known.size, bool))
    with progress.phase("Reading the batches", unit="rows") as advance:
        for block in make_blocks(feed.rows, has_two_sides):
            counter.add(Rows(block, known, limit, will_be_cut=max_length is not None, is_training_data=True))
            advance(counter.tally.rows)
    if not counter.tally.rows:
        raise ExplorerError("There is no row in the batches. An iterator that was used before is empty.")
    return counter.finish(tokenizer, feed.is_stream)


@dataclass
class _FaultCounter:
    tally: BatchTally
    is_used: Flags
    counts: Counter[str] = field(default_factory=Counter)
    worst: dict[str, _Worst] = field(default_factory=dict)
    with_own_start: int = 0  # rows that start as a conversation or with a masked prompt
    learns_a_stop: bool = False

    def add(self, rows: Rows) -> None:
        tally, is_row = self.tally, rows.lengths > 0  # what fills up a packed row is padding alone
        tally.rows += int(is_row.sum())
        tally.tokens += int(np.count_nonzero(rows.fed))
        tally.learned += int(np.count_nonzero(rows.learned & rows.fed))
        tally.padding += int(np.count_nonzero(rows.padding))
        tally.lengths.update(rows.lengths[is_row].tolist())
        tally.tasks[rows.task] += int(is_row.sum())
        tally.has_labels &= rows.block.labels is not None
        tally.learning_everything += int(rows.learns_every_word.sum())
        tally.knows_turns |= bool(rows.is_chat.any())
        self.is_used[rows.ids[rows.fed & (rows.ids >= 0) & (rows.ids < len(self.is_used))]] = True
        self.learns_a_stop |= bool(np.any(rows.is_stop & rows.learned))
        opens_chat = rows.pick(rows.find(rows.known.turns.first_ids), rows.find_first(rows.fed))
        has_prompt = ~rows.is_chat & ~rows.pick(rows.learned, rows.find_first(rows.words)) & ~rows.learns_every_word
        self.with_own_start += int((is_row & np.where(rows.is_chat, opens_chat, has_prompt)).sum())
        for rule in ROW_FAULTS:
            if (found := rule.function(rows)) and len(found.positions):
                culprits = np.diff(np.searchsorted(found.positions, rows.block.edges))
                if rule.code == LEARNS_OTHERS:
                    self._count(_BY_CHOICE, rows, culprits * rows.learns_every_word)
                    culprits = culprits * ~rows.learns_every_word
                self._count(rule.code, rows, culprits)

    def _count(self, code: str, rows: Rows, culprits: Numbers) -> None:
        self.counts[code] += int(np.count_nonzero(culprits))
        number = int(culprits.argmax())
        if culprits[number] > (self.worst[code].culprits if code in self.worst else 0):
            self.worst[code] = _Worst(
                culprits[number], replace(rows, block=rows.block.take_row(number), given_task=rows.task)
            )

    def finish(self, tokenizer: Tokenizer, is_stream: bool) -> BatchTally:
        tally, counts, worst = self.tally, self.counts, self.worst
        if counts[_BY_CHOICE] and not tally.learns_everything:
            counts[LEARNS_OTHERS] += counts[_BY_CHOICE]
            worst.setdefault(LEARNS_OTHERS, worst[_BY_CHOICE])
        tally.is_stream = self.learns_a_stop and (is_stream or self._looks_like_a_stream())
        tally.used_ids = set(np.flatnonzero(self.is_used).tolist())
        for rule in ROW_FAULTS:
            if counts[rule.code] and not (tally.is_stream and rule.code in (TRUNCATED, NEVER_LEARNS_STOP)):
                row = DecodedRow(tokenizer, worst[rule.code].row)
                [own] = [finding for finding in find_row_faults(row) if finding.code == rule.code]
                row.findings.append(own)
                [where] = row.facts.block.places
                weight = Weight(counts[rule.code], tally.rows, "row", where)
                severity = gravest(rule.severity, mildest(weight.severity, rule.at_worst))
                counted = {"weight": weight, "count": weight.harmed, "where": where, "example": row}
                tally.findings.append(Finding(rule.summary, own.message, (), rule.code, severity, **counted))  # type: ignore[arg-type]
        return tally

    def _looks_like_a_stream(self) -> bool:
        """Tells whether nearly all rows have the same full length, and start in the middle of something."""
        tally = self.tally
        full = tally.lengths[max(tally.lengths)]
        are_full = full >= max(2, min(tally.rows - 1, _NEARLY_ALL * tally.rows))
        return are_full and self.with_own_start < _NEARLY_ALL * tally.rows
