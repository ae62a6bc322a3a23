"""What can be wrong with one encoding, even if every engine agrees on it."""

from collections.abc import Sequence
from itertools import islice, pairwise

from explorer.core.encodings import Encoding, Token
from explorer.core.offsets import BadOffset, find_bad_offsets
from explorer.core.wording import counted, first_few, quoted
from explorer.probing.findings import Finding, warn

DOUBLE_BOS = "double-bos"
EMPTY_OFFSETS, SHIFTED_OFFSETS, WORDS_RUN_TOGETHER = "empty-offsets", "shifted-offsets", "words-run-together"
_MOST_WORDS = 200
_ADDED_AGAIN = "The text has one and the tokenizer adds another. Pass `add_special_tokens=False`."


def find_faults(encoding: Encoding, bos_id: int | None = None, would_add: Sequence[int] = ()) -> list[Finding]:
    """Returns every fault of the encoding. `find_double_bos` explains the other arguments."""
    bad_offsets = find_bad_offsets(encoding)
    found = [
        _find_excess_length(encoding),
        find_double_bos(encoding.pieces[:4], bos_id, would_add),
        _find_double_eos(encoding.pieces[-2:]),
        _report_offsets(encoding, [bad for bad in bad_offsets if bad.is_empty]),
        _report_offsets(encoding, [bad for bad in bad_offsets if not bad.is_empty]),
        _find_joined_words(encoding),
        _find_lost_words(encoding),
        _find_hidden_word(encoding),
    ]
    return [finding for finding in found if finding]


def find_double_bos(opening: Sequence[Token], bos_id: int | None, would_add: Sequence[int] = ()) -> Finding | None:
    """Reports a start token that stands twice among these first tokens.

    For what a chat template wrote, `would_add` has the ids that the tokenizer puts first if that text is encoded again.
    """
    tokens = [token for token in opening if token.id == bos_id or token.text != " "][:2]
    if not tokens:
        return None
    first, last = tokens[0], tokens[-1]
    is_added_again = first.automatic and not last.automatic
    if len(tokens) == 2 and first.id == last.id and (is_added_again or first.id == bos_id):
        advice = _ADDED_AGAIN
        if not is_added_again:
            advice = "Write it once, and encode a text that has it with `add_special_tokens=False`."
        return warn(DOUBLE_BOS, f"Doubled BOS: the ids start with {quoted(first.raw)} twice.", advice)
    if list(would_add) == [first.id]:
        return warn(
            DOUBLE_BOS,
            f"Doubled BOS ahead: the chat template writes {quoted(first.raw)}, and so does the tokenizer.",
            "These ids are right, but a chat that is rendered and then encoded starts with two. "
            "Encode it with `add_special_tokens=False`, or let `apply_chat_template` tokenize.",
        )
    return None


def _find_double_eos(ending: Sequence[Token]) -> Finding | None:
    if len(ending) < 2 or ending[0].id != ending[1].id or ending[0].automatic or not ending[1].automatic:
        return None
    return warn("double-eos", f"Doubled EOS: the ids end with {quoted(ending[0].raw)} twice.", _ADDED_AGAIN)


def _find_hidden_word(encoding: Encoding) -> Finding | None:
    """Reports a special token that is no marker, and so is meant to be read."""
    special = (piece for piece in encoding.pieces if piece.kind == "special" and not piece.automatic)
    if "llama.cpp" not in encoding.versions or not (
        word := next((each.raw for each in special if each.raw[:1] not in "<["), "")
    ):
        return None
    return warn(
        "hidden-in-generation",
        f"Hidden token: {quoted(word)} is special, so llama.cpp leaves it out of what a model generates.",
        "Add it as an ordinary token, or start llama.cpp with `--special`.",
    )


def _find_excess_length(encoding: Encoding) -> Finding | None:
    if not encoding.is_too_long:
        return None
    return warn(
        "too-long",
        f"Too long: {counted(len(encoding.ids), 'token')} with `max_length={encoding.max_length}`.",
        "Give a length that leaves room for text beside the special tokens.",
    )


def _report_offsets(encoding: Encoding, alike: list[BadOffset]) -> Finding | None:
    if not (alike and encoding.offsets):
        return None
    position, is_empty, source, found_at = alike[0]
    start, end = encoding.offsets[position]
    text = encoding.pieces[position].text
    covered = "no character" if is_empty else quoted(source[start:end])
    evidence = [] if found_at is None else [f"It stands at {found_at}:{found_at + len(text.strip())}."]
    if len(alike) > 1:
        evidence.append(f"The same goes for {counted(len(alike) - 1, 'other token')}.")
    return warn(
        EMPTY_OFFSETS if is_empty else SHIFTED_OFFSETS,
        f"{'Empty' if is_empty else 'Shifted'} offsets: {quoted(text)} gets {start}:{end}, which covers {covered}.",
        " ".join(evidence),
    )


def _find_joined_words(encoding: Encoding) -> Finding | None:
    if encoding.words is None or encoding.spelling in ("wordpiece", "suffix"):  # those mark a word's edge otherwise
        return None
    decoded = encoding.decoded.lower()
    spelled = b"".join(token.data for token in encoding.pieces).decode(errors="replace").lower()
    for first, second in islice(pairwise(encoding.words), _MOST_WORDS):
        if not (first[-1:].isalnum() and second[:1].isalnum()):
            continue
        joined, apart = (first + second).lower(), f"{first} {second}".lower()
        if joined in spelled and joined in decoded and apart not in decoded:
            return warn(
                WORDS_RUN_TOGETHER,
                f"Words run together: {quoted(first)} and {quoted(second)} are encoded as {quoted(first + second)}, "
                "with no space between them.",
                "Start each word with a space.",
            )
    return None


def _find_lost_words(encoding: Encoding) -> Finding | None:
    if encoding.words is None or encoding.word_ids is None:
        return None
    whole = encoding.whole or encoding  # the words that truncation cuts off are not meant
    first_text = (whole.word_ids or [])[: whole.separator[0] if whole.separator else None]
    return find_words_without_tokens(first_text, encoding.words)


def find_words_without_tokens(word_ids: Sequence[int | None], words: Sequence[str] = ()) -> Finding | None:
    """Reports the words that no token stands for. Without the `words` themselves, only a gap in their ids shows one."""
    seen = {each for each in word_ids if each is not None}
    if not (lost := [each for each in range(max(len(words), max(seen, default=0))) if each not in seen]):
        return None
    named = first_few((f"{each} ({quoted(words[each])})" if words else each for each in lost), 5, ", ")
    return warn(
        "word-without-token",
        f"No token for word {named}, counted from 0.",
        "Its label is lost, and labels that are lined up by counting words are shifted from there on.",
    )
