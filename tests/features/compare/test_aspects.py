"""Pairs, words, conversations and max_length, and the aspects beyond the ids, in compare and in the hunt."""

import json

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import explorer
from explorer.cli import main
from explorer.core.aspects import IDS
from explorer.core.encodings import Encoding
from explorer.core.inputs import Input
from explorer.features.compare.hunt.view import hunt_html
from explorer.features.compare.hunt.view import verdict as hunt_verdict
from explorer.features.compare.verdict import verdict
from explorer.probing.differences import how_they_differ
from explorer.probing.shrink import shrink_inputs
from explorer.tokenizer.value import files_of

GENERIC = "PreTrainedTokenizerFast"
UPGRADE = ["4.57-fast", "fast"]
FILE_FAST = ["file", "fast"]
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"


def folder_of(tokenizer):
    return str(files_of(tokenizer).folder())


def under_class(tokenizer, folder, class_name=GENERIC):
    (folder / "tokenizer.json").write_bytes(files_of(tokenizer)["tokenizer.json"])
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": class_name}))
    return str(folder)


@pytest.fixture(scope="module")
def drops_type_ids(trained, tmp_path_factory):
    """The generic class gives token_type_ids by default in transformers 4, and not in 5."""
    folder = under_class(trained("bert"), tmp_path_factory.mktemp("generic"))
    assert "token_type_ids" not in AutoTokenizer.from_pretrained(folder)("a", "b")
    return folder


def test_type_ids_that_an_engine_leaves_out_are_a_difference(drops_type_ids):
    result = explorer.compare(drops_type_ids, "a", UPGRADE, pair="b")
    assert [each.type_ids for each in result.encodings.values()] == [[0, 0, 0, 1, 1], None]
    assert (result.ok, result.agree, result.differences) == (False, True, {"type_ids"})
    assert verdict(result)[0] == "bad" and "A model gets no token_type_ids from 5-fast." in str(result)


def test_an_aspect_that_is_not_given_is_named_and_is_no_difference(trained):
    result = explorer.compare(trained("bert"), "the ferry", pair="a")
    assert (result.agree, result.differences) == (True, set())
    assert "offsets" not in str(result).splitlines()[0]
    assert "not given: offsets, word ids" in str(result)


@pytest.mark.slow
def test_the_hunt_finds_a_difference_beyond_the_ids(drops_type_ids):
    found = explorer.hunt(drops_type_ids, UPGRADE)
    assert (found.agree, found.examples, found.differences) == (True, [], {"type_ids"})
    assert not found.ok and hunt_verdict(found)[0] == "bad"
    assert [example.differences for example in found.all_examples] == [{"type_ids"}]
    assert str(hunt_html(found, buttons=True)).count("<button") == 1


@pytest.mark.slow
@pytest.mark.parametrize("verb", [["compare", "a", "--pair", "b"], ["hunt"]], ids=lambda verb: verb[0])
def test_a_pair_model_that_loses_its_type_ids_fails(drops_type_ids, capsys, verb):
    assert main([verb[0], drops_type_ids, *verb[1:], "--json", "--engines", "4.57-fast,fast"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert (printed["ok"], printed["differences"]) == (False, ["type_ids"])


@pytest.mark.slow
@pytest.mark.parametrize("verb", [["compare", "a", "--pair", "b"], ["hunt"]], ids=lambda verb: verb[0])
def test_only_strict_fails_on_type_ids_that_no_model_reads(trained, tmp_path, capsys, verb):
    command = [verb[0], under_class(trained("llama3"), tmp_path), *verb[1:], "--json", "--engines", "4.57-fast,fast"]
    assert main(command) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["ok"], printed["differences"]) == (True, ["type_ids"])
    assert main([*command, "--strict"]) == 1


@pytest.mark.parametrize(
    ("style", "class_name", "model_config", "is_read"),
    [
        ("bert", GENERIC, None, True),
        ("bert", GENERIC, {"type_vocab_size": 2}, True),
        ("bert", GENERIC, {"type_vocab_size": 1}, False),
        ("bert", GENERIC, {"model_type": "modernbert"}, False),
        ("bert", "DistilBertTokenizer", None, False),
        ("t5", GENERIC, None, False),
        ("t5", GENERIC, {"text_config": {"type_vocab_size": 2}}, True),
    ],
)
def test_lost_type_ids_count_where_the_model_reads_them(trained, tmp_path, style, class_name, model_config, is_read):
    if model_config:
        (tmp_path / "config.json").write_text(json.dumps(model_config))
    result = explorer.compare(under_class(trained(style), tmp_path, class_name), "a", FILE_FAST, pair="b")
    assert (result.agree, result.differences) == (True, {"type_ids"})
    assert (result.ok, verdict(result)[0]) == ((False, "bad") if is_read else (True, "warning"))


@pytest.mark.parametrize("engines", ["fast", "file,fast"])
@pytest.mark.parametrize("given", [["a b c d", "--words"], ["a b c d"], ["a b", "--pair", "c d"]], ids=" ".join)
def test_a_max_length_that_is_not_kept_fails(trained, capsys, engines, given):
    command = ["compare", folder_of(trained("bert")), *given, "--engines", engines, "--json", "--max-length"]
    assert main([*command, "1"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert len(printed["encodings"]["fast"]["ids"]) > 1 and not printed["ok"]
    assert main([*command, "5"]) == 0


def test_an_encoding_that_is_too_long_is_not_green(trained):
    result = explorer.compare(trained("bert"), ["a", "b", "c"], FILE_FAST, max_length=1)
    assert verdict(result)[0] == "bad" and "max_length=1" in str(result.encodings["fast"])


def test_strict_passes_where_nothing_differs(trained):
    assert main(["compare", folder_of(trained("bert")), "a", "--pair", "b", "--engines", "file,fast", "--strict"]) == 0


@pytest.mark.slow
def test_the_hunt_finds_what_only_truncation_shows(trained):
    tokenizer = trained("gpt2").with_options(truncation_side="left")  # which tokenizer.json does not hold
    [example] = explorer.hunt(tokenizer, FILE_FAST).examples[:1]
    given, folder = example.input, folder_of(tokenizer)
    file = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    file.enable_truncation(given.max_length)
    fast = AutoTokenizer.from_pretrained(folder, truncation_side="left")
    expected = [file.encode(*given.texts).ids, fast.encode(*given.texts, truncation=True, max_length=given.max_length)]
    assert [each.ids for each in example.encodings.values()] == expected
    assert expected[0] != expected[1]


@pytest.mark.parametrize("max_length", [None, 7])
def test_a_pair_of_word_lists_is_encoded_as_transformers_does(trained, max_length):
    first, second = ["who", "left"], ["the", "harbour", "ferry", "did"]
    real = AutoTokenizer.from_pretrained(files_of(trained("bert")).folder())
    expected = real(first, second, is_split_into_words=True, truncation=bool(max_length), max_length=max_length)
    result = explorer.compare(trained("bert"), first, ["fast", "file", "slow"], pair=second, max_length=max_length)
    for encoding in result.encodings.values():
        assert (encoding.ids, encoding.type_ids) == (expected["input_ids"], expected["token_type_ids"])
    assert result.encodings["fast"].word_ids == expected.word_ids()
    assert result.ok and not result.warnings and "who" in str(result) and "who" in result._repr_html_()


@pytest.mark.slow
def test_the_hunt_finds_what_only_a_list_of_words_shows(trained):
    """The slow class puts a space before each word of a list, and transformers 5 does not."""
    found = explorer.hunt(trained("bart"))
    [example] = [each for each in found.examples if each.input.words]
    [word] = example.input.words
    assert [each.tokens[1] for each in example.encodings.values()] == [f"Ġ{word}", word]


@pytest.mark.slow
def test_the_hunt_says_which_inputs_an_engine_did_not_take(trained):
    found = explorer.hunt(trained("gpt2").with_options(chat_template=TEMPLATE), ["file", "4.57-fast", "fast"])
    assert found.agree
    assert "The probes cover texts, pairs, lists of words, max_length and conversations." in str(found)
    assert "4.57-fast was left out for lists of words" in str(found)
    assert "file was left out for conversations" in str(found)


@pytest.mark.parametrize(
    ("arguments", "call"),
    [
        (["the ferry", "--pair", "a b c", "--max-length", "6"], {"text": "the ferry", "text_pair": "a b c"}),
        (["the  ferry", "--words"], {"text": ["the", "ferry"], "is_split_into_words": True}),
        ([r"a\nb", "--pair", r"\tc", "--escapes"], {"text": "a\nb", "text_pair": "\tc"}),
    ],
)
def test_the_command_takes_each_kind_of_input(trained, capsys, arguments, call):
    folder = folder_of(trained("roberta"))
    assert main(["compare", folder, *arguments, "--engines", "fast", "--json"]) == 0
    ours = json.loads(capsys.readouterr().out)["encodings"]["fast"]
    length = {"truncation": True, "max_length": 6} if "--max-length" in arguments else {}
    theirs = AutoTokenizer.from_pretrained(folder)(**call, **length, return_offsets_mapping=True)
    assert (ours["ids"], ours["word_ids"]) == (theirs["input_ids"], theirs.word_ids())
    assert list(map(tuple, ours["offsets"])) == theirs["offset_mapping"]


def test_the_command_takes_a_conversation(trained, tmp_path, capsys):
    real = AutoTokenizer.from_pretrained(folder_of(trained("gpt2")), chat_template=TEMPLATE)
    real.save_pretrained(tmp_path)
    messages = [{"role": "user", "content": "the ferry"}]
    assert main(["compare", str(tmp_path), json.dumps(messages), "--chat", "--engines", "fast", "--json"]) == 0
    ids = json.loads(capsys.readouterr().out)["encodings"]["fast"]["ids"]
    assert ids == real.apply_chat_template(messages)["input_ids"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Hello", "--chat"], "the text is JSON such as"),
        (['["a"]', "--chat"], "list of messages with a role"),
        ([" ", "--words"], "The list is empty"),
        (["a", "--max-length", "0"], "1 or more"),
    ],
)
def test_bad_input_on_the_command_line(trained, capsys, arguments, message):
    assert main(["compare", folder_of(trained("gpt2")), *arguments, "--engines", "fast"]) == 2
    assert message in capsys.readouterr().err


@given(st.text("ab ", max_size=30), st.text("ab ", max_size=30), st.sampled_from([None, "b a"]))
def test_shrinking_does_not_slip_into_another_difference(before, after, pair):
    """As with Mistral: one difference at a leading space, and another at two spaces after a word."""

    def kinds_of(text):
        return {"leading"} if text.startswith(" ") else {"double"} if "  " in text else set()

    def observe(inputs):
        return [frozenset().union(*map(kinds_of, each.parts)) for each in inputs]

    [shrunk] = shrink_inputs([Input(f"a{before}  {after}", pair)], observe)
    assert shrunk in (Input("a  "), Input("b  "))


def test_a_token_with_another_role_is_no_other_kind_of_difference():
    def encoding(ids, tokens, role):
        return Encoding("ab<e>", ids, tokens, "", "e", {}, registered={9: role})

    whole, split = encoding([3, 9], ["ab", "<e>"], "unknown"), encoding([1, 2, 9], ["a", "b", "<e>"], "special")
    assert how_they_differ(whole, split, IDS) == {"split otherwise"}


@pytest.mark.slow
def test_a_hunt_in_which_one_engine_raises_on_every_conversation_is_not_ok(trained):
    tokenizer = trained("gpt2").with_options(chat_template="{{ strftime_now('%Y') }}{{ messages[0].content }}")
    found = explorer.hunt(tokenizer, ["4.36.2-fast", "fast"])
    assert found.agree and not found.ok and hunt_verdict(found)[0] != "good"
