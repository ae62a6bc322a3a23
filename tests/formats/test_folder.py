"""The writers against the libraries that read their files, on generated tokenizers."""

import base64
import json
import random
import struct

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from explorer.core.errors import NotApplicable
from explorer.core.files import Files
from explorer.formats.definition import Definition
from explorer.formats.folder import folder_files, pipeline_bytes, ranks_files, score_literal
from explorer.formats.pipeline import pair_layout, template
from explorer.formats.sentencepiece_model import read_model, write_model
from explorer.formats.styles import STYLES
from explorer.tokenizer.rebuild import definition_of
from explorer.tokenizer.value import files_of

WORDS = ["the", "token", "tokenizer", "and", "there", "é", "42", "1000", "'s", "東京", "🦩", ".", "---"]
texts = st.lists(st.sampled_from([*WORDS, " ", " ", "  ", "\n", "\t"]), max_size=12).map("".join)


def library_of(files):
    return Tokenizer.from_str(files["tokenizer.json"].decode())


def plain_ids(library, text):
    return library.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("style", ["gpt2", "llama3"])
def test_ranks_encode_as_the_pipeline_does(trained, style):
    files = files_of(trained(style))
    ranks = {base64.b64decode(t): int(r) for t, r in map(bytes.split, files["ranks.tiktoken"].splitlines())}
    theirs, ours = (tiktoken.Encoding("t", mergeable_ranks=ranks, **files.json("tiktoken.json")), library_of(files))

    @given(texts)
    def agree(text):
        assert theirs.encode(text) == plain_ids(ours, text)

    agree()


@pytest.mark.parametrize("style", ["llama2", "t5"])
def test_a_sentencepiece_model_encodes_as_the_pipeline_does_and_reads_back(trained, style):
    data = write_model(definition_of(trained(style)))
    theirs, ours = SentencePieceProcessor(model_proto=data), library_of(files_of(trained(style)))
    read_back = library_of(folder_files(read_model(data, "model")))

    @given(texts)
    def agree(text):
        assert theirs.encode(text) == plain_ids(ours, text) == plain_ids(read_back, text)

    agree()


def test_sentencepiece_follows_the_merges_where_ids_are_in_another_order():
    vocab = {token: i for i, token in enumerate(["<unk>", "<s>", "</s>", "▁", "a", "b", "c", "ab", "bc"])}
    model = {"vocab": vocab, "merges": [["b", "c"], ["a", "b"]], "byte_fallback": False}
    data = write_model(STYLES["llama2"].definition(model))
    assert SentencePieceProcessor(model_proto=data).encode("abc", out_type=str) == ["▁", "a", "bc"]


def test_the_rust_reader_gets_the_scores_that_python_gets():
    chance = random.Random(0)
    scores = [struct.unpack("f", struct.pack("f", -chance.uniform(2, 16)))[0] for _ in range(3000)]
    pipeline = {"version": "1.0", "model": {"type": "Unigram", "vocab": [[str(i), s] for i, s in enumerate(scores)]}}

    def misread(data):
        read = json.loads(Tokenizer.from_str(data).to_str())["model"]["vocab"]
        return sum(score != again for score, (_, again) in zip(scores, read, strict=True))

    assert misread(json.dumps(pipeline)) > 300
    assert misread(pipeline_bytes(pipeline).decode()) < 10


@settings(max_examples=500)
@given(st.floats(allow_nan=False, allow_infinity=False) | st.floats(-20, 0, width=32))
def test_a_spelled_score_is_the_same_number(score):
    assert json.loads(score_literal(score)) == score


@pytest.mark.parametrize("style", STYLES)
def test_the_pair_layout_is_the_librarys(trained, style):
    files = files_of(trained(style))
    pair = library_of(files).encode("a", "a")
    layout = pair_layout(files.json("tokenizer.json")["post_processor"])
    assert [type_id for _, type_id in layout] == pair.type_ids
    assert [not name.startswith("$") for name, _ in layout] == list(map(bool, pair.special_tokens_mask))


def test_a_pair_template_that_the_class_would_replace_keeps_the_generic_class(trained):
    source = definition_of(trained("roberta"))
    own = template(["<s>", "$A", "</s>"], ["<s>", "$A", "</s>", "$B", "</s>"], {"<s>": 0, "</s>": 2})
    files = Files(folder_files(Definition(source.pipeline | {"post_processor": own}, source.roles)))
    assert AutoTokenizer.from_pretrained(files.folder())("a", "b")["input_ids"].count(2) == 2
    assert files.json("tokenizer_config.json")["explorer_slow_class"] == "RobertaTokenizer"


@pytest.mark.parametrize(
    ("style", "model", "absent"),
    [
        ("bert", {"vocab": {"[UNK]": 0, "a": 1, "b": 9}}, "vocab.txt"),
        ("bert", {"vocab": {"[UNK]": 0, "a\nb": 1}}, "vocab.txt"),
        ("gpt2", {"vocab": {"a": 0, " ": 1, "a ": 2}, "merges": [["a", " "]]}, "merges.txt"),
        ("llama2", {"vocab": {"<unk>": 0, "▁": 1}, "merges": []}, "tokenizer.model"),  # it lacks its byte pieces
    ],
)
def test_no_file_is_written_that_would_say_something_else(style, model, absent):
    files = folder_files(STYLES[style].definition(model))
    config = json.loads(files["tokenizer_config.json"])
    assert absent not in files and "explorer_slow_class" not in config
    assert model["vocab"].items() <= library_of(files).get_vocab().items()


def test_tiktoken_gets_no_ranks_for_a_prefix_space(trained):
    with pytest.raises(NotApplicable, match="prefix space"):
        ranks_files(definition_of(trained("gpt2").with_options(add_prefix_space=True)).pipeline)
