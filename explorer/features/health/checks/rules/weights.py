"""What the weights and the length limits of the model beside a tokenizer show. No repair rewrites those files."""

from explorer.core.edits import AddedToken, LoadOption, StageEdit
from explorer.core.rules import Example
from explorer.core.wording import counted, listed, quoted
from explorer.engines.protocol import CompleteModelConfig
from explorer.features.chat import Chat
from explorer.features.embeddings import model_size_of
from explorer.features.health.checks.catalogue import CHECKS
from explorer.features.health.checks.checked import CheckedTokenizer
from explorer.features.health.checks.evidence import gives, some
from explorer.features.health.checks.model import (
    POSITIONS,
    SENTENCE_LIMIT,
    TOKENIZER_LIMIT,
    compare_lengths,
    describe_lengths,
    has_head,
)
from explorer.formats.definition import MODEL_CONFIG, Definition, text_model_config
from explorer.formats.pipeline import steps, template
from explorer.probing.conversations import TWO_EXCHANGES, WITH_TOOLS
from explorer.probing.findings import Finding, Remedy
from explorer.probing.undertrained import CREDIT
from explorer.tokenizer.special_ids import role_id
from explorer.tokenizer.value import client

_INPUT, _HEAD = "model.embed_tokens.weight", "lm_head.weight"
_LLAMA = {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 600}
_END = "<|end_of_text|>"


def _count_rows(checked: CheckedTokenizer) -> tuple[int, str] | None:
    """Returns the model's number of rows, and who says so."""
    if tables := checked.given.model.tables:
        return tables.rows, f"{tables.input.name} has {tables.rows:,} rows"
    rows = model_size_of(checked.tokenizer)
    return None if rows is None else (rows, f"config.json has `vocab_size` {rows:,}")


def _find_users(checked: CheckedTokenizer) -> dict[str, set[int]]:
    """Returns the ids that are sure to be fed, by who uses them. Padding is fed, but no row of it is learned."""
    roles = (role for role in checked.profile.roles if role not in ("pad_token", "unk_token"))
    users = {"a role": {each for role in roles if (each := role_id(checked.tokenizer, role)) is not None}}
    if template := checked.template:
        chats = (chat for chat in map(checked.read, (TWO_EXCHANGES, WITH_TOOLS)) if isinstance(chat, Chat))
        written = {
            each for chat in chats for each, is_content in zip(chat.ids, chat.is_content, strict=True) if not is_content
        }
        users["the chat template"] = written | {
            each for text, each in template.added_ids.items() if text in template.source
        }
    users["your data"] = {each for data in (checked.tally, checked.given.batches) if data for each in data.used_ids}
    return users


@CHECKS.register(
    "beyond-the-model",
    order=370,
    severity="error",
    example=Example("gpt2", [AddedToken("<NEW>")], patches={MODEL_CONFIG: {"vocab_size": 600}}, has_fix=False),
)
def beyond_the_model(checked: CheckedTokenizer) -> Finding | None:
    """Some ids have no row in the model's embeddings."""
    rows, evidence = _count_rows(checked) or (None, "")
    if rows is None or not (beyond := {token: token_id for token, token_id in checked.ids.items() if token_id >= rows}):
        return None
    users = [name for name, ids in _find_users(checked).items() if not ids.isdisjoint(beyond.values())]
    is_known = checked.given.model.tables is not None  # a config alone may be that of a model before its resizing
    return Finding(
        f"The model has no embedding for {counted(len(beyond), 'token')}: {some(beyond)}. It fails on a text that has "
        "one. `fit` writes a model that has the rows, and `resize_token_embeddings` adds them in memory.",
        f"{evidence}, and the ids run to {max(checked.tokens):,}."
        + (f" Such an id is used by {listed(users)}." if users else ""),
        severity="note" if not (is_known and users) else "error" if "your data" in users else "warning",
    )


@CHECKS.register(
    "spare-rows",
    order=371,
    severity="note",
    example=Example("gpt2", patches={MODEL_CONFIG: {"vocab_size": 640}}, has_fix=False),
)
def spare_rows(checked: CheckedTokenizer) -> Finding | None:
    """The model has more rows than the tokenizer has ids."""
    rows, evidence = _count_rows(checked) or (0, "")
    if checked.tokenizer.report or (spare := rows - max(checked.tokens, default=0) - 1) <= 0:
        return None
    return Finding(
        f"The model has {counted(spare, 'spare row')}, which added tokens take with no resizing. "
        "`resize_token_embeddings(len(tokenizer))` would shrink it, after which its adapters do not load.",
        f"{evidence}, and the ids run to {max(checked.tokens):,}.",
    )


@CHECKS.register(
    "config-misstates-rows",
    order=372,
    severity="error",
    example=Example("gpt2", patches={MODEL_CONFIG: _LLAMA}, tables={_INPUT: 608}, has_fix=False),
    needs_pipeline=False,
    needs_weights=True,
)
def config_misstates_rows(checked: CheckedTokenizer) -> Finding | None:
    """config.json has another `vocab_size` than the weights have rows."""
    tables, stated = checked.given.model.tables, model_size_of(checked.tokenizer)
    # Llama 3.2 Vision and Idefics keep a few rows for pictures past the text's own.
    if not tables or stated in (None, tables.rows) or "vision_config" in checked.model_config:
        return None
    return Finding(
        "config.json has another `vocab_size` than the weights have rows, so transformers refuses to load them.",
        f"It says {stated:,}, and {tables.input.name} has {tables.rows:,}.",
    )


@CHECKS.register(
    "head-not-as-configured",
    order=373,
    severity="error",
    example=Example(
        "gpt2",
        patches={MODEL_CONFIG: _LLAMA | {"tie_word_embeddings": True}},
        tables={_INPUT: 600, _HEAD: 600},
        has_fix=False,
    ),
    needs_weights=True,
)
def head_not_as_configured(checked: CheckedTokenizer) -> Finding | None:
    """The config calls the head tied and the weights hold one of its own, or the other way round."""
    tables, config = checked.given.model.tables, checked.model_config
    if tables and tables.head == "absent" and has_head(config) and config.get("tie_word_embeddings") is False:
        return Finding(
            "The weights hold no head, and the config says that it is not tied, so transformers starts it at random.",
            f"`tie_word_embeddings` is false, and the only table is {tables.input.name}.",
        )
    if not (tables and tables.output and tables.head == "own" and checked.is_loaded_by_transformers):
        return None
    if not client(checked.tokenizer).ask(CompleteModelConfig(config)).get("tie_word_embeddings"):
        return None
    return Finding(
        "The head is not really tied, although the config of transformers 5 says so. Code that goes by the config, "
        "such as `resize_token_embeddings`, can put the one table in the place of the other. `fit` keeps them apart.",
        f"{tables.output.name} has other values than {tables.input.name}.",
        severity="warning",
    )


@CHECKS.register(
    "length-limits-differ",
    order=374,
    severity="warning",
    example=Example("gpt2", [LoadOption("model_max_length", 512)], patches={MODEL_CONFIG: {"n_positions": 128}}),
    needs_pipeline=False,
)
def length_limits_differ(checked: CheckedTokenizer) -> Finding | None:
    """The length limits of the tokenizer, the model's positions and sentence-transformers are not the same."""
    model = checked.given.model
    lengths = compare_lengths(checked.tokenizer, model)
    limits, fails_beyond = lengths.limits, bool(model.tables and model.tables.has_position_table)
    winner = limits.get(SENTENCE_LIMIT) or limits.get(TOKENIZER_LIMIT)
    if len(set(limits.values())) < 2 and not (fails_beyond and POSITIONS in limits and not winner):
        return None
    if POSITIONS not in limits or (winner and winner <= limits[POSITIONS]):
        return Finding("The length limits are not the same.", describe_lengths(lengths), severity="note")
    positions = limits[POSITIONS]
    remedy = Remedy(
        f"Set `model_max_length` to {positions:,}.",
        lambda: checked.tokenizer.with_options(model_max_length=positions),
        optional=True,
    )
    return Finding(
        "Truncation lets through more tokens than the model " + ("can take." if fails_beyond else "was made for."),
        describe_lengths(lengths),
        [remedy],
        severity="warning" if fails_beyond else "note",
    )


@CHECKS.register(
    "end-token-after-prompt",
    order=375,
    severity="warning",
    example=Example(
        "llama3",
        [StageEdit("post_processor", template(["$A", _END], ["$A", _END, "$B", _END], {_END: 1}))],
        patches={MODEL_CONFIG: _LLAMA},
    ),
)
def end_token_after_prompt(checked: CheckedTokenizer) -> Finding | None:
    """The model generates, and the tokenizer puts its end token after every prompt."""
    config, end = text_model_config(checked.model_config), role_id(checked.tokenizer, "eos_token")
    if config.get("is_encoder_decoder") or not any(
        each in str(config.get("architectures")) for each in ("ForCausalLM", "LMHead")
    ):
        return None
    [encoding] = client(checked.tokenizer).encode_texts(["Hello"], True)
    if not (encoding.automatic[1] and encoding.ids[-1] == end):
        return None
    token = checked.profile.roles["eos_token"]

    def drop_end(draft: Definition) -> None:
        for step in steps(draft.pipeline["post_processor"]):
            for kind in {"single", "pair"} & step.keys():
                step[kind] = [piece for piece in step[kind] if piece.get("SpecialToken", {}).get("id") != token]
        if "add_eos_token" in draft.settings:
            draft.settings["add_eos_token"] = False

    return Finding(
        f"Every prompt ends with {quoted(token)}, so the model takes it for finished and starts something else. That "
        "suits a training on plain texts, and is wrong for generating. Load it with `add_eos_token=False` then.",
        gives(encoding),
        [checked.rewrite(f"Put no {quoted(token)} after a text.", drop_end)],
    )


@CHECKS.register(
    "undertrained-token",
    order=376,
    severity="warning",
    example=Example(
        "gpt2", patches={MODEL_CONFIG: _LLAMA}, tables={_INPUT: 600}, call={"weights": True}, has_fix=False
    ),
    needs_weights=True,
)
def undertrained_token(checked: CheckedTokenizer) -> Finding | None:
    """The template, a role or your data uses a token whose row was never trained. It needs `weights=True`."""
    if not (indicators := checked.given.model.undertrained):
        return None
    used = {name: sorted(ids & indicators.keys() & checked.tokens.keys()) for name, ids in _find_users(checked).items()}
    evidence = [f"{some(map(checked.tokens.__getitem__, ids))} by {name}" for name, ids in used.items() if ids]
    if not evidence:
        return None
    return Finding(
        "Tokens are used whose rows training seems never to have reached. The model cannot tell such tokens apart, and "
        "a loss on them can blow up. Use others, or train the embeddings and the head too, which LoRA alone does not.",
        f"That is {listed(evidence)}. {CREDIT}",
    )
