"""From whatever a user holds to a Tokenizer."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from explorer.core import hosting
from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.core.files import Files, user_path
from explorer.core.options import OptionValue
from explorer.core.wording import argument, keywords, listed
from explorer.engines.table import FILE
from explorer.formats.definition import is_chat_template_file
from explorer.formats.folder import json_bytes
from explorer.formats.ranks import RANKS
from explorer.sources.hub_address import hub_address, is_hub_address
from explorer.sources.tokenizers.bare import completed, loads_as_it_is, names_its_class
from explorer.sources.tokenizers.disk import as_the_user_knows_it, meant_path, read_paths, telling_name
from explorer.sources.tokenizers.live import live_files
from explorer.sources.tokenizers.names import holds_vocabulary
from explorer.sources.tokenizers.ranks import RanksOptions, SpecialTokens
from explorer.sources.tokenizers.selection import Selection
from explorer.sources.tokenizers.validation import explain_merges, validated
from explorer.tokenizer.value import (
    Origin,
    Tokenizer,
    client,
    edits_of,
    origin_of,
    profile_of,
    reference_engine,
    source_files_of,
    with_edits,
    with_origin,
)


class LiveTokenizer(Protocol):
    """An object of transformers, tokenizers or sentencepiece."""

    def encode(self, *arguments: Any, **options: Any) -> Any: ...


PathLike = str | os.PathLike[str]
TokenizerSource = Tokenizer | PathLike | Sequence[PathLike] | LiveTokenizer

_FILE_SUFFIXES = (".json", ".txt", ".zip", ".model", ".tiktoken", ".gguf")
_MOST_ADAPTERS = 3  # in a row, each the base of the one before


@dataclass(frozen=True)
class _Request:
    """What a call asks for, apart from where the files are."""

    options: dict[str, Any]
    ranks: RanksOptions
    token: str | None
    adapters: int = 0  # how many were followed to get here


def load(
    source: TokenizerSource,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | None = None,
    pattern: str | None = None,
    special_tokens: SpecialTokens | None = None,
    **options: OptionValue,
) -> Tokenizer:
    """Loads a Hub name or address, a folder, a zip, one or several tokenizer files, or a live tokenizer object.

    `revision`, `subfolder` and `token` are for the Hub. `pattern` and `special_tokens` are for tiktoken ranks, which
    carry neither. Other options go to `from_pretrained`. The result's `notes` say what was assumed.

    >>> import explorer, tokenizers
    >>> live = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    >>> explorer.load(live).encode("aab").tokens
    ['a', 'ab']
    """
    for name, value in (("revision", revision), ("subfolder", subfolder), ("token", token)):
        if not isinstance(value, str | os.PathLike | None) and not (name == "token" and isinstance(value, bool)):
            raise ExplorerError(f"{argument(name + '=')} takes a text, not {type(value).__name__}.")
    if options.get("trust_remote_code") is False:  # which is always so here
        del options["trust_remote_code"]
    if isinstance(source, Tokenizer):
        return source.with_options(**options) if options else source
    request = _Request(options, RanksOptions(pattern, special_tokens), token)
    if isinstance(source, str) and not _is_path(source):
        return _from_hub(source, request, revision, subfolder and os.fspath(subfolder))
    if revision:
        raise ExplorerError("revision= is for a Hub name, and this is none. Leave it out.")
    if isinstance(source, str | os.PathLike):
        return _from_disk([user_path(source) / (subfolder or "")], request)
    if isinstance(source, list | tuple) and source and all(isinstance(p, str | os.PathLike) for p in source):
        return _from_disk(list(map(user_path, source)), request)

    files, origin, notes = live_files(source)
    return _from_files(Selection.of(origin.name, files, notes), origin, request)


def load_from_hub(
    name: str,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    pattern: str | None = None,
    special_tokens: SpecialTokens | None = None,
    options: dict[str, Any] | None = None,
) -> Tokenizer:
    """Loads from the Hub, and never reads the name as a path, so it is safe with a stranger's input."""
    return _from_hub(name, _Request(options or {}, RanksOptions(pattern, special_tokens), None), revision, subfolder)


def from_ranks_again(tokenizer: Tokenizer, pattern: str | None, special_tokens: SpecialTokens | None) -> Tokenizer:
    """Reads a tokenizer's tiktoken ranks again, with another pattern or other special tokens. Its edits stay."""
    origin = origin_of(tokenizer)
    if origin.ranks_arguments is None:
        raise ExplorerError(f"{tokenizer.name} was not made from tiktoken ranks.")
    own = source_files_of(tokenizer)
    files = {
        name: data for name, data in own.items() if name in (RANKS, "tokenizer_config.json") or name.endswith(".jinja")
    }
    given = origin.ranks_arguments | RanksOptions(pattern, special_tokens).given
    if special_tokens:
        del files["tokenizer_config.json"]  # its roles name the earlier ones
    selection = Selection.of(origin.name, files)
    return with_edits(_from_files(selection, origin, _Request({}, RanksOptions(**given), None)), edits_of(tokenizer))


def _is_path(source: str) -> bool:
    if not source.strip():
        raise ExplorerError("Give a Hub name such as 'openai-community/gpt2', or the path of a tokenizer.")
    if os.path.exists(source):  # noqa: PTH110 - Path.exists raises on a name that is too long
        return True
    if is_hub_address(source.strip()):
        return False
    looks_like_one = source.startswith((".", "/", "~")) or "\\" in source or source.rstrip("/").count("/") > 1
    return looks_like_one or source.lower().endswith(_FILE_SUFFIXES)


def _from_hub(name: str, request: _Request, revision: str | None = None, subfolder: str | None = None) -> Tokenizer:
    from explorer.sources.tokenizers.hub import download  # huggingface_hub is slow to import

    typed = hub_address(name)
    address = typed._replace(revision=revision or typed.revision, subfolder=subfolder or typed.subfolder)
    repo = address.repo
    selection = download(address, request.token)
    if selection.base_model:
        return _from_base_model(selection, request, address.path)
    arguments = {key: value for key in ("revision", "subfolder") if (value := getattr(address, key))}
    where = f"{repo} ({keywords(arguments)})" if arguments else repo
    made = f"Loaded from {where} on the Hugging Face Hub."
    origin = Origin(repo, made, location=repo, on_hub=True, hub_arguments=arguments, chooses_class=True)
    if selection.file:
        made = f"Loaded from {selection.file} of {where} on the Hugging Face Hub."
        origin = Origin(Path(selection.file).stem, made, location=address.path, on_hub=True)
    tokenizer = _from_files(selection, origin, request)
    # Where the name made no difference, the tokenizer equals any other with these files.
    return with_origin(tokenizer, chooses_class=client(tokenizer).describe().class_by_name)


def _from_disk(given: list[Path], request: _Request) -> Tokenizer:
    paths = [meant_path(given[0])] if len(given) == 1 else given
    selection = read_paths(paths)
    if selection.base_model:
        return _from_base_model(selection, request, as_the_user_knows_it(paths[0]), may_be_path=not hosting.is_hosted())
    if paths != given:
        selection.notes.append(f"Loaded the whole folder that {given[0].name} is in.")
    first = paths[0].absolute()
    name = telling_name(paths[0])
    made = f"Loaded from {', '.join(path.absolute().name for path in paths)}."
    known = tuple(map(as_the_user_knows_it, paths))
    origin = Origin(name or first.name, made, location=known[0] if len(known) == 1 else None)
    tokenizer = _from_files(selection, origin, request)
    if not first.is_dir():
        tokenizer = with_origin(tokenizer, paths=known)
    if name is None:
        tokenizer = with_origin(tokenizer, name=f"{tokenizer.kind.replace(' ', '-')}-{tokenizer.vocab_size}")
    return tokenizer


def _from_base_model(adapter: Selection, request: _Request, location: str, *, may_be_path: bool = False) -> Tokenizer:
    base = str(adapter.base_model)
    subject = f"{adapter.listing.where} is an adapter with no vocabulary of its own"
    if request.adapters == _MOST_ADAPTERS:
        raise ExplorerError(f"{subject}, as were those before it. Load the base model.")
    onward = replace(request, adapters=request.adapters + 1)
    try:
        tokenizer = _from_disk([user_path(base)], onward) if may_be_path and _is_path(base) else _from_hub(base, onward)
    except ExplorerError as error:
        raise ExplorerError(f"{subject}, and its base model {base[:200]} did not load. {error}") from None
    note = f"{subject}, so this is the tokenizer of its base model, {base}."
    if adapter.files:
        note += f" It has the adapter's own {listed(sorted(adapter.files))}."
        files = _with_own_files(source_files_of(tokenizer), adapter.files)
        origin = Origin(Path(location).name, f"Made from {base} and the files of an adapter.", location=location)
        tokenizer = _from_files(Selection.of(origin.name, files), origin, replace(request, ranks=RanksOptions()))
    return replace(tokenizer, notes=(note, *adapter.notes, *tokenizer.notes))


def _with_own_files(base: Files, adapter: dict[str, bytes]) -> dict[str, bytes]:
    """Returns the base's files with the adapter's settings and chat template over them."""
    own = Files(validated(adapter)[0])
    config = own.json("tokenizer_config.json")
    has_template = "chat_template" in config or any(map(is_chat_template_file, own))
    kept = {name: data for name, data in base.items() if not (has_template and is_chat_template_file(name))}
    return {**kept, **own, "tokenizer_config.json": json_bytes(base.json("tokenizer_config.json") | config)}


def _from_files(selection: Selection, origin: Origin, request: _Request) -> Tokenizer:
    found, remarks = validated(selection.files)
    if not (selection.has_vocabulary or names_its_class(found)):
        raise selection.refusal()
    if origin.location and not (loads_as_it_is(found) and found.keys() <= selection.listing.sizes.keys()):
        origin = replace(origin, paths=(origin.location,))
    if list(filter(holds_vocabulary, found)) == [RANKS]:
        origin = replace(origin, ranks_arguments=request.ranks.given)
    elif unused := [argument(f"{name}=") for name in request.ranks.given]:
        remarks.append(f"{listed(unused)} did nothing, since this tokenizer is not made from tiktoken ranks.")
    try:
        files, assumptions = completed(found, origin, request.ranks)
        notes = (*remarks, *assumptions, *selection.notes)
        tokenizer = Tokenizer(Files(files), origin, notes=notes).with_options(**request.options)
        return replace(tokenizer, notes=(*tokenizer.notes, *_notes_once_loaded(tokenizer, selection)))
    except (LoadFailed, NotApplicable):
        if not selection.has_vocabulary:
            raise selection.refusal() from None
        explain_merges(Files(found).json("tokenizer.json"))
        raise


def _notes_once_loaded(tokenizer: Tokenizer, selection: Selection) -> Iterator[str]:
    """Yields notes, or raises if a class found no file of its own and silently made an empty tokenizer."""
    profile = profile_of(tokenizer)
    # A speech model's class lists its whole alphabet as added tokens.
    extras = sum(token["special"] or profile.has_pipeline for token in profile.added)
    learned = profile.vocab_size - extras
    if "tokenizer.json" in selection.files:
        if learned <= 0:
            yield "This tokenizer's vocabulary is empty. It may have been saved before it was trained."
    elif learned <= 1 or (profile.has_pipeline and not selection.has_vocabulary):
        raise selection.refusal()
    if reference_engine(tokenizer) == FILE:
        yield "transformers 5 cannot load this folder, so it is described by its tokenizer.json alone."
