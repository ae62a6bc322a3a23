import gc
import pickle
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core.errors import NotApplicable
from explorer.core.files import Files
from explorer.core.options import parse_option
from explorer.core.typed import escape, typeable, unescape
from explorer.sources.corpora.columns import ColumnNeeded
from explorer.tokenizer.value import edits_of


def test_an_edit_returns_a_new_value(trained):
    base = trained("bart")
    edited = base.with_token("<a>").with_token("<b>").with_token("<a>", lstrip=True)
    assert edits_of(base) == []
    assert edited.encode(" <a><b>", add_special_tokens=False).ids == [base.vocab_size, base.vocab_size + 1]
    assert edited.without_token("<a>").without_token("<b>") == base
    assert base.with_options(add_prefix_space=True).with_options(add_prefix_space=None) == base
    assert pickle.loads(pickle.dumps(edited)).encode("<b>").ids == edited.encode("<b>").ids


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda tok: tok.with_token(""), "needs some text"),
        (lambda tok: tok.with_token("a", lstrip="yes"), "True or False"),
        (lambda tok: tok.with_token("a" * 1001), "added token length limit"),
        (lambda tok: tok.without_token("<s>"), "not added"),
        (lambda tok: tok.with_options(use_fast=False), "engine='slow'"),
        (lambda tok: tok.with_options(pad_token=object()), "plain values"),
    ],
)
def test_bad_edits(trained, edit, message):
    with pytest.raises(explorer.ExplorerError, match=message):
        edit(trained("bart"))


def test_files_leave_the_disk_with_their_last_holder():
    files = Files({"vocab.txt": b"a"})
    folder = files.folder()
    assert (folder / "vocab.txt").read_bytes() == b"a"
    del files
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize("lost", ["vocab.txt", "additional_chat_templates/a.jinja", "."])
def test_files_that_the_system_cleared_out_are_written_again(lost):
    files = Files({"vocab.txt": b"a", "additional_chat_templates/a.jinja": b"b"})
    path = files.folder() / lost
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert {name: (files.folder() / name).read_bytes() for name in files} == dict(files)


@pytest.mark.slow
def test_the_public_names_load_no_heavy_library():
    script = (
        "import sys, explorer; [getattr(explorer, name) for name in explorer.__all__ if name != 'launch'];"
        "print([name for name in ('gradio', 'transformers', 'matplotlib', 'torch') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@given(st.text())
def test_any_text_survives_the_escape_mode(text):
    assert unescape(escape(text)) == text
    typed, escaped = typeable(text)
    assert (unescape(typed) if escaped else typed) == text
    assert "\r" not in typed


def test_escapes():
    assert unescape(r"é\r\0\x41\u200b\ud83e\udd17\N{DEGREE SIGN}\\n") == "é\r\0A\u200b🤗°\\n"
    with pytest.raises(explorer.ExplorerError, match=r"\\q is not an escape"):
        unescape(r"a\q")


@pytest.mark.parametrize(
    ("typed", "value"), [("TRUE", True), (" none", None), ("['<t>']", ["<t>"]), ("<stop>", "<stop>"), ("7", 7)]
)
def test_options_as_typed(typed, value):
    assert parse_option(f"name ={typed}") == {"name": value}


def test_a_tokenizer_shows_only_its_documented_members(trained):
    edits = {"with_token", "with_tokens", "without_token", "with_options", "with_decoding", "with_stage"}
    documented = {"name", "kind", "vocab_size", "notes", "report", "encode", "decode", "with_renamed", *edits}
    assert {name for name in dir(trained("gpt2")) if not name.startswith("_")} == documented


def test_every_error_survives_pickling():
    with_fields = ColumnNeeded("Which one?", ["a", "b"])
    for error in (with_fields, explorer.ExplorerError("No."), NotApplicable("None.")):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
