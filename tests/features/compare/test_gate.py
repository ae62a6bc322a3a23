"""Unasked, no repair, fix or export gives a trained model other input than the tokenizer's own files state."""

import json
import random

import pytest
import sentencepiece
import tokenizers
from transformers import AutoTokenizer

import explorer
from explorer import ExplorerError
from explorer.features.export import draft
from explorer.tokenizer.value import files_of
from tests.chat_models import FAMILIES, TOOLS, WITH_A_CALL, saved, turns
from tests.examples import in_plain_4
from tests.shapes import deepseek

pytestmark = pytest.mark.slow

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
RELEASES = ["4.57-fast", "fast"]
HISTORY = turns("Name a fruit.", "A pear.", "Another?")
# As in GLM, the next role's marker is all that ends a turn.
NEXT_ROLE_ENDS_A_TURN = (
    "{% for m in messages %}<|{{ m.role }}|>\n{{ m.content }}{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
TEMPLATES = {name: family.unmarked for name, family in FAMILIES.items()} | {"glm": NEXT_ROLE_ENDS_A_TURN}
MARKERS = [*dict.fromkeys(marker for family in FAMILIES.values() for marker in family.markers)]
_PARTS = [
    "the",
    " ferry",
    "Hello",
    " ",
    "  ",
    "\n",
    "\t",
    "12",
    "é",
    "日本",
    "🙂",
    ".",
    "<s>",
    "</s>",
    "[SEP]",
    *MARKERS,
]


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def written(tokenizer, folder):
    return explorer.export(tokenizer, folder, engines=[]).path


def what_a_trainer_reads(folder, texts):
    tok = AutoTokenizer.from_pretrained(folder)
    chats = [(HISTORY, None), (turns(*texts[:4]), None), (WITH_A_CALL, TOOLS)]
    return {
        "texts": dict(tok(texts)),
        "pairs": dict(tok(texts, texts[::-1], truncation=True, max_length=12)),
        "prompts": [tok.apply_chat_template(*chat, add_generation_prompt=True)["input_ids"] for chat in chats],
        "settings": (tok.chat_template, tok.special_tokens_map, len(tok), tok.padding_side, tok.model_max_length),
    }


@pytest.mark.parametrize("seed", range(18))
def test_default_repairs_and_exports_keep_a_sound_tokenizers_input(trained, tmp_path, seed):
    """Each style meets three shapes of template, with random roles, flags and stop tokens."""
    chance = random.Random(seed)
    tok = AutoTokenizer.from_pretrained(files_of(trained(STYLES[seed % 6])).folder())
    flags = {"lstrip": chance.random() < 0.3, "rstrip": chance.random() < 0.3}
    markers = [marker for marker in MARKERS if chance.random() < 0.9]
    tok.add_tokens([tokenizers.AddedToken(each, special=True, normalized=False, **flags) for each in markers])
    tok.eos_token, tok.bos_token = tok.eos_token or markers[0], tok.bos_token or markers[1]
    tok.pad_token = chance.choice([tok.pad_token, tok.eos_token])
    tok.chat_template = list(TEMPLATES.values())[(seed + seed // 6) % len(TEMPLATES)]
    tok.padding_side = chance.choice(["left", "right"])
    stops = tok.convert_tokens_to_ids([tok.eos_token, *chance.sample(markers, 2)])
    source = saved(tok, tmp_path / "source", generation_config={"eos_token_id": stops})
    texts = ["".join(chance.choices(_PARTS, k=chance.randint(1, 8))) for _ in range(40)]

    expected = what_a_trainer_reads(source, texts)
    assert what_a_trainer_reads(written(source, tmp_path / "plain"), texts) == expected
    repaired = explorer.check(source).repaired()
    assert what_a_trainer_reads(written(repaired, tmp_path / "repaired"), texts) == expected


@pytest.fixture
def start_only_in_the_config(tmp_path, sample_path):
    folder = tmp_path / "source"
    folder.mkdir()
    deepseek(folder, sample_path)
    return folder


def mended_by(way, folder):
    if way == "repair":
        return explorer.check(folder).repaired()
    if way == "compare":
        return explorer.compare(folder, "The ferry", RELEASES).causes[0].fix.tokenizer
    if way == "hunt":
        return explorer.hunt(folder, RELEASES).examples[0].causes[0].fix.tokenizer
    return folder


@pytest.mark.parametrize("way", ["export", "repair", "compare", "hunt"])
def test_the_start_token_that_the_config_asks_for_stays(start_only_in_the_config, tmp_path, way):
    folder = start_only_in_the_config
    result = explorer.export(mended_by(way, folder), tmp_path / "out", engines=RELEASES)
    before, after = in_plain_4("[dict(tok('The ferry', 'left')), tok.padding_side]", folder, result.path)
    assert before == after and before[0]["input_ids"][0] == 0
    assert dict(AutoTokenizer.from_pretrained(result.path)("The ferry", "left")) == before[0]
    assert result.proof.ok and "4.57-fast" not in result.proof.changed


def test_the_start_token_stays_without_any_older_release(start_only_in_the_config, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path / "no-engines"))
    health = explorer.check(start_only_in_the_config)
    assert "files-disagree" in [finding.code for finding in health.findings]
    for name, tokenizer in {"plain": start_only_in_the_config, "repaired": health.repaired()}.items():
        assert AutoTokenizer.from_pretrained(written(tokenizer, tmp_path / name)).encode("The ferry")[0] == 0


def test_the_cause_names_the_release_that_departs_from_the_files(start_only_in_the_config):
    [cause] = explorer.compare(start_only_in_the_config, "The ferry", RELEASES).causes
    assert cause.kind == "config-bos-ignored-by-5" and "5-fast departs" in cause.explanation
    assert not cause.fix.optional


@pytest.mark.parametrize(
    ("class_name", "settings"),
    [
        ("LlamaTokenizerFast", {"add_bos_token": True, "add_eos_token": True}),
        ("GPTNeoXTokenizer", {"add_bos_token": True}),
        ("CohereTokenizer", {"add_bos_token": False, "add_eos_token": True}),
        ("GPT2Tokenizer", {"add_bos_token": True}),  # whose fast class never read it
        ("PreTrainedTokenizerFast", {"add_bos_token": True, "add_eos_token": True}),
    ],
)
def test_the_config_decides_the_ends_where_4_followed_it(start_only_in_the_config, tmp_path, class_name, settings):
    folder = start_only_in_the_config
    edit_json(folder / "tokenizer_config.json", tokenizer_class=class_name, **settings)
    out = written(folder, tmp_path / "out")
    before, after = in_plain_4("tok.encode('the ferry')", folder, out)
    assert before == after == AutoTokenizer.from_pretrained(out).encode("the ferry")


@pytest.mark.parametrize("normalized", [False, True])
def test_a_lone_sentencepiece_model_is_exported_as_sentencepiece_splits(shaped, tmp_path, normalized):
    """transformers 5 converts it otherwise, and the export must not carry that into the other libraries."""
    folder = tmp_path / "source"
    folder.mkdir()
    for name, data in files_of(shaped("llama-sentencepiece")).items():
        (folder / name).write_bytes(data)
    start = {"__type": "AddedToken", "content": "<s>", "normalized": normalized}
    edit_json(folder / "tokenizer_config.json", bos_token=start)
    real = sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
    expected = [[1, *real.encode(" the")], [1, *real.encode("a   the")], [1, *real.encode("a"), 1, *real.encode("the")]]
    texts = [" the", "a   the", "a<s>the"]
    assert AutoTokenizer.from_pretrained(folder)(texts)["input_ids"] != expected
    out = written(folder, tmp_path / "out")
    assert AutoTokenizer.from_pretrained(out)(texts)["input_ids"] == expected
    assert in_plain_4(f"tok({texts})['input_ids']", out) == [expected]


def test_the_prompt_stays_where_the_next_role_ends_a_turn(trained, tmp_path):
    tok = AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder())
    tok.add_tokens(["<|user|>", "<|assistant|>", "<|system|>", "<pad>"], special_tokens=True)
    tok.pad_token, tok.chat_template = "<pad>", NEXT_ROLE_ENDS_A_TURN
    stops = tok.convert_tokens_to_ids([tok.eos_token, "<|user|>"])
    health = explorer.check(saved(tok, tmp_path, generation_config={"eos_token_id": stops}))
    prompt = explorer.chat(health.repaired(), HISTORY, add_generation_prompt=True)
    assert prompt.text == tok.apply_chat_template(HISTORY, add_generation_prompt=True, tokenize=False)
    assert health.ok


# Those whose example's repair changes no input, or only restores what its files state.
def test_a_stale_id_is_restored_unasked(trained, tmp_path):
    backend = tokenizers.Tokenizer.from_buffer(files_of(trained("bert"))["tokenizer.json"])
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 102), ("[CLS]", 101))
    backend.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    assert explorer.check(tmp_path).repaired().encode("").ids == list(map(backend.token_to_id, ["[CLS]", "[SEP]"]))


def test_a_fix_that_follows_the_users_option_goes_before_one_that_drops_it(trained):
    tokenizer = trained("gpt2").with_options(add_bos_token=True)
    fix = explorer.compare(tokenizer, "the", RELEASES).causes[0].fix
    expected = AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder(), add_bos_token=True).encode("the")
    assert [fix.tokenizer.encode("the", each).ids for each in RELEASES] == [expected] * 2 and not fix.optional


def test_a_fix_that_drops_the_users_option_is_optional(trained):
    fix = explorer.compare(trained("gpt2").with_options(add_prefix_space=True), "the", ["file", "fast"]).causes[0].fix
    assert fix.optional and "already trained" in fix.cost


@pytest.mark.parametrize(
    "harm",
    [
        lambda tok: tok.with_stage("normalizer", {"type": "Lowercase"}),
        lambda tok: tok.with_options(chat_template="{{ messages[0].content }}?"),
        lambda tok: tok.with_options(truncation_side="left"),
        lambda tok: tok.with_options(pad_token="<unk>"),
        lambda tok: tok.with_options(model_input_names=["input_ids", "token_type_ids"]),
    ],
)
def test_files_that_would_change_the_input_are_not_written_even_without_a_proof(trained, tmp_path, monkeypatch, harm):
    tokenizer = trained("roberta").with_options(chat_template="{{ messages[0].content }}!")
    before = {path: path.read_bytes() for path in written(tokenizer, tmp_path).iterdir()}
    rebuild = draft.rebuild
    monkeypatch.setattr(draft, "rebuild", lambda source, **options: rebuild(harm(source), **options))
    with pytest.raises(ExplorerError, match="Nothing was changed"):
        explorer.export(tokenizer, tmp_path, overwrite=True, engines=[])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_stored_truncation_and_padding_go_only_when_asked(trained, tmp_path):
    backend = tokenizers.Tokenizer.from_buffer(files_of(trained("bert"))["tokenizer.json"])
    backend.enable_truncation(300, direction="left")
    backend.enable_padding(length=8, pad_id=backend.token_to_id("[PAD]"))
    health = explorer.check(backend)
    kept = tokenizers.Tokenizer.from_file(str(written(health.repaired(), tmp_path / "kept") / "tokenizer.json"))
    assert (kept.truncation, kept.padding) == (backend.truncation, backend.padding)
    asked = written(health.repaired(["stored-truncation", "stored-padding"]), tmp_path / "asked")
    bare = tokenizers.Tokenizer.from_file(str(asked / "tokenizer.json"))
    assert (bare.truncation, bare.padding) == (None, None)


def test_dropout_is_exported_and_does_not_pass_for_a_change(trained, tmp_path):
    backend = tokenizers.Tokenizer.from_buffer(files_of(trained("llama3"))["tokenizer.json"])
    backend.model.dropout = 0.5
    result = explorer.export(explorer.load(backend).with_token("<NEW>"), tmp_path, engines=["fast", "file"])
    assert result.proof.ok and tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).model.dropout == 0.5
