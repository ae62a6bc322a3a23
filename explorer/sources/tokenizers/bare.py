"""Complete files that name no tokenizer class, and say what was assumed."""

import json
import re
from dataclasses import replace

from explorer.core.encodings import LETTER_BYTES, Json
from explorer.core.errors import ExplorerError, MissingCompanion
from explorer.core.files import Files
from explorer.core.wording import first_few
from explorer.engines.table import FILE
from explorer.formats.definition import (
    MODEL_CONFIG,
    MODEL_FILES,
    ROLE_SPELLINGS,
    ROLES,
    Definition,
    is_chat_template_file,
)
from explorer.formats.folder import folder_files
from explorer.formats.pipeline import added_token, model_vocabulary, single_template, vocabulary
from explorer.formats.ranks import RANKS, read_tekken
from explorer.formats.styles import STYLES
from explorer.sources.tokenizers.names import TEKKEN, holds_vocabulary, is_sentencepiece, needs_converting
from explorer.sources.tokenizers.ranks import RanksOptions, from_ranks
from explorer.tokenizer.rebuild import carried_settings
from explorer.tokenizer.value import Origin, Tokenizer, running_pipeline

_LOOKS_SPECIAL = re.compile(r"<[^<>\s]+>|\[[A-Z_]+\]")
_MOST_PLACEHOLDERS = 128  # entries such as RoBERTa's madeupword0000, which pad a vocabulary to a round size
_OF_THE_PIPELINE = ("add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars")
_NO_CONFIG = (
    "There is no tokenizer_config.json, so the class's own defaults apply, such as BERT's lower-casing. "
    "If the original has that file, copy it too."
)


def names_its_class(found: dict[str, bytes]) -> bool:
    """Tells whether transformers can tell how to load these files."""
    config, model_config = (json.loads(found.get(name, b"{}")) for name in ("tokenizer_config.json", "config.json"))
    return bool(config.get("tokenizer_class") or model_config.get("tokenizer_class") or model_config.get("model_type"))


def loads_as_it_is(found: dict[str, bytes]) -> bool:
    """Tells whether transformers can tell how to load these files, and finds a vocabulary that it reads."""
    vocabularies = list(filter(holds_vocabulary, found))
    return names_its_class(found) and not (vocabularies and all(map(needs_converting, vocabularies)))


def completed(found: dict[str, bytes], origin: Origin, options: RanksOptions) -> tuple[dict[str, bytes], list[str]]:
    """Returns the files of a folder that transformers loads, and notes on what was assumed."""
    if loads_as_it_is(found):
        lacks_config = "tokenizer_config.json" not in found and not origin.on_hub  # the Hub lists what there is
        return found, [_NO_CONFIG] if lacks_config else []
    files = Files(found)
    config = files.json("tokenizer_config.json")
    models = [data for name, data in found.items() if is_sentencepiece(name)]

    kept: dict[str, bytes] = {}  # the user's own files stand wherever an engine can use them as they are
    if "tokenizer.json" in files:
        definition, notes = _from_pipeline(Tokenizer(files, origin))
        kept = {name: data for name, data in found.items() if name not in ("config.json", "tokenizer_config.json")}
    elif "vocab.json" in files and ("merges.txt" in files or not models):
        definition, notes = _from_merges(files, config)
    elif "vocab.txt" in files:
        definition, notes = _from_word_list(files["vocab.txt"].decode(), config)
    elif TEKKEN in files:
        definition, notes = read_tekken(files.json(TEKKEN)), ["Read as Mistral's Tekken, which is byte-level BPE."]
    elif RANKS in files:
        pipeline, notes = from_ranks(files, options)
        definition = Definition(pipeline, _roles_by_spelling(pipeline))
    else:
        definition, notes = _from_sentencepiece(files, config)
    definition = _with_declared(definition, files)
    written = folder_files(definition)
    if not kept and models:
        model_name = next((name for name in written if name.endswith(".model")), "spiece.model")
        kept = {model_name: models[0]}
    side_files = {name: data for name, data in found.items() if is_chat_template_file(name) or name in MODEL_FILES}
    if names_its_class(found):
        side_files.pop(MODEL_CONFIG, None)  # its model_type would choose another class
    roles = ", ".join(f"{role.removesuffix('_token')} {token}" for role, token in definition.roles.items())
    notes.append(f"Assumed roles: {roles}." if roles else "No special token has a known role, so none was set.")
    return written | kept | side_files, notes


def _from_pipeline(tokenizer: Tokenizer) -> tuple[Definition, list[str]]:
    # Through the library, which refuses a malformed file and fills in what an old one leaves out.
    pipeline = running_pipeline(tokenizer, FILE)
    return Definition(pipeline, _roles_by_spelling(pipeline)), []


def _roles_by_spelling(pipeline: Json) -> dict[str, str]:
    special = {t["content"].lower(): t["content"] for t in pipeline["added_tokens"] if t["special"]}
    roles = {}
    for role, spellings in ROLE_SPELLINGS.items():
        if present := [spelling for spelling in spellings if spelling in special]:
            roles[role] = special[present[0]]
    match [token for token, _ in single_template(pipeline["post_processor"])]:
        case [first, _, last] if first in special.values() and last in special.values():
            roles |= {"cls_token": first, "sep_token": last}
    return roles


def _from_merges(files: Files, config: Json) -> tuple[Definition, list[str]]:
    if "merges.txt" not in files:
        raise MissingCompanion("merges.txt", "vocab.json")
    vocab = files.json("vocab.json")
    if not all(isinstance(token_id, int) for token_id in vocab.values()):
        raise ExplorerError("vocab.json must map each token to its id. Check the file.")
    merges = _read_merges(files["merges.txt"].decode(), vocab)
    made = {left + right for left, right in merges}
    if not vocab or any(token.endswith("</w>") or not set(token) <= LETTER_BYTES.keys() for token in made):
        raise ExplorerError(
            "vocab.json and merges.txt are not those of a byte-level BPE, and do not say how text is split. "
            "Load the tokenizer.json, or the whole saved folder."
        )
    style = STYLES["roberta" if {"<s>", "</s>"} <= vocab.keys() - made else "gpt2"]
    unmerged = [token for token in vocab if token not in made and _LOOKS_SPECIAL.fullmatch(token)]
    unreachable = sum(len(token) > 1 and token not in made for token in vocab) - len(unmerged)
    if unreachable > (_MOST_PLACEHOLDERS if merges else 0):
        raise ExplorerError(
            f"merges.txt is empty or cut short: no merge makes {unreachable:,} of the tokens in vocab.json. "
            "Copy it again or, if that is meant, load the whole saved folder."
        )
    definition = style.definition({"vocab": vocab, "merges": merges}, unmerged)
    definition.pipeline["pre_tokenizer"]["add_prefix_space"] = config.get("add_prefix_space") is True
    family = "RoBERTa and BART" if style.name == "roberta" else "GPT-2"
    return definition, [f"Read as byte-level BPE in the style of {family}.", *_notes_on_special_tokens(definition)]


def _read_merges(text: str, vocab: Json) -> list[list[str]]:
    merges: list[list[str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        pair = line.split()
        if not pair or (not merges and line.startswith("#version")):
            continue
        if len(pair) != 2 or not {*pair, "".join(pair)} <= vocab.keys():
            raise ExplorerError(
                f"Line {number} of merges.txt ({line[:60]!r}) is not two tokens that join to a third in "
                "vocab.json. Check that both files are whole and come from the same tokenizer."
            )
        merges.append(pair)
    return merges


def _from_word_list(text: str, config: Json) -> tuple[Definition, list[str]]:
    tokens = [line.strip(" \t") for line in text.rstrip("\n \t").split("\n")]
    if tokens[0].startswith("#version"):
        raise MissingCompanion("vocab.json", "This list of merges")
    if "[UNK]" not in tokens:
        raise ExplorerError(
            "This text file is no WordPiece vocab.txt: no line is [UNK]. "
            "If it is a corpus, train one on it: see the Train tab."
        )
    vocab: dict[str, int] = {}
    for index, token in enumerate(tokens):
        if not token or " " in token or "\t" in token or vocab.setdefault(token, index) != index:
            raise ExplorerError(
                f"Line {index + 1} of vocab.txt ({token[:60]!r}) is empty, repeated or more than one token. "
                "A token's id is its line's place, so it cannot be skipped safely: mend the file."
            )
    definition = STYLES["bert"].definition({"vocab": vocab})
    cased = any(token != token.lower() for token in tokens if not token.startswith(("[", "<")))
    lowercase = definition.pipeline["normalizer"]["lowercase"] = bool(config.get("do_lower_case", not cased))
    case = "lower-cased" if lowercase else "kept in its case"
    return definition, [
        f"Read as WordPiece in the style of BERT, with text {case}.",
        *_notes_on_special_tokens(definition),
    ]


def _from_sentencepiece(files: Files, config: Json) -> tuple[Definition, list[str]]:
    from explorer.formats.sentencepiece_model import read_model

    names = list(filter(is_sentencepiece, files))
    if len(names) != 1:
        raise ExplorerError(f"Could not tell which of {', '.join(files)} is the tokenizer. Name that file.")
    definition = read_model(files[names[0]], "This file" if len(files) == 1 else names[0], config)
    style = "BPE in the style of Llama 2" if "merges" in definition.pipeline["model"] else "Unigram in the style of T5"
    return definition, [f"Read as SentencePiece {style}."]


def _notes_on_special_tokens(definition: Definition) -> list[str]:
    tokens = [token["content"] for token in definition.pipeline["added_tokens"]]
    known = model_vocabulary(definition.pipeline["model"])
    notes = [f"Registered as special tokens: {first_few(tokens, 12)}"]
    if new := [token for token in tokens if token not in known]:
        notes.append(f"Not in the vocabulary, so given new ids: {' '.join(new)}")
    return notes


def _with_declared(definition: Definition, files: Files) -> Definition:
    """Returns the definition with what the folder's own small files say, in place of our assumptions."""
    config = files.json("tokenizer_config.json")
    declared = files.json("special_tokens_map.json") | config
    roles = definition.roles | {role: content for role in ROLES if (content := _content(declared.get(role)))}
    others = declared.get("additional_special_tokens")
    listed = [content for token in others if (content := _content(token))] if isinstance(others, list) else []
    added = definition.pipeline["added_tokens"]
    for content, token_id in files.json("added_tokens.json").items():
        if content not in vocabulary(definition.pipeline):
            special = content in roles.values() or content in listed
            added.append(added_token(content, token_id, special=special, normalized=not special))
    for content in listed:
        if all(each["content"] != content for each in added):
            ids = vocabulary(definition.pipeline)
            added.append(added_token(content, ids.get(content, max(ids.values(), default=-1) + 1)))
    settings = {name: value for name, value in carried_settings(config).items() if name not in _OF_THE_PIPELINE}
    return replace(definition, roles=roles, settings=settings)


def _content(token: object) -> str | None:
    content = token.get("content") if isinstance(token, dict) else token
    return content if isinstance(content, str) else None
