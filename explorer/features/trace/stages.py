"""From what the worker saw at each stage to what that stage did: kept, changed, lost or invented.

Positions count characters of the text; those of a pair's second text follow on after a gap of one.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from explorer.core.chips import chips_of
from explorer.core.encodings import Token, read_token, token_bytes
from explorer.core.wording import counted
from explorer.engines.protocol import Span, StageOutputs, TokenTable, TracedStages
from explorer.features.trace.view import Piece, Stage

_MARKED_WORD = re.compile(r"▁*[^▁]+|▁+")


@dataclass(frozen=True)
class Word:
    text: str
    raw: str  # as the model gets it
    typed: str
    pieces: int


def token_of(table: TokenTable, token_id: int) -> Token:
    return read_token(token_id, table.raws[token_id], table.description.spelling, table.registered)


def token_pieces(tokens: list[Token], spans: list[tuple[int, int]]) -> list[Piece]:
    """A piece for each token, or for the several that make up one character."""
    pieces, at = [], 0
    for drawn in chips_of(tokens):
        covered = spans[at : at + len(drawn.tokens)]
        start, end = min(start for start, _ in covered), max(end for _, end in covered)
        pieces.append(Piece(drawn.text, start, end, "token", tokens=tuple(drawn.tokens)))
        at += len(drawn.tokens)
    return pieces


def stages_of(texts: list[str], reply: TracedStages, *, is_chat: bool) -> list[Stage]:
    steps = {name: ", ".join(types) for name, types in reply.steps.items()}

    def stage(name: str, key: str, pieces_of: Callable[[int], list[Piece]]) -> Stage:
        parts = [pieces_of(number) for number in range(len(texts))]
        shifted = [[_shifted(piece, len(texts[0]) + 1) for piece in part] for part in parts[1:]]
        return Stage(name, steps.get(key, ""), [parts[0], *shifted])

    found = [stage("chat template" if is_chat else "text", "", lambda n: [Piece(texts[n], 0, len(texts[n]))])]
    if seen := reply.outputs:
        found += [
            stage("added tokens", "", lambda n: _cut_out(texts[n], seen[n], reply)),
            stage("normalized", "normalizer", lambda n: _normalized(texts[n], seen[n], reply)),
            stage("pre-tokenized", "pre_tokenizer", lambda n: _pre_tokenized(seen[n], reply)),
            stage("model", "model", lambda n: _modelled(seen[n], reply)),
        ]
    found.append(Stage("special tokens", steps.get("post_processor", ""), _final(texts, reply)))
    found.append(stage("decoded", "decoder", lambda n: _decoded(texts[n], reply.texts_decoded[n], reply)))
    return [replace(each, summary=_summary(each, reply)) for each in found]


def _shifted(piece: Piece, by: int) -> Piece:
    return replace(piece, start=piece.start + by, end=piece.end + by)


def _added(seen: Span, reply: TracedStages) -> Piece:
    _, start, end, token_id = seen
    assert token_id is not None
    return token_pieces([token_of(reply.table, token_id)], [(start, end)])[0]


def _cut_out(text: str, seen: StageOutputs, reply: TracedStages) -> list[Piece]:
    """The added tokens, the spaces that their lstrip and rstrip took, and the text between."""
    pieces, at = [], 0
    for token in (_added(each, reply) for each in seen.words if each.id is not None):
        taken = text[token.start : token.end]
        before, found, after = taken.partition(token.text)
        if not found:  # it was matched after normalizing
            before, _, after = taken.partition(taken.strip() or taken)
        pieces += [
            Piece(text[at : token.start], at, token.start),
            Piece(before, token.start, token.start + len(before), "lost"),
            token,
            Piece(after, token.end - len(after), token.end, "lost"),
        ]
        at = max(at, token.end)
    return [piece for piece in (*pieces, Piece(text[at:], at, len(text))) if piece.text]


def _normalized(text: str, seen: StageOutputs, reply: TracedStages) -> list[Piece]:
    pieces, at = [], 0
    for (start, end, token_id), group in groupby(seen.characters, lambda each: each[1:]):
        became = "".join(character for character, *_ in group)
        if start > at:
            pieces.append(Piece(text[at:start], at, start, "lost"))
        was = text[max(start, at) : end]
        if token_id is not None:
            pieces.append(_added(Span(became, start, end, token_id), reply))
        elif was and was in became:
            before, _, after = became.partition(was)
            parts = ((before, "invented"), (was, "kept"), (after, "invented"))
            pieces += [Piece(part, start, end, mark) for part, mark in parts if part]
        else:
            pieces.append(Piece(became, start, end, "changed" if was else "invented", was=was))
        at = max(at, end)
    return _runs([*pieces, Piece(text[at:], at, len(text), "lost")])


def _runs(pieces: list[Piece]) -> list[Piece]:
    """With each stretch that was kept as one piece."""
    joined = []
    for is_kept, group in groupby((piece for piece in pieces if piece.text), lambda p: p.mark == "kept"):
        run = list(group)
        joined += [Piece("".join(p.text for p in run), run[0].start, run[-1].end)] if is_kept else run
    return joined


def _readable(raw: str, reply: TracedStages) -> str:
    spelling = reply.table.description.spelling
    return token_bytes(raw, spelling).decode(errors="replace") if spelling in ("bytes", "metaspace") else raw


def _pre_tokenized(seen: StageOutputs, reply: TracedStages) -> list[Piece]:
    characters = [each for each in seen.characters if each.id is None]
    starts = [start for _, start, _, _ in characters]
    after_space = {end for character, _, end, _ in characters if character == " "}
    words: list[Piece] = []
    for each in seen.words:
        raw, start, end, token_id = each
        if token_id is not None:
            words.append(_added(each, reply))
            continue
        text = _readable(raw, reply)
        given = "".join(c for c, *_ in characters[bisect_left(starts, start) : bisect_left(starts, end)])
        has_new_space = text.startswith(" ") and not given.startswith((" ", "▁"))
        if has_new_space and start in after_space and start > (words[-1].end if words else 0):
            has_new_space, start = False, start - 1  # the space was dropped and put back: nothing is lost
        words.append(Piece(text, start, end, "prefixed word" if has_new_space else "word", raw=raw))
    return _with_lost(words, characters)


def _modelled(seen: StageOutputs, reply: TracedStages) -> list[Piece]:
    tokens = [token_of(reply.table, token_id) for *_, token_id in seen.tokens if token_id is not None]
    pieces = token_pieces(tokens, [(start, end) for _, start, end, _ in seen.tokens])
    in_words = _coverage([(start, end) for _, start, end, _ in seen.words])
    return _with_lost(pieces, [each for each in seen.characters if in_words(each.start)])


def _coverage(spans: list[tuple[int, int]]) -> Callable[[int], bool]:
    return {at for start, end in spans for at in range(start, end)}.__contains__


def _with_lost(pieces: list[Piece], given: list[Span]) -> list[Piece]:
    """The pieces and, in their places, the characters that the stage was given and did not hand on."""
    covered = _coverage([(piece.start, piece.end) for piece in pieces])
    lost = [Piece(text, start, end, "lost") for text, start, end, _ in given if not covered(start)]
    return sorted([*pieces, *lost], key=lambda piece: piece.start)


def _final(texts: list[str], reply: TracedStages) -> list[list[Piece]]:
    """The engine's own ids, a row for each token type. Those that the model gave have their places."""
    owned: dict[int, Iterator[tuple[int, int]]] = {}
    for number, seen in enumerate(reply.outputs or ()):
        ids = [i for i, owner in zip(reply.ids, reply.sequence_ids, strict=True) if owner == number]
        if ids == [token_id for *_, token_id in seen.tokens]:
            shift = number * (len(texts[0]) + 1)
            owned[number] = iter([(start + shift, end + shift) for _, start, end, _ in seen.tokens])
    rows = []
    types = reply.type_ids if len(reply.type_ids) == len(reply.ids) else [0] * len(reply.ids)
    for _, row in groupby(zip(reply.ids, reply.sequence_ids, types, strict=True), lambda each: each[2]):
        entries = list(row)
        tokens = [replace(token_of(reply.table, i), automatic=owner is None) for i, owner, _ in entries]
        rows.append(token_pieces(tokens, [next(owned[n]) if n in owned else (0, 0) for _, n, _ in entries]))
    return rows or [[]]


def _decoded(text: str, decoded: str, reply: TracedStages) -> list[Piece]:
    # The unknown token counts as one letter, so that its spelling is never matched with the text's.
    unknown = [reply.table.raws[i] for i, kind in reply.table.registered.items() if kind == "unknown"]
    letters = re.findall("|".join([*(re.escape(raw) for raw in unknown if raw not in text), "."]), decoded, re.S)
    pieces = []
    # The hint makes it linear for texts that are nearly equal.
    opcodes = Levenshtein.opcodes(text, letters, score_hint=8).as_list()
    for is_equal, group in groupby(opcodes, lambda opcode: opcode[0] == "equal"):
        run = list(group)
        start, end = run[0][1], run[-1][2]
        was, became = text[start:end], "".join(letters[run[0][3] : run[-1][4]])
        if is_equal:
            pieces.append(Piece(was, start, end))
        elif was and became:
            pieces.append(Piece(became, start, end, "changed", was=was))
        else:
            pieces.append(Piece(was or became, start, end, "lost" if was else "invented"))
    return pieces


def _summary(stage: Stage, reply: TracedStages) -> str:
    pieces = [piece for row in stage.rows for piece in row]
    tokens = [token for piece in pieces for token in piece.tokens]
    characters: Counter[str] = Counter()
    for piece in pieces:
        if piece.mark in ("changed", "lost", "invented"):
            characters[piece.mark] += len(piece.was or piece.text)
        characters["invented"] += piece.mark == "prefixed word"
    marks = [f"{counted(count, 'character')} {mark}" for mark, count in characters.items() if count]
    unknown = sum(token.kind == "unknown" for token in tokens)
    put_in = sum(token.automatic for token in tokens)
    types = [str(type_id) for type_id, _ in groupby(reply.type_ids)]
    summaries = {
        "added tokens": [f"{len(tokens):,} cut out", *marks] if tokens else ["none in this text"],
        "normalized": marks or ["no change"],
        "pre-tokenized": [counted(sum(piece.mark.endswith("word") for piece in pieces), "word"), *marks],
        "model": [counted(len(tokens), "token"), *[f"{unknown:,} unknown"] * bool(unknown), *marks],
        "special tokens": [f"{put_in or 'none'} added", *[f"type ids {', '.join(types)}"] * (len(types) > 1)],
        "decoded": marks or ["the same text"],
    }
    return ", ".join(summaries.get(stage.name) or [counted(sum(len(p.text) for p in pieces), "character")])


def words_of(texts: list[str], reply: TracedStages) -> list[Word]:
    """The distinct words that reached the model."""
    found: dict[str, Word] = {}
    for text, seen in zip(texts, reply.outputs or (), strict=False):
        starts = [start for _, start, _, _ in seen.tokens]
        for raw, start, end, token_id in seen.words:
            if token_id is None and raw not in found:
                tokens = [token for token, *_ in seen.tokens[bisect_left(starts, start) : bisect_left(starts, end)]]
                for part, pieces in _at_marks(raw, tokens):
                    typed = text[start:end] if part == raw else ""
                    found.setdefault(part, Word(_readable(part, reply), part, typed, pieces))
    return list(found.values())


def _at_marks(raw: str, tokens: list[str]) -> list[tuple[str, int]]:
    """Llama 2's model gets whole texts. If no token spans two words, each can be explained alone."""
    parts = _MARKED_WORD.findall(raw)
    sizes: list[int] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        if not sizes or (token.startswith("▁") and not before.endswith("▁")):
            sizes.append(0)
        sizes[-1] += 1
    return list(zip(parts, sizes, strict=True)) if len(parts) == len(sizes) else [(raw, len(tokens))]
