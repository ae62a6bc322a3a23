"""The Train tab's form, without a browser."""

from dataclasses import fields, replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer import ExplorerError
from explorer.core import hosting
from explorer.panels.train import preview, report_html
from explorer.session import documents, training
from explorer.session.fields import answering, read_number, read_numbers
from explorer.session.session import Stale
from explorer.session.stored import StoredItem, decode, pack_item, unpack_item
from explorer.tokenizer.value import files_of
from tests.features.train.test_marks import WITH_MARKS
from tests.session.clicking import bench, click, finish, python_in, session_on

SOURCE = documents.Documents(kind=documents.BUILT_IN)
SETTINGS = training.SettingsFields(
    **dict.fromkeys([field.name for field in fields(training.SettingsFields)], "")
    | {"style": "gpt2", "size": 300, "new_tokens": 10, "min_frequency": 1}
    | {"special_tokens": "<A>, <B>", "sizes": "1,000 300; 400", "join_marks": False}
)


def run(start, session, source=SOURCE, **settings):
    with answering():
        return start(session, session.state.current.revision, source, replace(SETTINGS, **settings)).outcome.result()


def test_the_python_for_a_training_repeats_it(trained):
    session, namespace = session_on(trained("gpt2")), {}
    run(training.start_training, session)
    exec(python_in(report_html(session)), namespace)
    assert namespace["result"] == session.tokenizer
    assert session.tokenizer.encode("<A><B>").ids == [1, 2]
    click(session, bench(session), "Undo")
    assert "<A>" not in python_in(report_html(session)) and len(session.state.shelf) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"style": "llama3", "digits": "1", "letter_case": "lower", "normalizer": "NFC", "split_regex": "'\\S+"},
        {"style": training.PRUNE, "kept_tokens": "400", "digits": "1"},
        {"style": training.EXTEND, "old_text": "It's old.\n", "digits": "1"},
    ],
)
def test_the_python_repeats_the_options_too(settings, trained, tmp_path):
    session, namespace = session_on(explorer.load(explorer.export(trained("bert"), tmp_path, engines=[]).path)), {}
    run(training.start_training, session, **settings)
    shown = report_html(session)
    exec(python_in(shown), namespace)
    assert namespace["result"] == session.tokenizer
    assert ("The PyTorch" in shown) == (settings["style"] != "llama3")
    item = session.state.current
    stored = decode(msgspec.json.encode(pack_item(item, {})), StoredItem)
    assert unpack_item(stored, files_of(item.tokenizer)).tokenizer.report == item.tokenizer.report


def test_weights_are_for_the_uploads_in_their_order(trained, tmp_path):
    for name, text in (("a.txt", "ab\n" * 100), ("b.txt", "cd")):
        (tmp_path / name).write_text(text)
    session, uploads = session_on(trained("gpt2")), documents.Documents([str(tmp_path / f"{n}.txt") for n in "ab"])
    run(training.start_training, session, uploads, size=260, weights="0.3, 0.7")
    assert session.tokenizer.encode("abcd").tokens == ["a", "b", "cd"]
    with pytest.raises(ExplorerError, match="“Weights” has 3 numbers"):
        run(training.start_training, session, uploads, weights="1 2 3")


def test_a_training_like_the_bench_is_refused_if_another_was_on_screen(trained):
    with pytest.raises(Stale):
        training.start_training(session_on(trained("gpt2")), "another", SOURCE, replace(SETTINGS, style=training.LIKE))


def test_a_point_of_a_sweep_goes_on_the_bench(trained):
    session = session_on(trained("gpt2"))
    run(training.start_sweep, session)
    assert [point.size for point in session.results["sweep"].value.points] == [300, 400, 1000]
    click(session, finish(session, "sweep"), "Use")
    finish(session, "size")
    assert session.tokenizer.vocab_size == 300


@pytest.mark.slow
def test_the_button_for_marks_starts_again_from_the_same_tokenizer(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in (("a.txt", WITH_MARKS[:350]), ("b.txt", WITH_MARKS[350:]), ("c.txt", ["Other text."])):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    session, uploads = session_on(trained("gpt2")), documents.Documents([str(tmp_path / "a.txt")])
    held_out = [str(tmp_path / name) for name in ("b.txt", "c.txt")]
    run(training.start_training, session, uploads, style=training.EXTEND, new_tokens=300, held_out=held_out)
    click(session, finish(session, "train"), "Join marks")
    assert "Join marks" not in finish(session, "train")
    assert session.tokenizer.vocab_size == 900 and list(session.tokenizer.report.corpora) == ["b.txt", "c.txt"]
    assert "held_out=['b.txt', 'c.txt']" in python_in(report_html(session))
    assert "join_marks=True" in python_in(report_html(session))


def test_errors_name_the_pages_fields(trained):
    with pytest.raises(ExplorerError, match="'many' in “Sizes to compare”"):
        run(training.start_sweep, session_on(trained("gpt2")), sizes="many")
    with pytest.raises(ExplorerError, match="“Vocabulary size”"):
        run(training.start_training, session_on(trained("gpt2")), size=0)


@given(
    st.lists(st.integers(1, 99_999), max_size=5), st.sampled_from([" ", ", ", "; ", "\n"]), st.sampled_from(["", ","])
)
def test_sizes_are_read_as_the_page_prints_them(sizes, separator, grouping):
    assert read_numbers(separator.join(format(size, grouping) for size in sizes), "Sizes", int) == sizes


@pytest.mark.parametrize(
    "typed", ["1 000", "1.5k", "-3", "1e3", "1,00", "300,500,800", "9" * 5000], ids=lambda t: t[:12]
)
def test_an_unclear_size_is_refused(trained, typed):
    with pytest.raises(ExplorerError):
        run(training.start_sweep, session_on(trained("gpt2")), sizes=typed)


@pytest.mark.parametrize("typed", ["nan", "inf", "-1", "half"])
def test_a_weight_that_is_no_share_is_refused(trained, typed):
    with pytest.raises(ExplorerError, match="Weights"):
        run(training.start_training, session_on(trained("gpt2")), weights=typed)


def test_one_number_is_one():
    assert (read_number(" ", "Length"), read_number("1,024", "Length")) == (None, 1024)
    with pytest.raises(ExplorerError, match="one number"):
        read_number("8 16", "Length")


def test_a_visitor_reads_no_path_and_has_a_capped_budget(trained, sample_path, monkeypatch):
    by_path = replace(SOURCE, kind=documents.PATH, path=str(sample_path))
    pasted = replace(SOURCE, kind=documents.PASTED, pasted=str(sample_path))
    session = session_on(trained("gpt2"))
    assert "ferry" in preview(by_path)[0]
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)
    assert "does not read paths" in preview(by_path)[0]
    assert "ferry" not in preview(pasted)[0]
    with pytest.raises(ExplorerError, match="hosted training memory"):
        run(training.start_training, session, max_memory="9GB")


def test_an_upload_is_one_file_and_no_folder_or_pattern(tmp_path):
    (tmp_path / "theirs.txt").write_text("Another visitor's text.")
    for named in (tmp_path, tmp_path / "*"):
        assert "Upload it again" in preview(documents.Documents([str(named)]))[0]
