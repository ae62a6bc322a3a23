"""Every kind of input and every aspect, against the libraries called directly."""

import io
import json
import subprocess
import sys

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

import explorer
from explorer.core.aspects import ASPECTS, OFFSETS, TYPE_IDS
from explorer.core.errors import NotApplicable
from explorer.core.inputs import Input
from explorer.engines import protocol
from explorer.engines.table import ENGINES
from explorer.engines.wire import frame, read_frame
from explorer.engines.worker.serving import HANDLERS
from explorer.formats.styles import STYLES
from explorer.tokenizer.value import client, files_of

PARTS = st.sampled_from([*"ab é,\n字😀7", " the", "ferry", "e\u0301", "</s>", "[SEP]", "<|endoftext|>"])
TEXTS = st.lists(PARTS, min_size=1, max_size=10).map("".join)
WORDS = st.lists(TEXTS, min_size=1, max_size=3).map(tuple)
INPUTS = st.one_of(
    st.builds(Input, TEXTS, st.none() | TEXTS, add_special_tokens=st.booleans(), max_length=st.none() | st.just(8)),
    st.builds(Input, words=WORDS, add_special_tokens=st.booleans(), max_length=st.none() | st.just(8)),
)


def arguments(given):
    return given.texts if given.words is None else [list(given.words)]


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_every_aspect_equals_transformers(trained, style):
    real = AutoTokenizer.from_pretrained(files_of(trained(style)).folder())

    @settings(max_examples=40)
    @given(INPUTS)
    def holds(each):
        ours = trained(style).encode(each.argument, **each.options)
        theirs = real(
            *arguments(each),
            is_split_into_words=each.words is not None,
            add_special_tokens=each.add_special_tokens,
            truncation=each.max_length is not None,
            max_length=each.max_length,
            return_offsets_mapping=True,
        )
        assert {name: aspect.of(ours) for name, aspect in ASPECTS.items()} == {
            "ids": theirs["input_ids"],
            "decoded": real.decode(theirs["input_ids"]),
            "type_ids": theirs.get("token_type_ids"),
            "offsets": theirs["offset_mapping"],
            "word_ids": theirs.word_ids(),
        }

    holds()


@settings(max_examples=40)
@given(INPUTS)
def test_every_aspect_equals_tokenizers(trained, each):
    real = tokenizers.Tokenizer.from_buffer(files_of(trained("bert"))["tokenizer.json"])
    if each.max_length:
        real.enable_truncation(each.max_length)
    theirs = real.encode(
        *arguments(each), is_pretokenized=each.words is not None, add_special_tokens=each.add_special_tokens
    )
    [ours] = client(trained("bert"), "file").encode([each], ASPECTS.values())
    assert (ours.ids, ours.type_ids, ours.offsets, ours.word_ids) == (
        theirs.ids,
        theirs.type_ids,
        theirs.offsets,
        theirs.word_ids,
    )


def test_a_conversation_is_encoded_as_by_apply_chat_template(trained):
    template = "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    template += "{{ '>' if add_generation_prompt }}"
    messages = [{"role": "user", "content": "the ferry"}]
    real = AutoTokenizer.from_pretrained(files_of(trained("llama3")).folder(), chat_template=template)
    conversation = Input(messages=tuple(messages), add_generation_prompt=True)
    [ours] = client(trained("llama3").with_options(chat_template=template)).encode([conversation])
    assert ours.ids == real.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    assert ours.text == "<|begin_of_text|>user: the ferry\n>"


def test_an_aspect_that_one_engine_does_not_give_is_no_difference(trained):
    pair = Input("the ferry", "leaves")
    slow, fast = (client(trained("bert"), name).encode([pair], ASPECTS.values())[0] for name in ("slow", "fast"))
    assert (slow.offsets, slow.word_ids) == (None, None)
    assert not any(aspect.differs([slow, fast]) for aspect in ASPECTS.values())
    [longer] = client(trained("bert"), "fast").encode([Input("the ferry", "leaves the")], ASPECTS.values())
    assert TYPE_IDS.distance(slow, longer) == 1
    assert OFFSETS.differs([slow, fast, longer])


@pytest.mark.parametrize(
    ("each", "noun"),
    [
        (Input("a", "b"), "pair of texts"),
        (Input(words=("a",)), "list of words"),
        (Input("a", max_length=3), "max_length"),
        (Input(messages=({"role": "user", "content": "a"},)), "conversation"),
    ],
)
def test_an_engine_refuses_an_input_that_it_cannot_take(trained, each, noun):
    with pytest.raises(NotApplicable, match=f"tiktoken engine takes no {noun}"):
        client(trained("gpt2"), "tiktoken").encode([each])


@pytest.mark.parametrize("engine", ENGINES.values(), ids=list(ENGINES))
def test_every_engine_describes_encodes_and_decodes(trained, runtimes, engine):
    asked = client(trained("llama2" if engine.library == "sentencepiece" else "gpt2"), engine)
    assert engine.version in asked.describe().versions.values() or not engine.version  # llama.cpp is of any build
    [ids] = asked.ids(["the ferry"], False)
    assert asked.encode_texts(["the ferry"], False)[0].ids == ids
    assert asked.decode(ids) == "the ferry"


def test_every_request_has_a_handler():
    assert set(HANDLERS) == set(protocol.REQUESTS.values())


def test_a_worker_can_be_spoken_to_in_plain_json(trained):
    source = {
        "folder": str(files_of(trained("gpt2")).folder()),
        "digest": "",
        "largest_file": 0,
        "hub_name": None,
        "setup": {},
    }
    lines = [
        {"adapter": "file", "memory": 4 * 10**9, "settings": {}},
        {
            "request": "EncodeIds",
            "arguments": {"texts": ["the"], "add_special_tokens": True},
            "source": source,
            "seconds": 9,
        },
    ]
    command = [sys.executable, "-P", explorer.engines.start.__file__, "explorer.engines.worker.serving"]
    done = subprocess.run(
        command, input="".join(json.dumps(line) + "\n" for line in lines), capture_output=True, text=True
    )
    real = tokenizers.Tokenizer.from_buffer(files_of(trained("gpt2"))["tokenizer.json"])
    assert json.loads(done.stdout.splitlines()[-1]) == {"status": "ok", "value": [real.encode("the").ids]}


def test_a_reply_of_the_wrong_shape_is_an_error(trained, monkeypatch):
    monkeypatch.setattr(explorer.engines.pool, "ask", lambda engine, message: [["one"]])
    with pytest.raises(explorer.ExplorerError, match="not usable"):
        client(trained("gpt2"), "file").ids(["a"], True)


@given(st.dictionaries(st.text("abc"), st.text() | st.integers()), st.binary(), st.integers(1, 20))
def test_a_frame_comes_back_whole_or_not_at_all(message, payload, cut):
    sent = frame(message, payload)
    stream = io.BytesIO(sent + sent[:-cut])
    assert read_frame(stream) == (message, payload)
    with pytest.raises(EOFError):
        read_frame(stream)
