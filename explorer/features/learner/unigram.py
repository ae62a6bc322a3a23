"""Unigram models, learned by SentencePiece from the word counts."""

import io
import math
import re
from collections.abc import Iterator
from operator import itemgetter

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.features.learner.alphabet import BYTE_TOKENS, WordTable
from explorer.features.learner.messages import TrainingRequest

# SentencePiece gives these characters a meaning of its own, and loses precision on long words.
_TRAINABLE = re.compile("[^\0\t\n\r ▅]{1,256}")
_THREADS = 4  # fixed, since the order of its sums, and so the model, depends on it
_BYTES_PER_SEED = 1000


def learn_unigram(words: WordTable, request: TrainingRequest) -> Iterator[tuple[Json, None]]:
    byte_fallback = bool(request.model.get("byte_fallback"))
    fixed = list(dict.fromkeys(request.reserved + (BYTE_TOKENS if byte_fallback else [])))
    for size in request.sizes:
        alphabet = [c for c in words.alphabet(size - len(fixed), byte_fallback=byte_fallback) if c not in fixed]
        free_ids = max(size - len(fixed) - len(alphabet), 0)
        with progress.phase(f"Fitting a Unigram model of {size:,} tokens"):
            scores = _fit(words, free_ids, request)
        lowest_score = _lowest_score(words, scores, request.min_frequency)
        frequent = [piece for piece, score in scores.items() if score >= lowest_score]
        longer = [piece for piece in frequent if len(piece) > 1 and piece not in fixed]
        pieces = longer[:free_ids] + alphabet
        unseen_score = min(scores.values(), default=-10.0)
        # On a grid of 1/256, 32-bit and 64-bit sums agree, so every library breaks ties alike.
        rounded = {piece: round(scores.get(piece, unseen_score) * 256) / 256 for piece in pieces}
        scored = [[piece, rounded[piece]] for piece in sorted(pieces, key=lambda p: (-rounded[p], p))]
        # Byte tokens score very low, since one that matched its own spelling in a text would decode as the byte.
        byte_score = 8 * math.floor(unseen_score)
        vocab = [[token, 0.0 if token in request.reserved else byte_score] for token in fixed]
        yield {**request.model, "vocab": vocab + scored}, None


def _fit(words: WordTable, longer_pieces: int, request: TrainingRequest) -> dict[str, float]:
    """Returns each piece's log probability, best first."""
    import sentencepiece  # slow to import, and most trainings do without it

    characters: set[str] = set()
    for word, _ in words:
        characters.update(*_TRAINABLE.findall(word))
    if not characters:
        return {}
    size = 1 + len(characters) + longer_pieces  # SentencePiece's own <unk> has id 0
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=_lines(words),
        input_format="tsv",
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        split_by_unicode_script=False,  # the words are cut by the request's rules already
        split_by_number=False,
        bos_id=-1,
        eos_id=-1,
        max_sentencepiece_length=min(request.max_token_length or 16, 512),
        seed_sentencepiece_size=max(min(request.memory // _BYTES_PER_SEED, 1_000_000), 2 * size),
        num_threads=_THREADS,
        minloglevel=2,
    )
    fitted = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    scores = {fitted.id_to_piece(number): fitted.get_score(number) for number in range(1, len(fitted))}
    return dict(sorted(scores.items(), key=itemgetter(1), reverse=True))


def _lines(words: WordTable) -> Iterator[str]:
    """Yields SentencePiece's input. It considers only strings that it is shown twice, whatever their counts.

    So a repeated word is written twice over with half its count, or even `▁and` can go without a token.
    """
    # In a sample, the lowest counts belong to words that were seen once and stand for others.
    repeated = 2 if words.share_kept == 1 else 2 * words.counts.min()
    for word, count in words:
        for part in _TRAINABLE.findall(word):
            splits_when_doubled = part.startswith("▁") and not part.endswith("▁")
            doubles = count // 2 if count >= repeated and splits_when_doubled else 0
            if doubles:
                yield f"{part}{part}\t{doubles}"
            if count > 2 * doubles:
                yield f"{part}\t{count - 2 * doubles}"


def _lowest_score(words: WordTable, scores: dict[str, float], min_frequency: int) -> float:
    """Returns the score of a piece that the model expects `min_frequency` times in the corpus."""
    if min_frequency == 1 or not scores:
        return -math.inf
    mean_length = sum(math.exp(score) * len(piece) for piece, score in scores.items())
    characters_in_corpus = int(words.counts @ (words.spans - 1))
    return math.log(min_frequency * mean_length / characters_in_corpus)
