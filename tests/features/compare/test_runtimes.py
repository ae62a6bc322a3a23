"""Transformers.js and llama.cpp. The counts of differing probes were measured by calling those programs directly."""

import os

import pytest

import explorer
from explorer.engines import pool
from explorer.engines.programs import LLAMA_SERVER
from explorer.formats.styles import byte_level
from explorer.probing.conversations import CHATML, WITH_TOOLS

pytestmark = pytest.mark.usefixtures("runtimes")
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.parametrize(
    ("engine", "name", "differing", "kinds"),
    [
        ("transformers.js", "openai-community/gpt2", 0, set()),
        ("transformers.js", "FacebookAI/roberta-base", 0, set()),
        ("transformers.js", SMOLLM, 24, {"js-digits-are-ascii"}),
        ("transformers.js", "google-bert/bert-base-uncased", 96, {"js-final-sigma", "js-misses-rare-chinese"}),
        (
            "transformers.js",
            "google-t5/t5-small",
            20,
            {"js-approximates-precompiled", "js-whitespace-differs", "unigram-score-tie"},
        ),
        ("llama.cpp", "openai-community/gpt2", 0, set()),
        ("llama.cpp:llama-bpe", "openai-community/gpt2", 465, {"llama-cpp-preset-splits-otherwise"}),
        ("llama.cpp", SMOLLM, 0, set()),
        ("llama.cpp", "FacebookAI/roberta-base", 161, {"library-has-no-token-flags"}),
    ],
)
def test_a_hunt_finds_the_known_differences_and_their_causes(stock, engine, name, differing, kinds):
    tokenizer = stock(name).with_options(add_bos_token=False) if "llama-bpe" in engine else stock(name)
    found = explorer.hunt(tokenizer, [engine, "file"])
    assert (found.by_aspect["ids"].probes if differing else len(found.examples)) == differing
    assert {cause.kind for each in found.examples for cause in each.causes if cause.affects == "ids"} == kinds


@pytest.mark.parametrize(("style", "preset"), [("gpt2", "gpt-2"), ("llama3", "llama-bpe")])
def test_a_retrained_vocabulary_gets_its_preset_in_the_report_and_the_card(trained, tmp_path, style, preset):
    exported = explorer.export(trained(style).with_token("<new>"), tmp_path, engines=["llama.cpp", "transformers.js"])
    assert exported.proof.ok and exported.proof.rows["llama.cpp"].preset == preset
    for text in (" ".join(str(exported).split()), (tmp_path / "README.md").read_text("utf-8")):
        assert f"The preset `{preset}` gives the same ids" in text and "get_vocab_base_pre" in text


def test_where_no_preset_fits_the_closest_is_shown(trained, tmp_path):
    pairs = {"type": "Split", "pattern": {"Regex": r" ?\p{L}{1,4}"}, "behavior": "Isolated", "invert": False}
    tokenizer = trained("llama3").with_stage(
        "pre_tokenizer", {"type": "Sequence", "pretokenizers": [pairs, byte_level()]}
    )
    row = explorer.export(tokenizer, tmp_path, engines=["llama.cpp"]).proof.rows["llama.cpp"]
    assert (row.status, row.preset) == ("differs", None) and "The closest is" in row.remark
    assert "llama-cpp-preset-splits-otherwise" in [each.kind for each in row.differences]


@pytest.mark.parametrize("engine", ["llama.cpp", "transformers.js"])
@pytest.mark.parametrize("style", ["llama2", "bert", "t5", "bart"])
def test_each_kind_of_vocabulary_runs(trained, style, engine):
    tokenizer = trained(style).with_token("<T>", special=True)
    assert explorer.compare(tokenizer, "The ferry<T>, at 12", [engine, "fast"]).agree


def test_what_llama_cpp_has_no_tokenizer_for_is_not_applicable(shaped, tmp_path):
    assert (
        explorer.export(shaped("clip"), tmp_path, engines=["llama.cpp"]).proof.rows["llama.cpp"].status
        == "not applicable"
    )


def test_a_missing_program_says_how_to_get_it(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = explorer.compare(trained("gpt2"), "a", ["llama.cpp", "transformers.js", "fast"])
    assert not result.agree and "brew install llama.cpp" in str(result) and "nodejs.org" in str(result)
    proof = explorer.export(trained("gpt2"), tmp_path / "out", engines=["fast", "llama.cpp"]).proof
    assert proof.ok and proof.rows["llama.cpp"].status == "not run"
    assert "brew install" in proof.rows["llama.cpp"].remark


def test_llama_cpp_starts_on_a_build_that_refuses_no_mmap(runtimes, trained, tmp_path, monkeypatch):
    """The installed build stands behind a script that refuses the flag, as builds since September 2026 do."""
    script = tmp_path / "llama-server"
    refusal = 'case " $* " in *" --no-mmap "*) echo "error: invalid argument: --no-mmap" >&2; exit 1;; esac'
    script.write_text(f'#!/bin/sh\n{refusal}\nexec "{LLAMA_SERVER.path}" "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    pool.stop_workers()
    try:
        assert explorer.compare(trained("llama2"), "the ferry", ["llama.cpp", "fast"]).ok
    finally:
        pool.stop_workers()


@pytest.mark.parametrize("engine", ["llama.cpp", "transformers.js"])
def test_a_conversation_runs_with_its_tools_and_variables(trained, engine):
    template = "{{ bos_token }}{{ tools[0].function.name }}{{ mood }}" + CHATML
    tokenizer = trained("llama3").with_options(chat_template=template)
    result = explorer.compare(
        tokenizer, WITH_TOOLS.messages[:1], [engine, "fast"], tools=WITH_TOOLS.tools, variables={"mood": "glad"}
    )
    assert result.agree and result.text.startswith("<|begin_of_text|>weatherglad<|im_start|>user")


def test_a_hunt_shows_where_the_prompts_part_and_the_fix_keeps_the_trained_one(trained):
    template = CHATML + "{% if add_generation_prompt and enable_thinking %}<think>{% endif %}"
    tokenizer = trained("gpt2").with_options(chat_template=template)
    [example] = explorer.hunt(tokenizer, ["fast", "llama.cpp"]).examples
    assert "enable_thinking=False" in example.causes[0].fix.description
    result = explorer.compare(tokenizer, example.input.argument, ["fast", "llama.cpp"], **example.input.options)
    assert "5-fast has nothing, and llama.cpp has `<think>`" in " ".join(str(result).split())


def test_a_filter_that_fails_in_the_browser_is_named_and_mended(trained):
    tokenizer = trained("gpt2").with_options(chat_template="{{ messages[0].name | trim }}" + CHATML)
    result = explorer.compare(tokenizer, WITH_TOOLS.messages[:1], ["fast", "transformers.js"])
    [cause] = result.causes
    again = explorer.compare(cause.fix.tokenizer, WITH_TOOLS.messages[:1], ["fast", "transformers.js"])
    assert cause.kind == "renderer-lacks-filter" and again.agree and again.text == result.text


def test_texts_run_although_the_server_cannot_parse_the_template(trained):
    tokenizer = trained("gpt2").with_options(chat_template="{% if %}")
    assert explorer.compare(tokenizer, "The ferry", ["llama.cpp", "fast"]).agree


def test_llama_cpp_is_not_blamed_where_transformers_departs_from_the_files(stock):
    [cause] = explorer.compare(stock(SMOLLM), "x =  1", ["fast", "llama.cpp"]).causes
    assert cause.kind == "file-pre-tokenizer-dropped" and cause.fix


def test_a_word_that_was_added_as_special_is_hidden_in_generation(trained):
    tokenizer = trained("gpt2").with_token("Deck 7B", special=True)
    assert "--special" in explorer.compare(tokenizer, "The ferry has Deck 7B", ["fast", "llama.cpp"]).warnings[0]
