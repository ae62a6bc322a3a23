"""The health checks. A new one is one entry; a code never changes once released."""

from collections.abc import Callable
from dataclasses import dataclass

from explorer.features.health.checks import added_tokens, coverage, decoding, folder, special_tokens
from explorer.features.health.checks.subject import Fault, Severity, Subject


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity  # at its worst
    summary: str
    find: Callable[[Subject], Fault | None]
    needs_pipeline: bool = True  # False: it runs on a class that is written in Python too
    hides: tuple[str, ...] = ()  # later checks that would only repeat this error's symptoms


_ROUND_TRIP = ("round-trip",)
# Repairs are made in this order, and each writes all files anew: those that need the old files come first.
CHECKS = (
    Check(
        "empty-vocabulary",
        "error",
        "The vocabulary has next to no tokens",
        coverage.empty_vocabulary,
        hides=(
            "round-trip",
            "missing-bytes",
            "missing-byte-fallback",
            "vanishing-characters",
            "unknown-raises",
            "role-outside-vocabulary",
        ),
    ),
    Check("fails-in-5", "error", "transformers 5 cannot load the folder", folder.fails_in_5),
    Check(
        "role-outside-vocabulary",
        "error",
        "A role such as pad_token names a token that the vocabulary lacks",
        special_tokens.role_outside_vocabulary,
    ),
    Check("files-disagree", "error", "Files in the folder contradict each other", folder.files_disagree),
    Check(
        "added-id-collision",
        "error",
        "Added tokens get other ids on loading than the file states",
        added_tokens.id_collision,
    ),
    Check(
        "missing-bytes",
        "error",
        "A byte-level vocabulary lacks some of the 256 bytes",
        coverage.missing_bytes,
        hides=_ROUND_TRIP,
    ),
    Check(
        "missing-byte-fallback",
        "error",
        "byte_fallback is on, but its byte tokens are missing",
        coverage.missing_byte_fallback,
        hides=("vanishing-characters", "round-trip"),
    ),
    Check(
        "vanishing-characters",
        "error",
        "A BPE with no unknown token drops unseen characters",
        coverage.vanishing_characters,
        hides=_ROUND_TRIP,
    ),
    Check(
        "unknown-raises", "error", "A model with no unknown token raises on unseen characters", coverage.unknown_raises
    ),
    Check(
        "unregistered-special",
        "error",
        "A special token is in the vocabulary, but is cut into pieces",
        special_tokens.unregistered_special,
    ),
    Check(
        "stale-post-processor",
        "error",
        "The post-processor emits ids that are not its tokens'",
        special_tokens.stale_post_processor,
    ),
    Check(
        "stale-start-token", "error", "Texts start with another token than bos_token", special_tokens.stale_start_token
    ),
    Check("stale-end-token", "error", "Texts end with another token than eos_token", special_tokens.stale_end_token),
    Check(
        "whitespace-token",
        "error",
        "A normalized whitespace token takes every space",
        added_tokens.whitespace_token,
        hides=("token-needs-space", "round-trip"),
    ),
    Check(
        "no-decoder",
        "error",
        "There is no decoder, so decoded text shows the vocabulary's marks",
        decoding.no_decoder,
        hides=_ROUND_TRIP,
    ),
    Check(
        "added-token-decodes-wrong",
        "error",
        "A byte-level decoder corrupts an accented added token",
        added_tokens.decodes_corrupted,
    ),
    Check(
        "added-token-cuts-words",
        "warning",
        "An existing piece was added as a token, and is cut out of longer words",
        added_tokens.cuts_words,
    ),
    Check(
        "token-needs-space",
        "warning",
        "A normalized added token is found only after a space",
        added_tokens.needs_a_space,
    ),
    Check("padding-is-eos", "warning", "The padding token is the end token", special_tokens.padding_is_end),
    Check(
        "double-bos",
        "warning",
        "The chat template and the post-processor both add the start token",
        special_tokens.double_start,
        needs_pipeline=False,
    ),
    Check(
        "chat-template-fails",
        "warning",
        "The chat template fails on a simple chat",
        special_tokens.chat_template_fails,
        needs_pipeline=False,
    ),
    Check("stored-truncation", "warning", "tokenizer.json stores a truncation", folder.stored_truncation),
    Check("stored-padding", "warning", "tokenizer.json stores a padding", folder.stored_padding),
    Check("dropout", "warning", "BPE dropout makes the ids random", coverage.dropout, hides=("rebuilt-pipeline",)),
    Check(
        "rebuilt-pipeline",
        "warning",
        "The class in transformers 5 ignores the file's pipeline and gives other ids",
        folder.rebuilt_pipeline,
    ),
    Check("fails-in-4", "warning", "transformers 4 cannot load the folder", folder.fails_in_4, needs_pipeline=False),
    Check("round-trip", "warning", "Text does not come back from its ids", decoding.round_trip, needs_pipeline=False),
    Check(
        "beyond-the-model",
        "note",
        "Some ids have no embedding in the model that config.json describes",
        added_tokens.beyond_the_model,
    ),
)
