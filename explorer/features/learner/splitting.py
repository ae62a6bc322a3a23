"""Blocks of documents in, word counts out, by the quickest way that gives the tokenizer's own words."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tokenizers

from explorer.core.batches import batch_by_size, cut_text
from explorer.core.encodings import BYTE_LETTERS, Json
from explorer.features.learner import patterns
from explorer.features.learner.counting import UNLIMITED, WordCounter, Words
from explorer.features.learner.cuts import cuts
from explorer.features.learner.messages import END, END_CHARACTER, TrainingRequest
from explorer.formats.pipeline import affixes, in_library, is_byte_level, spelling_of, step_types, steps
from explorer.formats.styles import split_patterns

_CUT_AT_SPACES = {"BertPreTokenizer", "Digits", "Metaspace", "Punctuation", "Whitespace", "WhitespaceSplit"}
_BY_CHARACTER = {"BertNormalizer", "Lowercase", "StripAccents"}
_START_WITHOUT_SPACE = re.compile(END + b"(?=[^ " + END + b"])")  # of a document that is not empty
_NO_TOKEN = "\0"  # it never gets an id, so nothing is merged across it
_LONGEST_TEXT = 20_000  # characters; the library needs up to a kilobyte for each
_FLUSH_AFTER = 200_000  # characters whose words wait in a list
_MOST_CHUNKS = 32_000_000  # bytes
_BEST_BLOCK = 1_000_000  # bytes; the larger a block, the more of its words are repeats


class Splitter:
    """Runs the real normalizer and pre-tokenizer, and then cuts their words by the request's rules."""

    def __init__(self, request: TrainingRequest) -> None:
        stages = {"normalizer": request.normalizer, "pre_tokenizer": request.pre_tokenizer}
        empty_model = {"type": "BPE", "vocab": {}, "merges": []}
        library = in_library(stages | {"model": empty_model})
        self._normalizer, self._pre_tokenizer = library.normalizer, library.pre_tokenizer
        self._steps, self._rules = steps(request.pre_tokenizer), request.rules
        self._regex = None
        if request.rules.split_regex:
            self._regex = tokenizers.pre_tokenizers.Split(tokenizers.Regex(request.rules.split_regex), "isolated")
        self.byte_level = is_byte_level(stages)
        self._marks_spaces = spelling_of(stages | {"model": request.model}) == "metaspace"
        # A model that marks the inside or the end of a word has to see the word whole.
        self._separator = _NO_TOKEN if any(affixes(request.model)) else END_CHARACTER
        self.characters: set[str] = set()  # of every word, sampled or not

    def words(self, text: str) -> list[str]:
        """Returns the text's words as the model gets them."""
        if self._normalizer:
            text = self._normalizer.normalize_str(text)
        if self._pre_tokenizer:
            return [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text) if word]
        return [text] if text else []

    def split(self, text: str) -> list[str]:
        """Returns the parts that tokens are learned from."""
        words = self._cut_by_regex(self.words(text))
        if not words:
            return []
        points, found = self._cuts(words)
        return patterns.text_of(np.insert(points, found, patterns.END_POINT)).split(END_CHARACTER)[:-1]

    def count(self, blocks: Iterable[bytes], counter: WordCounter) -> None:
        if self._may_cut_at_spaces():
            texts = _distinct_chunks(blocks, min(counter.capacity // 4, _MOST_CHUNKS))
        else:
            texts = _documents(blocks)
        words: list[str] = []
        counts: list[int] = []
        size = 0
        for text, times in texts:
            for part in cut_text(text, _LONGEST_TEXT):
                found = self._cut_by_regex(self.words(part))
                words += found
                counts += [times] * len(found)
            size += len(text)
            if size > _FLUSH_AFTER:
                self._add(words, counts, counter)
                words, counts, size = [], [], 0
        self._add(words, counts, counter)

    def code_points(self, words: Words) -> np.ndarray:
        """Returns the words as the vocabulary spells them, each followed by END_POINT."""
        return patterns.code_points(words.text)

    def _cut_by_regex(self, words: list[str]) -> list[str]:
        """Cuts the words by the request's regex, which is written for spaces and not for their marks."""
        if self._regex is None:
            return words
        split = self._regex.pre_tokenize_str
        return [part.replace(" ", "▁") for word in words for part, _ in split(word.replace("▁", " "))]

    def _cuts(self, words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        points = np.array([END_CHARACTER.join(words) + END_CHARACTER]).view(np.uint32)
        return points, cuts(points, self._rules, at_marks=self._marks_spaces)

    def _add(self, words: list[str], counts: list[int], counter: WordCounter) -> None:
        if not words:
            return
        points, found = self._cuts(words)
        self.characters.update(patterns.text_of(np.flatnonzero(np.bincount(points))).replace(END_CHARACTER, ""))
        # Every code point has its word's count, so each part finds that count at its end.
        weights = np.repeat(counts, np.diff(np.flatnonzero(points == patterns.END_POINT), prepend=-1))
        points, weights = np.insert(points, found, ord(self._separator)), np.insert(weights, found, weights[found])
        text = patterns.text_of(points).encode(errors="surrogateescape")
        counter.update(Words(text, weights[points == patterns.END_POINT]))

    def _may_cut_at_spaces(self) -> bool:
        """Tells whether `a b` always splits like `a` and then `b`, so that each distinct chunk is split once."""
        if self._regex or not {step["type"] for step in self._steps} <= _CUT_AT_SPACES:
            return False
        chunks = ["One", "two,", "3", "(é)", "字", "a\nb", "c  d", "."]
        return self.split(" ".join(chunks)) == [word for chunk in chunks for word in self.split(chunk)]


class BertSplitter(Splitter):
    """Splits as BERT does. Its steps look at one character at a time, so the library is asked once about each."""

    def __init__(self, request: TrainingRequest) -> None:
        super().__init__(request)
        self._table = _TranslationTable(super().words)

    def words(self, text: str) -> list[str]:
        return list(filter(None, text.translate(self._table).split(" ")))


class _TranslationTable(dict[int, str]):
    """What each character becomes between two letters, with a space wherever a word ends."""

    def __init__(self, words: Callable[[str], list[str]]) -> None:
        self._words = words

    def __missing__(self, point: int) -> str:
        self[point] = " ".join(self._words(f"a{chr(point)}a"))[1:-1]
        return self[point]


class PatternSplitter(Splitter):
    """Splits by the byte-level patterns that `patterns` knows. Words are counted as plain bytes."""

    def __init__(self, request: TrainingRequest, word_starts: Callable[[np.ndarray], np.ndarray]) -> None:
        super().__init__(request)
        self._word_starts = word_starts

    def count(self, blocks: Iterable[bytes], counter: WordCounter) -> None:
        with ThreadPoolExecutor(1) as executor:  # NumPy lets one block be split while the one before is counted
            previous = None
            for block in map(b"".join, batch_by_size(blocks, limit=min(counter.capacity // 10, _BEST_BLOCK))):
                current = executor.submit(self._find_words, block)
                if previous:
                    counter.add(*previous.result())
                previous = current
            if previous:
                counter.add(*previous.result())

    def _find_words(self, block: bytes) -> tuple[bytes, np.ndarray, np.ndarray]:
        """Returns the normalized block, and where its words start and end. Each END is an empty word."""
        block = self._normalized(block)
        starts = np.flatnonzero(self._word_starts(patterns.code_points(block)))
        starts = _character_offsets(np.frombuffer(block, np.uint8)).take(starts)
        return block, starts[:-1], starts[1:]

    def code_points(self, words: Words) -> np.ndarray:
        spelling = np.array([ord(BYTE_LETTERS[byte]) for byte in range(256)], np.uint16)
        spelling[END[0]] = patterns.END_POINT
        return spelling[np.frombuffer(words.text, np.uint8)]

    def _normalized(self, block: bytes) -> bytes:
        if self._normalizer:
            block = END.join(self._normalizer.normalize_str(text.decode()).encode() for text in block.split(END))
        if self._steps[-1]["add_prefix_space"]:
            block = _START_WITHOUT_SPACE.sub(END + b" ", block)
        return block


def splitter_for(request: TrainingRequest) -> Splitter:
    types = step_types(request.pre_tokenizer)
    if types == ["BertPreTokenizer"] and set(step_types(request.normalizer)) <= _BY_CHARACTER:
        return BertSplitter(request)
    if types[-1:] == ["ByteLevel"]:
        *earlier, last = steps(request.pre_tokenizer)
        # A prefix space is added to each part that an earlier step made.
        is_plain = not (earlier and last["add_prefix_space"]) and all(map(_isolates, earlier))
        if is_plain and (word_starts := patterns.starts_for(split_patterns(request.pre_tokenizer))):
            return PatternSplitter(request, word_starts)
    return Splitter(request)


def _isolates(step: Json) -> bool:
    return bool(step.get("individual_digits")) or (step.get("behavior"), step.get("invert")) == ("Isolated", False)


def _character_offsets(utf8: np.ndarray) -> np.ndarray:
    """Returns where each character starts: at every byte but the continuation bytes, which are 10xxxxxx.

    >>> _character_offsets(np.frombuffer("aéb".encode(), np.uint8)).tolist()
    [0, 1, 3]
    """
    return np.flatnonzero((utf8 & 0xC0) != 0x80)


def _documents(blocks: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    """Yields each document, with a count of 1."""
    for block in blocks:
        for document in block.split(END):
            if document:
                yield document.decode(), 1


def _distinct_chunks(blocks: Iterable[bytes], max_size: int) -> Iterator[tuple[str, int]]:
    """Yields the text between single spaces, with counts. Up to `max_size` bytes are counted at a time.

    >>> sorted(_distinct_chunks([END + b"to be  or to" + END], max_size=100))
    [('be  or', 1), ('to', 2)]
    """
    chunks = WordCounter(UNLIMITED)
    for block in blocks:
        block_bytes = np.frombuffer(block, np.uint8)
        is_cut = block_bytes == END[0]
        is_visible = (block_bytes > ord(" ")) & ~is_cut
        is_cut[1:-1] |= (block_bytes[1:-1] == ord(" ")) & is_visible[:-2] & is_visible[2:]
        cuts = np.flatnonzero(is_cut)
        chunks.add(block, cuts[:-1] + 1, cuts[1:])
        if chunks.size > max_size:
            yield from _rejoined(chunks.finish(by_count=True))
    yield from _rejoined(chunks.finish(by_count=True))


def _rejoined(chunks: Words) -> Iterator[tuple[str, int]]:
    """Joins neighbours with equal counts by spaces again, which saves most calls to the library.

    >>> list(_rejoined(Words(END.join([b"or", b"to", b"be", b" a", b""]), np.array([1, 2, 2, 2]))))
    [('or', 1), ('to be', 2), (' a', 2)]
    """
    if not chunks.text:
        return
    points = patterns.code_points(chunks.text)
    ends = np.flatnonzero(points == patterns.END_POINT)
    starts, is_space = np.r_[0, ends[:-1] + 1], np.char.isspace(points.view("U1"))
    is_plain = ~is_space[starts] & ~is_space[ends - 1] & (ends - starts <= _LONGEST_TEXT // 4)
    has_room = np.diff(ends // (_LONGEST_TEXT * 3 // 4)) == 0
    joins_next = np.r_[is_plain[:-1] & is_plain[1:] & has_room & (np.diff(chunks.counts) == 0), False]
    points[ends[joins_next]] = ord(" ")
    yield from zip(patterns.text_of(points).split(END_CHARACTER), chunks.counts[~joins_next].tolist(), strict=False)
