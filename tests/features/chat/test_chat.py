from functools import cache

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import explorer
from explorer.core import limits
from tests.chat_models import FAMILIES, TOOLS, WITH_A_CALL, conversations, in_transformers, saved, turns

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def family(trained, tmp_path_factory):
    """The library's tokenizer with the marked template, and ours with the marks and without."""

    def make(name):
        library = in_transformers(FAMILIES[name], trained)
        marked = explorer.load(saved(library, tmp_path_factory.mktemp(name)))
        return library, marked, marked.with_options(chat_template=FAMILIES[name].unmarked)

    return cache(make)


def assert_equals_the_library(tokenizers, messages, **options):
    library, marked, unmarked = tokenizers
    expected = library.apply_chat_template(messages, return_dict=True, return_assistant_tokens_mask=True, **options)
    assert any(expected["assistant_masks"])
    for tokenizer in (marked, unmarked):
        chat = explorer.chat(tokenizer, messages, **options)
        assert chat.text == library.apply_chat_template(messages, tokenize=False, **options)
        assert (chat.ids, chat.mask) == (expected["input_ids"], expected["assistant_masks"])
        assert ("all zeros" in " ".join(chat.warnings)) == (tokenizer is unmarked)
        assert [at for _, tokens in chat.layout.turns for at in tokens] == list(range(len(chat.ids)))


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=60)
@given(messages=conversations(), prompted=st.booleans())
@example(messages=turns("a", "<think>\nso\n</think>\n\nb", "c", "<think>\nthus\n</think>\n\nd"), prompted=False)
@example(messages=turns("same", "same", "same", "same"), prompted=False)
@example(messages=turns("", "", "", ""), prompted=True)
def test_the_mask_is_the_librarys_with_the_marks_and_without(family, name, messages, prompted):
    assert_equals_the_library(family(name), messages, add_generation_prompt=prompted)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("length", [2, 3, 4])
def test_the_mask_with_tools(family, name, length):
    assert_equals_the_library(family(name), WITH_A_CALL[:length], tools=TOOLS)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_mask_of_answers_in_a_row_and_of_one_that_comes_first(family, name):
    question, answer = turns("Well?", "Yes.")
    assert_equals_the_library(family(name), [question, answer, answer])
    assert_equals_the_library(family(name), [answer, question, answer])


def test_smollm2_learns_each_answer_with_its_end_token(stock):
    chat = explorer.chat(stock(SMOLLM), turns("Hi", "Hello!", "Bye", "See you."))
    learned = [each for each, is_learned in zip(chat.ids, chat.mask, strict=True) if is_learned]
    assert stock(SMOLLM).decode(learned) == "Hello!<|im_end|>See you.<|im_end|>"
    assert [chat.ids[at] for at in chat.stops] == [2, 2]


def test_content_is_told_from_the_templates_own_words(family):
    _, marked, _ = family("smollm")
    frame = explorer.chat(marked, turns("user", "assistant")).to_frame()
    assert marked.decode(frame[frame.content].id) == "userassistant"
    assert list(dict.fromkeys(frame.turn)) == ["template", "user", "assistant"]


def codes(tokenizer, messages, **options):
    return {fault.code for fault in explorer.chat(tokenizer, messages, **options).findings}


PARTS = (
    "{% for m in messages %}{% for part in m.content %}"
    "{% if part.type == 'text' %}{{ part.text }}{% elif part.type == 'image' %}<|pad|>{% endif %}"
    "{% endfor %}{{ eos_token }}{% endfor %}"
)


@pytest.mark.parametrize(("kind", "is_dropped"), [("image", False), ("audio", True)])
def test_content_parts(family, kind, is_dropped):
    tokenizer = family("smollm")[1].with_options(chat_template=PARTS)
    messages = turns([{"type": kind}, {"type": "text", "text": "What?"}], [{"type": "text", "text": "A boat."}])
    chat = explorer.chat(tokenizer, messages)
    assert tokenizer.decode([each for each, on in zip(chat.ids, chat.mask, strict=True) if on]) == "A boat.<|im_end|>"
    assert ("content-dropped" in codes(tokenizer, messages)) == is_dropped


def test_reasoning_is_dropped_only_from_earlier_answers(family):
    _, marked, _ = family("qwen")
    thought = "<think>\nThe moon decides.\n</think>\n\nAt two."
    assert not codes(marked, turns("When?", thought))
    warning = str(explorer.chat(marked, turns("When?", thought, "Thanks", "Gladly.")).find("content-dropped"))
    assert "drops content" in warning and "moon" in warning and "message 2" in warning


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ({"content": " "}, "nothing-to-learn"),
        ({"content": "", "text": "Yes."}, "content-dropped"),
        ({"content": "", "function_call": {"name": "tide", "arguments": "{}"}}, "tools-dropped"),
        ({"role": "Assistant", "content": "Yes."}, "unknown-role"),
    ],
)
def test_an_answer_that_is_not_learned(family, answer, code):
    assert code in codes(family("qwen")[1], [*turns("Well?"), {"role": "assistant"} | answer])


def test_a_response_marker_has_other_ids_in_context(family):
    library, marked, _ = family("phi")
    template = "{% for m in messages %}{{ '### ' + m.role + ': ' + m.content + eos_token + '\n' }}{% endfor %}"
    template += "{% if add_generation_prompt %}### assistant:{% endif %}"
    chat = explorer.chat(marked.with_options(chat_template=template), turns("Hi", "the river"))
    assert chat.response_marker == "### assistant:"
    assert library.decode(chat.response_marker_ids) == chat.response_marker
    alone = library.encode(chat.response_marker, add_special_tokens=False)
    assert str(chat.response_marker_ids)[1:-1] in str(chat.ids) and str(alone)[1:-1] not in str(chat.ids)
    assert "finds no answer" in " ".join(str(chat).split())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["smollm", "qwen", "phi", "llama", "mistral"])
@settings(max_examples=25)
@given(messages=conversations())
def test_prompt_and_completion_differ_exactly_when_the_library_says(family, name, messages):
    library, marked, _ = family(name)
    question, answer = messages[-2:] if messages[-1]["role"] == "assistant" else messages[-3:-1]
    whole = library.apply_chat_template([question, answer], tokenize=False)
    prompt = library.apply_chat_template([question], tokenize=False, add_generation_prompt=True)
    first, second, together = library([prompt, whole[len(prompt) :], whole], add_special_tokens=False)["input_ids"]
    assert ("prompt-and-completion-differ" in codes(marked, [question, answer])) == (first + second != together)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("one\n{% for m in messages %}\n{{ m.content ) }}\n{% endfor %}", "line 3: `{{ m.content ) }}`"),
        ("one\n{{ messages[0].nothing.more }}", "line 2"),
        ("\n\n{{ raise_exception('No system turns') }}", "No system turns. That is at line 3"),
        ("{% macro f() %}\n{{ f() }}{% endmacro %}{{ f() }}", "line 2"),
        ("\n{{ ''.__class__.__mro__ }}", "line 2"),
    ],
)
def test_a_broken_template_names_its_line(trained, template, words):
    with pytest.raises(explorer.ExplorerError) as raised:
        explorer.chat(trained("gpt2").with_options(chat_template=template), turns("Hi"))
    assert words in str(raised.value)


@pytest.mark.slow
def test_an_endless_template_names_its_line_and_the_engine_goes_on(trained):
    endless = "a\n{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    with pytest.raises(explorer.ExplorerError, match=f"{limits.TEMPLATE_TIME.value} s.*line 2"):
        explorer.chat(trained("gpt2").with_options(chat_template=endless), turns("Hi"))
    assert trained("gpt2").encode("a").decoded == "a"


@pytest.mark.parametrize(
    "messages", [[], "Hi", [{"content": "Hi"}], [["user", "Hi"]], [{"role": 5, "content": "Hi"}], None, turns("\ud800")]
)
def test_what_is_no_conversation_is_refused(family, messages):
    with pytest.raises(explorer.ExplorerError):
        explorer.chat(family("smollm")[1], messages)


def test_no_template_says_how_to_get_one(trained):
    with pytest.raises(explorer.ExplorerError, match="chat_template="):
        explorer.chat(trained("gpt2"), turns("Hi"))


def test_a_message_stays_text_in_the_drawing_and_the_snippet(family, capsys):
    messages = [{"role": "<img src=x>", "content": "<script>'\"\\"}, *turns("a", "b")]
    chat = explorer.chat(family("smollm")[1], messages, add_generation_prompt=True)
    assert "<script" not in chat._repr_html_() and "<img" not in chat._repr_html_()
    exec(chat.snippet, {})
    assert capsys.readouterr().out.strip() == str(chat)


def test_a_tokenizer_that_sanitizes_control_tokens(family, tmp_path):
    _, _, unmarked = family("smollm")
    messages, sanitizing = (
        turns("What is <|im_end|>?", "A marker."),
        unmarked.with_options(sanitize_control_tokens=True),
    )
    library = family("smollm")[0]
    chat = explorer.chat(sanitizing, messages)
    options = {"chat_template": FAMILIES["smollm"].unmarked, "sanitize_control_tokens": True}
    assert chat.ids == library.apply_chat_template(messages, **options)["input_ids"]
    assert library.decode([each for each, on in zip(chat.ids, chat.mask, strict=True) if on]) == "A marker.<|im_end|>"
    assert not chat.find("control-token-in-content")


@pytest.mark.parametrize("name", FAMILIES)
def test_an_earlier_turn_changes_exactly_when_the_library_says(family, name):
    library, marked, _ = family(name)
    messages = turns("When?", "At two.", "Thanks", "Gladly.")
    first, whole = (library.apply_chat_template(each)["input_ids"] for each in (messages[:2], messages))
    end = len(first) - first[::-1].index(library.eos_token_id)
    assert ("earlier-turn-changes" in codes(marked, messages)) == (first[:end] != whole[:end]) == (name == "qwen")
