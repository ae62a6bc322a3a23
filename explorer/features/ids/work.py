"""Read a row of ids with the real library."""

from __future__ import annotations  # so that help() shows the types by their short names

from dataclasses import replace

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.core.rows import Ids, checked_row
from explorer.engines.protocol import Decode, DecodeInSteps, FindTokens
from explorer.features.ids.faults import find_row_faults
from explorer.features.ids.result import DecodedRow
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.tokenizer.value import client


def show(tokenizer: TokenizerSource, ids: Ids, labels: Ids | None = None) -> DecodedRow:
    """Reads a row of a training batch: a list, an array or a tensor, a collator's dict of those, or the print of one.

    The result has the `text`, and `warnings` of a masked EOS and of ids outside the vocabulary. Its `stream` has what
    a correct streaming decoder emits for each id, and `id_by_id` what each decodes to alone.

    >>> import explorer
    >>> tok = explorer.train(["low lower lowest"], vocab_size=260)
    >>> row = explorer.show(tok, tok.encode("low é").ids)
    >>> row.stream, row.id_by_id
    (['low', ' ', '', 'é'], ['low', ' ', '\ufffd', '\ufffd'])
    """
    row = checked_row(ids, labels)
    if not row.ids:
        raise ExplorerError("There are no ids. Give at least one.")
    limits.ROW.enforce(len(row.ids), "The row")
    loaded = load(tokenizer)
    asked = client(loaded)
    table = asked.ask(FindTokens(list({*row.ids, *(row.labels or [])})))
    known = [each for each in row.ids if each in table.raws]
    steps = asked.ask(DecodeInSteps(known))

    def for_each_id(pieces: list[str]) -> list[str]:
        remaining = iter(pieces)
        return [next(remaining) if each in table.raws else "" for each in row.ids]

    text = asked.ask(Decode(known))
    result = DecodedRow(loaded, *row, text, for_each_id(steps.stream), for_each_id(steps.id_by_id), table)
    return replace(result, findings=find_row_faults(result))
