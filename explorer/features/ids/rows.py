"""What each token of a block of rows is: padding, learned, a stop, or in the turn of a user or a tool."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.rows import IGNORED
from explorer.features.ids.turns import ASSISTANT, TurnMarkers, find_turn_markers
from explorer.formats.definition import MODEL_CONFIG
from explorer.sources.batches import Block
from explorer.tokenizer.special_ids import automatic_start, role_id, stop_tokens
from explorer.tokenizer.value import Tokenizer, client, files_of, profile_of

Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]
Task = Literal["next token", "shifted", "masked tokens", "classes", "unlabelled"]
_BLANKS = [before + after for before in ("", " ", "\n", "\n\n") for after in (" ", "\t", "\n")]
_FEW_CLASSES, _MOST_CLASSES = 64, 1000


@dataclass(frozen=True)
class KnownIds:
    """The ids of a tokenizer that mean something in a row."""

    size: int
    start: int | None
    starts_every_text: bool
    padding: int | None
    mask: int | None
    stops: frozenset[int]
    added: frozenset[int]
    blank: frozenset[int]
    turns: TurnMarkers
    is_encoder_decoder: bool


@lru_cache(maxsize=4)
def find_known_ids(tokenizer: Tokenizer) -> KnownIds:
    added = frozenset(token["id"] for token in profile_of(tokenizer).added)
    start, end, padding, mask = (role_id(tokenizer, f"{role}_token") for role in ("bos", "eos", "pad", "mask"))
    automatic = automatic_start(tokenizer)
    blank = {
        piece.id
        for each in client(tokenizer).encode_texts(_BLANKS, False)
        for piece in each.pieces
        if not piece.data.strip()
    }
    return KnownIds(
        size=max(tokenizer.vocab_size, max(added, default=0) + 1),
        start=automatic[0] if automatic else start,
        starts_every_text=bool(automatic),
        padding=end if padding is None else padding,
        mask=mask,
        stops=frozenset({end, *stop_tokens(tokenizer).ids} - {None}),  # type: ignore[arg-type]
        added=added,
        blank=frozenset(blank),
        turns=find_turn_markers(tokenizer),
        is_encoder_decoder=bool(files_of(tokenizer).json(MODEL_CONFIG).get("is_encoder_decoder")),
    )


@dataclass(frozen=True)
class Rows:
    """A block with its facts. Each array has a value for every token, unless it says for every row."""

    block: Block
    known: KnownIds
    limit: int | None = None  # the most tokens that a row may have
    will_be_cut: bool = False  # the rows have not been cut at the limit yet
    is_training_data: bool = False  # without labels every token is then learned, and a plain text should end
    given_task: Task | None = None  # for one row out of a block, which shows less than the block did

    @property
    def ids(self) -> Numbers:
        return self.block.ids

    @cached_property
    def task(self) -> Task:
        """Returns what the labels are, by how they stand to the ids."""
        labels, mask = self.block.labels, self.known.mask
        if self.given_task:
            return self.given_task
        if labels is None:
            return "next token" if self.is_training_data and mask is None and self.known.stops else "unlabelled"
        labelled = labels != IGNORED
        count = np.count_nonzero(labelled)
        if mask is not None and np.any(labelled & (self.ids == mask)):
            return "masked tokens"
        if 2 * np.count_nonzero(labels == self.ids) >= count:
            return "next token"
        is_last = self.spread(self.block.edges[1:] - 1) == self._positions
        if np.any(labelled & ~is_last) and np.all((labels == np.roll(self.ids, -1)) | ~labelled | is_last):
            return "shifted"
        return "classes" if labels.max() < (_FEW_CLASSES if mask is None else _MOST_CLASSES) else "next token"

    @property
    def generates(self) -> bool:
        return self.task in ("next token", "shifted")

    @cached_property
    def labelled(self) -> Flags:
        """Marks the tokens that have a label, before any cut. Without labels, all but the padding do."""
        if self.block.labels is None:
            return ~self.padding
        if self.task != "shifted":
            return self.block.labels != IGNORED
        return np.roll(self.block.labels != IGNORED, 1) & ~self._is_first

    @cached_property
    def learned(self) -> Flags:
        return self.labelled & ~self.cut

    @cached_property
    def padding(self) -> Flags:
        """Marks what the attention mask leaves out, and the runs of the padding token at a row's ends."""
        attended, known = self.block.attended, self.known
        unattended = np.zeros(len(self.ids), bool) if attended is None else ~attended
        is_text = (self.ids != known.padding) & ~unattended
        first, last = self.find_first(is_text), self.find_last(is_text)
        # Where the padding token has another role too, the one next to the text may play that.
        before, after, has_text = first - 1, last + 1, last >= 0
        has_label = np.zeros_like(unattended) if self.block.labels is None else self.block.labels != IGNORED
        if known.padding in (known.start, *known.stops):
            is_start = known.starts_every_text and known.padding == known.start
            first = first - (has_text & (self.pick(has_label, before) | is_start | (attended is not None)))
        if known.padding in known.stops:
            has_ended = self.pick(
                self.ids == known.padding, self.find_last(self._is_solid & (self._positions <= self.spread(last)))
            )
            is_alone = self.pick(has_label, after) & (after + 1 == self.block.edges[1:])
            last = last + (has_text & (~has_ended | is_alone | (attended is not None)))
        return unattended | (self._positions < self.spread(first)) | (self._positions > self.spread(last))

    @cached_property
    def lengths(self) -> Numbers:
        """Returns for every row its tokens without the padding, before any cut."""
        return self.count(~self.padding)

    @cached_property
    def cut(self) -> Flags:
        if not (self.will_be_cut and self.limit):
            return np.zeros(len(self.ids), bool)
        return ~self.padding & (self._positions >= self.spread(self.find_first(~self.padding)) + self.limit)

    @cached_property
    def fed(self) -> Flags:
        return ~self.padding & ~self.cut

    @cached_property
    def solid(self) -> Flags:
        """Marks the tokens that are fed and are no whitespace."""
        return self.fed & self._is_solid

    @cached_property
    def words(self) -> Flags:
        return self.solid & ~self.find(self.known.added)

    @cached_property
    def is_stop(self) -> Flags:
        return self.fed & self.find(self.known.stops)

    @cached_property
    def learns_every_word(self) -> Flags:
        """Tells for every row whether no prompt is masked. A row's first token cannot be learned anyway."""
        is_first = (self._positions == self.spread(self.find_first(self.fed))) & np.roll(self.learned, -1)
        return (self.count(self.words & ~self.learned & ~is_first) == 0) & (self.count(self.learned) > 0)

    @cached_property
    def turn_starts(self) -> tuple[Numbers, Flags]:
        """Returns the positions at which someone starts to speak, and for each whether that is the assistant."""
        openers = self.known.turns.openers
        speakers = np.zeros(len(self.ids), np.int8)
        candidates = np.flatnonzero(self.fed & self.find({run[0] for run in openers}))
        for run, speaker in openers.items():
            found = candidates[candidates + len(run) <= len(self.ids)]
            for offset, token_id in enumerate(run):
                found = found[self.ids[found + offset] == token_id]
            speakers[found] = 1 if speaker == ASSISTANT else 2
        positions = np.flatnonzero(speakers)
        return positions, speakers[positions] == 1

    @cached_property
    def is_chat(self) -> Flags:
        """Tells for every row whether it has the template's turns."""
        return np.diff(np.searchsorted(self.turn_starts[0], self.block.edges)) > 0

    @cached_property
    def of_others(self) -> Flags:
        """Marks the turns of users and tools."""
        positions, is_assistant = self.turn_starts
        changes = np.concatenate([self.block.edges[:-1], positions])
        order = np.argsort(changes, kind="stable")
        states = np.concatenate([np.zeros(len(self.lengths), bool), ~is_assistant])
        return np.repeat(states[order], np.diff(changes[order], append=len(self.ids)))

    def find(self, ids: Collection[int]) -> Flags:
        """Marks the tokens that have one of these ids."""
        table = np.zeros(self.known.size + 1, bool)
        table[[each for each in ids if 0 <= each < self.known.size]] = True
        return table[self._table_index]

    def count(self, flags: Flags) -> Numbers:
        """Returns for every row how many of its tokens are marked."""
        return np.diff(np.searchsorted(np.flatnonzero(flags), self.block.edges))

    def find_first(self, flags: Flags) -> Numbers:
        """Returns for every row the position of its first marked token, or its end."""
        marked = np.append(np.flatnonzero(flags), len(flags))
        return np.minimum(marked[np.searchsorted(marked, self.block.edges[:-1])], self.block.edges[1:])

    def find_last(self, flags: Flags) -> Numbers:
        """Returns for every row the position of its last marked token, or -1."""
        marked = np.append(np.flatnonzero(flags), -1)
        found = marked[np.searchsorted(marked[:-1], self.block.edges[1:]) - 1]
        return np.where(found >= self.block.edges[:-1], found, -1)

    def pick(self, flags: Flags, positions: Numbers) -> Flags:
        """Returns for every row the flag at its position, which is False outside that row."""
        is_inside = (positions >= self.block.edges[:-1]) & (positions < self.block.edges[1:])
        return np.append(flags, False)[np.where(is_inside, positions, -1)]

    def spread(self, for_every_row: NDArray) -> NDArray:
        return np.repeat(for_every_row, np.diff(self.block.edges))

    @cached_property
    def _positions(self) -> Numbers:
        return np.arange(len(self.ids))

    @cached_property
    def _is_first(self) -> Flags:
        return self._positions == self.spread(self.block.edges[:-1])

    @cached_property
    def _is_solid(self) -> Flags:
        return ~self.find(self.known.blank)

    @cached_property
    def _table_index(self) -> Numbers:
        return np.clip(self.ids, -1, self.known.size)  # both ends are the table's last entry, which is never set
