"""Scripts match on kinds and codes, so none may go or be renamed. The catalogue is generated from the code."""

import re
from pathlib import Path

CATALOGUE = Path(__file__).parents[2] / "docs" / "catalogue.md"

KINDS_FOR_IDS = [
    "add-bos-ignored-by-old-fast",
    "add-eos-new-in-5",
    "bert-slow-composes-unicode",
    "bert-slow-drops-unassigned",
    "existing-word-added",
    "fast-matches-in-two-passes",
    "fast-normalizes-added-token",
    "file-normalizer-dropped",
    "file-pre-tokenizer-dropped",
    "legacy-false-slow-only",
    "library-adds-no-special-tokens",
    "library-has-no-token-flags",
    "library-matches-no-added-tokens",
    "library-numbers-pieces-differently",
    "library-reads-no-options",
    "metaspace-keeps-dangling-space",
    "old-slow-always-strips",
    "old-slow-ignores-single-word",
    "precompiled-normalizer-graphemes",
    "prefix-space-leading-whitespace",
    "prefix-space-per-segment",
    "sentencepiece-prefix-space-off",
    "single-word-boundary",
    "slow-has-no-stages",
    "slow-lowercases-before-match",
    "slow-only-option",
    "slow-strips-separators",
    "split-special-ignored-by-old-fast",
    "split-special-splits-all-added",
    "split-special-unigram-rematches",
    "stale-post-processor",
    "t5-eos-deduplicated",
    "unigram-score-tie",
    "whitespace-split-takes-more",
]
KINDS_FOR_DECODING = [
    "decode-bytelevel-added-token",
    "decode-cleanup-default",
    "decode-file-decoder-dropped",
    "decode-normalized-spelling",
    "decode-slow-pads-added-token",
]
CHECK_CODES = [
    "empty-vocabulary",
    "fails-in-5",
    "role-outside-vocabulary",
    "files-disagree",
    "added-id-collision",
    "missing-bytes",
    "missing-byte-fallback",
    "vanishing-characters",
    "unknown-raises",
    "unregistered-special",
    "stale-post-processor",
    "stale-start-token",
    "stale-end-token",
    "whitespace-token",
    "no-decoder",
    "added-token-decodes-wrong",
    "added-token-cuts-words",
    "token-needs-space",
    "padding-is-eos",
    "double-bos",
    "chat-template-fails",
    "stored-truncation",
    "stored-padding",
    "dropout",
    "rebuilt-pipeline",
    "fails-in-4",
    "round-trip",
    "beyond-the-model",
]


def listed_under(word):
    """The names in the tables whose heading has this word. One name is both a kind and a code."""
    sections = CATALOGUE.read_text("utf-8").split("\n## ")[1:]
    chosen = [section for section in sections if word in section.partition("\n")[0].lower()]
    return set(re.findall(r"^\| `([^`]+)`", "\n".join(chosen), re.MULTILINE))


def test_every_released_kind_is_listed():
    assert {*KINDS_FOR_IDS, *KINDS_FOR_DECODING} - listed_under("causes") == set()


def test_every_released_code_is_listed():
    assert set(CHECK_CODES) - listed_under("checks") == set()
