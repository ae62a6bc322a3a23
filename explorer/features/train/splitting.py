"""Blocks of documents in, word counts out, by the quickest way that gives the tokenizer's own words."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tokenizers

from explorer.core.encodings import BYTE_LETTERS
from explorer.features.train import patterns
from explorer.features.train.counting import WordCounter, Words
from explorer.features.train.messages import END, TrainingRequest
from explorer.formats.pipeline import steps
from explorer.formats.styles import GPT2_PATTERN
from explorer.sources.corpora.text import parts

_CUT_AT_SPACES = {"BertPreTokenizer", "Digits", "Metaspace", "Punctuation", "Whitespace", "WhitespaceSplit"}
_METASPACE_WORD = re.compile("▁+(?=▁[^▁])|▁*[^▁]+|▁+")
_START_WITHOUT_SPACE = re.compile(END + b"(?=[^ " + END + b"])")  # of a document that is not empty
_LONGEST_TEXT = 20_000  # characters; the library needs up to a kilobyte for each
_FLUSH_AFTER = 200_000  # characters whose words wait in a dict
_MOST_CHUNKS = 32_000_000  # bytes


class Splitter:
    """Runs the real normalizer and pre-tokenizer."""

    def __init__(self, request: TrainingRequest) -> None:
        pipeline = {"normalizer": request.normalizer, "pre_tokenizer": request.pre_tokenizer}
        empty_model = {"type": "BPE", "vocab": {}, "merges": []}
        library = tokenizers.Tokenizer.from_str(json.dumps({**pipeline, "model": empty_model}))
        self._normalizer, self._pre_tokenizer = library.normalizer, library.pre_tokenizer
        self._steps = steps(request.pre_tokenizer)
        self.byte_level = any(step["type"] == "ByteLevel" for step in self._steps)
        self._metaspace = "▁" in json.dumps(pipeline, ensure_ascii=False)
        self.characters: set[str] = set()  # of every word, sampled or not

    def split(self, text: str) -> list[str]:
        if self._normalizer:
            text = self._normalizer.normalize_str(text)
        words = [text]
        if self._pre_tokenizer:
            words = [word for word, _ in self._pre_tokenizer.pre_tokenize_str(text)]
        if self._metaspace:  # as SentencePiece does, learn no token across a space
            return [piece for word in words for piece in _METASPACE_WORD.findall(word)]
        return [word for word in words if word]

    def count(self, blocks: Iterable[bytes], counter: WordCounter) -> None:
        if self._may_cut_at_spaces():
            texts = _distinct_chunks(blocks, min(counter.capacity // 4, _MOST_CHUNKS))
        else:
            texts = _documents(blocks)
        counts: dict[str, int] = defaultdict(int)
        size = 0
        for text, times in texts:
            for part in parts(text, _LONGEST_TEXT):
                for word in self.split(part):
                    counts[word] += times
            size += len(text)
            if size > _FLUSH_AFTER:
                self._flush(counts, counter)
                size = 0
        self._flush(counts, counter)

    def code_points(self, words: Words) -> np.ndarray:
        """The words as the vocabulary spells them, each followed by END_POINT."""
        return patterns.code_points(words.text)

    def _flush(self, counts: dict[str, int], counter: WordCounter) -> None:
        self.characters.update("".join(counts))
        counter.update(counts)
        counts.clear()

    def _may_cut_at_spaces(self) -> bool:
        """Whether `a b` always splits like `a` and then `b`, so that each distinct chunk is split once."""
        chunks = ["One", "two,", "3", "(é)", "字", "a\nb", "c  d", "."]
        kinds = {step["type"] for step in self._steps}
        apart = [word for chunk in chunks for word in self.split(chunk)]
        return kinds <= _CUT_AT_SPACES and self.split(" ".join(chunks)) == apart


class PatternSplitter(Splitter):
    """For the byte-level patterns that `patterns` knows. Words are counted as plain bytes."""

    def __init__(self, request: TrainingRequest, pattern: str) -> None:
        super().__init__(request)
        self._word_starts = patterns.STARTS[pattern]

    def count(self, blocks: Iterable[bytes], counter: WordCounter) -> None:
        with ThreadPoolExecutor(1) as executor:  # NumPy lets one block be split while the one before is counted
            previous = None
            for block in blocks:
                current = executor.submit(self._find_words, block)
                if previous:
                    counter.add(*previous.result())
                previous = current
            if previous:
                counter.add(*previous.result())

    def _find_words(self, block: bytes) -> tuple[bytes, np.ndarray, np.ndarray]:
        """The normalized block, and where each of its words starts and ends."""
        block = self._normalized(block)
        block_bytes = np.frombuffer(block, np.uint8)
        starts = np.flatnonzero(self._word_starts(patterns.code_points(block)))
        starts = _character_offsets(block_bytes)[starts]
        words = np.flatnonzero(block_bytes[starts] != END[0])
        return block, starts[words], starts[words + 1]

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
    match steps(request.pre_tokenizer):
        case [{"type": "ByteLevel"} as step] if step.get("use_regex", True):
            return PatternSplitter(request, GPT2_PATTERN)
        case [
            {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ] if pattern in patterns.STARTS:
            return PatternSplitter(request, pattern)
    return Splitter(request)


def _character_offsets(utf8: np.ndarray) -> np.ndarray:
    """Where each character starts: at every byte but the continuation bytes, which are 10xxxxxx.

    >>> _character_offsets(np.frombuffer("aéb".encode(), np.uint8)).tolist()
    [0, 1, 3]
    """
    return np.flatnonzero((utf8 & 0xC0) != 0x80)


def _documents(blocks: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    """Each document, with a count of 1."""
    for block in blocks:
        for document in block.split(END):
            if document:
                yield document.decode(), 1


def _distinct_chunks(blocks: Iterable[bytes], max_size: int) -> Iterator[tuple[str, int]]:
    """The text between single spaces, with counts. Up to `max_size` bytes are counted at a time.

    >>> sorted(_distinct_chunks([END + b"to be  or to" + END], max_size=100))
    [('be  or', 1), ('to', 2)]
    """
    chunks = WordCounter(capacity=2**62)  # so that it never samples
    for block in blocks:
        block_bytes = np.frombuffer(block, np.uint8)
        is_cut = block_bytes == END[0]
        is_visible = (block_bytes > ord(" ")) & ~is_cut
        is_cut[1:-1] |= (block_bytes[1:-1] == ord(" ")) & is_visible[:-2] & is_visible[2:]
        cuts = np.flatnonzero(is_cut)
        chunks.add(block, cuts[:-1] + 1, cuts[1:])
        if chunks.size > max_size:
            yield from _rejoined(chunks.finish())
    yield from _rejoined(chunks.finish())


def _rejoined(chunks: Words) -> Iterator[tuple[str, int]]:
    """Chunks with equal counts are joined by spaces again, which saves most calls to the library.

    >>> list(_rejoined(Words(END.join([b"to", b"or", b"be", b""]), np.array([2, 1, 2]), share_kept=1)))
    [('to be', 2), ('or', 1)]
    """
    by_count: dict[int, list[str]] = defaultdict(list)
    size = 0
    for chunk, count in chunks:
        if len(chunk) > _LONGEST_TEXT // 4 or chunk != chunk.strip():
            yield chunk, count
            continue
        by_count[count].append(chunk)
        size += len(chunk) + 1
        if size > _LONGEST_TEXT * 3 // 4:
            yield from ((" ".join(group), times) for times, group in by_count.items())
            by_count.clear()
            size = 0
    yield from ((" ".join(group), times) for times, group in by_count.items())
