import json
from pathlib import Path

import pytest

import explorer
from explorer.cli import main
from explorer.features.lock import recording
from explorer.probing.conversations import CHATML
from tests.adapting import ENGLISH, exported

pytestmark = pytest.mark.slow
SECRET = "The password is swordfish."
CORPUS = [*ENGLISH, SECRET]
CHATS = [[{"role": "user", "content": text}] for text in CORPUS[-20:]]


@pytest.fixture
def tok(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return trained("gpt2").with_options(chat_template="{{ strftime_now('%Y %b %f') }}" + CHATML)


def test_only_a_change_of_the_ids_fails_and_locking_again_accepts_it(tok):
    explorer.lock(tok, "a.lock", CORPUS, CHATS)
    written = Path("a.lock").read_text()
    assert "swordfish" not in written and len(written) < 80_000 and '"prompt": "2025 Jan' in written

    harmless = explorer.verify(tok.with_options(model_max_length=9999), "a.lock", CORPUS[::-1], CHATS)
    assert harmless.ok and not harmless.notes and "9999" in harmless.other_changes[0]

    changed = tok.with_token("ferry")
    old, new = exported(tok), exported(changed)
    differing = [number for number, text in enumerate(CORPUS, 1) if old.encode(text) != new.encode(text)]
    found = explorer.verify(changed, "a.lock", CORPUS, CHATS)
    assert not found.ok and found.changed["document"] == len(differing) > 0
    assert f"document {differing[0]}," in str(found) and "ferry" in found._repr_html_()

    explorer.lock(changed, "a.lock", CORPUS, CHATS)
    assert explorer.verify(changed, "a.lock", CORPUS, CHATS).ok
    explorer.lock(tok, "a.lock", CORPUS, CHATS)
    assert Path("a.lock").read_text() == written


def test_a_template_that_changed_or_is_gone(tok, trained):
    explorer.lock(tok, "a.lock", chats=CHATS)
    found = explorer.verify(tok.with_options(chat_template=CHATML), "a.lock", chats=CHATS)
    assert found.changed["conversation"] == len(CHATS) and "had `2025" in " ".join(str(found).split())
    gone = explorer.verify(trained("gpt2"), "a.lock")
    assert not gone.ok and "20 conversations" in gone.notes[0]


def test_new_data_is_no_failure_and_a_change_outside_the_sample_is_one(tok, monkeypatch):
    monkeypatch.setattr(recording, "MOST_HASHES", 5)
    explorer.lock(tok, "a.lock", CORPUS)
    assert len(json.loads(Path("a.lock").read_text())["corpus"]["each"]) == 5
    grown = explorer.verify(tok, "a.lock", [*CORPUS, "One more."])
    assert grown.ok and "Lock again" in grown.notes[0]
    assert explorer.verify(tok.with_token("swordfish"), "a.lock", CORPUS).changed["document"] == 1


def test_a_lost_merge_that_no_probe_touches(stock, tmp_path):
    folder = explorer.export(stock("openai-community/gpt2"), tmp_path / "gpt2", engines=[]).path
    explorer.lock(folder, tmp_path / "a.lock")
    pipeline = json.loads((folder / "tokenizer.json").read_bytes())
    pipeline["model"]["merges"].pop()
    (folder / "tokenizer.json").write_text(json.dumps(pipeline))
    found = explorer.verify(folder, tmp_path / "a.lock")
    assert found.changed == {"probe": 0, "vocabulary range": 1}
    assert found.other_changes == ["the content of tokenizer.json"]


def test_an_upgrade_that_changes_the_ids_and_the_verbs(tmp_path, monkeypatch, capsys):
    """transformers 5 leaves out SmolLM2's step for digits."""
    monkeypatch.chdir(tmp_path)
    Path("data.txt").write_text("x = 1\nx =  1\n")
    given = ["HuggingFaceTB/SmolLM2-135M-Instruct", "--corpus", "data.txt"]
    assert main(["lock", *given, "--engine", "4.57-fast"]) == 0
    assert main(["verify", *given, "--engine", "4.57-fast"]) == 0
    assert main(["verify", *given]) == 1
    printed = " ".join(capsys.readouterr().out.split())
    assert "1 of 2 documents" in printed and "transformers from 4.57.6 to 5." in printed


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text[:-50], "no whole lock file"),
        (lambda text: text.replace('\n "files"', '\n<<<<<<< HEAD\n "files"'), "merge conflict"),
        (lambda text: text.replace('version": 1', 'version": 2'), "later release"),
    ],
)
def test_a_damaged_lock_is_refused_and_may_be_replaced(tok, change, reason):
    path = explorer.lock(tok, "a.lock").path
    path.write_text(change(path.read_text()))
    with pytest.raises(explorer.ExplorerError, match=reason):
        explorer.verify(tok, path)
    path.write_text(explorer.lock(tok, path).path.read_text(), "utf-8-sig", newline="\r\n")
    assert explorer.verify(tok, path).ok


def test_another_file_is_never_replaced(tok):
    Path("uv.lock").write_text("version = 1")
    with pytest.raises(explorer.ExplorerError, match="no lock file"):
        explorer.lock(tok, "uv.lock")
    assert Path("uv.lock").read_text() == "version = 1"


@pytest.mark.parametrize(
    ("name", "is_read"), [("FacebookAI/roberta-base", False), ("google-bert/bert-base-uncased", True)]
)
def test_type_ids_count_only_for_a_model_that_reads_them(stock, tmp_path, name, is_read):
    typed = {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]}
    tok = stock(name) if is_read else stock(name).with_stage("post_processor", typed)
    explorer.lock(tok.with_options(model_input_names=["input_ids", "token_type_ids"]), tmp_path / "lock")
    assert '"type_ids"' in (tmp_path / "lock").read_text("utf-8")
    assert explorer.verify(tok.with_options(model_input_names=["input_ids"]), tmp_path / "lock").ok != is_read
