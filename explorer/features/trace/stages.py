"""From each stage's output to what that stage did: what it kept, changed, lost or invented.

Positions count characters of the text. Those of a pair's second text follow on after a gap of one.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from explorer.core.chips import chips_of
from explorer.core.encodings import Token, read_token, token_bytes
from explorer.core.wording import counted
from explorer.engines.protocol import Span, StageOutputs, TokenTable, TracedStages
from explorer.features.trace.result import Piece, Stage


def stages_of(texts: list[str], reply: TracedStages, *, is_chat: bool) -> list[Stage]:
    table = reply.table
    steps = {name: ", ".join(types) for name, types in reply.steps.items()}
    shifts = [0, len(texts[0]) + 1]  # where each text's positions start

    def stage(name: str, steps: str, rows: Iterable[list[Piece]]) -> Stage:
        return Stage(name, steps, [_shifted(row, shift) for row, shift in zip(rows, shifts, strict=False)])

    stages = [stage("chat template" if is_chat else "text", "", ([Piece(text, 0, len(text))] for text in texts))]
    if reply.outputs:
        by_text = list(zip(texts, reply.outputs, strict=True))
        added = [_added_tokens(text, outputs, table) for text, outputs in by_text]
        normalized = [_normalized(text, outputs, table) for text, outputs in by_text]
        words = [_pre_tokenized(outputs, table) for outputs in reply.outputs]
        tokens = [_model_tokens(outputs, table) for outputs in reply.outputs]
        stages += [
            stage("added tokens", "", added),
            stage("normalized", steps.get("normalizer", ""), normalized),
            stage("pre-tokenized", steps.get("pre_tokenizer", ""), words),
            stage("model", steps.get("model", ""), tokens),
        ]
    stages.append(Stage("special tokens", steps.get("post_processor", ""), _trace_post_processor(reply, shifts)))
    unknown_tokens = [table.raws[token_id] for token_id, kind in table.registered.items() if kind == "unknown"]
    decoded = [_decoded(text, back, unknown_tokens) for text, back in zip(texts, reply.texts_decoded, strict=True)]
    stages.append(stage("decoded", steps.get("decoder", ""), decoded))
    return [replace(each, summary=", ".join(_summary(each, reply.type_ids))) for each in stages]


def token_of(table: TokenTable, token_id: int) -> Token:
    return read_token(token_id, table.raws[token_id], table.description.spelling, table.registered)


def token_pieces(tokens: list[Token], offsets: list[tuple[int, int]]) -> list[Piece]:
    """Returns a piece for each token, or for the several that make up one character.

    >>> halves = [Token(1, "Ã", bytes([0xC3]), "partial"), Token(2, "©", bytes([0xA9]), "partial")]
    >>> [piece] = token_pieces(halves, [(3, 4), (3, 4)])
    >>> piece.text, piece.start, piece.end
    ('é', 3, 4)
    """
    pieces = []
    first = 0
    for chip in chips_of(tokens):
        starts, ends = zip(*offsets[first : first + len(chip.tokens)], strict=True)
        pieces.append(Piece(chip.text, min(starts), max(ends), "token", tokens=chip.tokens))
        first += len(chip.tokens)
    return pieces


def readable(raw: str, table: TokenTable) -> str:
    """Returns a word without the pre-tokenizer's spelling, such as Ġ or ▁ for a space."""
    spelling = table.description.spelling
    if spelling in ("bytes", "metaspace"):
        return token_bytes(raw, spelling).decode(errors="replace")
    return raw


def _shifted(row: list[Piece], shift: int) -> list[Piece]:
    if not shift:
        return row
    return [replace(piece, start=piece.start + shift, end=piece.end + shift) for piece in row]


def _added_token(token_id: int, start: int, end: int, table: TokenTable) -> Piece:
    [piece] = token_pieces([token_of(table, token_id)], [(start, end)])
    return piece


def _added_tokens(text: str, outputs: StageOutputs, table: TokenTable) -> list[Piece]:
    """Returns the added tokens, the spaces that their lstrip and rstrip took, and the text between."""
    pieces = []
    position = 0
    for word in outputs.words:
        if word.id is None:
            continue
        token = _added_token(word.id, word.start, word.end, table)
        matched = text[word.start : word.end]
        before, found, after = matched.partition(token.text)
        if not found:  # it was matched after normalizing
            before, _, after = matched.partition(matched.strip() or matched)
        pieces += [
            Piece(text[position : word.start], position, word.start),
            Piece(before, word.start, word.start + len(before), "lost"),
            token,
            Piece(after, word.end - len(after), word.end, "lost"),
        ]
        position = max(position, word.end)
    pieces.append(Piece(text[position:], position, len(text)))
    return [piece for piece in pieces if piece.text]


def _normalized(text: str, outputs: StageOutputs, table: TokenTable) -> list[Piece]:
    pieces = []
    position = 0
    # One character of the text can become several, which then share its position.
    for (start, end, token_id), characters in groupby(outputs.characters, lambda span: (span.start, span.end, span.id)):
        if start > position:
            pieces.append(Piece(text[position:start], position, start, "lost"))
        was = text[max(start, position) : end]
        became = "".join(character.text for character in characters)
        if token_id is not None:
            pieces.append(_added_token(token_id, start, end, table))
        elif was and was in became:
            before, _, after = became.partition(was)
            if before:
                pieces.append(Piece(before, start, end, "invented"))
            pieces.append(Piece(was, start, end))
            if after:
                pieces.append(Piece(after, start, end, "invented"))
        else:
            pieces.append(Piece(became, start, end, "changed" if was else "invented", was=was))
        position = max(position, end)
    pieces.append(Piece(text[position:], position, len(text), "lost"))
    return _with_kept_joined([piece for piece in pieces if piece.text])


def _with_kept_joined(pieces: list[Piece]) -> list[Piece]:
    """Joins neighbouring pieces that were kept as they were.

    >>> pieces = [Piece("a", 0, 1), Piece("b", 1, 2), Piece("c", 2, 3, "changed", was="C")]
    >>> [(piece.text, piece.start, piece.end) for piece in _with_kept_joined(pieces)]
    [('ab', 0, 2), ('c', 2, 3)]
    """
    joined = []
    for is_kept, group in groupby(pieces, lambda piece: piece.mark == "kept"):
        run = list(group)
        if is_kept:
            joined.append(Piece("".join(piece.text for piece in run), run[0].start, run[-1].end))
        else:
            joined += run
    return joined


def _pre_tokenized(outputs: StageOutputs, table: TokenTable) -> list[Piece]:
    characters = [character for character in outputs.characters if character.id is None]
    starts = [character.start for character in characters]
    space_ends = {character.end for character in characters if character.text == " "}
    pieces: list[Piece] = []
    for word in outputs.words:
        if word.id is not None:
            pieces.append(_added_token(word.id, word.start, word.end, table))
            continue
        text = readable(word.text, table)
        inside = characters[bisect_left(starts, word.start) : bisect_left(starts, word.end)]
        given = "".join(character.text for character in inside)
        gained_space = text.startswith(" ") and not given.startswith((" ", "▁"))
        previous_end = pieces[-1].end if pieces else 0
        if not gained_space:
            pieces.append(Piece(text, word.start, word.end, "word", raw=word.text))
        elif word.start in space_ends and word.start > previous_end:
            # The space before the word was dropped and put back, so nothing is lost or invented.
            pieces.append(Piece(text, word.start - 1, word.end, "word", raw=word.text))
        else:
            pieces.append(Piece(text, word.start, word.end, "prefixed word", raw=word.text))
    return _with_lost(pieces, characters)


def _model_tokens(outputs: StageOutputs, table: TokenTable) -> list[Piece]:
    tokens = [token_of(table, token.id) for token in outputs.tokens if token.id is not None]
    pieces = token_pieces(tokens, [(token.start, token.end) for token in outputs.tokens])
    in_words = _positions(outputs.words)
    return _with_lost(pieces, [character for character in outputs.characters if character.start in in_words])


def _positions(parts: Iterable[Span | Piece]) -> set[int]:
    return {position for part in parts for position in range(part.start, part.end)}


def _with_lost(pieces: list[Piece], given: list[Span]) -> list[Piece]:
    """Returns the pieces and, in their places, the characters that the stage was given and did not hand on.

    >>> given = [Span("a", 0, 1, None), Span("z", 1, 2, None)]
    >>> [(piece.text, piece.mark) for piece in _with_lost([Piece("z", 1, 2)], given)]
    [('a', 'lost'), ('z', 'kept')]
    """
    covered = _positions(pieces)
    lost = [Piece(span.text, span.start, span.end, "lost") for span in given if span.start not in covered]
    return sorted([*pieces, *lost], key=lambda piece: piece.start)


def _trace_post_processor(reply: TracedStages, shifts: list[int]) -> list[list[Piece]]:
    """Returns the engine's own ids, in a row for each run of one type id."""
    tokens = [
        replace(token_of(reply.table, token_id), automatic=sequence_id is None)
        for token_id, sequence_id in zip(reply.ids, reply.sequence_ids, strict=True)
    ]
    offsets = _final_offsets(reply, shifts)
    if not tokens or len(reply.type_ids) != len(tokens):
        return [token_pieces(tokens, offsets)]
    rows = []
    start = 0
    for _, run in groupby(reply.type_ids):
        end = start + len(list(run))
        rows.append(token_pieces(tokens[start:end], offsets[start:end]))
        start = end
    return rows


def _final_offsets(reply: TracedStages, shifts: list[int]) -> list[tuple[int, int]]:
    """Returns the model's offsets, for each text whose ids came through unchanged. Any other token gets (0, 0)."""
    unchanged: dict[int | None, Iterator[tuple[int, int]]] = {}  # by sequence id
    for number, outputs in enumerate(reply.outputs or ()):
        with_sequences = zip(reply.ids, reply.sequence_ids, strict=True)
        final_ids = [token_id for token_id, sequence_id in with_sequences if sequence_id == number]
        if final_ids == [token.id for token in outputs.tokens]:
            shift = shifts[number]
            unchanged[number] = iter([(token.start + shift, token.end + shift) for token in outputs.tokens])
    return [next(unchanged[number]) if number in unchanged else (0, 0) for number in reply.sequence_ids]


def _decoded(text: str, decoded: str, unknown_tokens: list[str]) -> list[Piece]:
    """Returns the decoded text, aligned with the text.

    >>> [(piece.mark, piece.text) for piece in _decoded("run b!", "[UNK] b", ["[UNK]"])]
    [('changed', '[UNK]'), ('kept', ' b'), ('lost', '!')]
    """
    # The unknown token counts as one letter, so that its spelling is never matched with the text's.
    patterns = [re.escape(token) for token in unknown_tokens if token not in text]
    letters = re.findall("|".join([*patterns, "."]), decoded, re.DOTALL)
    # The hint makes it linear for texts that are nearly equal.
    opcodes = Levenshtein.opcodes(text, letters, score_hint=8)
    pieces = []
    for is_equal, group in groupby(opcodes, lambda opcode: opcode.tag == "equal"):
        run = list(group)
        start, end = run[0].src_start, run[-1].src_end
        was = text[start:end]
        became = "".join(letters[run[0].dest_start : run[-1].dest_end])
        if is_equal:
            pieces.append(Piece(was, start, end))
        elif was and became:
            pieces.append(Piece(became, start, end, "changed", was=was))
        elif was:
            pieces.append(Piece(was, start, end, "lost"))
        else:
            pieces.append(Piece(became, start, end, "invented"))
    return pieces


def _summary(stage: Stage, type_ids: list[int]) -> list[str]:
    """Returns a few phrases on what the stage did."""
    pieces = [piece for row in stage.rows for piece in row]
    tokens = [token for piece in pieces for token in piece.tokens]
    changes = _changes(pieces)
    match stage.name:
        case "added tokens":
            return [f"{len(tokens):,} cut out", *changes] if tokens else ["none in this text"]
        case "normalized":
            return changes or ["no change"]
        case "pre-tokenized":
            words = sum(piece.mark in ("word", "prefixed word") for piece in pieces)
            return [counted(words, "word"), *changes]
        case "model":
            phrases = [counted(len(tokens), "token")]
            if unknown := sum(token.kind == "unknown" for token in tokens):
                phrases.append(f"{unknown:,} unknown")
            return phrases + changes
        case "special tokens":
            automatic = sum(token.automatic for token in tokens)
            phrases = [f"{automatic or 'none'} added"]
            runs = [str(type_id) for type_id, _ in groupby(type_ids)]
            if len(runs) > 1:
                phrases.append(f"type ids {', '.join(runs)}")
            return phrases
        case "decoded":
            return changes or ["the same text"]
        case _:
            return [counted(sum(len(piece.text) for piece in pieces), "character")]


def _changes(pieces: list[Piece]) -> list[str]:
    """Returns a phrase for each kind of change among the pieces.

    >>> _changes([Piece("  ", 0, 2, "lost"), Piece(" a", 2, 3, "prefixed word")])
    ['2 characters lost', '1 character invented']
    """
    characters: Counter[str] = Counter()
    for piece in pieces:
        if piece.mark in ("changed", "lost", "invented"):
            characters[piece.mark] += len(piece.was or piece.text)
        characters["invented"] += 1 if piece.mark == "prefixed word" else 0
    return [f"{counted(count, 'character')} {mark}" for mark, count in characters.items() if count]
