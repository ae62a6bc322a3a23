"""The Train tab's form, without a browser."""

from dataclasses import replace

import pytest

from explorer import ExplorerError
from explorer.core import hosting
from explorer.session import training
from explorer.session.visits import Visit

SOURCE = training.CorpusFields(training.BUILT_IN, None, "", "", "", "train", "", None, "utf-8", "line")
SETTINGS = training.SettingsFields("gpt2", 300, 10, "<A>, <B>", 1, "", "", "1,000 300,400; 2k")


def test_the_python_for_a_training_repeats_it(trained):
    visit, namespace = Visit(trained("gpt2")), {}
    training.run_training(visit, SOURCE, SETTINGS)
    exec(training.code_for_bench(visit), namespace)
    assert namespace["result"] == visit.tokenizer
    assert visit.tokenizer.encode("<A><B>").ids == [1, 2]
    visit.undo()
    assert training.code_for_bench(visit) is None


def test_sizes_as_people_type_them(trained):
    result, _ = training.run_sweep(Visit(trained("gpt2")), SOURCE, SETTINGS)
    assert [point.size for point in result.points] == [300, 400, 1000, 2000]
    with pytest.raises(ExplorerError, match="'many'"):
        training.run_sweep(Visit(trained("gpt2")), SOURCE, replace(SETTINGS, sizes="many"))


def test_a_visitor_reads_no_path_and_has_a_capped_budget(trained, sample_path, monkeypatch):
    by_path = replace(SOURCE, kind=training.PATH, path=str(sample_path))
    pasted = replace(SOURCE, kind=training.PASTED, pasted=str(sample_path))
    visit = Visit(trained("gpt2"))
    assert "ferry" in training.preview(by_path)[0]
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)
    assert "does not read paths" in training.preview(by_path)[0]
    assert "ferry" not in training.preview(pasted)[0]
    with pytest.raises(ExplorerError, match="hosted training memory"):
        training.run_training(visit, SOURCE, replace(SETTINGS, max_memory="9GB"))
