import json
import subprocess
import unicodedata
import zipfile
from pathlib import Path

import pytest
import regex
from transformers import AddedToken, AutoTokenizer

import explorer
from explorer import ExplorerError
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.engines.table import ENGINES, STANDARD
from explorer.features.export.proof.texts import choose_texts
from explorer.tokenizer.value import client, files_of

pytestmark = pytest.mark.slow

STYLES = ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"]
FAST = ["5-fast", "4.57-fast", "4.33-fast", "tokenizers-1"]
SLOW = ["4.57-slow", "4.33-slow"]
TEXTS = ["a  1 <NEW> b<SEP>c\n", " The café <NEW>. <SEP> ", "<NEW>", "Hello", ""]


def ids_by_transformers(folder, texts=TEXTS):
    return AutoTokenizer.from_pretrained(folder)(texts)["input_ids"]


def own_ids(tokenizer, texts=TEXTS):
    return [tokenizer.encode(text).ids for text in texts]


def contents(folder):
    return {path.name: path.read_bytes() for path in getattr(folder, "path", folder).iterdir()}


def edit_json(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def beyond_the_slow_class(style, text):
    """The limits that the docs list, written out apart from the code that explains them."""
    if style == "bert":
        return any(unicodedata.category(c) == "Cn" or ord(c) > 0x1FA00 for c in text)
    return style == "t5" and regex.search(r"</s>[\s\p{C}▁\ufffd]*$", text)


@pytest.mark.every_probe
@pytest.mark.parametrize("style", STYLES)
def test_each_style_gives_equal_ids_everywhere(trained, tmp_path, style):
    tokenizer = (
        trained(style)
        .with_token("<#1>", normalized=False, lstrip=True)
        .with_token("<SEP>", special=True, rstrip=True)
        .with_token("[2]", normalized=False)
    )
    result = explorer.export(tokenizer, tmp_path / "out", engines=[each.name for each in STANDARD])
    rows = result.proof.rows
    assert [rows[name].status for name in FAST] == ["identical"] * 4
    assert min(rows[name].probes for name in FAST) > 5000
    library = {"bert": None, "llama2": "sentencepiece", "t5": "sentencepiece"}.get(style, "tiktoken")
    for name in ("sentencepiece", "tiktoken"):
        assert (rows[name].status == "identical") == (name == library)
    assert ids_by_transformers(result.path) == own_ids(tokenizer)

    known = {"bert": {"bert-slow-drops-unassigned"}, "t5": {"t5-eos-deduplicated"}}.get(style, set())
    texts = [text for text in choose_texts(tokenizer).all if not beyond_the_slow_class(style, text)]
    for name in SLOW:
        if style == "llama3":
            assert rows[name].status == "not applicable" and "no slow class" in rows[name].remark
            continue
        assert {difference.kind for difference in rows[name].differences} <= known
        assert "Fast" not in rows[name].ran
        assert client(explorer.load(result.path), name).ids(texts, True) == client(tokenizer, "fast").ids(texts, True)


@pytest.mark.parametrize("style", STYLES)
def test_tokens_added_as_plain_strings_travel_in_the_fast_engines(trained, tmp_path, style):
    tokenizer = (
        trained(style).with_token("<NEW>").with_token("<SEP>", special=True).with_token("word", single_word=True)
    )
    assert explorer.export(tokenizer, tmp_path / "out", engines=FAST).proof.ok


@pytest.mark.parametrize(
    ("name", "differing"),
    [
        ("openai-community/gpt2", {}),
        ("FacebookAI/roberta-base", {}),
        ("google-bert/bert-base-uncased", {}),
        ("FacebookAI/xlm-roberta-base", {}),
        ("google-t5/t5-small", {"tokenizers-1": "unigram-score-tie"}),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", dict.fromkeys(FAST[1:], "file-pre-tokenizer-dropped")),
    ],
)
def test_stock_tokenizers_pass_or_the_report_says_where_not(stock, tmp_path, name, differing):
    result = explorer.export(stock(name).with_token("<NEW>"), tmp_path / "out", engines=FAST)
    rows = result.proof.rows
    assert {e: d.kind for e in FAST for d in rows[e].differences} == differing
    assert result.proof.engines("identical") == [engine for engine in FAST if engine not in differing]
    source = AutoTokenizer.from_pretrained(files_of(stock(name)).folder())
    source.add_tokens(["<NEW>"])
    reloaded = AutoTokenizer.from_pretrained(result.path)
    assert reloaded(TEXTS)["input_ids"] == source(TEXTS)["input_ids"]
    assert (reloaded.chat_template, reloaded.model_max_length) == (source.chat_template, source.model_max_length)
    assert all(result.contents[file] == data for file, data in files_of(stock(name)).items() if file.endswith(".model"))


@pytest.mark.parametrize("style", ["llama2", "bert"])
def test_a_normalized_token_that_slow_classes_match_otherwise_is_named_with_its_fix(trained, tmp_path, style):
    proof = explorer.export(trained(style).with_token("<NEW>"), tmp_path / "out", engines=["slow"]).proof
    by_kind = {difference.kind: difference for difference in proof.rows["4.57-slow"].differences}
    assert "normalized=False" in by_kind["fast-normalizes-added-token"].fix
    # Slow BERT lower-cases a token that is added by a call, but not one that it reads from the files.
    assert not proof.broken and proof.ok == proof.rows["4.57-slow"].as_in_source == (style == "llama2")


def test_whisper_keeps_its_normalizer_and_its_language(stock, tmp_path):
    whisper = stock("openai/whisper-tiny").with_options(language="french", task="transcribe")
    result = explorer.export(whisper, tmp_path / "out", engines=["tiktoken"])
    reloaded = AutoTokenizer.from_pretrained(result.path)
    assert reloaded.convert_ids_to_tokens(reloaded("a")["input_ids"])[1:3] == ["<|fr|>", "<|transcribe|>"]
    assert reloaded.normalize("Colour") == "color"
    assert result.proof.ok


@pytest.mark.parametrize(
    ("style", "options"),
    [
        ("roberta", {"add_prefix_space": True}),
        ("gpt2", {"add_bos_token": True, "pad_token": "<pad>"}),
        ("bert", {"do_lower_case": False}),
        ("llama2", {"add_eos_token": True}),
        ("llama3", {"additional_special_tokens": ["<NEW>"]}),
    ],
)
def test_load_options_are_in_the_files(trained, tmp_path, style, options):
    first = explorer.export(trained(style), tmp_path / "first", engines=[])
    expected = AutoTokenizer.from_pretrained(first.path, **options)
    second = explorer.export(explorer.load(first.path, **options), tmp_path / "second", engines=["fast"])
    assert ids_by_transformers(second.path) == expected(TEXTS)["input_ids"] != ids_by_transformers(first.path)
    assert AutoTokenizer.from_pretrained(second.path).pad_token == expected.pad_token
    assert second.proof.ok


def test_a_stage_that_the_class_would_undo_makes_the_folder_generic(trained, tmp_path):
    tokenizer = trained("bert").with_stage("normalizer", {"type": "First", "step": {"type": "NFKC"}})
    result = explorer.export(tokenizer, tmp_path / "out", engines=[*FAST, "slow"])
    assert (
        ids_by_transformers(result.path, ["ｔｈｅ"])
        == own_ids(trained("bert"), ["the"])
        != own_ids(trained("bert"), ["ｔｈｅ"])
    )
    assert "generic class" in result.notes[0]
    assert result.proof.engines("identical") == FAST and result.proof.rows["4.57-slow"].ran.startswith("BertTokenizer,")


def test_decode_options_are_carried_or_named(trained, tmp_path):
    tokenizer = trained("bert").with_decoding(clean_up_tokenization_spaces=True, spaces_between_special_tokens=False)
    result = explorer.export(tokenizer, tmp_path / "out", engines=[])
    assert AutoTokenizer.from_pretrained(result.path).clean_up_tokenization_spaces is True
    assert "spaces_between_special_tokens=False" in result.notes[0]


def test_several_chat_templates_and_a_length_limit_survive(trained, tmp_path):
    live = AutoTokenizer.from_pretrained(files_of(trained("gpt2")).folder(), model_max_length=77, padding_side="left")
    live.chat_template = {"default": "{{ messages[0].content }}!", "tool_use": "tools"}
    live.save_pretrained(tmp_path / "saved")
    result = explorer.export(tmp_path / "saved", tmp_path / "out", engines=FAST)
    reloaded = AutoTokenizer.from_pretrained(result.path)
    assert (reloaded.chat_template, reloaded.model_max_length, reloaded.padding_side) == (
        live.chat_template,
        77,
        "left",
    )
    assert result.proof.ok


def test_a_class_written_in_python_is_exported_too(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "ByT5Tokenizer"}')
    expected = AutoTokenizer.from_pretrained(tmp_path)
    expected.add_tokens([AddedToken("<NEW>", lstrip=True)])
    tokenizer = explorer.load(tmp_path).with_token("<NEW>", lstrip=True)
    result = explorer.export(tokenizer, tmp_path / "out", engines=["fast", "file"])
    assert ids_by_transformers(result.path) == expected(TEXTS)["input_ids"]
    assert (result.proof.rows["5-fast"].status, result.proof.rows["file"].status) == ("identical", "not applicable")


@pytest.mark.parametrize("style", STYLES)
def test_the_bytes_are_the_same_each_time_and_after_a_reload(trained, tmp_path, style):
    tokenizer = trained(style).with_token("<NEW>", lstrip=True)
    first, second = (contents(explorer.export(tokenizer, tmp_path / n, engines=["file"])) for n in "ab")
    again = contents(explorer.export(tmp_path / "a", tmp_path / "c", engines=[]))
    assert first == second
    assert again | {"README.md": b""} == first | {"README.md": b""}
    assert json.loads(first["tokenizer_config.json"])["explorer_format_version"] == 1


def test_a_zip_holds_the_folders_files_and_no_date(trained, tmp_path):
    folder, archive = (explorer.export(trained("t5"), tmp_path / n, engines=[]) for n in ("out", "out.ZIP"))
    with zipfile.ZipFile(archive.path) as opened:
        assert {name: opened.read(name) for name in opened.namelist()} == contents(folder)
        assert {member.date_time[0] for member in opened.infolist()} == {1980}
    assert archive.prove(engines="fast").ok


def swap_two_ids(pipeline):
    vocab = pipeline["model"]["vocab"]
    first, second = list(vocab)[-2:]
    vocab[first], vocab[second] = vocab[second], vocab[first]


@pytest.mark.parametrize(
    ("damage", "differing", "failing"),
    [
        (lambda f: edit_json(f / "tokenizer.json", swap_two_ids), ["5-fast", "file"], []),
        (lambda f: (f / "merges.txt").write_text("#version: 0.2\n"), ["4.57-slow"], []),
        (lambda f: (f / "vocab.json").unlink(), [], ["4.57-slow"]),
        (
            lambda f: edit_json(f / "tokenizer_config.json", lambda c: c.update(add_prefix_space=True)),
            ["5-fast", "4.57-slow"],
            [],
        ),
    ],
)
@pytest.mark.every_probe
def test_the_proof_fails_on_a_damaged_export(trained, tmp_path, damage, differing, failing):
    engines = ["fast", "slow", "file"]
    result = explorer.export(trained("roberta"), tmp_path / "out", engines=engines)
    assert result.proof.ok
    damage(result.path)
    proof = result.prove(engines=engines)
    assert (proof.ok, proof.engines("differs"), proof.engines("fails")) == (False, differing, failing)
    assert proof.broken == ("5-fast" in differing)
    for name in differing:
        difference = proof.rows[name].differences[0]
        assert difference.expected == trained("roberta").encode(difference.text).ids != difference.got
        assert len(difference.text) < 15 and "✗ differs" in str(proof)


@pytest.mark.slow
def test_a_quirk_of_the_source_does_not_excuse_other_ids(trained, tmp_path):
    """Under the generic class only transformers 4 returns type ids, so the source differs there on every input."""
    source = explorer.export(trained("llama3"), tmp_path / "source", engines=[]).path
    edit_json(source / "tokenizer_config.json", lambda config: config.pop("model_input_names", None))
    result = explorer.export(source, tmp_path / "out", engines=["4.57-fast"])
    assert result.ok and result.proof.differences == {"type_ids"}
    edit_json(result.path / "tokenizer_config.json", lambda config: config.update(add_prefix_space=True))
    edit_json(result.path / "tokenizer.json", swap_two_ids)
    assert result.prove(engines=["4.57-fast"]).rows["4.57-fast"].is_worse


@pytest.mark.slow
def test_a_new_file_that_does_not_load_is_not_ok(trained, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(files_of(trained("roberta"))["tokenizer.json"])
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "RobertaTokenizer"}')
    result = explorer.export(tmp_path, tmp_path / "out", engines=["fast", "slow"])
    assert result.ok and not result.proof.rows["4.57-slow"].source_ran
    (result.path / "vocab.json").unlink()
    assert not result.prove(engines=["fast", "slow"]).ok


@pytest.mark.slow
def test_the_corpus_is_among_the_probes(trained, tmp_path):
    default, own = (
        explorer.export(trained("gpt2"), tmp_path / str(n), engines="file", corpus=[f"text {i}" for i in range(n)])
        for n in (1, 8)
    )
    assert own.proof.rows["file"].probes == default.proof.rows["file"].probes + 7


def test_engines_that_are_not_installed_are_named_and_left_alone(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path / "cache"))
    proof = explorer.export(trained("gpt2"), tmp_path / "out").proof
    assert proof.engines("identical") == ["5-fast", "file", "tiktoken"]
    assert set(proof.engines("not run")) == {*SLOW, *FAST[1:]} and "Not run" in str(proof)
    assert not (tmp_path / "cache").exists()
    assert list(proof.to_frame()["engine"]) == [engine.name for engine in STANDARD]


@pytest.mark.parametrize(("style", "name"), [("roberta", 'it\'s "here"'), ("llama2", "out.zip")])
def test_the_snippets_run_and_print_the_ids(trained, tmp_path, capsys, style, name):
    result = explorer.export(trained(style), tmp_path / name, engines=[])
    snippets = dict(result.snippets)
    full, bare = (trained(style).encode("Hello, world!", add_special_tokens=add).ids for add in (True, False))
    slow = [ENGINES["4.57-slow"].environment.install(), "-c", snippets.pop("transformers 4, slow")]
    assert json.loads(subprocess.run(slow, capture_output=True, check=True).stdout) == full
    assert len(snippets) == 3
    for library, snippet in snippets.items():
        exec(snippet, {})
        assert json.loads(capsys.readouterr().out) == (bare if library in ("tiktoken", "sentencepiece") else full)


def test_the_card_lists_each_edit_as_code(trained, tmp_path):
    template = "`\n# <script>" + "x" * 5000
    tokenizer = (
        trained("gpt2")
        .with_token("`[a](b)\n", lstrip=True)
        .with_options(chat_template=template)
        .with_stage("normalizer", {"type": "NFC"})
    )
    card = explorer.export(tokenizer, tmp_path, engines=[]).contents["README.md"].decode()
    token, option, stage = (line for line in card.splitlines() if line.startswith("- Edited: "))
    assert token == "- Edited: `+ ˋ[a](b)↵ lstrip=True`"
    assert option.startswith("- Edited: `chat_template='ˋ\\n# <script>xx") and option.endswith("x…`")
    assert option.count("`") == 2 and len(option) < 200
    assert stage == "- Edited: `normalizer replaced`"


def test_the_card_counts_the_edits_and_tokens_that_it_does_not_list(trained, tmp_path):
    tokenizer = trained("gpt2").with_tokens([f"<{number}>" for number in range(100)])
    card = explorer.export(tokenizer, tmp_path, engines=[]).contents["README.md"].decode()
    assert card.count("- Edited: ") == 20 and "- … and 80 earlier edits" in card
    assert "41 more are listed" in card  # 100 and the end token, less the 60 in the table


def test_only_an_engine_that_was_not_chosen_has_no_line(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENIZER_EXPLORER_CACHE", str(tmp_path / "cache"))
    proof = explorer.export(trained("gpt2"), tmp_path / "out", engines=["file"]).proof
    listed = [line.split()[0] for line in str(proof).splitlines() if "– not run" in line]
    assert listed == ["4.57-slow", "4.57-fast", "4.33-slow", "4.33-fast", "tokenizers-1"]
    assert proof.rows["tiktoken"].status == "not run" and proof.to_dict()["reference"] == "5-fast"


def test_the_card_and_the_report_keep_text_as_text(trained, tmp_path):
    tokenizer = trained("gpt2").with_token("<b>|`x`", lstrip=True).with_options(add_prefix_space=True)
    result = explorer.export(tokenizer, tmp_path / "<i>", engines=["fast"])
    card = (result.path / "README.md").read_text("utf-8")
    assert "| 600 | `<b>\\|ˋxˋ` |  | lstrip, normalized |" in card
    assert "| `<\\|endoftext\\|>` | bos_token, eos_token, unk_token | special |" in card
    assert "add_prefix_space=True" in card and "| 5-fast | ✓ identical on" in card
    assert str(tmp_path) not in card and "<i>" not in result._repr_html_()


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_nothing_is_overwritten_unasked(trained, tmp_path, name):
    explorer.export(trained("bert"), tmp_path / name, engines=[])
    with pytest.raises(ExplorerError, match="overwrite"):
        explorer.export(trained("gpt2"), tmp_path / name)
    assert explorer.load(tmp_path / name).kind == "WordPiece"
    result = explorer.export(trained("gpt2"), tmp_path / name, overwrite=True, engines=[])
    assert {*files_of(explorer.load(result.path)), "README.md"} == result.files.keys()


def test_a_models_folder_keeps_its_own_files(trained, tmp_path):
    model = {"README.md": b"mine", "model.safetensors": b"weights", "config.json": b'{"model_type": "llama"}'}
    for name, data in model.items():
        (tmp_path / name).write_bytes(data)
    result = explorer.export(trained("llama2"), tmp_path, engines=["fast"])
    assert model.items() <= contents(tmp_path).items() and "TOKENIZER.md" in result.files
    assert ids_by_transformers(tmp_path) == own_ids(trained("llama2"))


def test_a_failure_in_mid_write_leaves_everything_as_it_was(trained, tmp_path, monkeypatch):
    before = contents(explorer.export(trained("bert"), tmp_path / "old", engines=[]))
    real = Path.replace

    def full_disk(source, target):
        if (source.parent.name == "new" and source.name == "tokenizer.json") or source.name == "new":
            raise OSError(28, "No space left on device")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    for path in ("old", "deep/er/new", "new.zip"):
        with pytest.raises(ExplorerError, match="No space left"):
            explorer.export(trained("gpt2"), tmp_path / path, overwrite=True, engines=[])
    assert contents(tmp_path / "old") == before and [path.name for path in tmp_path.iterdir()] == ["old"]


def test_a_cancelled_export_writes_nothing(trained, tmp_path):
    tokenizer = trained("gpt2")

    def cancel(step):
        if "Reloading" in step.label:
            raise Cancelled

    with progress.watched_by(cancel), pytest.raises(Cancelled):
        explorer.export(tokenizer, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("file", {"overwrite": True}, "is a file"),
        ("file/below", {}, "Could not write"),
        ("a\0b", {}, "Could not write"),
        ("out", {"engines": ["quick"]}, "no engine"),
        ("out", {"corpus": "nowhere.txt", "engines": "file"}, "nowhere.txt"),
        ("", {}, "Give the path"),
    ],
)
def test_bad_arguments_say_what_is_wrong(trained, tmp_path, monkeypatch, path, options, message):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("mine")
    with pytest.raises(ExplorerError, match=message):
        explorer.export(trained("gpt2"), path, **{"engines": []} | options)
    assert contents(tmp_path) == {"file": b"mine"}


def test_files_that_only_look_like_a_tokenizers_are_left_alone(trained, tmp_path):
    explorer.export(trained("gpt2"), tmp_path, engines=[])
    (tmp_path / "word2vec.model").write_bytes(b"\x80 not SentencePiece")
    again = explorer.export(explorer.load(tmp_path), tmp_path, overwrite=True, engines=[])
    assert "merges.txt" in again.files and "word2vec.model" not in again.files
    assert (tmp_path / "word2vec.model").exists()
