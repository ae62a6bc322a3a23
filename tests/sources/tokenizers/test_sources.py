"""One rule for a folder, a file and a repository: find the vocabulary, or refuse and say what was there."""

import base64
import json
import random
import shutil

import pytest
import tiktoken
import tokenizers
from transformers import AutoTokenizer
from transformers.integrations.mistral.tokenizer import convert_tekken_tokenizer

import explorer
from explorer import ExplorerError
from explorer.core.probes import text_probes
from explorer.formats.ranks import read_ranks
from explorer.formats.styles import LLAMA3_PATTERN
from explorer.sources.tokenizers import from_ranks_again
from explorer.tokenizer.snippets import explorer_lines
from explorer.tokenizer.value import files_of

TEXT = "Hello world, 12345 times.\n\n"
# As tiktoken spells it, with possessive repeats.
CL100K = r"""'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"""  # noqa: E501


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "tokenizer_config.json",
        "special_tokens_map.json",
        "vocab.txt",
        "tokenizer.json",
        "README.md",
        "model.safetensors",
    ],
)
def test_any_file_of_a_folder_means_that_folder(trained, tmp_path, name):
    write(tmp_path, {**files_of(trained("bert")), "README.md": b"# Mine", "model.safetensors": b"\0" * 9})
    loaded = explorer.load(tmp_path / name)
    assert loaded == trained("bert") and name in loaded.notes[-1]


def test_another_tokenizer_that_lies_in_a_folder_is_loaded_alone(trained, tmp_path):
    other = files_of(trained("gpt2"))["tokenizer.json"]
    write(tmp_path, {**files_of(trained("bert")), "mine.json": other})
    loose = write(
        tmp_path / "Downloads", {"tokenizer.json": other, "vocab.txt": files_of(trained("bert"))["vocab.txt"]}
    )
    assert (
        explorer.load(tmp_path / "mine.json").kind == explorer.load(loose / "tokenizer.json").kind == "byte-level BPE"
    )
    assert explorer.load(loose / "vocab.txt").kind == "WordPiece"


@pytest.mark.parametrize(
    "name",
    [
        "BertTokenizer",
        "GPT2Tokenizer",
        "LlamaTokenizer",
        "T5Tokenizer",
        "PegasusTokenizer",
        "ProphetNetTokenizer",
        "PreTrainedTokenizerFast",
    ],
)
def test_configs_with_no_vocabulary_are_refused(tmp_path, name):
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": name}, "model.onnx": b"x"})
    for source in (tmp_path, tmp_path / "tokenizer_config.json"):
        with pytest.raises(ExplorerError, match=r"no vocabulary.*model\.onnx"):
            explorer.load(source)


def test_a_class_that_needs_no_vocabulary_loads(tmp_path):
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "ByT5Tokenizer"}})
    assert explorer.load(tmp_path).encode(TEXT).ids == AutoTokenizer.from_pretrained(tmp_path).encode(TEXT)


@pytest.mark.parametrize(
    ("style", "kept", "cut", "message"),
    [
        ("gpt2", ["vocab.json"], None, "needs its merges.txt"),
        ("gpt2", ["merges.txt"], None, "needs its vocab.json"),
        ("gpt2", ["vocab.json", "merges.txt"], "merges.txt", "cut short"),
        ("t5", ["spiece.model"], "spiece.model", "cut short"),
    ],
)
def test_half_a_download_is_refused(trained, tmp_path, style, kept, cut, message):
    files = {name: files_of(trained(style))[name] for name in ["tokenizer_config.json", *kept]}
    if cut:
        files[cut] = files[cut][: len(files[cut]) // 2]
    with pytest.raises(ExplorerError, match=message):
        explorer.load(write(tmp_path, files))


def test_what_may_be_incomplete_says_so(stock, tmp_path):
    files = files_of(stock("google-bert/bert-base-cased"))
    assert (
        "no tokenizer_config.json"
        in explorer.load(write(tmp_path, {name: files[name] for name in ("config.json", "vocab.txt")})).notes[0]
    )
    assert "is empty" in explorer.load(tokenizers.Tokenizer(tokenizers.models.BPE())).notes[-1]


def test_files_that_are_no_part_of_it_are_ignored(trained, tmp_path):
    strays = {
        "label_vocab.json": ["O", "B-PER"],
        "src_vocab.json": {"a": 0},
        "tgt_vocab.json": {"b": 0},
        "w2v.model": b"?",
    }
    assert explorer.load(write(tmp_path, {**files_of(trained("bert")), **strays})) == trained("bert")


def test_a_folder_points_to_its_subfolder(trained, tmp_path):
    write(tmp_path / "tokenizer", files_of(trained("bert")))
    with pytest.raises(ExplorerError, match="subfolder 'tokenizer'"):
        explorer.load(write(tmp_path, {"model_index.json": {}}))


def test_an_adapter_leads_to_its_base_model(trained, tmp_path):
    base = write(tmp_path / "base", files_of(trained("bert")))
    loaded = explorer.load(write(tmp_path / "lora", {"adapter_config.json": {"base_model_name_or_path": str(base)}}))
    assert loaded == trained("bert") and "adapter" in loaded.notes[0]
    with pytest.raises(ExplorerError, match="as were those before it"):
        explorer.load(write(tmp_path, {"adapter_config.json": {"base_model_name_or_path": str(tmp_path)}}))


@pytest.mark.parametrize("name", ["tokenizer.model.v3", "sp.bin", "pieces", "vocab.txt", "tokenizer.json"])
def test_a_sentencepiece_model_under_any_name(trained, tmp_path, name):
    write(tmp_path, {name: files_of(trained("llama2"))["tokenizer.model"], "notes.txt": b"Trained today."})
    for source in (tmp_path / name, tmp_path):
        assert explorer.load(source).encode(TEXT).ids == trained("llama2").encode(TEXT).ids


@pytest.fixture
def ranks(trained):
    return files_of(trained("llama3"))["ranks.tiktoken"]


@pytest.mark.parametrize("name", ["tokenizer.model", "mine.tiktoken", "ranks.txt"])
def test_ranks_under_any_name_say_what_was_assumed(ranks, tmp_path, name):
    loaded = explorer.load(write(tmp_path, {name: ranks}) / name)
    oracle = tiktoken.Encoding("t", pat_str=LLAMA3_PATTERN, mergeable_ranks=read_ranks(ranks), special_tokens={})
    assert loaded.encode(TEXT).ids == oracle.encode(TEXT)
    assert "pattern=" in loaded.notes[1] and "special_tokens=" in loaded.notes[2]


@pytest.mark.parametrize("pattern", [CL100K, "cl100k"])
@pytest.mark.parametrize("special", [{"<|a|>": 600, "<|b|>": 601}, {"<|a|>": 0, "<|b|>": 650}])
def test_ranks_encode_as_tiktoken_does(tmp_path, pattern, special):
    """In any order of the ranks, and not only one that a training gives."""
    chance = random.Random(0)
    probes = [text for text in text_probes(list(special))[::10] if text.isascii()] + ["1234567 \n x  \n "]
    parts = {text[at : at + chance.randint(2, 4)].encode() for text in probes for at in range(len(text) - 1)}
    tokens = [bytes([byte]) for byte in range(256)] + chance.sample(sorted(parts), 343)
    numbered = {token: rank for rank, token in enumerate(tokens, 1)}
    path = write(tmp_path, {"a.tiktoken": b"".join(b"%s %d\n" % (base64.b64encode(t), r) for t, r in numbered.items())})
    loaded = explorer.load(path, pattern=pattern, special_tokens=special)
    oracle = tiktoken.Encoding("t", pat_str=CL100K, mergeable_ranks=numbered, special_tokens=special)
    assert [loaded.encode(text).ids for text in probes] == oracle.encode_batch(probes, allowed_special="all")
    namespace = {"explorer": explorer}
    exec("\n".join(explorer_lines(loaded)), namespace)
    assert namespace["tok"] == loaded


def test_ranks_can_be_read_again_with_other_options(ranks, tmp_path):
    options = {"pattern": "gpt2", "special_tokens": ["<|end|>"]}
    path = write(tmp_path, {"a.tiktoken": ranks})
    assert (
        from_ranks_again(explorer.load(path), **options).encode(TEXT + "<|end|>").ids
        == explorer.load(path, **options).encode(TEXT + "<|end|>").ids
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "(a"}, "not a regex"),
        ({"pattern": "lama3"}, "one of gpt2"),
        ({"special_tokens": "<a>"}, "takes a list"),
        ({"special_tokens": {"<a>": 5}}, "is taken"),
    ],
)
def test_bad_options_for_ranks(ranks, tmp_path, options, message):
    with pytest.raises(ExplorerError, match=message):
        explorer.load(write(tmp_path, {"a.tiktoken": ranks}), **options)


def tekken_of(ranks):
    names = ["<unk>", "<s>", "</s>", "[INST]"]
    config = {"pattern": LLAMA3_PATTERN, "default_vocab_size": 500, "default_num_special_tokens": 10, "version": "v7"}
    vocab = [
        {"rank": at, "token_bytes": line.split()[0].decode(), "token_str": None}
        for at, line in enumerate(ranks.splitlines())
    ]
    return {
        "config": config,
        "vocab": vocab,
        "special_tokens": [{"rank": at, "token_str": name, "is_control": True} for at, name in enumerate(names)],
    }


@pytest.mark.parametrize("name", ["tekken.json", "tekken_240718.json"])
def test_tekken_encodes_as_transformers_converts_it(ranks, tmp_path, name):
    path = write(tmp_path, {name: tekken_of(ranks)}) / name
    loaded, text = explorer.load(path), f"[INST]{TEXT}The ferry left.</s>"
    assert loaded.encode(text, add_special_tokens=False).ids == convert_tekken_tokenizer(str(path)).encode(
        text, add_special_tokens=False
    )
    assert (loaded.vocab_size, loaded.encode("").ids) == (500, [1])


@pytest.mark.slow
def test_damaged_ranks_and_tekken_files_load_or_raise_our_error(ranks, tmp_path):
    chance, refused = random.Random(0), 0
    for name, content in [("a.tiktoken", ranks), ("tekken.json", json.dumps(tekken_of(ranks)).encode())] * 60:
        damaged = bytearray(content)
        at = chance.choice(
            [chance.randrange(300), chance.randrange(len(damaged)), len(damaged) - chance.randrange(1, 200)]
        )
        damaged[at : at + chance.choice([0, 1, 1, 10**6])] = [chance.choice(b'\0\n"-9 =[\xff')]
        try:
            assert explorer.load(write(tmp_path / name[0], {name: bytes(damaged)}) / name).vocab_size
        except ExplorerError:
            refused += 1
    assert 0 < refused < 120


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {
                "tokenizer.json": {
                    "added_tokens": [],
                    "model": {"type": "BPE", "vocab": {"a": 0, " ": 1, "a ": 2}, "merges": ["a  "]},
                }
            },
            "with a space",
        ),
        (
            {"tokenizer.json": {"added_tokens": [], "model": {"type": "BPE", "vocab": {"a": 0}, "merges": [["a"]]}}},
            "not two tokens",
        ),
        (
            {
                "vocab.txt": b"[UNK]\na",
                "tokenizer_config.json": {
                    "tokenizer_class": "Mine",
                    "auto_map": {"AutoTokenizer": ["code.Mine", None]},
                },
            },
            "never run here",
        ),
    ],
)
def test_a_librarys_refusal_is_put_in_our_words(tmp_path, files, message):
    with pytest.raises(ExplorerError, match=message) as refused:
        explorer.load(write(tmp_path, files))
    assert not any(word in str(refused.value) for word in ("tokenizer-explorer-", "PyMerges", "trust_remote_code"))


def test_odd_arguments_raise_our_error(trained, tmp_path):
    nested = []
    for _ in range(5000):
        nested = [nested]
    tok = trained("gpt2")
    for failing in (
        lambda: explorer.load("~nouser/x"),
        lambda: explorer.train("~nouser/x"),
        lambda: explorer.load("me/tok", subfolder=3),
        lambda: explorer.hunt(tok, seed=[1]),
        lambda: tok.with_options(never_split=nested),
        lambda: tok.with_stage("normalizer", {"type": "Sequence", "normalizers": nested}),
    ):
        with pytest.raises(ExplorerError):
            failing()


def test_a_stage_may_be_an_object_of_tokenizers(trained):
    edited = trained("gpt2").with_stage("normalizer", tokenizers.normalizers.NFKC())
    assert edited == trained("gpt2").with_stage("normalizer", {"type": "NFKC"})
    assert edited.encode("ﬁ").decoded == "fi"


def test_a_link_to_a_file_that_is_gone_is_refused(trained, tmp_path):
    shutil.copytree(files_of(trained("bert")).folder(), tmp_path, dirs_exist_ok=True)
    (tmp_path / "tokenizer_config.json").unlink()
    (tmp_path / "tokenizer_config.json").symlink_to(tmp_path / "blob")
    with pytest.raises(ExplorerError, match="is gone"):
        explorer.load(tmp_path)


@pytest.mark.slow
def test_a_named_version_of_a_model_is_not_taken_for_the_folders_own(trained, tmp_path):
    write(tmp_path, {**files_of(trained("llama2")), "tokenizer.model.v7": files_of(trained("t5"))["spiece.model"]})
    assert explorer.load(tmp_path / "tokenizer.model.v7").kind == "Unigram"


def test_a_config_that_a_browser_numbered_is_read(trained, tmp_path):
    files = dict(files_of(trained("bert")))
    files["tokenizer_config (1).json"] = files.pop("tokenizer_config.json")
    assert explorer.load(write(tmp_path, files)) == trained("bert")


def test_a_learned_token_that_looks_like_robertas_start_is_not_taken_for_it(tmp_path):
    vocab = ["<", "/", "s", ">", "<s", "<s>", "</", "</s", "</s>"]
    merges = b"< s\n<s >\n< /\n</ s\n</s >\n"
    write(tmp_path, {"vocab.json": {token: at for at, token in enumerate(vocab)}, "merges.txt": merges})
    assert explorer.load(tmp_path).encode("s").ids == [2]


def test_an_adapter_keeps_its_own_template_and_roles(trained, tmp_path):
    base = write(tmp_path / "base", {**files_of(trained("roberta")), "chat_template.jinja": b"base"})
    own = {"chat_template": "{{ messages[0].content }}{{ eos_token }}", "eos_token": "<mask>"}
    files = {"adapter_config.json": {"base_model_name_or_path": str(base)}, "tokenizer_config.json": own}
    loaded = explorer.load(write(tmp_path / "adapter", files))
    assert loaded.encode([{"role": "user", "content": "a"}]).tokens == ["a", "<mask>"]


def test_a_config_that_names_no_class_still_counts(trained, tmp_path):
    config = {"additional_special_tokens": ["<T>"], "add_eos_token": True}
    model = files_of(trained("llama2"))["tokenizer.model"]
    loaded = explorer.load(write(tmp_path, {"tokenizer.model": model, "tokenizer_config.json": config}))
    assert loaded.encode("<T>").tokens == ["<s>", "<T>", "</s>"]
