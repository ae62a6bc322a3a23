"""Every known cause. A new one is a function that raises a suspicion, and its line here.

A cause's kind is its function's name. Where two could explain a difference, the earlier one is named.
"""

from explorer.features.compare.causes import added_tokens, decoding, libraries, load_options, pipelines
from explorer.features.compare.causes.scene import Mechanism

_OF_IDS = (
    libraries.library_adds_no_special_tokens,
    libraries.library_reads_no_options,
    libraries.library_matches_no_added_tokens,
    libraries.library_has_no_token_flags,
    libraries.library_numbers_pieces_differently,
    load_options.add_bos_ignored_by_old_fast,
    load_options.add_eos_new_in_5,
    pipelines.t5_eos_deduplicated,
    pipelines.stale_post_processor,
    load_options.split_special_splits_all_added,
    load_options.split_special_unigram_rematches,
    load_options.split_special_ignored_by_old_fast,
    load_options.prefix_space_leading_whitespace,
    load_options.prefix_space_per_segment,
    load_options.sentencepiece_prefix_space_off,
    load_options.legacy_false_slow_only,
    added_tokens.existing_word_added,
    added_tokens.old_slow_ignores_single_word,
    added_tokens.single_word_boundary,
    added_tokens.slow_lowercases_before_match,
    pipelines.metaspace_keeps_dangling_space,
    added_tokens.fast_matches_in_two_passes,
    added_tokens.fast_normalizes_added_token,
    added_tokens.slow_strips_separators,
    added_tokens.old_slow_always_strips,
    pipelines.bert_slow_composes_unicode,
    pipelines.bert_slow_drops_unassigned,
    pipelines.whitespace_split_takes_more,
    pipelines.precompiled_normalizer_graphemes,
    pipelines.unigram_score_tie,
    pipelines.slow_has_no_stages,
    pipelines.file_pre_tokenizer_dropped,
    pipelines.file_normalizer_dropped,
    load_options.slow_only_option,
)
_OF_DECODED_TEXT = (
    decoding.decode_bytelevel_added_token,
    decoding.decode_normalized_spelling,
    decoding.decode_slow_pads_added_token,
    decoding.decode_cleanup_default,
    decoding.decode_file_decoder_dropped,
)
CATALOGUE = (
    *(Mechanism("ids", suspect) for suspect in _OF_IDS),
    *(Mechanism("decoded", suspect) for suspect in _OF_DECODED_TEXT),
)
