"""From whatever a user holds to a Tokenizer."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.options import OptionValue
from explorer.core.wording import keywords
from explorer.engines.table import FILE
from explorer.sources.tokenizers.bare import completed, names_its_class
from explorer.sources.tokenizers.disk import read_paths
from explorer.sources.tokenizers.live import live_files
from explorer.sources.tokenizers.origins import as_the_user_knows_it, telling_name
from explorer.sources.tokenizers.validation import validated
from explorer.tokenizer.value import Origin, Tokenizer, client, reference_engine, with_origin


class LiveTokenizer(Protocol):
    """An object of transformers, tokenizers or sentencepiece."""

    def encode(self, *arguments: Any, **options: Any) -> Any: ...


PathLike = str | os.PathLike[str]
TokenizerSource = Tokenizer | PathLike | Sequence[PathLike] | LiveTokenizer

_FILE_SUFFIXES = (".json", ".txt", ".zip", ".model")


def load(
    source: TokenizerSource,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | None = None,
    **options: OptionValue,
) -> Tokenizer:
    """Load a Hub name, a folder, a zip, one or several tokenizer files, or a live tokenizer object.

    `revision`, `subfolder` and `token` are for the Hub. Other options go to `from_pretrained`.

    >>> import explorer, tokenizers
    >>> live = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    >>> explorer.load(live).encode("aab").tokens
    ['a', 'ab']
    """
    if options.get("trust_remote_code") is False:  # which is always so here
        del options["trust_remote_code"]
    if isinstance(source, Tokenizer):
        return source.with_options(**options) if options else source
    if isinstance(source, str) and not _is_path(source):
        return load_from_hub(source, revision=revision, subfolder=subfolder, token=token, options=options)
    if revision:
        raise ExplorerError("revision= is for a Hub name, and this is none. Leave it out.")
    if isinstance(source, str | os.PathLike):
        return _from_disk([Path(source, subfolder or "").expanduser()], options)
    if isinstance(source, list | tuple) and source and all(isinstance(p, str | os.PathLike) for p in source):
        return _from_disk([Path(path).expanduser() for path in source], options)

    files, origin, notes = live_files(source)
    tokenizer = _from_files(files, origin, options)
    return replace(tokenizer, notes=(*notes, *tokenizer.notes))


def load_from_hub(
    name: str,
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | None = None,
    options: dict[str, Any] | None = None,
) -> Tokenizer:
    """Never reads the name as a path, so it is safe with a stranger's input."""
    from explorer.sources.tokenizers.hub import download, hub_address  # huggingface_hub is slow to import

    address = hub_address(name)
    repo, revision, subfolder = address.repo, revision or address.revision, subfolder or address.subfolder
    arguments = {key: value for key, value in (("revision", revision), ("subfolder", subfolder)) if value}
    where = f"{repo} ({keywords(arguments)})" if arguments else repo
    made = f"Loaded from {where} on the Hugging Face Hub."
    origin = Origin(repo, made, location=repo, on_hub=True, hub_arguments=arguments, chooses_class=True)
    tokenizer = _from_files(download(repo, revision, subfolder, token), origin, options or {})
    # Where the name made no difference, the tokenizer equals any other with these files.
    return with_origin(tokenizer, chooses_class=client(tokenizer).describe().class_by_name)


def _is_path(source: str) -> bool:
    if not source.strip():
        raise ExplorerError("Give a Hub name such as 'openai-community/gpt2', or the path of a tokenizer.")
    if source.startswith("https://"):
        return False
    looks_like_one = source.startswith((".", "/", "~")) or "\\" in source or source.count("/") > 1
    if looks_like_one or source.lower().endswith(_FILE_SUFFIXES):
        return True
    return os.path.exists(source)  # noqa: PTH110 - Path.exists raises on a name that is too long


def _from_disk(paths: list[Path], options: dict[str, Any]) -> Tokenizer:
    found = read_paths(paths)
    first = paths[0].absolute()
    name = telling_name(paths[0])
    made = f"Loaded from {', '.join(path.absolute().name for path in paths)}."
    known = tuple(map(as_the_user_knows_it, paths))
    origin = Origin(name or first.name, made, location=known[0] if len(known) == 1 else None)
    tokenizer = _from_files(found, origin, options)
    if not (first.is_dir() and names_its_class(found)):
        tokenizer = with_origin(tokenizer, paths=known)
    if name is None:
        tokenizer = with_origin(tokenizer, name=f"{tokenizer.kind.replace(' ', '-')}-{tokenizer.vocab_size}")
    return tokenizer


def _from_files(found: dict[str, bytes], origin: Origin, options: dict[str, Any]) -> Tokenizer:
    files, remarks = validated(found, origin.name)
    files, assumptions = completed(files, origin)
    tokenizer = Tokenizer(Files(files), origin, notes=(*remarks, *assumptions)).with_options(**options)
    if reference_engine(tokenizer) == FILE:
        note = "transformers 5 cannot load this folder, so it is described by its tokenizer.json alone."
        return replace(tokenizer, notes=(*tokenizer.notes, note))
    return tokenizer
