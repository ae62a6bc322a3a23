"""Each fault is planted with the real libraries or in the files, found, repaired and looked for again."""

import json

import pytest
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer, BartTokenizer

import explorer
from explorer import ExplorerError
from explorer.features.health.checks.catalogue import CHECKS
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.slow

FAULTS = {}


class FaultMaker:
    def __init__(self, trained, folder, lines):
        self.trained, self.folder, self.lines = trained, folder, lines

    def saved(self, style, file=None, change=None):
        explorer.export(self.trained(style), self.folder, engines=[])
        return self.edit(file, change) if file else self.folder

    def edit(self, file, change):
        content = json.loads((self.folder / file).read_bytes())
        change(content)
        (self.folder / file).write_text(json.dumps(content))
        return self.folder

    def backend(self, style):
        return Tokenizer.from_str(files_of(self.trained(style))["tokenizer.json"].decode())

    def learn(self, model, trainer, splitter, decoder, first=()):
        tokenizer = Tokenizer(model)
        tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoder
        tokenizer.add_tokens(list(first))
        tokenizer.train_from_iterator(self.lines, trainer)
        return tokenizer

    def byte_level(self, first=(), **options):
        trainer = trainers.BpeTrainer(vocab_size=400, show_progress=False, **options)
        return self.learn(models.BPE(), trainer, pre_tokenizers.ByteLevel(False), decoders.ByteLevel(), first)

    def marked(self, model, trainer, **options):
        chosen = trainer(vocab_size=300, show_progress=False, **options)
        return self.learn(model, chosen, pre_tokenizers.Metaspace(), decoders.Metaspace())


def planted_fault(code, mended=None):
    """`mended(tokenizer)` holds for the repaired export in transformers. None: there is no repair."""

    def register(make_faulty):
        FAULTS[make_faulty.__name__] = (code, make_faulty, mended)
        return make_faulty

    return register


def returns(text):
    return lambda tok: tok.decode(tok(text, add_special_tokens=False)["input_ids"]) == text


def tokens_of(tok, text):
    return tok.convert_ids_to_tokens(tok(text)["input_ids"])


def file_of(tok):
    return Tokenizer.from_file(f"{tok.name_or_path}/tokenizer.json")


def gives_unknown(tok):
    return tok.unk_token_id in tok("a ᚠ")["input_ids"]


@planted_fault("missing-bytes", returns("привет 🦩 ~"))
def no_initial_alphabet(maker):
    return explorer.load(maker.byte_level()).with_token("<NEW>")


@planted_fault("vanishing-characters", gives_unknown)
def bpe_without_unknown(maker):
    return maker.marked(models.BPE(), trainers.BpeTrainer)


@planted_fault("unknown-raises", gives_unknown)
def unigram_without_unknown(maker):
    return maker.marked(models.Unigram(), trainers.UnigramTrainer)


@planted_fault("unknown-raises", gives_unknown)
def word_level_without_unknown(maker):
    return maker.marked(models.WordLevel(), trainers.WordLevelTrainer)


@planted_fault("unknown-raises", gives_unknown)
def unknown_not_given_to_the_trainer(maker):
    return maker.marked(models.BPE(unk_token="[UNK]"), trainers.BpeTrainer)


@planted_fault("missing-byte-fallback", returns("a 🦩"))
def retrained_byte_fallback(maker):
    return AutoTokenizer.from_pretrained(maker.saved("llama2")).train_new_from_iterator(
        maker.lines, 300, show_progress=False
    )


@planted_fault("stale-post-processor", lambda tok: tokens_of(tok, "")[0] == "<|begin_of_text|>")
def stale_template(maker):
    def shift(pipeline):
        pipeline["post_processor"]["special_tokens"]["<|begin_of_text|>"]["ids"] = [77]

    return maker.saved("llama3", "tokenizer.json", shift)


@planted_fault("stale-post-processor", lambda tok: file_of(tok).encode("").ids == [0, 2])
def stale_id_that_the_class_hides(maker):
    return maker.saved("roberta", "tokenizer.json", lambda p: p["post_processor"].update(sep=["</s>", 50264]))


@planted_fault("stale-end-token", lambda tok: tokens_of(tok, "a")[-1] == "<end>")
def new_end_token(maker):
    live = AutoTokenizer.from_pretrained(maker.saved("t5"))
    live.add_special_tokens({"eos_token": "<end>"})
    return live


@planted_fault("stale-start-token", lambda tok: tokens_of(tok, "a")[0] == "<bos>")
def new_start_token(maker):
    live = AutoTokenizer.from_pretrained(maker.saved("llama3"))
    live.add_special_tokens({"bos_token": "<bos>"})
    return live


@planted_fault("unregistered-special", lambda tok: tok.tokenize("[INST]<user>") == ["[INST]", "<user>"])
def tags_only_in_the_model(maker):
    trained = maker.byte_level(
        special_tokens=["[INST]", "<user>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet()
    )
    return Tokenizer.from_str(json.dumps(json.loads(trained.to_str()) | {"added_tokens": []}))


@planted_fault(
    "unregistered-special", lambda tok: tok.tokenize("<s>a</s>") == ["<s>", "a", "</s>"] and tok.bos_token_id == 0
)
def special_only_in_the_model(maker):
    registered = maker.backend("roberta")
    bare = Tokenizer(registered.model)
    bare.pre_tokenizer, bare.decoder = registered.pre_tokenizer, registered.decoder
    return bare


@planted_fault("role-outside-vocabulary", lambda tok: (tok.pad_token, len(tok)) == ("<pad>", 600))
def misspelled_role(maker):
    maker.saved("roberta", "special_tokens_map.json", lambda roles: roles.pop("pad_token"))
    return maker.edit("tokenizer_config.json", lambda config: config.update(pad_token="[PAD]"))


@planted_fault("role-outside-vocabulary", lambda tok: file_of(tok).token_to_id("[PAD]") == tok.pad_token_id == 600)
def role_set_on_a_live_tokenizer(maker):
    live = AutoTokenizer.from_pretrained(maker.saved("gpt2"))
    live.pad_token = "[PAD]"
    return live


@planted_fault("padding-is-eos", lambda tok: tok.pad_token_id not in (None, tok.eos_token_id))
def padding_with_the_end_token(maker):
    return maker.trained("gpt2").with_options(pad_token="<|endoftext|>")


@planted_fault("double-bos")
def template_adds_the_start_too(maker):
    return maker.trained("llama3").with_options(chat_template="{{ bos_token }}{{ messages[0].content }}")


@planted_fault("chat-template-fails")
def malformed_template(maker):
    return maker.trained("llama3").with_options(chat_template="{% for %}")


@planted_fault("added-id-collision", lambda tok: tok.convert_tokens_to_ids("<EARLY>") == 400)
def added_before_training(maker):
    return maker.byte_level(["<EARLY>"], initial_alphabet=pre_tokenizers.ByteLevel.alphabet())


@planted_fault("whitespace-token", lambda tok: [tok("a b\nc")["input_ids"].count(len(tok) - 1)] == [1])
def newline_that_normalizes_to_a_space(maker):
    return maker.trained("bert").with_token("\n")


@planted_fault("added-token-cuts-words", lambda tok: tok.tokenize(" the") == ["Ġthe"])
def existing_piece(maker):
    return maker.trained("gpt2").with_token("he")


@planted_fault("token-needs-space", lambda tok: "<NEW>" in tok.tokenize("a<NEW>"))
def normalized_token_behind_a_prefix(maker):
    return maker.trained("llama2").with_token("<NEW>")


@planted_fault("added-token-decodes-wrong", lambda tok: returns("a café, é 鼓")(tok) and len(tok.tokenize("café")) == 1)
def accented_token(maker):
    return maker.trained("roberta").with_token("café")


@planted_fault("empty-vocabulary")
def ignored_constructor_arguments(maker):
    maker.saved("roberta")
    return BartTokenizer(vocab_file=str(maker.folder / "vocab.json"), merges_file=str(maker.folder / "merges.txt"))


@planted_fault("empty-vocabulary")
def never_trained(maker):
    return Tokenizer(models.BPE())


@planted_fault("no-decoder", returns("the other one"))
def byte_level_without_decoder(maker):
    return maker.saved("llama3", "tokenizer.json", lambda pipeline: pipeline.update(decoder=None))


@planted_fault("no-decoder", lambda tok: file_of(tok).decode(tok("tokenizing")["input_ids"]) == "tokenizing")
def wordpiece_without_decoder(maker):
    return maker.saved("bert", "tokenizer.json", lambda pipeline: pipeline.update(decoder=None))


@planted_fault("round-trip", returns("the other one"))
def wrong_decoder(maker):
    backend = maker.backend("gpt2")
    backend.decoder = decoders.WordPiece()
    return backend


@planted_fault("round-trip")
def spaces_thrown_away(maker):
    backend = maker.backend("gpt2")
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), backend.pre_tokenizer])
    return backend


@planted_fault("stored-truncation", lambda tok: file_of(tok).truncation is None)
def truncating_call_before_saving(maker):
    live = AutoTokenizer.from_pretrained(maker.saved("gpt2"))
    live("a b c d", truncation=True, max_length=2)
    return live.save_pretrained(maker.folder) and maker.folder


@planted_fault("stored-padding", lambda tok: file_of(tok).padding is None)
def padding_enabled(maker):
    backend = maker.backend("bert")
    backend.enable_padding(length=64)
    return backend


@planted_fault("dropout", lambda tok: file_of(tok).model.dropout is None)
def dropout_left_on(maker):
    return maker.saved("llama3", "tokenizer.json", lambda pipeline: pipeline["model"].update(dropout=0.3))


@planted_fault("rebuilt-pipeline", lambda tok: tok("THE")["input_ids"] == tok("the")["input_ids"])
def normalizer_that_the_class_drops(maker):
    return maker.saved("gpt2", "tokenizer.json", lambda pipeline: pipeline.update(normalizer={"type": "Lowercase"}))


@planted_fault("fails-in-4", lambda tok: explorer.compare(tok.name_or_path, "a", ["4.57-fast", "4.33-slow"]).agree)
def saved_by_transformers_5(maker):
    AutoTokenizer.from_pretrained(maker.saved("t5")).save_pretrained(maker.folder / "resaved")
    return maker.folder / "resaved"


@planted_fault("fails-in-5", lambda tok: tok.eos_token == "<|end_of_text|>")
def malformed_config(maker):
    return maker.saved("llama3", "tokenizer_config.json", lambda config: config.update(padding_side="up"))


def slow_agrees(tok):
    return explorer.compare(tok.name_or_path, "The other thing <NEW>", ["slow", "4.33-fast", "fast"]).agree


@planted_fault("files-disagree", slow_agrees)
def vocabulary_of_another_run(maker):
    return maker.saved("gpt2", "vocab.json", lambda vocab: vocab.update({"Ġthe": vocab["a"], "a": vocab["Ġthe"]}))


@planted_fault("files-disagree", slow_agrees)
def merges_cut_short(maker):
    (maker.saved("gpt2") / "merges.txt").write_text("#version: 0.2\n")
    return maker.folder


@planted_fault("files-disagree", slow_agrees)
def word_list_with_a_line_lost(maker):
    path = maker.saved("bert") / "vocab.txt"
    path.write_bytes(path.read_bytes().replace(b"\na\n", b"\n"))
    return maker.folder


@planted_fault("files-disagree", slow_agrees)
def sentencepiece_model_of_another_run(maker):
    (maker.saved("t5") / "spiece.model").write_bytes(files_of(maker.trained("llama2"))["tokenizer.model"])
    return maker.folder


@planted_fault("files-disagree", slow_agrees)
def added_token_in_one_file_only(maker):
    (maker.saved("gpt2") / "added_tokens.json").write_text('{"<NEW>": 600}')
    return maker.folder


@planted_fault("files-disagree", lambda tok: file_of(tok).encode("the").tokens == tok.tokenize("the") == ["Ġthe"])
def prefix_space_in_the_config_only(maker):
    return maker.saved("gpt2", "tokenizer_config.json", lambda config: config.update(add_prefix_space=True))


@planted_fault("beyond-the-model")
def token_added_to_a_trained_model(maker):
    (maker.saved("gpt2") / "config.json").write_text('{"model_type": "gpt2", "vocab_size": 600}')
    return explorer.load(maker.folder).with_token("<NEW>")


@planted_fault("beyond-the-model")
def token_added_to_a_multimodal_model(maker):
    (maker.saved("gpt2") / "config.json").write_text('{"text_config": {"vocab_size": 600}}')
    return explorer.load(maker.folder).with_token("<NEW>")


def keeps_in_the_text(text):
    return lambda tok: tok.decode(tok(text)["input_ids"], skip_special_tokens=True) == text


@planted_fault("special-byte-tokens", lambda tok: keeps_in_the_text("a🙂b")(tok) and len(tok) == 600)
def bytes_given_as_special_tokens(maker):
    backend = maker.backend("llama2")
    backend.add_special_tokens([f"<0x{byte:02X}>" for byte in range(256)])
    return backend


@planted_fault("ordinary-piece-is-special", lambda tok: keeps_in_the_text("a fox!!")(tok) and tok.pad_token == "<pad>")
def padding_with_an_exclamation_mark(maker):
    return maker.saved("gpt2", "tokenizer_config.json", lambda config: config.update(pad_token="!"))


@planted_fault("bare-pair", lambda tok: tok.decode(tok("a", "b")["input_ids"]) == "[CLS] a [SEP] b [SEP]")
def template_for_one_text_only(maker):
    backend = maker.backend("bert")
    ids = [(token, backend.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    backend.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=ids)
    return backend


@planted_fault("unknown-capitals", lambda tok: tok.tokenize("The Other") == tok.tokenize("the other"))
def lower_casing_turned_off(maker):
    return maker.trained("bert").with_options(do_lower_case=False)


@planted_fault("unknown-capitals", lambda tok: tok.tokenize("The Other") == tok.tokenize("the other"))
def trained_on_lower_cased_text(maker):
    maker.lines = [line.lower() for line in maker.lines]
    return maker.marked(models.Unigram(), trainers.UnigramTrainer, unk_token="<unk>", special_tokens=["<unk>"])


def renamed_outside_the_model(maker, style, old):
    maker.saved(style)
    stored = json.loads((maker.folder / "tokenizer.json").read_bytes())["model"]
    for name in ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"):
        path = maker.folder / name
        path.write_text(path.read_text("utf-8").replace(old, "<|tool|>"), "utf-8")
    return maker.edit("tokenizer.json", lambda pipeline: pipeline.update(model=stored))


@planted_fault("half-renamed-token", lambda tok: (tok.encode("<|tool|>"), len(tok)) == ([0, 1], 600))
def end_token_half_renamed(maker):
    return renamed_outside_the_model(maker, "llama3", "<|end_of_text|>")


@planted_fault("half-renamed-token", lambda tok: (tok.encode("<|tool|><NEW>"), len(tok)) == ([2, 4, 600, 3], 601))
def mask_half_renamed_beside_a_new_token(maker):
    return explorer.load(renamed_outside_the_model(maker, "bert", "[MASK]")).with_token("<NEW>")


def under_the_generic_class(maker, backend):
    """As transformers 4.44 saves a PreTrainedTokenizerFast."""
    maker.folder.mkdir()
    backend.save(str(maker.folder / "tokenizer.json"))
    (maker.folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    return maker.folder


def in_4(tok, text):
    return explorer.load(tok.name_or_path).encode(text, "4.57-fast")


@planted_fault("ids-change-in-5", lambda tok: tok.tokenize("the") == in_4(tok, "the").tokens == ["Ġthe"])
def prefix_space_that_4_drops(maker):
    backend = maker.backend("gpt2")
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    return under_the_generic_class(maker, backend)


def splits_as_sentencepiece(tok):
    model = SentencePieceProcessor(model_file=f"{tok.name_or_path}/tokenizer.model")
    return all(tok.encode(text, add_special_tokens=False) == model.encode(text) for text in (" the", "a  the"))


@planted_fault("ids-change-in-5", splits_as_sentencepiece)
def llama_with_only_its_sentencepiece_model(maker):
    maker.folder.mkdir()
    (maker.folder / "tokenizer.model").write_bytes(files_of(maker.trained("llama2"))["tokenizer.model"])
    (maker.folder / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer", "add_bos_token": true}')
    return maker.folder


@planted_fault("type-ids-change-in-5", lambda tok: tok("a", "b")["token_type_ids"] == [0, 0, 0, 1, 1])
def bert_under_the_generic_class(maker):
    return under_the_generic_class(maker, maker.backend("bert"))


@planted_fault("decoding-changes-in-5", lambda tok: returns("a , b")(tok) and in_4(tok, "a , b").decoded == "a , b")
def clean_up_that_only_4_does(maker):
    return maker.saved("gpt2", "tokenizer_config.json", lambda config: config.update(clean_up_tokenization_spaces=True))


@planted_fault("offsets-change-in-5")
def underscores_that_are_words_only_in_4(maker):
    backend = maker.backend("gpt2")
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split("_", "isolated"), backend.pre_tokenizer])
    backend.save(str(maker.saved("gpt2") / "tokenizer.json"))
    return maker.folder


@pytest.fixture
def maker(trained, tmp_path, sample_path):
    lines = [line for line in sample_path.read_text("utf-8").splitlines() if line.isascii()]
    return FaultMaker(trained, tmp_path / "planted", lines)


def faults(health):
    return [finding.code for finding in health.findings if finding.severity != "note"]


def test_every_check_has_a_planted_fault():
    """The others are planted in test_chats.py, test_beside_a_model.py, test_model.py and test_weights.py."""
    of_chats = {rule.code for rule in CHECKS if rule.needs_template or rule.needs_chats or rule.needs_weights}
    of_chats |= {"spare-rows", "length-limits-differ", "end-token-after-prompt"}
    of_chats |= {"model-names-other-ids", "half-renamed-token", "model-does-not-fit", "library-warning"}
    assert {code for code, _, _ in FAULTS.values()} | of_chats == {rule.code for rule in CHECKS}
    assert {code for rule in CHECKS for code in rule.hides} <= {rule.code for rule in CHECKS}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_and_repaired(maker, tmp_path, name):
    code, make_faulty, mended = FAULTS[name]
    if CHECKS.by_code[code].compares_releases:
        maker.trained("gpt2").encode("a", "4.57-fast")  # installs it
    health = explorer.check(make_faulty(maker))
    [finding] = [finding for finding in health.findings if finding.code == code]
    assert set(faults(health)) - {"fails-in-4", "no-padding-token"} <= {code}, str(health)
    assert finding.evidence and code in str(health) and code in health._repr_html_()
    assert (finding.fix is None) == (mended is None), str(health)
    if mended:
        result = explorer.export(health.repaired(code), tmp_path / "repaired", engines=["4.57-fast", "fast"])
        assert result.proof.ok
        assert mended(AutoTokenizer.from_pretrained(result.path))
        assert not faults(explorer.check(result.path))


def test_a_folder_with_several_faults_is_repaired_in_one_go_and_keeps_its_ids(maker, tmp_path):
    backend = maker.byte_level(special_tokens=["<s>"])
    backend.add_tokens(["<NEW>"])
    backend.decoder = None
    backend.enable_truncation(3)
    health = explorer.check(explorer.load(backend).with_options(pad_token="<s>", eos_token="<s>"))
    assert faults(health) == ["missing-bytes", "no-decoder", "stored-truncation", "padding-is-eos"]
    assert not health.ok and list(health.to_frame()["severity"])[:3] == ["error", "error", "warning"]

    repaired = health.repaired()
    assert faults(explorer.check(repaired)) == ["missing-bytes", "stored-truncation", "padding-is-eos"]
    repaired = health.repaired(["missing-bytes", "no-decoder", "stored-truncation"])
    assert faults(explorer.check(repaired)) == ["padding-is-eos"]
    result = explorer.export(repaired, tmp_path / "out", engines="all")
    assert result.proof.ok and "Repaired: no-decoder" in result.contents["README.md"].decode()
    assert backend.get_vocab().items() <= AutoTokenizer.from_pretrained(result.path).get_vocab().items()
    with pytest.raises(ExplorerError, match="no repair for dropout"):
        health.repaired(["dropout"])


@pytest.mark.parametrize("style", ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"])
def test_what_we_train_is_healthy(trained, style):
    health = explorer.check(trained(style))
    assert not faults(health) and health.repaired() is health.tokenizer


@pytest.mark.parametrize(
    ("name", "warnings"),
    [
        ("openai-community/gpt2", []),
        ("facebook/bart-large-cnn", ["beyond-the-model", "length-limits-differ"]),
        ("google-bert/bert-base-uncased", []),
        ("google-t5/t5-small", []),
        (
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            ["rebuilt-pipeline", "missing-bytes", "padding-is-eos", "no-generation-marks"],
        ),
    ],
)
def test_stock_tokenizers_have_no_errors(stock, name, warnings):
    health = explorer.check(stock(name))
    assert health.ok and faults(health) == warnings


def test_smollm2_gets_its_digit_splitting_back(stock, tmp_path):
    source = stock("HuggingFaceTB/SmolLM2-135M-Instruct")
    result = explorer.export(explorer.check(source).repaired(), tmp_path, engines=["fast", "4.57-fast"])
    reloaded = AutoTokenizer.from_pretrained(tmp_path)
    assert reloaded("a  1")["input_ids"] == source.encode("a  1", "4.57-fast").ids != source.encode("a  1").ids
    assert result.proof.ok and len(reloaded) == 49152 and reloaded.chat_template


def test_a_newline_added_to_t5_takes_every_space(stock):
    [finding] = [f for f in explorer.check(stock("google-t5/t5-small").with_token("\n")).findings if f.fix]
    assert (finding.code, finding.severity) == ("whitespace-token", "error")
    assert finding.fix.tokenizer.encode("a b\nc").ids.count(32100) == 1


@pytest.mark.parametrize(
    ("name", "token", "code"),
    [
        ("google-bert/bert-base-uncased", "Art", "added-token-cuts-words"),
        ("google-bert/bert-base-cased", "ation", "added-token-cuts-words"),
        ("google-t5/t5-small", "govern", "added-token-cuts-words"),
        ("openai-community/gpt2", " the", "added-token-cuts-words"),
        ("google-t5/t5-small", "\u200b", "whitespace-token"),
        ("google-t5/t5-small", "\n\n", "whitespace-token"),
    ],
)
def test_other_spellings_of_a_harmful_token(stock, name, token, code):
    findings = explorer.check(stock(name).with_token(token)).findings
    assert code in [finding.code for finding in findings if finding.fix]


def test_a_new_separator_is_not_in_the_stored_template(stock):
    health = explorer.check(stock("google-bert/bert-base-cased").with_options(sep_token="[unused1]"))
    assert explorer.compare(health.repaired(), "a", ["4.57-fast", "fast"]).agree
    assert "stale-end-token" in [finding.code for finding in health.findings]


def test_a_token_in_a_finding_stays_text(trained):
    html = explorer.check(trained("llama2").with_token("<script>"))._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html and "<button" not in html
