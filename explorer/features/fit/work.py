"""Write a complete model for a tokenizer that was made from its own."""

from __future__ import annotations  # so that help() shows the types by their short names

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from explorer.core import progress
from explorer.core.encodings import Json
from explorer.core.errors import ExplorerError
from explorer.core.files import SAMPLE_CORPUS, user_path
from explorer.core.inputs import checked_flag
from explorer.core.wording import format_bytes
from explorer.features.embeddings import embedding_map, find_new_ids
from explorer.features.export import Destination, draft_for_fitted_model, fitted_model_card, model_card, write_folder
from explorer.features.fit.configs import complete_config, fit_configs
from explorer.features.fit.refusals import (
    open_model,
    refuse_second_vocabulary,
    refuse_source_as_target,
    refuse_stranger,
)
from explorer.features.fit.result import Fitted
from explorer.features.fit.running import start_runner
from explorer.features.fit.tensors import Plan, Table, write_shard
from explorer.features.fit.view import list_figures
from explorer.formats.definition import MODEL_CONFIG, text_model_config
from explorer.formats.folder import json_bytes
from explorer.probing.counting import CorpusCounts, count_tokens
from explorer.sources.calls import recorded
from explorer.sources.corpora import Corpus
from explorer.sources.corpora.several import take_apart
from explorer.sources.models import INDEX, ModelFolder, Shard, find_id_axis, find_tables, is_output, read_json
from explorer.sources.naming import all_failed, named_corpora
from explorer.sources.tokenizers import TokenizerSource, load
from explorer.sources.types import CorpusSource
from explorer.tokenizer.value import Tokenizer, client, origin_of

_STALE = re.compile(
    r"(generation_|adapter_)?config\.json|(model|pytorch_model)(-\d+-of-\d+)?\.(safetensors|bin)(\.index\.json)?"
)
# A processor's settings, the modules of sentence-transformers, the model's own code, and its licence.
_CARRIED = re.compile(
    r"\w*processor_config\.json|sentence_bert_config\.json|config_sentence_transformers\.json|modules\.json"
    r"|\d+_\w+/(config\.json|model\.safetensors)|(modeling|configuration|processing)_\w+\.py|(?i:licen[cs]e|notice)[\w.-]*"
)
_PROOF_TEXT = "The ferry left the harbour at six, and she was on it."


@recorded()
def fit(
    model: TokenizerSource,
    tokenizer: TokenizerSource,
    folder: str | os.PathLike[str],
    corpora: Mapping[str, CorpusSource] | CorpusSource | None = None,
    engine: str | None = None,
    overwrite: bool = False,
) -> Fitted:
    """Writes `model`, which is a folder or a Hub name, with a row for each id of `tokenizer`. It needs no PyTorch.

    The folder gets the weights, the configs, the proven tokenizer and a card. The result has its `path`, and `notes`
    that say whether it needs training. It counts the tokens of `corpora`, before and after. An `engine` that has
    PyTorch, such as "python:.venv", runs both models: it proves the kept logits, and measures bits per byte.
    """
    if (
        not isinstance(folder, str | os.PathLike)
        or not os.fspath(folder).strip()
        or str(folder).lower().endswith(".zip")
    ):
        raise ExplorerError("Give the path of a folder to write, such as 'my-model'.")
    destination = Destination(user_path(folder), checked_flag(overwrite, "overwrite"), _STALE)
    with progress.shown():
        old, source, shards = open_model(model)
        refuse_source_as_target(source, destination.path)
        destination.refuse_if_taken([*filter(_CARRIED.fullmatch, source.files), "MODEL.md", "TOKENIZER.md"])
        new = load(tokenizer)
        refuse_stranger(old, new)
        found, config = embedding_map(old, new), complete_config(old)
        plan, size = _make_plan(source, shards, config, found.rows), text_model_config(config)["vocab_size"]
        configs = {name: json_bytes(own) for name, own in fit_configs(old, new, config, found.rows).items()}
        counts = _count_tokens(old, new, corpora)
        kept = find_new_ids(plan.rows)
        tensors = [tensor for shard in shards for tensor in shard.tensors]
        with start_runner(engine) as runner:
            draft = draft_for_fitted_model(new, configs[MODEL_CONFIG])
            fitted = Fitted(
                destination.path,
                old.name,
                rows=(size, len(plan.rows)),
                parameters=(
                    Plan([], {}).count_parameters(tensors),
                    plan.count_parameters(tensors),
                ),
                new_rows=len(plan.rows) - len(kept),
                tokens={
                    name: (counts.usage["old", name].counts.total(), counts.usage["new", name].counts.total())
                    for name in counts.sizes
                },
                proof=draft.proof,
                run=None,
                remarks=(*draft.notes, *counts.notes),
            )
            with destination.staging() as staged:
                write_folder({**draft.files, **configs}, staged)
                _write_weights(source, shards, plan, staged)
                if runner:
                    texts = {name: own.start for name, own in counts.sizes.items()} or _read_sample()
                    [ids] = client(old).ids([_PROOF_TEXT], True)
                    fed = [each for each in ids or [] if each in kept] or list(kept)[-8:]
                    folders = (source.fetch(MODEL_CONFIG).parent, staged)
                    fitted = replace(fitted, run=runner.run(folders, kept, fed, texts, fitted.parameters[0]))
                write_folder(_make_cards(fitted, old, source, model_card(draft), destination), staged)
                progress.raise_if_interrupted()
    return fitted


def _make_plan(source: ModelFolder, shards: list[Shard], config: Json, rows: list[list[int]]) -> Plan:
    size = text_model_config(config)["vocab_size"]
    refuse_second_vocabulary(config, size)
    if max(find_new_ids(rows), default=0) >= 1.01 * size:
        raise ExplorerError(f"{source.name} has {size:,} rows, too few for the tokenizer beside it.")
    known = find_tables(source, config)
    has_sides = (
        known
        and known.head == "own"
        and not config.get("is_encoder_decoder")
        and "MaskedLM" not in str(config.get("architectures"))
    )
    tables = {}
    for tensor in (tensor for shard in shards for tensor in shard.tensors):
        if (axis := find_id_axis(tensor, config)) is not None:
            if not tensor.is_plain:
                raise ExplorerError(
                    f"{tensor.name} is quantized to {tensor.dtype}. Fit the model that it was made from."
                )
            tables[tensor.name] = Table(axis, ("output" if is_output(tensor) else "input") if has_sides else "both")
    if not tables:
        raise ExplorerError(f"No table can be placed: none of {source.name} has {size:,} rows, as its config says.")
    return Plan([[each for each in ids if each < size] for ids in rows], tables)


def _count_tokens(
    old: Tokenizer, new: Tokenizer, corpora: Mapping[str, CorpusSource] | CorpusSource | None
) -> CorpusCounts:
    if corpora is None:
        return CorpusCounts({}, {}, {})
    named = take_apart(corpora, None) if isinstance(corpora, list | tuple) else named_corpora(corpora)
    counts = count_tokens({"old": old, "new": new}, {name: Corpus(each) for name, each in named.items()})
    if counts.failures:
        raise all_failed(counts.failures)
    return counts


def _read_sample() -> dict[str, list[str]]:
    return {"the built-in English sample": SAMPLE_CORPUS.read_text("utf-8").splitlines()[:20]}


def _write_weights(source: ModelFolder, shards: list[Shard], plan: Plan, folder: Path) -> None:
    """Writes the shards, their index and the files that go with them unchanged."""
    tensors = [tensor for shard in shards for tensor in shard.tensors]
    total, done = sum(map(plan.find_size, tensors)), 0
    if total > (free := shutil.disk_usage(folder).free):
        raise ExplorerError(f"The model takes {format_bytes(total)}, and that disk has {format_bytes(free)} free.")
    with progress.phase("Writing the weights", total) as advance:

        def add(size: int) -> None:
            nonlocal done
            done += size
            advance(done)

        for shard in shards:
            write_shard(source, shard, plan, folder / shard.file, add)
    files = {name: source.fetch(name).read_bytes() for name in source.files if _CARRIED.fullmatch(name)}
    if shards[0].file != "model.safetensors":
        source.fetch(INDEX)  # an engine loads the source from its folder
        metadata = {"total_parameters": plan.count_parameters(tensors), "total_size": total}
        files[INDEX] = json_bytes(read_json(source, INDEX) | {"metadata": metadata})
    write_folder(files, folder)


def _make_cards(
    fitted: Fitted, old: Tokenizer, source: ModelFolder, of_tokenizer: bytes, destination: Destination
) -> dict[str, bytes]:
    """Returns the model's card and its tokenizer's. A README that someone else wrote stays as it is."""
    metadata: Json = {"base_model": old.name} if origin_of(old).on_hub else {}
    theirs = source.read("README.md", 0, 4000).decode(errors="replace") if "README.md" in source.files else ""
    if licence := re.search(r"^license: *([\w.-]+)\s*$", theirs, re.MULTILINE):
        metadata["license"] = licence[1]
    figures = (f"{name}: {before} before, and {after} after." for name, before, after, _ in list_figures(fitted))
    sentences = [f"This is {old.name}, fitted to another tokenizer with Tokenizer Explorer.", fitted.verdict, *figures]
    name = "README.md" if destination.existing().card_name == "README.md" else "MODEL.md"
    return {
        name: fitted_model_card(destination.path.absolute().name, metadata, sentences),
        "TOKENIZER.md": of_tokenizer,
    }
