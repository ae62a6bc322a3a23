"""The options for `from_pretrained`: which may reach it, and which are misspelled.

transformers takes an option of any name without a word.
"""

import ast
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from explorer.core.encodings import TOKENIZER_SETTINGS, Json
from explorer.core.errors import ExplorerError

OptionValue = str | float | bool | Sequence[object] | Mapping[str, object] | None

_PATH_SUFFIXES = ("_file", "_files", "_path", "_dir", "_spm", "_dic", "_kwargs")
_PATH_NAMES = ("vocab", "merges", "init_inputs", "subfolder")
_DEEPEST = 30
_HARMLESS = ("name_or_path", "_name_or_path")
_REFUSED = {
    "use_fast": "Choose the implementation per call instead, as in encode(text, engine='slow').",
    "trust_remote_code": "Code from a tokenizer's folder is never run here.",
    "token": "Give it to explorer.load, which uses it for the download and does not keep it.",
    "source": "It is the first argument of explorer.load.",
    "use_auth_token": "Give token= to explorer.load instead.",
}
# What the tokenizer classes of transformers 4.33 to 5 read, apart from paths and objects.
_NAMES = """
add_blank add_bos_token add_eos_token add_prefix_space added_tokens_decoder additional_special_tokens backend
bod_token bos_token cell_trim_length chain_break_token chat_control_tokens chat_template clean_text
clean_up_tokenization_spaces clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output cls_token
cls_token_box cls_token_id default_velocity delimiter do_basic_tokenize do_clean_text do_lower_case do_lowercase
do_lowercase_and_remove_accent do_normalize do_phonemize do_split_on_punc do_subword_tokenize do_upper_case
do_word_tokenize emoji empty_token encoding entity_1_token entity_2_token entity_mask2_token entity_mask_token
entity_pad_token entity_token_1 entity_token_2 entity_unk_token entity_vocab eod_token eos_token eot_token errors
extra_ids extra_special_tokens fill_token fix_mistral_regex force_download from_slow grounded_generation_template
id2lang ids_to_tokens is_uroman keep_accents lang2id lang_codes langs language language_codes legacy legacy_behaviour
line_token local_files_only lower_case mask_token mask_token_sent max_column_id max_depth max_entity_length
max_input_chars_per_word max_len max_length max_mention_length max_n_lyric_tokens max_question_length max_row_id
max_size max_width middle_token min_freq min_question_length mode model_input_names model_max_length
model_specific_special_tokens n_genres name_or_path never_split normalization normalize num_bars num_madeup_words
offset only_label_first_subword pad_to_multiple_of pad_token pad_token_box pad_token_id pad_token_label pad_width
padding padding_side phone_delimiter_token phonemize phonemizer_backend phonemizer_lang post_processor
predict_timestamps prefix_token processor_class proxies question_token remove_space replace_word_delimiter_char
response_schema response_template return_attention_mask return_token_type_ids revision sanitize_control_tokens
sentencepiece_model_ckpt sep_token sep_token_box sep_token_id separate_vocabs should_strip_spaces source_lang
sp_model_kwargs space_token spaces_between_special_tokens special special_tokens_pattern split_by_punct
split_special_tokens src_lang strip_accents strip_column_names subword_tokenizer_type suffix_first suffix_token
tags_dict target_lang task tgt_lang token_type_ids_include_special_tokens token_type_ids_pattern
tokenize_chinese_chars tokenizer_class tokenizer_type tool_use_template trim_offsets truncation truncation_side unk_id
unk_token update_answer_coordinates use_default_system_prompt verbose version vocab_list word_delimiter_token
word_tokenizer_type wordpieces_prefix x_sep_token
"""
KNOWN_OPTIONS = tuple(_NAMES.split())
_OF_ALL_CLASSES = (*TOKENIZER_SETTINGS, "add_prefix_space", "legacy")
_LEAST_SIMILARITY = 0.7


def names_a_path(key: str, value: Any) -> bool:
    """Tells whether a setting would have an engine read a file outside the tokenizer's own folder."""
    if key == "sp_model_kwargs" and isinstance(value, dict):
        return any(names_a_path(*item) for item in value.items())
    return bool(value) and key not in _HARMLESS and (key.endswith(_PATH_SUFFIXES) or key in _PATH_NAMES)


def check_option(name: str, value: Any) -> Any:
    """Returns a copy of the value that shares nothing with the caller's, or raises if it is not taken."""
    if name in _REFUSED:
        raise ExplorerError(f"The option {name} is not taken. {_REFUSED[name]}")
    if _is_nested_deeper(value, _DEEPEST):
        raise ExplorerError(f"{name} is nested more than {_DEEPEST} levels deep. Give a plainer value.")
    if names_a_path(name, value):
        raise ExplorerError(f"The option {name} is not taken. Give the files to explorer.load itself.")
    try:
        return json.loads(json.dumps(value, sort_keys=True))
    except (TypeError, ValueError) as error:
        raise ExplorerError(
            f"Options take plain values: text, numbers, True, False and lists of them ({error}). "
            "For a token with flags, use with_token."
        ) from None


def _is_nested_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, Mapping | list | tuple):
        return False
    inner = value.values() if isinstance(value, Mapping) else value
    return any(levels == 0 or _is_nested_deeper(each, levels - 1) for each in inner)


def parse_option(typed: str) -> Json:
    """Returns the option that was typed as name=value.

    >>> parse_option("add_prefix_space=true"), parse_option("language=german")
    ({'add_prefix_space': True}, {'language': 'german'})
    """
    name, equals, value = (part.strip() for part in typed.partition("="))
    if not (equals and name.isidentifier()):
        raise ExplorerError(f"Write an option as name=value, such as add_prefix_space=True, not {typed[:60]!r}.")
    words = {"true": True, "false": False, "none": None, "null": None}
    if value.lower() in words:
        return {name: words[value.lower()]}
    try:
        return {name: ast.literal_eval(value)}
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return {name: value}


def parse_variables(typed: Sequence[str]) -> Json:
    """Returns a chat template's variables, which were typed as name=value.

    >>> parse_variables(["enable_thinking=false", "", "date_string=1 May 2026"])
    {'enable_thinking': False, 'date_string': '1 May 2026'}
    """
    if wrong := next((each for each in typed if each.strip() and "=" not in each), None):
        raise ExplorerError(f"Write a variable as name=value, such as enable_thinking=false, not {wrong[:60]!r}.")
    return {name: value for each in typed if each.strip() for name, value in parse_option(each).items()}


def _find_nearest(name: str, options: Sequence[str] = KNOWN_OPTIONS) -> tuple[str, float]:
    [(nearest, similarity, _)] = process.extract(name.lower(), options, scorer=OSA.normalized_similarity, limit=1)
    return nearest, similarity


def _is_unread(name: str) -> bool:
    return name not in KNOWN_OPTIONS and not name.endswith("_token")  # any such name gives a token a role


def find_meant_option(name: str) -> str | None:
    """Returns the real option that this name misspells, or None.

    >>> tuple(map(find_meant_option, ["pad_tokn", "pad_token", "image_token", "author"]))
    ('pad_token', None, None, None)
    """
    if not _is_unread(name):
        return None
    nearest, similarity = _find_nearest(name)
    return nearest if similarity >= _LEAST_SIMILARITY else None


def option_notes(names: Iterable[str]) -> list[str]:
    """Returns a note on each name that is no real option.

    >>> option_notes(["legacy", "add_prefix_spaces", "eoi_token"])
    ['transformers has no option add_prefix_spaces, so it does nothing. Did you mean add_prefix_space?']
    """
    notes = []
    for name in names:
        if name in KNOWN_OPTIONS:
            continue
        nearest, _ = _find_nearest(name)
        if find_meant_option(name):
            notes.append(f"transformers has no option {name}, so it does nothing. Did you mean {nearest}?")
        elif _is_unread(name):
            notes.append(f"No tokenizer class is known to read the option {name}. The nearest real one is {nearest}.")
        elif role := _find_misspelled_role(name):
            notes.append(f"{name} makes a new role of that name, and leaves {role} as it is. Did you mean {role}?")
    return notes


def depends_on_class(name: str) -> bool:
    """Tells whether it is a real option, which the class at hand may still not read."""
    return name in KNOWN_OPTIONS and name not in _OF_ALL_CLASSES and not name.endswith("_token")


def class_notes(names: Iterable[str], class_name: str, read: Collection[str]) -> list[str]:
    """Returns a note on each option that this class does not read.

    >>> class_notes(["lower_case"], "BertTokenizer", ["do_lower_case"])  # doctest: +ELLIPSIS
    ['BertTokenizer does not read the option lower_case, ... Did you mean do_lower_case?']
    """
    notes = []
    for name in names:
        if name not in read:
            nearest, similarity = _find_nearest(name, [each for each in KNOWN_OPTIONS if each in read] or [""])
            advice = f" Did you mean {nearest}?" if similarity >= _LEAST_SIMILARITY else ""
            notes.append(f"{class_name} does not read the option {name}, so it does nothing in transformers 5.{advice}")
    return notes


def _find_misspelled_role(name: str) -> str | None:
    """Returns the role that the name misspells. Models have roles such as eoi_token, so one letter is no sign.

    >>> [_find_misspelled_role(name) for name in ("pda_token", "padding_token", "EOS_token", "eoi_token")]
    ['pad_token', 'pad_token', 'eos_token', None]
    """
    word = name.removesuffix("_token").lower()
    for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"):
        if sorted(word) == sorted(role) or (word.startswith(role) and word.isalpha()):
            return f"{role}_token"
    return None
