import pytest
import tokenizers
import transformers

from tests.release import real

TEXT = "The ferry leaves at dawn"

# The name given, the name reported, and a library with the start of its version.
ENGINES = [
    ("fast", "5-fast", "transformers", transformers.__version__),
    ("5-fast", "5-fast", "transformers", transformers.__version__),
    ("slow", "4.57-slow", "transformers", "4.57."),
    ("4.57-slow", "4.57-slow", "transformers", "4.57."),
    ("4.57-fast", "4.57-fast", "transformers", "4.57."),
    ("4.33-slow", "4.33-slow", "transformers", "4.33."),
    ("4.33-fast", "4.33-fast", "transformers", "4.33."),
    ("file", "file", "tokenizers", tokenizers.__version__),
    ("tokenizers-1", "tokenizers-1", "tokenizers", "1."),
    ("sentencepiece", "sentencepiece", "sentencepiece", "0."),
    ("tiktoken", "tiktoken", "tiktoken", "0."),
]


@pytest.mark.parametrize(("given", "reported", "library", "version"), ENGINES, ids=[row[0] for row in ENGINES])
def test_each_engine_encodes(given, reported, library, version, trained, written):
    tok = trained("t5" if given == "sentencepiece" else "bart")
    expected = real.plain(written(tok)).encode(TEXT, add_special_tokens=False)
    encoding = tok.encode(TEXT, engine=given, add_special_tokens=False)
    assert (encoding.ids, encoding.tokens, encoding.decoded) == (expected.ids, expected.tokens, TEXT)
    assert encoding.engine == reported
    assert encoding.versions[library].startswith(version)


def test_the_default_is_fast_with_special_tokens(tok, folder):
    expected, encoding = real.auto(folder), tok.encode(text=TEXT)
    assert (encoding.engine, encoding.ids) == ("5-fast", expected.encode(TEXT))
    assert encoding.decoded == expected.decode(encoding.ids)


def test_the_command_lists_them(cli):
    status, rows = cli("engines", "--json")
    assert status == 0
    assert {row[1] for row in ENGINES} <= {row["name"] for row in rows}
    assert all(row["runs"] and isinstance(row["installed"], bool) for row in rows)
    status, printed = cli("engines", "list")
    assert status == 0 and all(row[1] in printed for row in ENGINES)


@pytest.mark.parametrize(("action", "name", "installed"), [("install", "file", True), ("remove", "4.33-slow", False)])
def test_the_command_installs_and_removes(action, name, installed, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path))  # so that no engine in use is removed
    status, rows = cli("engines", action, name, "--json")
    assert (status, [(row["name"], row["installed"]) for row in rows]) == (0, [(name, installed)])
