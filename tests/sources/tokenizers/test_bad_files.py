import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer
from explorer.tokenizer.value import files_of


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def pipeline(**parts):
    return json.dumps({"version": "1.0", "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}} | parts).encode()


BAD_FILES = [
    ("tokenizer.json", pipeline()[:30], "cut short"),
    ("tokenizer.json", b"", "cut short"),
    ("tokenizer.json", b"[" * 100_000, "not valid JSON"),
    ("package.json", b'{"name": "left-pad"}', "no tokenizer.json"),
    ("tokenizer.json", b"[1, 2]", "not a tokenizer's"),
    ("tokenizer.json", b"version https://git-lfs.github.com/spec/v1\noid sha256:00", "git lfs pull"),
    ("tokenizer.json", pipeline(version="2.0"), "format 2.0"),
    ("tokenizer.json", pipeline().decode().encode("utf-16-le"), "UTF-8"),
    ("tokenizer.json", pipeline(model={"vocab": {"a": 4_000_000_000}}), "vocabulary size limit"),
    ("tokenizer.json", pipeline(normalizer={"type": "Precompiled", "precompiled_charsmap": "AA=="}), "Panic"),
    ("vocab.json", b'{"a": 0}', "needs its merges.txt"),
    ("merges.txt", b"a b", "needs its vocab.json"),
    ("vocab.txt", b"[UNK]\n\na", "Line 2"),
    ("story.txt", b"Once upon a time.", "train one"),
    ("spiece.model", b"\x0a\xff\xff", "not a SentencePiece model"),
    ("weights.bin", b"\0", "no vocabulary"),
    ("t.zip", b"PK not really", "damaged"),
    ("t.zip", zipped({"../tokenizer.json": pipeline()}), "outside its own folder"),
    ("t.zip", zipped({"a/tokenizer.json": pipeline(), "b/tokenizer.json": pipeline()}), "more than one"),
]


@pytest.mark.parametrize(("name", "data", "message"), BAD_FILES, ids=[row[2] for row in BAD_FILES])
def test_the_cause_is_named_and_the_next_request_works(tmp_path, trained, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(explorer.ExplorerError, match=message):
        explorer.load(tmp_path / name)
    assert trained("gpt2").encode("a", "file").ids


def test_a_zip_that_unpacks_too_far_is_refused(tmp_path):
    (tmp_path / "t.zip").write_bytes(zipped({"tokenizer.json": bytes(300_000_000)}))
    with pytest.raises(explorer.ExplorerError, match="unpacked size limit"):
        explorer.load(tmp_path / "t.zip")


@pytest.mark.parametrize(
    ("source", "message"),
    [("./nowhere", "no file or folder"), (" ", "Give a Hub name"), (7, "not a tokenizer"), ("a b?", "not a Hub name")],
)
def test_what_is_no_source(source, message):
    with pytest.raises(explorer.ExplorerError, match=message):
        explorer.load(source)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 700) | st.text("a <>", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "content", "id"]), inner),
    max_leaves=3,
)


def with_one_value_replaced(content, data):
    keys = list(content) if isinstance(content, dict) else range(len(content)) if isinstance(content, list) else []
    if not keys or data.draw(st.integers(0, 3)) == 3:
        return data.draw(JSON)
    key = data.draw(st.sampled_from(keys))
    content[key] = with_one_value_replaced(content[key], data)
    return content


@pytest.mark.slow
@settings(max_examples=60)
@given(data=st.data())
@pytest.mark.parametrize(
    ("style", "names"),
    [
        ("bart", ["tokenizer.json"]),
        ("t5", ["tokenizer.json", "special_tokens_map.json"]),
        ("bart", ["vocab.json", "merges.txt", "special_tokens_map.json"]),
        ("bert", ["vocab.txt", "tokenizer_config.json"]),
        ("llama2", ["tokenizer.model"]),
        ("gpt2", ["all.zip"]),
    ],
)
def test_fuzzed_files_load_or_raise_our_error(tmp_path_factory, trained, style, names, data):
    source = {**files_of(trained(style)), "all.zip": zipped(files_of(trained(style)))}
    files = {name: source[name] for name in names}
    victim = data.draw(st.sampled_from(names))
    if victim.endswith(".json"):
        files[victim] = json.dumps(with_one_value_replaced(json.loads(files[victim]), data)).encode()
    else:
        at = len(files[victim]) - data.draw(st.integers(1, len(files[victim])))
        files[victim] = files[victim][:at] + data.draw(st.binary(min_size=1, max_size=2)) + files[victim][at + 1 :]
    folder = tmp_path_factory.mktemp("fuzz")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with suppress(explorer.ExplorerError):
        assert explorer.load([folder / name for name in names]).vocab_size >= 0


@pytest.mark.parametrize("kept_lines", [0, 100])
def test_merges_that_are_cut_short_are_refused(tmp_path, trained, kept_lines):
    files = files_of(trained("gpt2"))
    (tmp_path / "vocab.json").write_bytes(files["vocab.json"])
    (tmp_path / "merges.txt").write_bytes(b"".join(files["merges.txt"].splitlines(keepends=True)[:kept_lines]))
    with pytest.raises(explorer.ExplorerError, match="empty or cut short"):
        explorer.load(tmp_path)


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_line_ends_change_no_id(tmp_path, trained, line_end):
    files = files_of(trained("gpt2"))
    (tmp_path / "vocab.json").write_bytes(files["vocab.json"])
    (tmp_path / "merges.txt").write_bytes(files["merges.txt"].replace(b"\n", line_end))
    assert explorer.load(tmp_path).encode("in the end").ids == trained("gpt2").encode("in the end").ids
