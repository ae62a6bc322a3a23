"""A finding's weight sets its severity and its order, and the libraries' own warnings are tried."""

import json

import pytest
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoTokenizer

import explorer
from explorer.cli import main
from explorer.core.rules import Example
from explorer.probing.samples import ordinary_texts
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.slow

QUESTION, ANSWER = {"role": "user", "content": "Who?"}, {"role": "assistant", "content": "Ann."}
TEMPLATE = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"


def find(health, code):
    [finding] = [finding for finding in health.findings if finding.code == code]
    return finding


@pytest.mark.parametrize(("token", "severity"), [("he", "error"), ("return", "warning")])
def test_the_share_is_the_one_that_the_library_gives(stock, token, severity):
    tokenizer = stock("openai-community/gpt2").with_token(token)
    real = AutoTokenizer.from_pretrained(files_of(tokenizer).folder())
    real.add_tokens([token])
    harmed = [real.convert_tokens_to_ids(token) in real.encode(text) for text in ordinary_texts()]
    health = explorer.check(tokenizer)
    finding = find(health, "added-token-cuts-words")
    assert (finding.share, finding.severity) == (sum(harmed) / len(harmed), severity)
    assert health.ok == (severity == "warning") == (not str(health).startswith("✗"))


@pytest.mark.parametrize(("good_rows", "severity"), [(9, "error"), (10, "warning")])
def test_a_tenth_of_the_conversations_makes_an_error(trained, good_rows, severity):
    rows = [[QUESTION, ANSWER]] * good_rows + [[QUESTION]]
    health = explorer.check(trained("gpt2").with_options(chat_template=TEMPLATE), rows)
    finding = find(health, "nothing-to-learn")
    assert (finding.share, finding.severity) == (1 / len(rows), severity)


def test_words_that_fall_into_letters_are_an_error_with_a_cause_and_a_repair(from_example, tmp_path):
    faulty = from_example(Example("bert", patches={"tokenizer_config.json": {"tokenizer_class": "RobertaTokenizer"}}))
    stated = Tokenizer.from_buffer(files_of(faulty)["tokenizer.json"]).encode("the ferry leaves").ids
    health = explorer.check(faulty)
    assert not health.ok and find(health, "rebuilt-pipeline").share > 0.9
    assert main(["check", str(files_of(faulty).folder())]) == 1
    [cause, *_] = explorer.compare(faulty, "the ferry leaves", ["file", "fast"]).causes
    for mended in (cause.fix.tokenizer, health.repaired("rebuilt-pipeline")):
        assert mended.encode("the ferry leaves").ids == stated


def test_shifted_offsets_of_one_engine_get_a_cause(stock):
    tokenizer = stock("FacebookAI/roberta-base").with_options(add_prefix_space=True).with_token("<tag>", special=True)
    [cause] = explorer.compare(tokenizer, "<tag>word", ["fast"]).all_causes
    assert cause.fix.tokenizer.encode("<tag>word").offsets[2] == (5, 9)


@pytest.mark.parametrize(
    ("is_true", "model_type", "saved_by"), [(True, "mistral", "4.50.0"), (False, "llama", "4.57.3")]
)
def test_the_warning_about_a_regex_is_judged_by_the_vocabulary(tmp_path, is_true, model_type, saved_by):
    """Mistral's pattern keeps a slash after a line break, and cuts a word at a capital."""

    def split_at(pattern):
        steps = [pre_tokenizers.Split(Regex(pattern), "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
        return pre_tokenizers.Sequence(steps)

    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = split_at(r" ?\p{L}+|;\n/+|."), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False)
    backend.train_from_iterator(["a;\n// b" if is_true else "an iPhone"], trainer)
    backend.pre_tokenizer = split_at(r" ?\p{L}+|.")
    pipeline = json.loads(backend.to_str())
    vocabulary = pipeline["model"]["vocab"]
    vocabulary |= {f"spare{at}": at for at in range(len(vocabulary), 100_001)}  # only a large one gets the warning
    (tmp_path / "tokenizer.json").write_text(json.dumps(pipeline))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type, "transformers_version": saved_by}))
    explorer.load(tmp_path).encode("a", "4.57-fast")  # installs it
    finding = find(explorer.check(tmp_path), "library-warning")
    assert "fix_mistral_regex" in finding.message and str(tmp_path) not in finding.evidence
    assert ("not true" not in finding.message) == (finding.fix is not None) == is_true
