"""A conversation as the model sees it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from explorer.core.display import Displayed
from explorer.core.encodings import Json, Token, read_token
from explorer.core.inputs import Conversation
from explorer.core.tables import Tabular
from explorer.engines.protocol import TokenTable
from explorer.features.chat.contents import around_whitespace
from explorer.features.chat.layout import AssistantTurn, Layout
from explorer.probing.findings import Finding
from explorer.tokenizer.snippets import explorer_code
from explorer.tokenizer.value import Tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Chat(Displayed, Tabular):
    ids: list[int]
    mask: list[int]  # 1 for each token that is learned
    has_generation_marks: bool  # the mask is then the library's
    layout: Layout
    table: TokenTable
    max_length: int | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.layout.text

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.findings))

    @property
    def ok(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.layout.template.tokenizer

    @property
    def conversation(self) -> Conversation:
        return self.layout.conversation

    def find(self, code: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.code == code), None)

    @property
    def learned_and_kept(self) -> int:
        return sum(self.mask[self.kept.start : self.kept.stop])

    @cached_property
    def pieces(self) -> list[Token]:
        return list(map(self.piece, range(len(self.ids))))

    def piece(self, position: int) -> Token:
        token_id, table = self.ids[position], self.table
        return read_token(token_id, table.raws[token_id], table.description.spelling, table.registered)

    @cached_property
    def stops(self) -> list[int | None]:
        """Returns for each of the assistant's turns the position at which generation would stop, or None."""
        stop_ids = set(self.layout.template.stop_tokens.ids)
        turns = (self.layout.tokens_over(answer.start, answer.end) for answer in self.layout.answers)
        return [next((at for at in turn if self.ids[at] in stop_ids), None) for turn in turns]

    @cached_property
    def unstopped(self) -> list[AssistantTurn]:
        """Returns the turns after which generation would go on."""
        found = [answer for answer, stop in zip(self.layout.answers, self.stops, strict=True) if stop is None]
        if found and self.layout.template.stops_only_the_last_turn:
            return [answer for answer in found if answer.message == len(self.conversation.messages) - 1]
        return found

    @property
    def last_ids(self) -> list[int]:
        """Returns the one with which each of the assistant's turns ends."""
        turns = (self.layout.tokens_over(answer.start, answer.end) for answer in self.layout.answers)
        return [self.ids[turn[-1]] for turn in turns if turn]

    @cached_property
    def is_content(self) -> list[bool]:
        """For each token, whether it comes from a message and not from the template."""
        found = [False] * len(self.ids)
        for start, end, source in self.layout.places:
            before, _, after = around_whitespace(source.text)
            start -= len(before) if self.text.endswith(before, 0, start) else 0
            end += len(after) if self.text.startswith(after, end) else 0
            for at in self.layout.tokens_over(start, end):
                found[at] = self.ids[at] not in self.table.registered or self.piece(at).raw in source.text
        return found

    @property
    def kept(self) -> range:
        """Returns the positions that `max_length` leaves."""
        size = min(len(self.ids), self.max_length or len(self.ids))
        cuts_left = self.table.description.truncation_side == "left"
        return range(len(self.ids) - size, len(self.ids)) if cuts_left else range(size)

    @cached_property
    def response_marker(self) -> str | None:
        """Returns what the template writes before the last answer. None if there is no answer, or no such text."""
        return self.text[slice(*self._marker_span)] or None

    @property
    def response_marker_ids(self) -> list[int] | None:
        """Returns the ids that it has there, which need not be those that it has alone."""
        tokens = self.layout.tokens_over(*self._marker_span)
        return self.ids[tokens.start : tokens.stop] if self.response_marker else None

    @cached_property
    def _marker_span(self) -> tuple[int, int]:
        return self.layout.marker_before(self.layout.answers[-1]) if self.layout.answers else (0, 0)

    @property
    def snippet(self) -> str:
        given = self.conversation
        draft = self.layout.template.draft
        tokenizer = self.tokenizer.with_options(chat_template=draft) if draft else self.tokenizer
        return explorer_code(tokenizer, "chat", given.messages, **given.options)

    def to_dict(self) -> Json:
        names = ("text", "ids", "mask", "has_generation_marks", "stops", "response_marker", "response_marker_ids")
        return {name: getattr(self, name) for name in (*names, "ok", "warnings")}

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (role, self.ids[at], self.pieces[at].raw, self.is_content[at], bool(self.mask[at]), at in self.stops)
            for role, tokens in self.layout.turns
            for at in tokens
        ]
        return pd.DataFrame(rows, columns=["turn", "id", "token", "content", "learned", "stops"])
