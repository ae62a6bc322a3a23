"""Files in one folder that contradict each other."""

from collections.abc import Iterator
from itertools import zip_longest

from explorer.core.encodings import Json
from explorer.core.rules import Example
from explorer.core.wording import quoted
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.repairs import (
    drop_sentencepiece_model,
)
from explorer.formats.definition import ROLES, Definition
from explorer.formats.pipeline import merge_pairs, prefix_space, single_template, step_types, steps
from explorer.probing.findings import Finding
from explorer.tokenizer.rebuild import with_configured_ends
from explorer.tokenizer.value import files_of, unedited


@CHECKS.register(
    "files-disagree",
    order=130,
    severity="error",
    example=Example("gpt2", patches={"added_tokens.json": {"<NEW>": 600}}),
)
def files_disagree(checked: CheckedTokenizer) -> Finding | None:
    """Files in the folder contradict each other."""
    if not checked.stored:
        return None
    stale_models = list(_sentencepiece_conflicts(checked))
    about_ids = [
        *_vocabulary_conflicts(checked),
        *_merge_conflicts(checked),
        *stale_models,
        *_added_token_conflicts(checked),
    ]
    if not (conflicts := [*about_ids, *_setting_conflicts(checked)]):
        return None

    def agree(draft: Definition) -> None:
        if stale_models:
            drop_sentencepiece_model(draft)
        for name in ("normalizer", "pre_tokenizer"):
            if step_types(draft.pipeline[name]) == step_types(checked.profile.stages[name]):
                draft.pipeline[name] = checked.profile.stages[name]

    return Finding(
        "The files contradict each other, so the result depends on which of them a library reads.",
        " ".join(conflicts[:4]),
        [checked.rewrite("Write every file anew, to agree with tokenizer.json and the settings of its config.", agree)],
        severity="error" if about_ids else "warning",
    )


def _vocabulary_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files = files_of(checked.tokenizer)
    listings = {"vocab.json": files.json("vocab.json")} if "vocab.json" in files else {}
    if "vocab.txt" in files:
        lines = files["vocab.txt"].decode().rstrip("\n").split("\n")
        listings["vocab.txt"] = {token: token_id for token_id, token in enumerate(lines)}
    added = {token["content"] for token in checked.profile.added}
    for name, ids in listings.items():
        for token in (*checked.entries, *ids):
            may_be_missing = token in added and token not in ids
            if not may_be_missing and ids.get(token) != checked.ids.get(token):
                yield _two_ids(token, name, ids.get(token), checked.ids.get(token))
                break


def _merge_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files, model = files_of(checked.tokenizer), checked.pipeline["model"]
    if "merges.txt" not in files or "merges" not in model:
        return
    lines = files["merges.txt"].decode().split("\n")
    written = [tuple(line.split()) for line in lines if line.strip() and not line.startswith("#version")]
    pairs = merge_pairs(model)
    for number, (in_text, in_json) in enumerate(zip_longest(written, pairs), 1):
        if in_text != in_json:
            yield (
                f"merges.txt has {len(written):,} merges and tokenizer.json {len(pairs):,}; "
                f"they first differ at number {number:,}."
            )
            return


def _two_ids(token: str, name: str, there: object, here: object) -> str:
    there, here = ("missing" if token_id is None else token_id for token_id in (there, here))
    return f"{quoted(token)} is {there} in {name} and {here} in tokenizer.json."


def _sentencepiece_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    for name, data in files_of(checked.tokenizer).items():
        if name.endswith(".model"):
            from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

            # Classes shift the ids and rename placeholders, so only the other pieces' order must agree.
            ids = [checked.ids.get(piece, -1) for piece in model_pieces(data) if piece[:1] not in "<["]
            if -1 in ids or ids != sorted(ids):
                yield f"{name} has other pieces than tokenizer.json, or has them in another order."


def _added_token_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    stored = checked.entries | {t["content"]: t["id"] for t in checked.stored.get("added_tokens", [])}
    in_config = checked.config.get("added_tokens_decoder", {})
    listings = {
        "added_tokens.json": files_of(checked.tokenizer).json("added_tokens.json"),
        "tokenizer_config.json": {token.get("content"): key for key, token in in_config.items()},
    }
    for name, ids in listings.items():
        for token, said in ids.items():
            # An id that loading changes is another check's fault.
            if token not in stored or str(said) not in (str(stored[token]), str(checked.ids.get(token))):
                yield _two_ids(token, name, said, stored.get(token))
                break


def _setting_conflicts(checked: CheckedTokenizer) -> Iterator[str]:
    files, config = files_of(checked.tokenizer), checked.config
    mapped = files.json("special_tokens_map.json")
    for role in ROLES:
        in_config, in_map = _content(config.get(role)), _content(mapped.get(role))
        if in_config and in_map and in_config != in_map:
            yield (
                f"`{role}` is {quoted(str(in_config))} in tokenizer_config.json "
                f"and {quoted(str(in_map))} in special_tokens_map.json."
            )
    normalizers = steps(checked.stored.get("normalizer"))
    in_pipeline = {
        "add_prefix_space": prefix_space(checked.stored),
        "do_lower_case": normalizers[0].get("lowercase") if len(normalizers) == 1 else None,
    }
    for name, value in in_pipeline.items():
        if None not in (value, config.get(name)) and value != config[name]:
            yield f"`{name}` is {config[name]} in tokenizer_config.json and {value} in tokenizer.json."
    if "post_processor" in checked.stored:
        stored, asked = (
            _layout(checked.stored),
            _layout(with_configured_ends(unedited(checked.tokenizer), checked.stored)),
        )
        if stored != asked:
            yield (
                f"`add_bos_token` and `add_eos_token` in tokenizer_config.json ask for {asked}, and tokenizer.json "
                f"has {stored}. transformers 4 follows the settings, and 5 departs from them."
            )
    inline, in_file = config.get("chat_template"), files.get("chat_template.jinja")
    if isinstance(inline, str) and in_file is not None and in_file.decode().strip() != inline.strip():
        yield "chat_template.jinja and tokenizer_config.json hold different chat templates."


def _layout(pipeline: Json) -> str:
    return quoted(" ".join(name.replace("$A", "text") for name, _ in single_template(pipeline["post_processor"])), 80)


def _content(token: object) -> object:
    """Returns a token's text, which the files give as it is or in a dict with its flags."""
    return token.get("content") if isinstance(token, dict) else token
