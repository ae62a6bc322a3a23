"""Encode one text with several tokenizers, and line their tokens up."""

from __future__ import annotations  # so that help() shows the types by their short names

from bisect import bisect_left
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from explorer.core.errors import ExplorerError
from explorer.core.inputs import checked_text
from explorer.engines.protocol import LocateTokens
from explorer.features.side_by_side.result import Segment, SideBySide, Tokenization
from explorer.features.trace import Piece, token_of, token_pieces
from explorer.sources.calls import recorded
from explorer.sources.naming import SeveralTokenizers, all_failed, named_tokenizers
from explorer.tokenizer.value import Tokenizer, client, reference_engine


@recorded()
def side_by_side(tokenizers: SeveralTokenizers, text: str) -> SideBySide:
    """Encodes one text with each of several tokenizers, given as a list or as a dict by name.

    Printing the result lines the tokens up under the text, and says which tokenizers lose some of it.
    It has the `ids` by tokenizer, the `failures` of any that gave none, and `to_frame()`.

    >>> import explorer
    >>> small, large = (explorer.train(["low lower lowest"], vocab_size=size) for size in (257, 260))
    >>> result = explorer.side_by_side({"small": small, "large": large}, "low")
    >>> {name: len(ids) for name, ids in result.ids.items()}
    {'small': 3, 'large': 1}
    """
    checked_text(text)
    named, failures = named_tokenizers(tokenizers)
    tokenizations = []
    for name, tokenizer in named.items():
        try:
            tokenizations.append(_tokenize(name, tokenizer, text))
        except ExplorerError as error:
            failures[name] = error
    if not tokenizations:
        raise all_failed(failures)
    return SideBySide(text, tokenizations, _segments(text, [each.pieces for each in tokenizations]), failures)


def _tokenize(name: str, tokenizer: Tokenizer, text: str) -> Tokenization:
    reply = client(tokenizer).ask(LocateTokens(text))
    tokens = [token_of(reply.table, token_id) for token_id in reply.ids]
    offsets = reply.offsets
    if not offsets:  # a tokenizer written in Python gives none
        offsets = _likely_offsets(["�" if token.kind == "unknown" else token.text for token in tokens], text)
    versions = ", ".join(f"{library} {version}" for library, version in reply.table.description.versions.items())
    provenance = f"{reference_engine(tokenizer).name} ({versions})"
    return Tokenization(name, token_pieces(tokens, offsets), reply.intact, provenance)


def _likely_offsets(tokens: list[str], text: str) -> list[tuple[int, int]]:
    """Aligns what the tokens spell with the text. Text that no token spells goes to the token after it.

    >>> _likely_offsets(["un", "do", "it"], "Undo it")
    [(0, 2), (2, 4), (4, 7)]
    """
    spelled = "".join(tokens)
    in_text = [0] * (len(spelled) + 1)  # where each prefix of `spelled` ends in the text
    for opcode in Levenshtein.opcodes(spelled, text):
        for step in range(1, opcode.src_end - opcode.src_start + 1):
            in_text[opcode.src_start + step] = min(opcode.dest_start + step, opcode.dest_end)
    ends = [in_text[length] for length in accumulate(map(len, tokens))]
    return list(pairwise([0, *ends]))


def _segments(text: str, rows: list[list[Piece]]) -> list[Segment]:
    """Returns the text, cut wherever a token ends and no tokenizer has one that runs across.

    >>> first = [Piece("a", 0, 1), Piece("b", 1, 2), Piece("c", 2, 3)]
    >>> second = [Piece("ab", 0, 2), Piece("c", 2, 3)]
    >>> [segment.text for segment in _segments("abc", [first, second])]
    ['ab', 'c']
    """
    pieces = [piece for row in rows for piece in row]
    token_ends = {piece.end for piece in pieces} | {len(text)}
    inside_tokens = {position for piece in pieces for position in range(piece.start + 1, piece.end)}
    ends = sorted(token_ends - inside_tokens - {0}) or [0]  # the empty text is one empty segment
    segments = [Segment(start, end, text[start:end], [[] for _ in rows]) for start, end in pairwise([0, *ends])]
    for number, row in enumerate(rows):
        index = 0
        for piece in row:
            index = max(index, bisect_left(ends, piece.end))  # never back, so that tokens keep their order
            segments[index].cells[number].append(piece)
    return segments
