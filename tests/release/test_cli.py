"""The verbs, their flags and their exit statuses. For `push`, `engines` and `app`, see also their own files."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from tokenizers import AddedToken

from tests.release import real, shapes

EDITS = "--add --add-special --flags --option"
EXPORTING = f"{EDITS} --overwrite --repair --engines --corpus --column --json"
FLAGS = {
    "app": "--host --port",
    "compare": f"{EDITS} --engines --no-special-tokens --escapes --raw --json",
    "hunt": f"{EDITS} --engines --corpus --column --encoding --seed --json",
    "train": "--dataset --subset --split --document --held-out --column --encoding --style --like --extend "
    "--vocab-size --new-tokens --sweep --special --min-frequency --max-token-length --max-memory -o --output "
    "--overwrite --json",
    "check": f"{EDITS} --json",
    "measure": "--corpus --reference --column --encoding --document --csv --plots --limit --json",
    "export": EXPORTING,
    "push": f"{EXPORTING} --public",
    "engines": "--json",
}
PAIR = ["--engines", "file,fast"]
PREFIX = ["--option", "add_prefix_space=true"]  # `file` does not read it, so the pair differs
TABLE = ["--column", "b", "--encoding", "latin-1"]


@pytest.mark.parametrize("verb", FLAGS)
def test_help_lists_the_released_flags(verb, cli):
    status, printed = cli(verb, "--help")
    assert status == 0
    shapes.assert_keys(re.findall(r"--?[a-z][a-z-]*", printed), FLAGS[verb])


@pytest.mark.parametrize(
    "program", [[sys.executable, "-m", "explorer"], [Path(sys.executable).parent / "tokenizer-explorer"]]
)
def test_both_programs_exit_with_the_status(program, tmp_path):
    done = subprocess.run([*program, "check", tmp_path, "--json"], capture_output=True)
    assert done.returncode == 2 and json.loads(done.stdout)["error"] and done.stderr


@pytest.mark.parametrize(
    "command",
    ["compare . a", "hunt .", "train none.txt -o out", "check .", "measure .", "export . out", "engines list none"],
)
def test_a_job_that_cannot_be_done(command, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, printed = cli(*command.split(), "--json")
    assert status == 2 and printed["error"]


def test_app_does_not_start_on_a_tokenizer_that_does_not_load(cli, tmp_path):
    assert cli("app", tmp_path)[0] == 2


@pytest.mark.parametrize("command", ["", "no-such-verb", "compare"])
def test_wrong_usage(command, cli):
    assert cli(*command.split())[0] == 2


def test_compare_with_edits(cli, folder):
    edits = ["--add-special", "<S>", "--add", "<T>", "--flags", "lstrip,rstrip=false"]
    status, found = cli("compare", folder, r"a <T> b\n<S>", *edits, *PAIR, "--escapes", "--no-special-tokens", "--json")
    expected = real.auto(folder)
    expected.add_tokens(["<S>"], special_tokens=True)
    expected.add_tokens([AddedToken("<T>", lstrip=True, rstrip=False)])
    shapes.assert_comparison(found)
    assert (status, found["agree"], found["text"]) == (0, True, "a <T> b\n<S>")
    assert found["encodings"]["fast"]["ids"] == expected.encode(found["text"], add_special_tokens=False)


def test_compare_reads_standard_input_and_prints_raw_tokens(cli, folder, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"in the")))
    status, printed = cli("compare", folder, "-", "--raw")
    assert status == 0 and "Ġthe" in printed


def test_compare_when_the_ids_differ(cli, folder):
    status, found = cli("compare", folder, "the", *PAIR, *PREFIX, "--json")
    shapes.assert_comparison(found)
    assert (status, found["agree"], found["causes"][0]["kind"]) == (1, False, "library-reads-no-options")
    assert found["causes"][0]["fix"]["text"] == "the"
    assert found["encodings"]["fast"]["ids"] == real.auto(folder, add_prefix_space=True).encode("the")


def test_compare_when_only_one_engine_answers(cli, folder):
    status, found = cli("compare", folder, "a", "--engines", "sentencepiece,fast", "--json")
    assert (status, list(found["failures"])) == (2, ["sentencepiece"])


def test_hunt(cli, folder, table):
    assert cli("hunt", folder, *PAIR, "--seed", 1)[0] == 0
    assert cli("hunt", folder, "--engines", "sentencepiece,fast")[0] == 2
    status, found = cli("hunt", folder, *PAIR, *PREFIX, "--corpus", table, *TABLE, "--json")
    shapes.assert_hunt(found)
    assert (status, found["agree"], found["documents"], found["affected_share"]) == (1, False, 2, 1)
    assert found["by_cause"] == {"library-reads-no-options": [example["text"] for example in found["examples"]]}


def test_check(cli, folder, no_decoder):
    status, printed = cli("check", folder, "--option", "pad_token=</s>")
    assert status == 0 and "padding-is-eos" in printed  # a warning does not fail
    status, found = cli("check", no_decoder, "--json")
    shapes.assert_health(found)
    assert (status, found["ok"], found["findings"][0]["code"]) == (1, False, "no-decoder")


def test_measure(cli, folder, table, tmp_path):
    corpora = ["--corpus", f"en={table}", f"de={table}", "--reference", "en", *TABLE]
    outputs = ["--csv", tmp_path / "out.csv", "--plots", tmp_path / "plots", "--limit", 4]
    status, found = cli("measure", folder, *corpora, *outputs, "--json")
    shapes.assert_keys(found, "rows reference notes")
    shapes.assert_keys(found["rows"][0], "tokenizer corpus tokens bytes_per_token fertility unknown_rate lossless")
    shapes.assert_keys(found["rows"][0], "round_trip_rate utilisation renyi_efficiency renyi_efficiency_whole")
    tokens = real.count(real.plain(folder), ["café zqzq"] * 2)
    assert (status, found["reference"]) == (0, "en")
    assert [(row["corpus"], row["tokens"], row["premium"]) for row in found["rows"]] == [
        ("en", tokens, 1),
        ("de", tokens, 1),
    ]
    assert list(pd.read_csv(tmp_path / "out.csv")["tokens"]) == [tokens] * 2
    assert {"compression.png", "lengths.png", "ranks.png"} <= {path.name for path in (tmp_path / "plots").iterdir()}


def test_measure_several_by_paragraph(cli, folder, no_decoder, paragraphs):
    status, found = cli("measure", folder, no_decoder, "--corpus", paragraphs, "--document", "paragraph", "--json")
    assert (status, [row["documents"] for row in found["rows"]]) == (0, [2, 2])


def test_export(cli, folder, tmp_path):
    (tmp_path / "own.csv").write_text("a,b\none two,three four\n")
    command = ["export", folder, tmp_path / "out", "--engines", "fast"]
    status, found = cli(*command, "--corpus", tmp_path / "own.csv", "--column", "b", "--json")
    shapes.assert_export(found)
    assert (status, found["ok"], found["path"]) == (0, True, str(tmp_path / "out"))
    assert cli(*command)[0] == 2
    assert (
        cli(*command, "--overwrite", "--option", "pad_token=</s>", "--repair", "padding-is-eos", "--add", "<T>")[0] == 0
    )
    assert real.auto(tmp_path / "out").pad_token == "<pad>" and "<T>" in real.auto(tmp_path / "out").get_vocab()


def test_export_fails_until_the_error_is_repaired(cli, no_decoder, tmp_path):
    command = ["export", no_decoder, tmp_path / "out", "--engines", "fast", "--overwrite"]
    assert cli(*command)[0] == 1
    assert cli(*command, "--repair")[0] == 0
    assert real.plain(tmp_path / "out").decoder is not None


def test_export_only_reports_releases_that_disagree(cli, trained, written, tmp_path):
    status, found = cli("export", written(trained("t5")), tmp_path / "out", "--engines", "slow,fast", "--json")
    shapes.assert_export(found)
    assert (status, found["ok"]) == (0, False) and any(row["differences"] for row in found["rows"])


def test_train(cli, sample_path, lines, paragraphs, tmp_path):
    settings = ["--style", "bart", "--vocab-size", 300, "--special", "<X>", "--min-frequency", 2]
    limits = ["--max-token-length", 2, "--max-memory", "1GB", "--held-out", paragraphs]
    status, found = cli("train", sample_path, *settings, *limits, "-o", tmp_path / "out", "--json")
    shapes.assert_keys(found, "vocab_size notes report export")
    shapes.assert_export(found["export"])
    report = found["report"]
    shapes.assert_keys(report, "documents skipped bytes words share_kept seconds peak_memory max_memory sample")
    shapes.assert_keys(report, "held_out moved_ids before new_tokens example bytes_per_token")
    assert (status, report["documents"], report["held_out"], report["max_memory"]) == (0, len(lines), True, 10**9)
    vocabulary = real.plain(tmp_path / "out").get_vocab()
    assert found["vocab_size"] == len(vocabulary) == 300
    assert {token for token in vocabulary if len(token) > 2} == {"<s>", "<pad>", "</s>", "<unk>", "<mask>", "<X>"}


def test_train_extends_from_a_data_set(cli, folder, tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    data.mkdir()
    out.mkdir()
    (out / "tokenizer.json").write_text("{}")
    pd.DataFrame({"text": ["other words"]}).to_parquet(data / "train.parquet")
    pd.DataFrame({"text": ["zqzq zqzq", "zqzq"]}).to_parquet(data / "test.parquet")
    corpus = ["--dataset", data, "--subset", "default", "--split", "test"]
    command = ["train", *corpus, "--extend", folder, "--new-tokens", 2, "--output", out]
    assert cli(*command)[0] == 2
    assert cli(*command, "--overwrite")[0] == 0
    assert real.plain(out).get_vocab() == real.plain(folder).get_vocab() | {"zq": 600, "zqzq": 601}


def test_train_sweeps(cli, folder, table):
    status, found = cli("train", table, *TABLE, "--document", "line", "--like", folder, "--sweep", "262,264", "--json")
    shapes.assert_keys(found, "points held_out notes")
    shapes.assert_keys(found["points"][0], "size vocab_size bytes_per_token unknown_rate")
    assert (status, [point["vocab_size"] for point in found["points"]]) == (0, [262, 264])
