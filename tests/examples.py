"""A rule's example as a tokenizer, and what must hold of a cause's fix."""

import json
import shutil
import subprocess

import numpy as np
from safetensors.numpy import save_file

import explorer
from explorer.core.files import Files, temporary_folder
from explorer.engines.table import ENGINES
from explorer.tokenizer.value import Origin, Tokenizer, files_of, with_edits


def merge_patch(target, patch):
    """RFC 7396"""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def with_weights(tokenizer, tables):
    folder = temporary_folder(owner=with_weights)
    shutil.copytree(files_of(tokenizer).folder(), folder, dirs_exist_ok=True)
    chance = np.random.default_rng(0)
    tensors = {name: chance.normal(size=(rows, 32)) * (np.arange(rows) > 0)[:, None] for name, rows in tables.items()}
    save_file(tensors, folder / "model.safetensors")
    return explorer.load(folder)


def tokenizer_of(example, base):
    if example.patches:
        files = files_of(base)
        patched = {
            name: json.dumps(merge_patch(files.json(name), patch)).encode() for name, patch in example.patches.items()
        }
        base = Tokenizer(Files({**files, **patched}), Origin("example"))
    if example.tables:
        base = with_weights(base, example.tables)
    return with_edits(base, example.edits)


def assert_fix_works(cause, engines):
    assert cause.fix, f"{cause.kind} has no fix"
    given = cause.fix.tried_on
    again = explorer.compare(cause.fix.tokenizer, given.argument, engines, **given.options)
    assert again.agree
    assert cause.affects not in again.differences


def in_plain_4(expression, *folders):
    """Its value for each folder's `tok` in transformers 4.57, with none of our code."""
    code = (
        "import json, sys, transformers\n"
        f"print(json.dumps([{expression} for tok in map(transformers.AutoTokenizer.from_pretrained, sys.argv[1:])]))"
    )
    command = [ENGINES["4.57-fast"].environment.install(), "-I", "-c", code, *folders]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
