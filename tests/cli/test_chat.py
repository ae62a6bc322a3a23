import io
import json

import pytest

from explorer.cli import main
from tests.chat_models import FAMILIES, TOOLS, WITH_A_CALL, in_transformers, saved, turns


@pytest.fixture(scope="module")
def library(trained):
    return in_transformers(FAMILIES["qwen"], trained)


@pytest.fixture
def run(library, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved(library, tmp_path / "model")

    def run(verb, *arguments, status=0):
        assert main([verb, "model", *arguments]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


def test_chat_takes_lines_json_a_file_and_standard_input(run, library, tmp_path, monkeypatch):
    messages = turns("Hi", "Hello")
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(repr(messages).encode())))
    expected = library.apply_chat_template(messages, return_dict=True, return_assistant_tokens_mask=True)
    for given in ("user: Hi\nassistant: Hello", json.dumps(messages), "chat.json", "-"):
        result = run("chat", given, "--json")
        assert (result["ids"], result["mask"]) == (expected["input_ids"], expected["assistant_masks"])
    assert "missing.json" in run("chat", "missing.json", status=2)


def test_chat_with_tools_and_a_template_of_ones_own(run, library, tmp_path):
    arguments = json.dumps(WITH_A_CALL[:3]), "--tools", json.dumps(TOOLS), "--generation-prompt"
    expected = library.apply_chat_template(WITH_A_CALL[:3], TOOLS, add_generation_prompt=True, tokenize=False)
    assert run("chat", *arguments, "--json")["text"] == expected
    (tmp_path / "plain.jinja").write_text(FAMILIES["smollm"].template)
    assert "drops tool calls" in run("chat", *arguments, "--chat-template", "plain.jinja", "--strict", status=1)


def test_decode(run, library):
    ids = library.encode("the river<|im_end|>")
    assert run("decode", *map(str, ids), "--text") == "the river<|im_end|>\n"
    assert run("decode", f"tensor({ids})", "--skip-special-tokens") == "the river\n"
    labels = str([*ids[:-1], -100])
    assert "is masked" in run("decode", str(ids), "--labels", labels, "--strict", status=1)
    assert run("decode", "-100", str(ids[0]), "--json")["ids"] == [-100, ids[0]]
    assert run("decode", str(ids[-1]), "--text", "--rename", "<|im_end|>", "<|done|>") == "<|done|>\n"


def test_check_counts_conversations(run, tmp_path):
    rows = [turns("Hi", "Hello"), turns("Hi"), turns("Hi " * 99, "Hello"), turns("Ho")]
    (tmp_path / "chats.jsonl").write_text("\n".join(json.dumps({"messages": each}) for each in rows))
    findings = run("check", "--chats", "chats.jsonl", "--max-length", "64", "--json", status=1)["findings"]
    counts = {each["code"]: each["count"] for each in findings if each["count"]}
    assert counts == {"nothing-to-learn": 2, "answer-truncated": 1}
    assert "line 2 of chats.jsonl" in run("check", "--chats", "chats.jsonl", status=1)
