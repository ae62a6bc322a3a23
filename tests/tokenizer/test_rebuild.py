import pytest
from tokenizers import normalizers
from transformers import AutoTokenizer

import explorer
from explorer.core.errors import WorkerDied
from explorer.core.files import Files
from explorer.engines import pool
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import Origin, Tokenizer, files_of


@pytest.mark.parametrize("requests_before", range(8))
def test_a_worker_that_dies_never_changes_what_is_exported(trained, tmp_path, monkeypatch, requests_before):
    ask, asked = pool.ask, []

    def dying_once(engine, message):
        asked.append(message)
        if len(asked) == requests_before + 1:
            raise WorkerDied("It stopped.")
        return ask(engine, message)

    tokenizer = trained("bert").with_options(pad_token="<p>")
    monkeypatch.setattr(pool, "ask", dying_once)
    try:
        explorer.export(tokenizer, tmp_path, engines=[])
    except WorkerDied:
        explorer.export(tokenizer, tmp_path, engines=[])
    reloaded = AutoTokenizer.from_pretrained(tmp_path)
    assert len(asked) > requests_before
    assert (type(reloaded).__name__, reloaded.pad_token) == ("BertTokenizer", "<p>")


def test_a_live_tokenizer_keeps_its_class_settings_and_files(stock, tmp_path):
    folder = files_of(stock("openai/whisper-tiny")).folder()
    tokenizer = explorer.load(AutoTokenizer.from_pretrained(folder, task="translate")).with_options(language="french")
    expected = AutoTokenizer.from_pretrained(folder, task="translate", language="french")
    assert tokenizer.encode("a").ids == expected("a")["input_ids"]
    assert (
        AutoTokenizer.from_pretrained(explorer.export(tokenizer, tmp_path, engines=[]).path).normalize("Colour")
        == "color"
    )


def test_a_live_tokenizer_that_its_class_would_change_runs_as_it_did(trained):
    live = AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder())
    live.backend_tokenizer.normalizer = normalizers.Lowercase()
    tokenizer = explorer.load(live)
    assert tokenizer.encode("THE").ids == live("the")["input_ids"]
    assert "GPT2Tokenizer would undo" in tokenizer.notes[0]


@pytest.mark.slow
def test_files_of_the_old_vocabulary_do_not_survive_training(trained, sample_path):
    others = {"bpe.codes": b"a b", "old.tiktoken": b"YQ== 0", "dict.txt": b"a 1", "normalizer.json": b"{}"}
    source = Tokenizer(Files({**files_of(trained("gpt2")), **others}), Origin("source"))
    for new in (
        explorer.train(sample_path, like=source, vocab_size=300),
        explorer.extend(source, sample_path, new_tokens=5),
    ):
        assert files_of(new).keys() & others.keys() == {"normalizer.json"}


def test_the_python_for_a_repaired_tokenizer_does_not_load_the_original(stock):
    repaired = explorer.check(stock("openai-community/gpt2").with_options(pad_token="<|endoftext|>")).repaired(
        "padding-is-eos"
    )
    with pytest.raises(explorer.ExplorerError, match="no file or folder"):
        exec("\n".join(explorer_lines(repaired)))
