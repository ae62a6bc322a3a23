"""diff starts from the files, so it names a change in any field that an engine or `generate` reads."""

import json
import random

import pytest
from sentencepiece import sentencepiece_model_pb2

import explorer
from explorer.features.diff.changes import describe_changes
from explorer.tokenizer.value import files_of

pytestmark = pytest.mark.slow

TEMPLATE = "{% for m in messages %}<{{ m.role }}> says: {{ m.content }} and then it ends{% endfor %}"
SIDE_FILES = {
    "generation_config.json": {"eos_token_id": [0, 2], "suppress_tokens": [5], "temperature": 0.5},
    "config.json": {"pad_token_id": 1, "text_config": {"image_token_index": 7}},
    "chat_template.json": {"chat_template": TEMPLATE},
    "normalizer.json": {"colour": "color"},
}
TRUNCATION = {"max_length": 2, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
PADDING = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 1, "pad_type_id": 0, "pad_token": "<pad>"}


@pytest.fixture
def files(trained, tmp_path):
    def of(style):
        tokenizer = trained(style).with_token("<T>").with_token("<S>", special=True)
        folder = explorer.export(tokenizer.with_options(chat_template=TEMPLATE), tmp_path / style, engines=[]).path
        side_files = {name: json.dumps(content).encode() for name, content in SIDE_FILES.items()}
        return {**files_of(explorer.load(folder)), **side_files}

    return of


@pytest.fixture
def saved(tmp_path_factory):
    def save(files):
        folder = tmp_path_factory.mktemp("saved")
        for name, data in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
        return explorer.load(folder)

    return save


@pytest.fixture
def changes(saved):
    return lambda old, new: [change.sentence for change in describe_changes(saved(old), saved(new))]


def changed(files, name, change):
    content = json.loads(files[name])
    change(content)
    return files | {name: json.dumps(content).encode()}


def swap(ids):
    ids.update(a=ids["b"], b=ids["a"])


def change_a_field(content, chance):
    """Walks down at random, changes the value that it reaches or adds a field, and returns the keys and the value."""
    path = []
    while True:
        if isinstance(content, dict) and chance.random() < 0.1:
            content["unheard_of_id"] = 1
            return [*path, "unheard_of_id"], None
        key = chance.choice(list(content) if isinstance(content, dict) else range(len(content)))
        path.append(key)
        value = content[key]
        if not (value and isinstance(value, dict | list)):
            break
        content = value
    if isinstance(value, bool):
        content[key] = not value
    else:
        content[key] = value + 1 if isinstance(value, int | float) else f"{value or ''}Qx"
    return path, value


@pytest.mark.parametrize("style", ["gpt2", "roberta", "llama3", "llama2", "bert", "t5"])
def test_a_change_in_any_field_is_named(files, saved, style):
    chance, own = random.Random(style), files(style)
    old, tried = saved(own), 0
    while tried < 12:
        name = chance.choice([name for name in own if name.endswith(".json")])
        content = json.loads(own[name])
        path, was = change_a_field(content, chance)
        try:
            new = saved(own | {name: json.dumps(content).encode()})
        except explorer.ExplorerError:
            continue
        tried += 1
        said = " ".join(change.sentence for change in describe_changes(old, new)).replace("-", "_")
        # A field goes by its key or its value, a template's text by what is new in it, and an entry by its id.
        names = [f"`{key}" for key in path] + [f"{key}`" for key in path] + [f"{key}=" for key in path]
        names += ["Qx", f"({was} →", f"{path[0]} now", "The score of 1 token" * (type(was) is float)]
        assert any(each and each in said for each in names), (name, path, said)


@pytest.mark.parametrize(
    ("name", "change", "word"),
    [
        ("tokenizer.json", lambda content: content.update(truncation=TRUNCATION), "truncation"),
        ("tokenizer.json", lambda content: content.update(padding=PADDING), "padding"),
        ("tokenizer.json", lambda content: content["model"].update(dropout=1.0), "dropout"),
        ("vocab.json", swap, "`a`"),
        ("added_tokens.json", lambda ids: ids.pop("<T>"), "<T>"),
        ("tokenizer_config.json", lambda content: content["additional_special_tokens"].clear(), "additional_special"),
        ("tokenizer_config.json", lambda content: content.pop("clean_up_tokenization_spaces"), "clean_up"),
        ("generation_config.json", lambda content: content.update(eos_token_id=[0]), "eos_token_id"),
    ],
)
def test_a_change_that_transformers_5_does_not_run_is_named_once(files, saved, name, change, word):
    own = files("roberta")
    [sentence] = describe_changes(saved(own), saved(changed(own, name, change)))
    assert name in sentence.sentence and word in sentence.sentence


@pytest.mark.parametrize(("style", "name"), [("gpt2", "merges.txt"), ("gpt2", "ranks.tiktoken"), ("bert", "vocab.txt")])
def test_a_lost_line_or_file_is_named(files, changes, style, name):
    own = files(style)
    shorter = own | {name: b"".join(own[name].splitlines(keepends=True)[:-1])}
    [sentence] = changes(own, shorter)
    assert name in sentence and "lost 1" in sentence
    [sentence] = changes(own, {other: data for other, data in own.items() if other != name})
    assert name in sentence


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda model: setattr(model.pieces[300], "score", -99), "score"),
        (lambda model: setattr(model.pieces[300], "type", 4), "USER_DEFINED"),
        (lambda model: setattr(model.normalizer_spec, "add_dummy_prefix", False), "add_dummy_prefix"),
    ],
)
def test_a_change_in_the_sentencepiece_model_is_named(files, changes, change, word):
    own = files("llama2")
    model = sentencepiece_model_pb2.ModelProto.FromString(own["tokenizer.model"])
    change(model)
    [sentence] = changes(own, own | {"tokenizer.model": model.SerializeToString()})
    assert "tokenizer.model" in sentence and word in sentence


def test_every_change_in_every_template_is_named(files, changes):
    own = files("gpt2") | {"chat_template.jinja": TEMPLATE.encode(), "additional_chat_templates/tools.jinja": b"one"}
    other = TEMPLATE.replace("says", "writes").replace("ends", "stops")
    said = changes(own, own | {"chat_template.jinja": other.encode(), "additional_chat_templates/tools.jinja": b"two"})
    assert len(said) == 3 and all(word in each for word, each in zip(("writes", "stops", "two"), said, strict=True))


def test_a_change_that_shows_in_several_files_is_said_once(trained, tmp_path):
    old = trained("roberta")
    new = explorer.export(old.with_token("<T>", special=True), tmp_path / "new", engines=[]).path
    assert len(describe_changes(old, explorer.load(new))) == 1


def test_formatting_is_no_change(files, changes):
    own = files("gpt2")

    def respell(pipeline):
        pipeline["model"]["merges"] = [merge.split(" ") for merge in pipeline["model"]["merges"]]
        del pipeline["model"]["byte_fallback"], pipeline["pre_tokenizer"]["use_regex"]

    other = changed(own, "tokenizer.json", respell)
    other = changed(other, "config.json", lambda config: config.update(transformers_version="9", hidden_size=8))
    for name, data in other.items():
        text = json.dumps(json.loads(data), indent=3, sort_keys=True) if name.endswith(".json") else data.decode()
        other[name] = text.replace("\n", "\r\n").encode()
    assert changes(own, other) == []


def test_an_edit_does_not_hide_a_change_in_the_files(files, saved):
    own = files("roberta")
    old, new = saved(own), saved(changed(own, "tokenizer.json", lambda content: content.update(truncation=TRUNCATION)))
    [change] = describe_changes(old.with_token("<U>"), new.with_token("<U>"))
    assert "truncation" in change.sentence


def test_an_option_that_only_a_slow_class_reads_is_a_change(trained):
    old = trained("bert")
    new = old.with_options(do_basic_tokenize=False)
    assert old.encode("a,b", "slow").ids != new.encode("a,b", "slow").ids
    [change] = describe_changes(old, new)
    assert "do_basic_tokenize" in change.sentence


def test_stop_ids_count_beside_a_bare_vocabulary(files, saved):
    own = {
        name: data for name, data in files("llama2").items() if name in ("tokenizer.model", "generation_config.json")
    }
    found = explorer.diff(saved(own), saved(own | {"generation_config.json": b'{"eos_token_id": 0}'}))
    assert not found.same and "eos_token_id" in str(found)


def test_a_folder_without_a_model_is_compared_without_the_models_configs(files, saved):
    own = files("gpt2")
    alone = {name: data for name, data in own.items() if name not in ("config.json", "generation_config.json")}
    found = explorer.diff(saved(own), saved(alone))
    assert found.same and "generation_config.json" in found.notes[0]
    assert describe_changes(saved(own), saved(alone | {"config.json": own["config.json"]}))
